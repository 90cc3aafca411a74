"""The formulas of Rope, the cache and the two attentions, in the form of those in formulas.py."""

from collections.abc import Mapping
from typing import Any

import numpy as np

Parameters = Mapping[str, Any]


def rope(p: Parameters, q: Any, k: Any, cos: Any, sin: Any, _lengths: Any) -> list[Any]:
    def fits(size: int) -> bool:
        return all(x.shape[-1] == size if x.ndim > 2 else x.shape[-1] % size == 0 for x in (q, k))

    tables = np.stack([cos.astype(np.float64), sin.astype(np.float64)])
    width = cos.shape[1]
    run = width // p["rotaryCoeff"]  # the distance between the elements of a pair
    if p["rotaryCoeff"] == width and fits(2 * width):
        twice = np.zeros(len(cos), bool)
        if fits(width) and width % 2 == 0:
            twice = (tables[..., ::2] == tables[..., 1::2]).all((0, 2))
        tables = np.where(twice[:, None], np.tile(tables, 2), np.repeat(tables, 2, -1))
    cos, sin = tables[:, :, None]

    def rotated(given: Any) -> Any:
        x = given.astype(np.float64).reshape(len(cos), -1, cos.shape[-1])
        a, b = np.moveaxis(x.reshape(-1, 2, run), 1, 0)
        return (x * cos + np.stack([-b, a], 1).reshape(x.shape) * sin).reshape(given.shape)

    return [rotated(q), rotated(k)]


def reshape_and_cache(_: Parameters, *inputs: Any) -> list[Any]:
    *tensors, slots = inputs
    count = len(tensors) // 2
    caches = [each.astype(np.float64) for each in tensors[count:]]
    for tokens, cache in zip(tensors[:count], caches, strict=True):
        for token, slot in zip(tokens, slots, strict=True):
            if slot >= 0:
                cache[divmod(slot, cache.shape[1])] = token
    return caches


def _attend(q: Any, k: Any, v: Any, scale: float, bias: Any) -> Any:
    """One sequence. q, k and v are [tokens, heads, size]; a bias of -inf hides a key."""
    q, k, v = (
        np.repeat(x.astype(np.float64), q.shape[1] // x.shape[1], 1).swapaxes(0, 1)
        for x in (q, k, v)
    )
    scores = scale * q @ k.swapaxes(1, 2) + bias
    largest = scores.max(-1, keepdims=True, initial=-np.inf)
    weights = np.exp(scores - np.where(largest == -np.inf, 0, largest))
    return (weights @ v / np.maximum(weights.sum(-1, keepdims=True), 1)).swapaxes(0, 1)


def _biases(p: Parameters, mask: Any, sequences: int, hides: bool) -> Any:
    """A mask as [sequences, heads or 1, queries or 1, keys]."""
    mask = np.where(mask != 0, -np.inf, 0) if hides else mask.astype(np.float64)
    if mask.ndim == 3:
        is_alibi = p["maskType"] == "MASK_TYPE_ALIBI"
        of_heads = len(mask) == p["headNum"] and (is_alibi or len(mask) != sequences)
        mask = mask[None] if of_heads else mask[:, None]
    mask = mask[None, None] if mask.ndim == 2 else mask
    return np.broadcast_to(mask, (sequences, *mask.shape[1:]))


def self_attention(p: Parameters, query: Any, key: Any, *others: Any) -> list[Any]:
    heads, key_heads = p["headNum"], p["kvHeadNum"] or p["headNum"]
    tokens = query.shape[0] * (query.shape[1] if query.ndim == 4 else 1)
    q, k = query.reshape(tokens, heads, -1), key.reshape(tokens, key_heads, -1)
    v = k[..., : p["mlaVHeadSize"]] if p["mlaVHeadSize"] else others[0].reshape(*k.shape[:2], -1)
    lengths, kind = others[-1], p["maskType"].removeprefix("MASK_TYPE_")
    biases = np.zeros((len(lengths), 1, 1, 1))
    if kind in ("NORM", "ALIBI"):
        precise = p["kernelType"] == "KERNELTYPE_HIGH_PRECISION" or q.dtype.name == "bfloat16"
        biases = _biases(p, others[-2], len(lengths), kind == "NORM" and precise)
    out = np.zeros((tokens, heads, v.shape[-1]))
    for length, end, whole in zip(lengths, np.cumsum(lengths), biases, strict=True):
        rows, bias = slice(end - length, end), whole[:, :length, :length]
        if kind == "NORM_COMPRESS" or p["isTriuMask"]:
            bias = np.where(np.tri(length, dtype=bool), bias, -np.inf)
        out[rows] = _attend(q[rows], k[rows], v[rows], p["qScale"] * p["qkScale"], bias)
    return [out.reshape(*query.shape[:-1], -1)]


def paged_attention(p: Parameters, q: Any, keys: Any, *others: Any) -> list[Any]:
    rest = list(others)
    values = keys[..., : p["mlaVHeadSize"]] if p["mlaVHeadSize"] else rest.pop(0)
    tables, lengths = rest.pop(0), rest.pop(0)
    biases = np.zeros((len(lengths), 1, 1, 1))
    if p["maskType"] != "UNDEFINED":
        hides = p["maskType"] == "MASK_TYPE_NORM" and q.dtype.name == "bfloat16"
        biases = _biases(p, rest.pop(0), len(lengths), hides)
    runs = rest.pop(0) != 0 if p["batchRunStatusEnable"] else np.ones(len(lengths), bool)
    counts = rest.pop(0) if rest else np.ones(len(lengths), int)
    # Sequences that do not run may be left out of the queries, and of the tables.
    ends = np.cumsum(counts if counts.sum() == len(q) else counts * runs)
    table_rows = np.arange(len(lengths)) if len(tables) >= len(lengths) else np.cumsum(runs) - 1
    out = np.zeros((*q.shape[:2], values.shape[-1]))
    for i in np.flatnonzero(runs):
        rows = slice(ends[i] - counts[i], ends[i])
        entries, places = np.divmod(np.arange(lengths[i]), keys.shape[1])
        at = tables[table_rows[i], entries], places
        bias = biases[i, :, rows if biases.shape[2] > 1 else slice(1), : lengths[i]]
        out[rows] = _attend(q[rows], keys[at], values[at], p["qkScale"], bias)
    return [out]
