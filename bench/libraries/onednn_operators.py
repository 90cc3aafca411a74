"""The oneDNN primitives that do the work of an aclnn call; see native/onednn_operators.c."""

from __future__ import annotations

import ctypes as c
import weakref
from collections.abc import Sequence
from typing import Any

from torch import Tensor, unflatten

from ..operators.workload import TYPES

Shape, Pair = c.c_int64 * 5, c.c_int64 * 2


class Described(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        *((name, c.c_int) for name in ("type", "rank")),
        *((name, Shape) for name in ("shape", "strides")),
    )


class Request(c.Structure):
    _fields_ = (
        ("name", c.c_char_p),
        ("tensors", Described * 6),
        ("count", c.c_int),
        ("chooses_layouts", c.c_bool),
        ("axis", c.c_int64),
        *((name, Pair) for name in ("window", "stride", "padding")),
        *((name, c.c_float) for name in ("alpha", "beta")),
    )


def _request(name: str, *tensors: Tensor | None, **settings: Any) -> Request:
    described = tuple(
        Described(t.data_ptr(), [*TYPES.values()].index(t.dtype), t.dim(), (*t.shape,), t.stride())
        for t in tensors
        if t is not None
    )
    settings = {k: tuple(v) if isinstance(v, list) else v for k, v in settings.items()}
    return Request(name.encode(), described, len(described), **settings)


def _grouped(weight: Tensor, groups: int) -> Tensor:
    return unflatten(weight, 0, (groups, -1)) if groups > 1 else weight


def requests(call: Sequence[Any]) -> list[Request]:
    """Nothing, if oneDNN has no primitive for the operator."""
    match call:
        case "Convolution", x, w, bias, stride, padding, _, False, _, groups, y, _:
            w = _grouped(w, groups)
            return [_request("convolution", y, x, w, bias, stride=stride, padding=padding)]
        case "ConvolutionBackward", dy, x, w, _, stride, padding, *_, groups, mask, _, dx, dw, _:
            window = {"stride": stride, "padding": padding}
            both = (
                _request("input gradient", dx, dy, _grouped(w, groups), **window),
                _request("weight gradient", _grouped(dw, groups), dy, x, **window),
            )
            return [request for request, wanted in zip(both, mask, strict=False) if wanted]
        case "Mm" | "BatchMatMul", x, w, y, _:
            return [_request("matmul", y, x, w)]
        case "Addmm", bias, x, w, 1, 1, y, _:
            return [_request("matmul", y, x, w, bias[None])]
        case "Softmax" | "LogSoftmax" as name, x, axis, y:
            return [_request("softmax" if name == "Softmax" else "log softmax", y, x, axis=axis)]
        case "AvgPool2d", x, window, stride, padding, *_, y:
            return [_request("average pool", y, x, window=window, stride=stride, padding=padding)]
        case "BatchNorm", x, weight, bias, mean, variance, False, _, eps, y, _, _:
            return [_request("batch norm", y, x, weight, bias, mean, variance, alpha=eps)]
        case "LayerNorm", x, _, weight, bias, eps, y, _, _:
            return [_request("layer norm", y, x, weight, bias, alpha=eps)]
        case "ReduceSum" | "Mean" | "Amax" as name, x, _, True, *_, y:
            return [_request({"ReduceSum": "sum", "Mean": "mean", "Amax": "max"}[name], y, x)]
        case "Adds", x, term, 1, y:
            return [_request("linear", y, x, alpha=1, beta=term)]
        case "Hardtanh", x, low, high, y:
            return [_request("clip", y, x, alpha=low, beta=high)]
        case "Hardswish", x, y:
            return [_request("hardswish", y, x, alpha=1 / 6, beta=0.5)]
        case "Tanh", x, y:
            return [_request("tanh", y, x)]
        case "Add", x, other, 1, y:
            return [_request("add", y, x, other)]
        case "InplaceCopy", y, x:
            return [_request("reorder", y, x)]
    return []


class Primitives:
    """Prepared requests. False if oneDNN refuses one of them."""

    def __init__(self, module: c.CDLL, wanted: list[Request], chooses_layouts: bool) -> None:
        self._run, self._handles = module.bench_run_sequence, []
        module.bench_create_sequence.restype = c.c_void_p
        for request in wanted:
            request.chooses_layouts = chooses_layouts
            self._handles.append(c.c_void_p(module.bench_create_sequence(c.byref(request))))
            if self._handles[-1]:
                weakref.finalize(self, module.bench_destroy_sequence, self._handles[-1])

    def __bool__(self) -> bool:
        return bool(self._handles) and all(self._handles)

    def __call__(self) -> None:
        for handle in self._handles:
            if status := self._run(handle):
                raise RuntimeError(f"oneDNN failed with status {status}")
