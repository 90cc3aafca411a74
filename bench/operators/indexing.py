"""Gathers, scatters and random numbers."""

from __future__ import annotations

import torch

from .workload import Calls, Tensors, workload


@workload("IndexSelect f32 1024 rows of 30522x768", 1024, 30522, 768)
def index_select(make: Tensors, count: int, rows: int, columns: int) -> Calls:
    table, y = make.normal(rows, columns), make.zeros(count, columns)
    index = make.holding(torch.randint(rows, (count,)))
    theirs = {"index_select": lambda: torch.index_select(table, 0, index, out=y)}
    return Calls(("IndexSelect", table, 0, index, y), theirs, y, traffic=2 * y.nbytes)


@workload("EmbeddingDenseBackward f32 4096 rows of 8192x768", 4096, 8192, 768)
@workload("EmbeddingDenseBackward bf16 4096 rows of 8192x768", 4096, 8192, 768)
def embedding_gradient(make: Tensors, count: int, rows: int, columns: int) -> Calls:
    dy, dw = make.normal(count, columns), make.zeros(rows, columns)
    arguments = dy, make.holding(torch.randint(rows, (count,))), rows, -1, False
    theirs = {"backward": lambda: torch.ops.aten.embedding_dense_backward(*arguments)}
    return Calls(("EmbeddingDenseBackward", *arguments, dw), theirs, dw)


@workload("Gather f32 1024x1024", 1024, 1024)
def gather(make: Tensors, rows: int, columns: int) -> Calls:
    x, y = make.normal(rows, columns), make.zeros(rows, columns)
    index = make.holding(torch.randint(columns, (rows, columns)))
    return Calls(
        ("Gather", x, 1, index, y), {"gather": lambda: torch.gather(x, 1, index, out=y)}, y
    )


@workload("ScatterAdd f32 1024x1024", 1024, 1024)
def scatter_add(make: Tensors, rows: int, columns: int) -> Calls:
    x, terms, y = make.normal(rows, columns), make.normal(rows, columns), make.zeros(rows, columns)
    index = make.holding(torch.randint(columns, (rows, columns)))
    theirs = {"scatter_add": lambda: torch.scatter_add(x, 1, index, terms, out=y)}
    return Calls(("ScatterAdd", x, 1, index, terms, y), theirs, y)


@workload("Normal f32 3072x768", 3072, 768)
def normal(make: Tensors, *shape: int) -> Calls:
    x = make.zeros(*shape)
    return Calls(("InplaceNormal", x, 0.0, 1.0, 1, 0), {"normal_": x.normal_}, None)


@workload("Uniform f32 3072x768", 3072, 768)
def uniform(make: Tensors, *shape: int) -> Calls:
    x = make.zeros(*shape)
    return Calls(("InplaceUniform", x, 0.0, 1.0, 1, 0), {"uniform_": x.uniform_}, None)


@workload("Bernoulli f32 1024x768", 1024, 768)
def bernoulli(make: Tensors, *shape: int) -> Calls:
    x = make.zeros(*shape)
    return Calls(("InplaceBernoulli", x, 0.9, 1, 0), {"bernoulli": lambda: x.bernoulli_(0.9)}, None)
