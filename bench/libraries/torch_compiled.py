"""torch.compile: each case fused into one kernel for its exact shape. Compiling is not timed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from ..cases import EPSILON, FASTER_GELU_SCALE
from ..operands import Operands
from .base import Form, Library
from .torch_eager import make_form, to_tensor


def _swiglu(x: Tensor) -> Tensor:
    a, b = x.chunk(2, -1)
    return functional.silu(a) * b


def _swiglu_backward(x: Tensor, gradient: Tensor) -> Tensor:
    a, b = x.chunk(2, -1)
    gate = torch.sigmoid(a)
    return torch.cat([gradient * b * gate * (1 + a * (1 - gate)), gradient * a * gate], -1)


FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    "FasterGelu": lambda x: x * torch.sigmoid(FASTER_GELU_SCALE * x),
    "GeluTanh": lambda x: functional.gelu(x, approximate="tanh"),
    "GeluErf": lambda x: functional.gelu(x),
    "ReLU": lambda x: torch.relu(x),
    "Sigmoid": lambda x: torch.sigmoid(x),
    "SwiGLU": _swiglu,
    "SwiGLUBackward": _swiglu_backward,
    "LayerNorm": lambda x, w, b: functional.layer_norm(x, x.shape[-1:], w[0], b[0], EPSILON),
}


class Adapter(Library):
    version = str(torch.__version__)

    def forms(self, operands: Operands) -> Iterator[Form]:
        case = operands.case
        # Otherwise each call would first try the guards of the earlier cases.
        torch.compiler.reset()
        function = FUNCTIONS[case.operator]
        out, *inputs = (to_tensor(a, case.dtype) for a in (operands.output, *operands.inputs))
        variants = {
            "new output": lambda *inputs: function(*inputs),
            "given output": lambda *inputs: out.copy_(function(*inputs)),
        }
        for name, variant in variants.items():
            call = partial(torch.compile(variant, dynamic=False, fullgraph=True), *inputs)
            for threads, note in self.thread_counts(case).items():
                yield make_form(name + note, call, threads, case.dtype)
