"""LayerNorm and activations for NumPy arrays and PyTorch tensors, on the CPU or a CUDA GPU.

Every function takes float32, float16 or bfloat16 with any strides, copies nothing, and computes
without the GIL. It returns `out` if that is given, and otherwise a new array of the kind and type
of `x`. Bad arguments raise TypeError or ValueError before anything is written.
"""

from collections.abc import Sequence
from typing import Literal

from . import _core
from ._results import Array, ArrayLike

__version__ = _core.version
__all__ = [
    "fast_gelu",
    "faster_gelu",
    "gelu",
    "layer_norm",
    "log",
    "relu",
    "sigmoid",
    "swiglu",
    "swiglu_backward",
    "swish",
]


def layer_norm(
    x: Array,
    normalized_shape: int | Sequence[int],
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    eps: float = 1e-5,
    *,
    out: Array | None = None,
) -> Array:
    """(x - mean) / sqrt(variance + eps) * weight + bias, over the last axes of x.

    `normalized_shape` is the shape of those axes, and of `weight` and `bias`, which hold the type
    of x or float32.
    """
    return _core.layer_norm(x, out, normalized_shape, weight, bias, eps)


def gelu(
    x: Array, approximate: Literal["none", "tanh"] = "none", *, out: Array | None = None
) -> Array:
    """x * (1 + erf(x / sqrt(2))) / 2, or its tanh approximation."""
    if approximate not in ("none", "tanh"):
        raise ValueError(f"approximate is {approximate!r}; it must be 'none' or 'tanh'")
    return _core.gelu(x, out, approximate == "tanh")


def fast_gelu(x: Array, *, out: Array | None = None) -> Array:
    """x * sigmoid(1.702 * x): ATB's ACTIVATION_FAST_GELU."""
    return _core.fast_gelu(x, out)


def faster_gelu(x: Array, *, out: Array | None = None) -> Array:
    """x * sigmoid(1.702 * x): ATB's ACTIVATION_FASTER_GELU_FORWARD, the same as fast_gelu."""
    return _core.fast_gelu(x, out)


def relu(x: Array, *, out: Array | None = None) -> Array:
    """max(x, 0)."""
    return _core.relu(x, out)


def sigmoid(x: Array, *, out: Array | None = None) -> Array:
    """1 / (1 + exp(-x))."""
    return _core.sigmoid(x, out)


def swish(x: Array, scale: float = 1.0, *, out: Array | None = None) -> Array:
    """x * sigmoid(scale * x), with `scale` rounded to float32."""
    return _core.swish(x, out, scale)


def log(x: Array, *, out: Array | None = None) -> Array:
    """The natural logarithm."""
    return _core.log(x, out)


def swiglu(x: Array, dim: int = -1, *, out: Array | None = None) -> Array:
    """a * sigmoid(a) * b, where a and b are the halves of x along `dim`."""
    return _core.swiglu(x, out, dim)


def swiglu_backward(grad: ArrayLike, x: Array, dim: int = -1, *, out: Array | None = None) -> Array:
    """The gradient with respect to x, given the gradient `grad` of swiglu(x, dim)."""
    return _core.swiglu_backward(x, out, grad, dim)
