"""Pooling."""

from __future__ import annotations

import torch
from torch import Tensor

from .workload import Calls, Tensors, workload


@workload("AvgPool2d f32 8x128x56x56, 2x2", 8, 128, 56)
def average_pool(make: Tensors, batch: int, channels: int, side: int) -> Calls:
    x, y = (
        make.normal(batch, channels, side, side),
        make.zeros(batch, channels, side // 2, side // 2),
    )
    ours = "AvgPool2d", x, [2, 2], [2, 2], [0, 0], False, True, 0, 0, y
    return Calls(ours, {"avg_pool2d": lambda: torch.nn.functional.avg_pool2d(x, 2)}, y)


def _max_pool(make: Tensors, *shape: int) -> tuple[Tensor, Tensor, Tensor, list[object]]:
    """ResNet's: the image, the result, its indices, and the arguments between those."""
    x, settings = make.normal(*shape), [[3, 3], [2, 2], [1, 1], [1, 1], False]
    y, indices = map(make.holding, torch.ops.aten.max_pool2d_with_indices(x, *settings))
    return x, y, indices, settings


@workload("MaxPool2d f32 8x64x112x112, 3x3 stride 2", 8, 64, 112, 112)
def max_pool(make: Tensors, *shape: int) -> Calls:
    x, y, indices, settings = _max_pool(make, *shape)
    theirs = {"max_pool2d": lambda: torch.ops.aten.max_pool2d_with_indices(x, *settings)}
    return Calls(("MaxPool2dWithIndices", x, *settings, y, indices), theirs, y)


@workload("MaxPool2dBackward f32 8x64x112x112, 3x3 stride 2", 8, 64, 112, 112)
def max_pool_backward(make: Tensors, *shape: int) -> Calls:
    x, dy, indices, settings = _max_pool(make, *shape)
    dx, backward = make.zeros(*shape), torch.ops.aten.max_pool2d_with_indices_backward
    ours = "MaxPool2dWithIndicesBackward", dy, x, indices, *settings, dx
    theirs = {"backward": lambda: backward(dy, x, *settings, indices)}
    return Calls(ours, theirs, dx, traffic=make.bytes - x.nbytes)
