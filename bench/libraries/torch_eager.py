"""Eager PyTorch: into a given output and in place wherever it can, with views made beforehand."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..cases import EPSILON, FASTER_GELU_SCALE
from ..operands import NUMPY_TYPES, Array, Operands
from .base import Form, Library, looped

TORCH_TYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
Calls = dict[str, Callable[[], Tensor]]


def to_tensor(array: Array, dtype: str) -> Tensor:
    # By way of integers, since PyTorch does not know NumPy's bfloat16.
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(TORCH_TYPES[dtype])


def make_form(name: str, call: Callable[[], Tensor], threads: int, dtype: str) -> Form:
    def run(count: int) -> None:
        torch.set_num_threads(threads)
        with torch.inference_mode():
            looped(call)(count)

    def result() -> Array:
        torch.set_num_threads(threads)
        with torch.inference_mode():
            raw = np.asarray(call().contiguous().view(torch.uint8))
        return np.asarray(raw.view(NUMPY_TYPES[dtype]))

    return Form(name, run, result)


class Adapter(Library):
    version = str(torch.__version__)

    def forms(self, operands: Operands) -> Iterator[Form]:
        case = operands.case
        with torch.inference_mode():
            tensors = [to_tensor(a, case.dtype) for a in (operands.output, *operands.inputs)]
            calls = CALLS[case.operator](*tensors)
        for threads, note in self.thread_counts(case).items():
            for name, call in calls.items():
                yield make_form(name + note, call, threads, case.dtype)


def _faster_gelu(out: Tensor, x: Tensor) -> Calls:
    # A Python number would be wrapped in a new tensor on every call.
    scale = torch.tensor(FASTER_GELU_SCALE, dtype=x.dtype)
    # Softplus's gradient is the same function, and PyTorch's only way to it in one pass.
    fused = torch.ops.aten.softplus_backward.grad_input
    return {
        "mul, sigmoid_, mul_": lambda: torch.mul(x, scale, out=out).sigmoid_().mul_(x),
        "softplus_backward": partial(fused, x, x, FASTER_GELU_SCALE, 20, grad_input=out),
    }


def _gelu(approximate: str, out: Tensor, x: Tensor) -> Calls:
    return {
        "gelu.out": lambda: torch.ops.aten.gelu.out(x, approximate=approximate, out=out),
        "gelu": lambda: functional.gelu(x, approximate=approximate),
    }


def _swiglu(out: Tensor, x: Tensor) -> Calls:
    a, b = x.chunk(2, -1)
    return {"silu.out, mul_": lambda: torch.ops.aten.silu.out(a, out=out).mul_(b)}


def _swiglu_backward(out: Tensor, x: Tensor, gradient: Tensor) -> Calls:
    a, b = x.chunk(2, -1)
    for_a, for_b = out.chunk(2, -1)

    def call() -> Tensor:
        torch.ops.aten.silu_backward.grad_input(gradient, a, grad_input=for_a).mul_(b)
        torch.ops.aten.silu.out(a, out=for_b).mul_(gradient)
        return out

    return {"silu_backward, silu.out, two mul_": call}


def _layer_norm(out: Tensor, x: Tensor, weight: Tensor, bias: Tensor) -> Calls:
    # Its out= form computes into a new tensor and then copies that, so it is never the faster.
    arguments = (x, x.shape[-1:], weight[0], bias[0], EPSILON)
    return {"layer_norm": partial(torch.layer_norm, *arguments)}


CALLS: dict[str, Callable[..., Calls]] = {
    "FasterGelu": _faster_gelu,
    "GeluTanh": partial(_gelu, "tanh"),
    "GeluErf": partial(_gelu, "none"),
    "ReLU": lambda out, x: {"clamp_min.out": partial(torch.clamp_min, x, 0, out=out)},
    "Sigmoid": lambda out, x: {"sigmoid.out": partial(torch.sigmoid, x, out=out)},
    "SwiGLU": _swiglu,
    "SwiGLUBackward": _swiglu_backward,
    "LayerNorm": _layer_norm,
}
