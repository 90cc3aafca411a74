"""The limit: a copy that reads and writes as many bytes in all as the case does. For a matrix
product, which writes next to nothing, it only reads.

The threads do not wait for each other between copies, so small sizes pay nothing for starting and
joining a call.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from ..cases import PRODUCTS
from ..operands import Array, Operands, huge_pages
from .base import Form, Library

CACHE_LINE = 64


class Adapter(Library):
    version = ""

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self._module = ctypes.CDLL("libbench_copy.so")
        self._module.bench_copy_name.restype = ctypes.c_char_p
        self._pool = ThreadPoolExecutor(threads)

    def forms(self, operands: Operands) -> Iterator[Form]:
        reads = operands.case.operator in PRODUCTS
        size = max(operands.case.traffic // (1 if reads else 2) // CACHE_LINE, 1) * CACHE_LINE
        source = operands.inputs[0].ravel("K").view(np.uint8)
        target = operands.output.ravel().view(np.uint8)
        source, target = (
            a[:size] if a.size >= size else huge_pages(size) for a in (source, target)
        )
        source[:] = 1
        for method in range(self._module.bench_copy_methods()):
            name = self._module.bench_copy_name(method).decode()
            if name.startswith("reads") != reads:
                continue
            for threads, note in self.thread_counts(operands.case).items():
                run = partial(self._run, method, threads, source, target)
                yield Form(name + note, run, None if reads else partial(self._result, run, target))

    def find_error(self, operands: Operands, result: Array) -> str | None:
        return None if result.all() else "some bytes were not copied"

    @staticmethod
    def _result(run: partial[None], target: Array) -> Array:
        target[:] = 0
        run(1)
        return target

    def _run(self, method: int, threads: int, source: Array, target: Array, count: int) -> None:
        addresses = [ctypes.c_void_p(array.ctypes.data) for array in (target, source)]
        claims = ctypes.c_size_t(0)

        def copy_share(thread: int) -> None:
            numbers = map(ctypes.c_size_t, (source.size, count, thread, threads))
            self._module.bench_copy(method, *addresses, *numbers, ctypes.byref(claims))

        others = [self._pool.submit(copy_share, thread) for thread in range(1, threads)]
        copy_share(0)
        for other in others:
            other.result()
