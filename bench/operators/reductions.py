"""Folds along every axis, running sums and selection."""

from __future__ import annotations

from collections.abc import Callable

import torch

from .workload import Calls, Tensors, workload

FOLDS: dict[str, Callable[..., torch.Tensor]] = {
    "ReduceSum": torch.sum,
    "Mean": torch.mean,
    "Amax": torch.amax,
}


@workload("ReduceSum f32 262144x16, axis 1", "ReduceSum", (262144, 16), [1])
@workload("ReduceSum f32 4096x1024, axis 1", "ReduceSum", (4096, 1024), [1])
@workload("ReduceSum f32 1024x3072, axis 0", "ReduceSum", (1024, 3072), [0])
@workload("ReduceSum bf16 4096x1024, both axes", "ReduceSum", (4096, 1024), [0, 1])
@workload("Mean f32 16x64x56x56, all but axis 1", "Mean", (16, 64, 56, 56), [0, 2, 3])
@workload("Mean f32 8x2048x7x7, each plane", "Mean", (8, 2048, 7, 7), [2, 3])
@workload("Amax f32 64x128x512, axis 1", "Amax", (64, 128, 512), [1])
def fold(make: Tensors, name: str, shape: tuple[int, ...], axes: list[int]) -> Calls:
    x = make.normal(*shape)
    y = make.zeros(*(1 if axis in axes else size for axis, size in enumerate(shape)))
    ours = name, x, axes, True, *[x.dtype] * (name != "Amax"), y
    return Calls(ours, {"out": lambda: FOLDS[name](x, axes, True, out=y)}, y)


@workload("ArgMax f32 32x50257", 32, 50257)
def argmax(make: Tensors, rows: int, columns: int) -> Calls:
    x, y = make.normal(rows, columns), make.zeros(rows, dtype=torch.int64)
    return Calls(("ArgMax", x, 1, False, y), {"argmax": lambda: torch.argmax(x, 1, out=y)}, y)


@workload("Cumsum f32 32x50257", 32, 50257)
def cumsum(make: Tensors, *shape: int) -> Calls:
    x, y = make.normal(*shape), make.zeros(*shape)
    return Calls(("Cumsum", x, 1, x.dtype, y), {"cumsum": lambda: torch.cumsum(x, 1, out=y)}, y)


@workload("Topk f32 50 of 32x50257", 50, 32, 50257)
def topk(make: Tensors, count: int, rows: int, columns: int) -> Calls:
    x = make.normal(rows, columns)
    out = make.zeros(rows, count), make.zeros(rows, count, dtype=torch.int64)
    theirs = {"topk": lambda: torch.topk(x, count, out=out)}
    return Calls(("Topk", x, count, 1, True, True, *out), theirs, out[0])
