"""Uncanny, as an Ascend program calls it. One form a case, and no choice of threads."""

from __future__ import annotations

import ctypes
import os
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..operands import Array, Operands
from . import native
from .base import Form, Library, looped

if TYPE_CHECKING:
    from ..operators.workload import Calls


class Adapter(Library):
    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self._module = native.load("libbench_uncanny.so")
        self._module.bench_allocate.restype = ctypes.c_void_p
        version = self._module.bench_start()
        if not version:
            raise RuntimeError("Uncanny did not start")
        self.version = version.decode()
        self.threads = self._module.bench_threads()

    def allocate(self, size: int) -> Array:
        """Device memory, which the CPU back end keeps within the host's reach."""
        address = self._module.bench_allocate(ctypes.c_size_t(size))
        if not address:
            raise MemoryError(f"aclrtMalloc refused {size} bytes")
        memory = (ctypes.c_uint8 * size).from_address(address)
        weakref.finalize(memory, self._module.bench_free, ctypes.c_void_p(address))
        return np.frombuffer(memoryview(memory), np.uint8)

    def forms(self, operands: Operands) -> Iterator[Form]:
        call = native.Call(self._module, operands.case.operator, *operands.inputs, operands.output)
        if not call:
            raise RuntimeError(f"Uncanny refused {operands.case}")
        yield Form(str(call), call.run)

    def workload_forms(self, calls: Calls) -> Iterator[Form]:
        # Here, so that the other sections run without PyTorch in this process.
        import torch

        from .aclnn import Operators

        torch.set_num_threads(1)
        call = Operators(self._module, Path(os.environ["UNCANNY_BUILD_DIR"])).prepare(*calls.ours)
        calls.check(call, f"aclnn{calls.ours[0]}")
        yield Form("aclnn: both phases, synchronise", looped(call))
