"""The operators that models spend their time in, in their shapes. Each family has a module."""

from . import attention, convolutions, elementwise, indexing, norms, products, reductions, windows
from .workload import WORKLOADS

__all__ = [
    "WORKLOADS",
    "attention",
    "convolutions",
    "elementwise",
    "indexing",
    "norms",
    "products",
    "reductions",
    "windows",
]
