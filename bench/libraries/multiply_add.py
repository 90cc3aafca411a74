"""The limit of arithmetic: as many f32 multiply-adds as a workload's direct method has."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from ..operands import Operands
from .base import Form, Library

if TYPE_CHECKING:
    from ..operators.workload import Calls


class Adapter(Library):
    version = ""

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self._multiply_add = ctypes.CDLL("libbench_fma.so").bench_multiply_add
        self._pool = ThreadPoolExecutor(threads)

    def forms(self, operands: Operands) -> Iterator[Form]:
        return iter(())

    def workload_forms(self, calls: Calls) -> Iterator[Form]:
        def run(count: int) -> None:
            share = ctypes.c_int64(count * calls.multiplications // self.threads)
            others = [self._pool.submit(self._multiply_add, share) for _ in range(1, self.threads)]
            self._multiply_add(share)
            for other in others:
                other.result()

        yield Form("multiply-adds in registers", run)
