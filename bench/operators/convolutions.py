"""Convolutions of ResNet, MobileNetV2 and ViT, on images that a ReLU has made."""

from __future__ import annotations

import torch
from torch import Tensor

from .workload import Calls, Tensors, workload


def _tensors(
    make: Tensors, image: tuple[int, ...], filters: int, taps: int, stride: int, groups: int
) -> tuple[Tensor, Tensor, Tensor, tuple[object, ...]]:
    batch, channels, side = image
    padding = 0 if taps == stride else taps // 2
    x = make.normal(batch, channels, side, side).relu_()
    w = make.normal(filters, channels // groups, taps, taps)
    y = make.normal(batch, filters, *[(side + 2 * padding - taps) // stride + 1] * 2)
    return x, w, y, ([stride] * 2, [padding] * 2, [1, 1], False, [0, 0], groups)


@workload("Convolution f32 8x3x224x224 to 64, 7x7 stride 2", (8, 3, 224), 64, 7, 2)
@workload("Convolution f32 4x3x224x224 to 768, 16x16 stride 16", (4, 3, 224), 768, 16, 16)
@workload("Convolution f32 8x64x56x56, 3x3", (8, 64, 56), 64, 3)
@workload("Convolution f32 80x64x56x56, 3x3", (80, 64, 56), 64, 3)
@workload("Convolution bf16 8x128x28x28, 3x3", (8, 128, 28), 128, 3)
@workload("Convolution f32 8x256x14x14, 3x3", (8, 256, 14), 256, 3)
@workload("Convolution f32 8x512x7x7, 3x3", (8, 512, 7), 512, 3)
@workload("Convolution f32 8x128x56x56, 3x3 stride 2", (8, 128, 56), 128, 3, 2)
@workload("Convolution f32 8x64x56x56 to 256, 1x1", (8, 64, 56), 256, 1)
@workload("Convolution f32 8x1024x14x14 to 256, 1x1", (8, 1024, 14), 256, 1)
@workload("Convolution f32 8x16x112x112 to 96, 1x1", (8, 16, 112), 96, 1)
@workload("Convolution f32 8x144x56x56, 3x3 depthwise", (8, 144, 56), 144, 3, 1, 144)
@workload("Convolution f32 8x576x14x14, 3x3 depthwise", (8, 576, 14), 576, 3, 1, 576)
def forward(
    make: Tensors, image: tuple[int, ...], filters: int, taps: int, stride: int = 1, groups: int = 1
) -> Calls:
    x, w, y, settings = _tensors(make, image, filters, taps, stride, groups)
    theirs = {"convolution": lambda: torch.ops.aten.convolution(x, w, None, *settings)}
    return Calls(("Convolution", x, w, None, *settings, y, 0), theirs, y, y.numel() * w[0].numel())


@workload("ConvolutionBackward f32 8x3x224x224 to 64, 7x7 stride 2", (8, 3, 224), 64, 7, 2)
@workload("ConvolutionBackward f32 8x64x56x56, 3x3", (8, 64, 56), 64, 3)
@workload("ConvolutionBackward f32 8x256x14x14, 3x3", (8, 256, 14), 256, 3)
@workload("ConvolutionBackward f32 8x64x56x56 to 128, 3x3 stride 2", (8, 64, 56), 128, 3, 2)
@workload("ConvolutionBackward f32 8x144x56x56, 3x3 depthwise", (8, 144, 56), 144, 3, 1, 144)
def backward(
    make: Tensors, image: tuple[int, ...], filters: int, taps: int, stride: int = 1, groups: int = 1
) -> Calls:
    """A picture's own gradient is never wanted."""
    x, w, dy, settings = _tensors(make, image, filters, taps, stride, groups)
    dx, dw, mask = make.zeros(*x.shape), make.zeros(*w.shape), [image[1] > 3, True, False]
    given = dy, x, w, None, *settings, mask
    theirs = {"convolution_backward": lambda: torch.ops.aten.convolution_backward(*given)[1]}
    multiplications = sum(mask) * dy.numel() * w[0].numel()
    return Calls(("ConvolutionBackward", *given, 0, dx, dw, None), theirs, dw, multiplications)
