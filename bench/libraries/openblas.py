"""OpenBLAS, which NumPy's wheels carry. It has only products of f32."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..operands import Operands
from .base import Form, Library, looped


class Adapter(Library):
    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        blas = np.show_config("dicts")["Build Dependencies"]["blas"]
        if "openblas" not in blas["name"]:
            raise ModuleNotFoundError(name="numpy with OpenBLAS")
        self.version = blas["version"]

    def forms(self, operands: Operands) -> Iterator[Form]:
        if (operands.case.operator, operands.case.dtype) == ("Matmul", "f32"):
            x, weight = operands.inputs
            yield Form("sgemm", looped(partial(np.matmul, x, weight.T, out=operands.output)))
