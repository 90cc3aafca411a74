"""oneDNN, with primitives made beforehand.

It has none for SwiGLU, and none for f16 unless the processor computes in f16. There, converting
around the f32 primitive is no use: the conversions are scalar, and take 50 ns an element.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..operands import Operands
from . import native
from .base import Form, Library, looped

if TYPE_CHECKING:
    from ..operators.workload import Calls


class Adapter(Library):
    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self._module = native.load("libbench_onednn.so")
        version = self._module.bench_start()
        if not version:
            raise RuntimeError("oneDNN has no CPU engine")
        self.version = version.decode()

    def forms(self, operands: Operands) -> Iterator[Form]:
        case = operands.case
        if case.transposed:
            return
        x, *others = operands.inputs
        # Its LayerNorm takes weight and bias in f32 whatever the input's type.
        if case.operator == "LayerNorm":
            others = [other.astype(np.float32) for other in others]
        for threads, note in self.thread_counts(case).items():
            # A primitive is made for the thread count then in force.
            self._module.omp_set_num_threads(threads)
            if call := native.Call(self._module, case.operator, x, *others, operands.output):
                yield Form(f"{call}{note}", partial(self._run, call, threads))

    def workload_forms(self, calls: Calls) -> Iterator[Form]:
        # Here, so that the other sections run without PyTorch in this process.
        from .onednn_operators import Primitives, requests

        self._module.omp_set_num_threads(self.threads)
        has_layouts = calls.ours[0].startswith("Convolution")
        for name in ("plain layouts", "its own layouts, with reorders")[: 1 + has_layouts]:
            if call := Primitives(self._module, requests(calls.ours), name != "plain layouts"):
                calls.check(call, f"oneDNN's {calls.ours[0]}")
                yield Form(name, looped(call))

    def _run(self, call: native.Call, threads: int, count: int) -> None:
        self._module.omp_set_num_threads(threads)
        call.run(count)
