"""Attention, with the heads side by side in memory as models have them."""

from __future__ import annotations

import torch
from torch import Tensor

from .workload import Calls, Tensors, workload

EVERY_KEY, LEFT_UP_CAUSAL, CAUSAL_MASK_SIDE = 2**31 - 1, 2, 2048
theirs = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
their_gradient = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu_backward


def _heads(make: Tensors, batch: int, heads: int, tokens: int, size: int) -> Tensor:
    return make.normal(batch, tokens, heads, size).transpose(1, 2)


def _settings(make: Tensors, query: Tensor, causal: bool) -> tuple[Tensor | None, list[object]]:
    """The mask, and the arguments from the scale to the sparse mode."""
    hidden = torch.ones(CAUSAL_MASK_SIDE, CAUSAL_MASK_SIDE, dtype=torch.bool).triu(1)
    numbers = [query.shape[3] ** -0.5, 1.0, EVERY_KEY, EVERY_KEY, query.shape[1], "BNSD", 0]
    return make.holding(hidden) if causal else None, [*numbers, LEFT_UP_CAUSAL if causal else 0]


def _multiplications(query: Tensor, causal: bool, products: int) -> int:
    tokens = query.shape[2]
    return products * query.numel() * ((tokens + 1) // 2 if causal else tokens)


@workload("Attention f32 8x12x128x64", (8, 12, 128, 64), False)
@workload("Attention f32 4x12x197x64", (4, 12, 197, 64), False)
@workload("Attention f32 1x8x2048x128, causal prompt", (1, 8, 2048, 128), True)
@workload("Attention bf16 1x9x1024x64, causal prompt", (1, 9, 1024, 64), True)
def forward(make: Tensors, shape: tuple[int, ...], causal: bool) -> Calls:
    q, k, v = (_heads(make, *shape) for _ in range(3))
    y, (mask, settings) = make.zeros(*shape), _settings(make, q, causal)
    saved = [make.zeros(*shape[:3], 8, dtype=torch.float32) for _ in range(2)]
    ours = "FlashAttentionScore", q, k, v, None, None, None, mask, None, *settings, *saved, None, y
    forms = {"flash": lambda: theirs(q, k, v, is_causal=causal)}
    return Calls(ours, forms, y, _multiplications(q, causal, 2))


@workload("AttentionBackward f32 8x12x128x64", (8, 12, 128, 64), False)
@workload("AttentionBackward f32 1x12x1024x64, causal", (1, 12, 1024, 64), True)
def backward(make: Tensors, shape: tuple[int, ...], causal: bool) -> Calls:
    q, k, v, dy = (_heads(make, *shape) for _ in range(4))
    y, log_sums = theirs(q, k, v, is_causal=causal)
    mask, settings = _settings(make, q, causal)
    # Any maximum serves, with the sum that belongs to it.
    maxima = make.holding(log_sums[..., None].expand(*shape[:3], 8))
    saved = maxima, make.holding(torch.ones(maxima.shape)), None, make.holding(y)
    gradients = [make.zeros(*shape) for _ in range(3)]
    inputs = q, k, v, dy, None, None, None, mask, *saved, None
    forms = {"flash": lambda: their_gradient(dy, q, k, v, y, log_sums, 0.0, causal)}
    ours = "FlashAttentionScoreGrad", *inputs, *settings, *gradients, None
    return Calls(ours, forms, gradients[0], _multiplications(q, causal, 5))
