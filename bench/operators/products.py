"""Matrix products of BERT, GPT-2 and SmolLM2."""

from __future__ import annotations

import torch

from .workload import Calls, Tensors, workload


@workload("Addmm f32 1024x768 by 768x3072", 1024, 768, 3072)
@workload("Addmm f32 1024x3072 by 3072x768", 1024, 3072, 768)
@workload("Addmm bf16 128x768 by 768x768", 128, 768, 768)
def linear(make: Tensors, rows: int, depth: int, columns: int) -> Calls:
    x, w, y = make.normal(rows, depth), make.normal(columns, depth).T, make.zeros(rows, columns)
    bias = make.normal(columns)
    theirs = {"addmm": lambda: torch.addmm(bias, x, w, out=y)}
    return Calls(("Addmm", bias, x, w, 1, 1, y, 0), theirs, y, rows * depth * columns)


@workload("Mm f32 256x768 by 768x3072, neither transposed", 256, 768, 3072, False, False)
@workload("Mm f32 3072x256 by 256x768, the first transposed", 3072, 256, 768, True, False)
@workload("Mm f32 32x576 by 576x1536", 32, 576, 1536, False, True)
@workload("Mm f32 1x576 by 576x49152", 1, 576, 49152, False, True)
@workload("Mm bf16 1x576 by 576x1536", 1, 576, 1536, False, True)
def mm(make: Tensors, rows: int, depth: int, columns: int, *transposed: bool) -> Calls:
    x = make.normal(depth, rows).T if transposed[0] else make.normal(rows, depth)
    w = make.normal(columns, depth).T if transposed[1] else make.normal(depth, columns)
    y = make.zeros(rows, columns)
    theirs = {"mm": lambda: torch.mm(x, w, out=y)}
    return Calls(("Mm", x, w, y, 0), theirs, y, rows * depth * columns if rows > 1 else 0)


@workload("BatchMatMul f32 96 of 128x64 by 64x128", 96, 128, 64)
def bmm(make: Tensors, batch: int, rows: int, depth: int) -> Calls:
    x, w = make.normal(batch, rows, depth), make.normal(batch, rows, depth).mT
    y = make.zeros(batch, rows, rows)
    theirs = {"bmm": lambda: torch.bmm(x, w, out=y)}
    return Calls(("BatchMatMul", x, w, y, 0), theirs, y, y.numel() * depth)
