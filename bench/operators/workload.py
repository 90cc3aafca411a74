"""A workload is one aclnn call, and the ways in which PyTorch computes the same."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..operands import Array

TYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}


class Tensors:
    """Makes a workload's tensors in a library's memory, with the same values in every process."""

    def __init__(self, dtype: torch.dtype, allocate: Callable[[int], Array]) -> None:
        self.dtype = dtype
        self.bytes = 0
        self._allocate = allocate
        torch.manual_seed(0)

    def holding(self, values: Tensor) -> Tensor:
        self.bytes += values.nbytes
        memory = torch.from_numpy(self._allocate(values.nbytes)[: values.nbytes])
        return memory.view(values.dtype).view(values.shape).copy_(values)

    def normal(self, *shape: int, dtype: torch.dtype | None = None) -> Tensor:
        return self.holding(torch.randn(shape).to(dtype or self.dtype))

    def zeros(self, *shape: int, dtype: torch.dtype | None = None) -> Tensor:
        return self.holding(torch.zeros(shape, dtype=dtype or self.dtype))


@dataclass(frozen=True)
class Calls:
    # The operator's name without "aclnn", and its arguments.
    ours: Sequence[Any]
    # Each gives what `output` must hold afterwards, or a tuple that starts with it.
    theirs: dict[str, Callable[[], Any]]
    # None if the two cannot agree, as for random numbers.
    output: Tensor | None
    # For work that arithmetic bounds: the multiplications of the direct method.
    multiplications: int = 0
    # Bytes to read and write, if that is not each tensor once.
    traffic: int = 0

    def check(self, call: Callable[[], None], name: str) -> None:
        """Loose, since the tests judge accuracy: it only keeps a wrong call from being timed."""
        if self.output is None:
            return
        before = [(each, each.clone()) for each in self.ours if torch.is_tensor(each)]
        theirs = next(iter(self.theirs.values()))()
        expected = (theirs if torch.is_tensor(theirs) else theirs[0]).to(torch.float64, copy=True)
        for tensor, values in before:
            tensor.copy_(values)
        call()
        error = (self.output - expected).abs().max().item()
        is_float = self.output.is_floating_point()
        share = math.sqrt(torch.finfo(self.output.dtype).eps) if is_float else 0
        if not error <= share * expected.abs().max().item():
            raise RuntimeError(f"{name} is wrong: it differs from PyTorch by {error}")


@dataclass(frozen=True)
class Workload:
    name: str

    def __str__(self) -> str:
        return self.name

    def make(self, allocate: Callable[[int], Array]) -> tuple[Calls, int]:
        """Also gives the traffic."""
        dtype, make, arguments = WORKLOADS[self]
        tensors = Tensors(dtype, allocate)
        calls = make(tensors, *arguments)
        return calls, calls.traffic or tensors.bytes


Maker = Callable[..., Calls]
WORKLOADS: dict[Workload, tuple[torch.dtype, Maker, tuple[Any, ...]]] = {}


def workload(name: str, *arguments: Any) -> Callable[[Maker], Maker]:
    """The second word of the name is the type. The function gets a Tensors, then `arguments`."""

    def register(make: Maker) -> Maker:
        WORKLOADS[Workload(name)] = TYPES[name.split()[1]], make, arguments
        return make

    return register
