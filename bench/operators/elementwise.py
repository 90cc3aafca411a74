"""Arithmetic, copies and optimisers."""

from __future__ import annotations

import torch

from .workload import Calls, Tensors, workload


@workload("Adds f32 4096x4096", 4096, 4096)
def adds(make: Tensors, *shape: int) -> Calls:
    x, y = make.normal(*shape), make.zeros(*shape)
    return Calls(("Adds", x, 0.5, 1, y), {"add": lambda: torch.add(x, 0.5, out=y)}, y)


@workload("Hardswish f32 4096x4096", 4096, 4096)
@workload("Hardswish f32 8x96x14x14", 8, 96, 14, 14)
def hardswish(make: Tensors, *shape: int) -> Calls:
    x, y = make.normal(*shape), make.zeros(*shape)
    theirs = {"hardswish": lambda: torch.ops.aten.hardswish.out(x, out=y)}
    return Calls(("Hardswish", x, y), theirs, y)


@workload("Permute f16 8x512x12x64, heads first", (8, 512, 12, 64), (0, 2, 1, 3))
@workload("Permute f32 8x64x56x56, channels last", (8, 64, 56, 56), (0, 2, 3, 1))
@workload("Permute f32 3072x768, transposed", (3072, 768), (1, 0))
def permute(make: Tensors, shape: tuple[int, ...], order: tuple[int, ...]) -> Calls:
    x = make.normal(*shape).permute(order)
    y = make.zeros(*x.shape)
    return Calls(("InplaceCopy", y, x), {"copy_": lambda: y.copy_(x)}, y)


@workload("ConstantPadNd f32 8x144x56x56 by 1", 8, 144, 56)
@workload("ConstantPadNd f32 8x384x14x14 by 1", 8, 384, 14)
def pad(make: Tensors, batch: int, channels: int, side: int) -> Calls:
    x, y = make.normal(batch, channels, side, side), make.zeros(batch, channels, *[side + 2] * 2)
    theirs = {"pad": lambda: torch.constant_pad_nd(x, [1] * 4)}
    return Calls(("ConstantPadNd", x, [1] * 4, 0.0, y), theirs, y)


@workload("Cat bf16 two of 8x9x512x32, last axis", 8, 9, 512, 32)
def cat(make: Tensors, *shape: int) -> Calls:
    parts, y = [make.normal(*shape), make.normal(*shape)], make.zeros(*shape[:3], 2 * shape[3])
    return Calls(("Cat", parts, 3, y), {"cat": lambda: torch.cat(parts, 3, out=y)}, y)


@workload("Add f32 8x512x28x28", 8, 512, 28, 28)
def add(make: Tensors, *shape: int) -> Calls:
    a, b, y = (make.normal(*shape) for _ in range(3))
    return Calls(("Add", a, b, 1, y), {"add": lambda: torch.add(a, b, out=y)}, y)


@workload("Hardtanh f32 8x192x28x28", 8, 192, 28, 28)
def hardtanh(make: Tensors, *shape: int) -> Calls:
    x, y = make.normal(*shape), make.zeros(*shape)
    return Calls(("Hardtanh", x, 0.0, 6.0, y), {"clamp": lambda: torch.clamp(x, 0, 6, out=y)}, y)


@workload("Tanh f32 256x3072", 256, 3072)
def tanh(make: Tensors, *shape: int) -> Calls:
    x, y = make.normal(*shape), make.zeros(*shape)
    return Calls(("Tanh", x, y), {"tanh": lambda: torch.tanh(x, out=y)}, y)


@workload("GeluBackward f32 1024x3072", 1024, 3072)
def gelu_backward(make: Tensors, *shape: int) -> Calls:
    dy, x, dx = (make.normal(*shape) for _ in range(3))
    backward = torch.ops.aten.gelu_backward.grad_input
    theirs = {"backward": lambda: backward(dy, x, approximate="tanh", grad_input=dx)}
    return Calls(("GeluBackwardV2", dy, x, "tanh", dx), theirs, dx)


@workload("Lerp f32 3072x768, in place", 3072, 768)
def lerp(make: Tensors, *shape: int) -> Calls:
    x, end = make.normal(*shape), make.normal(*shape)
    theirs = {"lerp_": lambda: x.lerp_(end, 0.1)}
    return Calls(("InplaceLerps", x, end, 0.1), theirs, x, traffic=3 * x.nbytes)


@workload("Addcdiv f32 3072x768, in place", 3072, 768)
def addcdiv(make: Tensors, *shape: int) -> Calls:
    x, a, b = make.normal(*shape), make.normal(*shape), make.normal(*shape).exp_()
    theirs = {"addcdiv_": lambda: x.addcdiv_(a, b, value=-0.001)}
    return Calls(("InplaceAddcdiv", x, a, b, -0.001), theirs, x, traffic=4 * x.nbytes)


@workload("ApplyAdamW f32 3072x768", 3072, 768)
def adamw(make: Tensors, *shape: int) -> Calls:
    """The vendor's operator is given the steps already made, and PyTorch's the one it makes."""
    x, gradient, first, second = (make.normal(*shape).abs_() for _ in range(4))
    numbers = {"lr": 0.01, "beta1": 0.9, "beta2": 0.999, "weight_decay": 0.01, "eps": 1e-8}
    tensors: tuple[list[torch.Tensor], ...]
    tensors = [x], [gradient], [first], [second], [], [torch.ones(1)]
    flags = {"amsgrad": False, "maximize": False}

    def fused() -> torch.Tensor:
        torch.ops.aten._fused_adamw_(*tensors, **numbers, **flags)
        return x

    ours = x, first, second, None, gradient, make.zeros(1), *numbers.values(), *flags.values()
    return Calls(("ApplyAdamWV2", *ours), {"fused": fused}, x, traffic=7 * x.nbytes)
