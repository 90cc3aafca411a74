"""Uncanny's Python package: like for like with the peers that are called from Python."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import uncanny

from ..cases import EPSILON
from ..operands import Operands
from .base import Form, Library, looped


class Adapter(Library):
    version = ""

    def forms(self, operands: Operands) -> Iterator[Form]:
        x, *others = operands.inputs
        vectors = [other[0] for other in others]
        calls: dict[str, tuple[Callable[..., object], tuple[object, ...]]] = {
            "FasterGelu": (uncanny.faster_gelu, (x,)),
            "GeluTanh": (uncanny.gelu, (x, "tanh")),
            "GeluErf": (uncanny.gelu, (x,)),
            "ReLU": (uncanny.relu, (x,)),
            "Sigmoid": (uncanny.sigmoid, (x,)),
            "SwiGLU": (uncanny.swiglu, (x,)),
            "SwiGLUBackward": (uncanny.swiglu_backward, (*others, x)),
            "LayerNorm": (uncanny.layer_norm, (x, x.shape[-1], *vectors, EPSILON)),
        }
        function, arguments = calls[operands.case.operator]
        call = partial(function, *arguments, out=operands.output)
        yield Form(f"{function.__name__} on NumPy arrays", looped(call))
