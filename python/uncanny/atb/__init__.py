"""ATB's operations, made from a name and a dict, for NumPy arrays and PyTorch tensors."""

from ._library import Error
from ._operation import NZ, Operation

__all__ = ["NZ", "Error", "Operation"]
