"""The Python side of native/bench.h. The timing loop itself is C, so Python adds nothing to it."""

from __future__ import annotations

import ctypes
import weakref

from ..operands import Array
from .base import matrices


def load(name: str) -> ctypes.CDLL:
    module = ctypes.CDLL(name)
    module.bench_start.restype = ctypes.c_char_p
    module.bench_create.restype = ctypes.c_void_p
    module.bench_describe.restype = ctypes.c_char_p
    return module


class Call:
    """A prepared call, which keeps its arrays alive. False if the library has no such call."""

    def __init__(self, module: ctypes.CDLL, operator: str, *arrays: Array) -> None:
        self._module = module
        self._arrays = arrays
        address = module.bench_create(operator.encode(), matrices(*arrays), len(arrays))
        self._handle = ctypes.c_void_p(address)
        if self:
            weakref.finalize(self, module.bench_destroy, self._handle)

    def __bool__(self) -> bool:
        return bool(self._handle)

    def __str__(self) -> str:
        return str(self._module.bench_describe(self._handle).decode())

    def run(self, count: int) -> None:
        if status := self._module.bench_run(self._handle, ctypes.c_int64(count)):
            raise RuntimeError(f"{self} failed with status {status}")
