"""Norms and softmax, and their gradients."""

from __future__ import annotations

import torch

from .workload import Calls, Tensors, workload

aten, EPS = torch.ops.aten, 1e-5


@workload("Softmax f32 8x21x16384, axis 1", (8, 21, 16384), 1)
@workload("Softmax f32 12288x128", (12288, 128), 1)
def softmax(make: Tensors, shape: tuple[int, ...], dim: int) -> Calls:
    x, y = make.normal(*shape), make.zeros(*shape)
    return Calls(("Softmax", x, dim, y), {"softmax": lambda: torch.softmax(x, dim, out=y)}, y)


@workload("LogSoftmax f32 256x50257", 256, 50257)
def log_softmax(make: Tensors, *shape: int) -> Calls:
    x, y = make.normal(*shape), make.zeros(*shape)
    return Calls(("LogSoftmax", x, 1, y), {"out": lambda: torch.log_softmax(x, 1, out=y)}, y)


@workload("LogSoftmaxBackward f32 256x50257", 256, 50257)
def log_softmax_backward(make: Tensors, *shape: int) -> Calls:
    dy, dx = make.normal(*shape), make.zeros(*shape)
    y = make.holding(torch.randn(shape).log_softmax(1))
    theirs = {"out": lambda: aten._log_softmax_backward_data.out(dy, y, 1, y.dtype, out=dx)}
    return Calls(("LogSoftmaxBackward", dy, y, 1, dx), theirs, dx)


@workload("LayerNorm f32 1024x768", 1024, 768)
def layer_norm(make: Tensors, rows: int, size: int) -> Calls:
    y = make.zeros(rows, size)
    given = make.normal(rows, size), [size], make.normal(size), make.normal(size), EPS
    ours = "LayerNorm", *given, y, make.zeros(rows, 1), make.zeros(rows, 1)
    return Calls(ours, {"layer_norm": lambda: aten.native_layer_norm(*given)}, y)


@workload("LayerNormBackward f32 1024x768", 1024, 768)
def layer_norm_backward(make: Tensors, rows: int, size: int) -> Calls:
    x, dy, dx = (make.normal(rows, size) for _ in range(3))
    weight, bias, *gradients = (make.normal(size) for _ in range(4))
    saved = map(make.holding, aten.native_layer_norm(x, [size], weight, bias, EPS)[1:])
    given = dy, x, [size], *saved, weight, bias, [True] * 3
    theirs = {"backward": lambda: aten.native_layer_norm_backward(*given)}
    return Calls(("LayerNormBackward", *given, dx, *gradients), theirs, dx)


@workload("RmsNorm bf16 1024x576", 1024, 576)
def rms_norm(make: Tensors, rows: int, size: int) -> Calls:
    x, weight, y = make.normal(rows, size), make.normal(size), make.zeros(rows, size)
    ours = "RmsNorm", x, weight, EPS, y, make.zeros(rows, 1, dtype=torch.float32)
    return Calls(ours, {"rms_norm": lambda: torch.rms_norm(x, [size], weight, EPS)}, y)


@workload("GroupNorm f32 2x320x64x64, 32 groups", 2, 320, 64, 32)
def group_norm(make: Tensors, batch: int, channels: int, side: int, groups: int) -> Calls:
    x, y = (make.normal(batch, channels, side, side) for _ in range(2))
    given = x, make.normal(channels), make.normal(channels), batch, channels, side**2, groups, EPS
    ours = "GroupNorm", *given, y, make.zeros(batch, groups), make.zeros(batch, groups)
    return Calls(ours, {"group_norm": lambda: aten.native_group_norm(*given)}, y)


@workload("BatchNorm f32 8x256x56x56", (8, 256, 56, 56), False)
@workload("BatchNorm f32 80x256x56x56", (80, 256, 56, 56), False)
@workload("BatchNorm f32 8x1024x14x14", (8, 1024, 14, 14), False)
@workload("BatchNorm f32 8x64x56x56, training", (8, 64, 56, 56), True)
def batch_norm(make: Tensors, shape: tuple[int, ...], training: bool) -> Calls:
    x, y = make.normal(*shape), make.zeros(*shape)
    weight, bias, mean, variance, *saved = (make.normal(shape[1]).abs_() for _ in range(6))
    given = x, weight, bias, mean, variance, training, 0.1, EPS
    theirs = {"batch_norm": lambda: aten.native_batch_norm(*given)}
    return Calls(("BatchNorm", *given, y, *saved), theirs, y)


@workload("BatchNormBackward f32 8x64x56x56", 8, 64, 56, 56)
def batch_norm_backward(make: Tensors, *shape: int) -> Calls:
    x, dy, dx = (make.normal(*shape) for _ in range(3))
    weight, *gradients = (make.normal(shape[1]) for _ in range(3))
    saved = aten.native_batch_norm(x, weight, None, None, None, True, 0.1, EPS)[1:]
    given = dy, x, weight, None, None, *map(make.holding, saved), True, EPS, [True] * 3
    theirs = {"backward": lambda: aten.native_batch_norm_backward(*given)}
    return Calls(("BatchNormBackward", *given, dx, *gradients), theirs, dx)
