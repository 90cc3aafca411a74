"""What each ATB operation computes, as docs/atb.md says it, in float64 or in exact integers.

A formula takes the parameters, with enumerators by name, and the inputs in their own types. It
gives a quantised output before its rounding, since a tie may fall either way.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..atb._library import ELEMENT_TYPES
from ..atb._parameters import Kind
from .attention_formulas import paged_attention, reshape_and_cache, rope, self_attention

Parameters = Mapping[str, Any]


def _wide(*arrays: Any) -> list[Any]:
    return [each if each.dtype.kind in "biu" else each.astype(np.float64) for each in arrays]


def _sigmoid(x: Any) -> Any:
    return 1 / (1 + np.exp(-x))


def _gated(x: Any, gate: Any) -> Any:
    """The limit, 0, where x is infinite and the gate is shut."""
    return np.where(gate == 0, 0, x * gate)


def activation(p: Parameters, *inputs: Any) -> list[Any]:
    *dy, x = _wide(*inputs)
    match p["activationType"].removeprefix("ACTIVATION_"):
        case "RELU":
            return [np.maximum(x, 0)]
        case "SIGMOID":
            return [_sigmoid(x)]
        case "LOG":
            return [np.log(x)]
        case "GELU" if p["geluMode"] == "NONE_MODE":
            return [_gated(x, np.vectorize(math.erfc, [float])(-x / math.sqrt(2)) / 2)]
        case "GELU":
            return [_gated(x, _sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)))]
        case "SWISH":
            return [_gated(x, _sigmoid(p["scale"] * x) if p["scale"] else np.float64(0.5))]
        case "FAST_GELU" | "FASTER_GELU_FORWARD":
            return [_gated(x, _sigmoid(1.702 * x))]
    a, b = np.split(x, 2, -1)
    gate = _sigmoid(a)
    if not dy:
        return [_gated(a, gate) * b]
    slope = gate + _gated(a, gate * _sigmoid(-a))
    return [np.concatenate([dy[0] * b * slope, dy[0] * _gated(a, gate)], -1)]


def _as_int8(x: Any) -> Any:
    return np.clip(np.where(np.isnan(x), 0, x), -128, 127)


def _dynamic(x: Any) -> list[Any]:
    scale = np.abs(x).max(-1, keepdims=True, initial=0) / 127
    return [_as_int8(x / scale), scale[..., 0] if x.ndim > 1 else scale]


def _cast(x: Any, name: str) -> Any:
    dtype = next(dtype for _, each, _, dtype in ELEMENT_TYPES if each == name)
    if dtype.kind != "i":
        return x.astype(np.float64)
    if x.dtype.kind == "i":
        return x.astype(dtype)
    limits = np.iinfo(dtype)
    inside = np.where(np.abs(x) < limits.max, x, 0).astype(dtype)
    return np.where(x >= limits.max, limits.max, np.where(x <= limits.min, limits.min, inside))


def elewise(p: Parameters, *inputs: Any) -> list[Any]:
    x, *others = _wide(*inputs)
    offset = others[1].astype(float) if len(others) == 2 and others[1].size else 0.0
    match name := p["elewiseType"].removeprefix("ELEWISE_"):
        case "CAST":
            return [_cast(x, p["outTensorType"])]
        case "MULS":
            return [x * p["mulsParam.varAttr"]]
        case "QUANT":
            return [_as_int8(x * p["quantParam.inputScale"] + p["quantParam.inputOffset"])]
        case "QUANT_PER_CHANNEL":
            return [_as_int8(x / others[0] + offset)]
        case "DEQUANT_PER_CHANNEL":
            return [(x - offset) * others[0]]
        case "DYNAMIC_QUANT":
            return _dynamic(x)
    in_numpy = {"NEG": "negative", "SUB": "subtract", "MUL": "multiply", "REALDIV": "divide"}
    return [getattr(np, in_numpy.get(name, name.lower()))(x, *others)]


def transdata(p: Parameters, x: Any) -> list[Any]:
    (wide,) = _wide(x)
    if p["transdataType"] == "FRACTAL_NZ_TO_ND":
        rows, columns = p["outCrops"]
        return [_from_nz(wide)[:, :rows, :columns]]
    strip = 32 // x.itemsize
    batch = wide if x.ndim == 3 else wide[None]
    batch = np.pad(batch, [(0, 0), (0, -x.shape[-2] % 16), (0, -x.shape[-1] % strip)])
    return [batch.reshape(*batch.shape[:2], -1, strip).swapaxes(1, 2)]


def _from_nz(tiles: Any) -> Any:
    return tiles.swapaxes(1, 2).reshape(len(tiles), tiles.shape[2], -1)


def _with_residual(p: Parameters, inputs: tuple[Any, ...]) -> tuple[Any, list[Any], list[Any]]:
    """What is normalised, the further inputs, and the further outputs."""
    x, *others = _wide(*inputs)
    if p["layerType"].endswith("_NORM_NORM"):
        return x, others, []
    x = x + others[0]
    return x, others[1:], [x] if p["layerType"].endswith("PRENORM") else []


def _trimmed(x: Any) -> Any:
    """Without its leading axes of one element."""
    return _trimmed(x[0]) if x.ndim > 1 and len(x) == 1 else x


def rms_norm(p: Parameters, *inputs: Any) -> list[Any]:
    x, others, outputs = _with_residual(p, inputs)
    gamma, *rest = map(_trimmed, others)
    rstd = (np.mean(x * x, tuple(range(-gamma.ndim, 0)), keepdims=True) + p["epsilon"]) ** -0.5
    y = x * rstd * (gamma + (p["modelType"] == "GEMMA_MODEL"))
    if len(rest) == 1:
        return _dynamic(y + rest[0])
    if rest:
        return [_as_int8((y + rest[0]) / rest[1] + rest[2])]
    return [y, rstd] if p["rstd"] else [y, *outputs]


def layer_norm(p: Parameters, *inputs: Any) -> list[Any]:
    x, (gamma, beta), outputs = _with_residual(p, inputs)
    first = p["beginNormAxis"] if p["layerType"] == "LAYER_NORM_NORM" else -1
    axes = tuple(range(first % x.ndim, x.ndim))
    centred = x - x.mean(axes, keepdims=True)
    deviation = np.sqrt(np.mean(centred**2, axes, keepdims=True) + p["epsilon"])
    return [centred / deviation * _trimmed(gamma) + _trimmed(beta), *outputs]


def _product(x: Any, weight: Any, transposed: bool) -> Any:
    if weight.ndim == 4:
        weight = _from_nz(weight)
        weight = weight[0] if len(weight) == 1 else weight
    weight = weight.swapaxes(-1, -2) if transposed else weight
    return x.astype(np.float64) @ weight[..., : x.shape[-1], :].astype(np.float64)


def linear(p: Parameters, x: Any, weight: Any, *others: Any) -> list[Any]:
    if p["matmulType"] == "MATMUL_EIN_SUM":
        return [_product(x.swapaxes(0, 1), weight, p["transposeB"]).swapaxes(0, 1)]
    y = _product(x.T if p["transposeA"] else x, weight, p["transposeB"])
    if p["hasBias"] or p["enAccum"]:
        y = y + others[0].astype(np.float64)
    if x.dtype == np.int8:
        scale = others[-1]
        y = y * (scale if scale.dtype == np.float32 else scale.astype(np.uint32).view(np.float32))
    return [y]


def all_reduce(_: Parameters, x: Any) -> list[Any]:
    """Of one rank."""
    return _wide(x)


def linear_parallel(p: Parameters, x: Any, weight: Any, *residual: Any) -> list[Any]:
    return [sum(_wide(*residual), _product(x, weight, p["transWeight"]))]


def slice_(p: Parameters, x: Any) -> list[Any]:
    part = x[tuple(slice(offset, None) for offset in p["offsets"])]
    return _wide(part[tuple(slice(None if size == -1 else size) for size in p["size"])])


def split(p: Parameters, x: Any) -> list[Any]:
    cuts = np.cumsum(p["splitSizes"])[:-1] if p["splitSizes"] else p["splitNum"]
    return _wide(*np.split(x, cuts, p["splitDim"]))


def concat(p: Parameters, *inputs: Any) -> list[Any]:
    return [np.concatenate(_wide(*inputs), p["concatDim"])]


def transpose(p: Parameters, x: Any) -> list[Any]:
    return _wide(x.transpose(p["perm"]))


def gather(p: Parameters, x: Any, indices: Any) -> list[Any]:
    def taken(x: Any, indices: Any, axis: int, batch_axes: int) -> Any:
        if not batch_axes:
            return np.take(x, indices.astype(np.int64), axis)
        pairs = zip(x, indices, strict=True)
        return np.stack([taken(*pair, axis - 1, batch_axes - 1) for pair in pairs])

    return _wide(taken(x, indices, p["axis"] % x.ndim, p["batchDims"]))


def softmax(p: Parameters, x: Any) -> list[Any]:
    (x,) = _wide(x)
    powers = np.exp(x - x.max(p["axes"], keepdims=True, initial=-np.inf))
    return [powers / powers.sum(p["axes"], keepdims=True)]


def sort(p: Parameters, x: Any) -> list[Any]:
    (x,) = _wide(x)
    backwards = np.argsort(x[..., ::-1], kind="stable")[..., ::-1]
    places = x.shape[-1] - 1 - backwards[..., : p["num"][0]]
    return [np.take_along_axis(x, places, -1), places]


def reduce(p: Parameters, x: Any) -> list[Any]:
    (x,) = _wide(x)
    fold = getattr(np, p["reduceType"].removeprefix("REDUCE_").lower())
    return [np.atleast_1d(fold(x, p["axis"])).astype(x.dtype)]


FORMULAS: dict[str, Callable[..., list[Any]]] = {
    "ActivationOperation": activation,
    "ElewiseOperation": elewise,
    "TransdataOperation": transdata,
    "RmsNormOperation": rms_norm,
    "LayerNormOperation": layer_norm,
    "LinearOperation": linear,
    "RopeOperation": rope,
    "ReshapeAndCacheOperation": reshape_and_cache,
    "SelfAttentionOperation": self_attention,
    "PagedAttentionOperation": paged_attention,
    "SliceOperation": slice_,
    "SplitOperation": split,
    "GatherOperation": gather,
    "ConcatOperation": concat,
    "TransposeOperation": transpose,
    "SoftmaxOperation": softmax,
    "SortOperation": sort,
    "ReduceOperation": reduce,
    "AllReduceOperation": all_reduce,
    "LinearParallelOperation": linear_parallel,
}


def expected_outputs(kind: Kind, parameters: Parameters, inputs: list[Any]) -> list[Any]:
    """For a call that the library has accepted."""
    values = kind.read(parameters)
    for field in kind.fields:
        if field.names and "TRUE" not in field.names:
            names = {number: name for name, number in field.names.items()}
            values[field.name] = names.get(values[field.name])
    with np.errstate(all="ignore"):
        return FORMULAS[kind.name](values, *inputs)
