"""A case's buffers and the check of its result. Every library gets the same values.

The check only proves that the right function was computed on the whole tensor. It is loose,
because the peers round differently; `make accuracy` measures the digits.
"""

from __future__ import annotations

import math
import mmap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from .cases import EPSILON, FASTER_GELU_SCALE, GROUP, PRODUCTS, Case, Shape

Array = NDArray[Any]
Allocator = Callable[[int], Array]

NUMPY_TYPES: dict[str, Any] = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
SMALLEST_NORMAL = {"f32": 2.0**-126, "f16": 2.0**-14, "bf16": 2.0**-126}
HUGE_PAGE = 2 << 20
# Random values repeat with this period, since drawing a gigabyte would take longer than timing
# it. It is prime, so rows differ, and far longer than a branch predictor's memory.
PERIOD = 262_147
# Of the larger of 1 and the result. A peer that rounds each step to 16 bits needs most of it.
TOLERANCES = {"f32": 1e-4, "f16": 1e-2, "bf16": 8e-2}
CHECKED_ELEMENTS = 1 << 16
CHECKED_COLUMNS = 256  # Of a product, where each costs a row of the weight.
# No operator gives this on any case's inputs.
POISON = -30000.0


def huge_pages(size: int) -> Array:
    """`size` bytes that start on a huge page."""
    region = mmap.mmap(-1, size + 2 * HUGE_PAGE, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    region.madvise(mmap.MADV_HUGEPAGE)
    memory = np.frombuffer(region, np.uint8)
    start = -memory.ctypes.data % HUGE_PAGE
    return memory[start : start + size]


def new_array(shape: Shape, dtype: str, allocate: Allocator = huge_pages) -> Array:
    element = np.dtype(NUMPY_TYPES[dtype])
    elements: Array = allocate(math.prod(shape) * element.itemsize).view(element)
    return elements.reshape(shape)


@dataclass(frozen=True)
class Operands:
    case: Case
    inputs: tuple[Array, ...]
    output: Array


def make_operands(case: Case, allocate: Allocator) -> Operands:
    """Buffers with every page touched."""
    random = np.random.default_rng(0)
    stored = (case.columns, case.rows) if case.transposed else (case.rows, case.columns)
    x = new_array(stored, case.dtype, allocate)
    _fill(x, _draw(random, case.values, case.dtype))
    others = [new_array(shape, case.dtype, allocate) for shape in case.other_inputs]
    for other in others:
        _fill(other, random.uniform(-1, 1, PERIOD) * _size_of_others(case))
    output = new_array(case.output, case.dtype, allocate)
    _fill(output, np.full(PERIOD, POISON))
    return Operands(case, (x.T if case.transposed else x, *others), output)


def _size_of_others(case: Case) -> float:
    """Keeps a product's results near 1, where the tolerances are meant to apply."""
    if case.operator not in PRODUCTS:
        return 1
    return 1 / math.sqrt(case.columns) / (1 << (PRODUCTS[case.operator] or 0))


def _draw(random: np.random.Generator, values: str, dtype: str) -> Array:
    limits = {"wide": 100.0, "subnormal": SMALLEST_NORMAL[dtype]}
    limit = limits.get(values, 5.0)
    drawn = random.uniform(-limit, limit, PERIOD)
    if values == "nan":
        # Scattered, so that a test for a slow path is taken often and predicted badly.
        drawn[random.random(PERIOD) < 1 / 16] = np.nan
    return drawn


def _fill(array: Array, period: Array) -> None:
    flat = array.reshape(-1)
    period = period[: flat.size].astype(array.dtype)
    for start in range(0, flat.size, period.size):
        flat[start : start + period.size] = period[: flat.size - start]


def _checked_rows(case: Case) -> Array:
    count = max(2, CHECKED_ELEMENTS // case.columns)
    return np.unique(np.linspace(0, case.rows - 1, count).astype(np.int64))


def poison(operands: Operands) -> None:
    """Keeps one form's result from passing for the next one's."""
    operands.output[_checked_rows(operands.case)] = POISON


def _sigmoid(x: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(x / 2))


def reference(operator: str, x: Array, *others: Array) -> Array:
    if operator == "LayerNorm":
        weight, bias = others
        deviation = np.sqrt(x.var(axis=1, keepdims=True) + EPSILON)
        return np.asarray((x - x.mean(axis=1, keepdims=True)) / deviation * weight + bias)
    if operator.startswith("SwiGLU"):
        a, b = np.split(x, 2, axis=1)
        gate = _sigmoid(a)
        if operator == "SwiGLU":
            return np.asarray(a * gate * b)
        (gradient,) = others
        return np.hstack([gradient * b * gate * (1 + a * (1 - gate)), gradient * a * gate])
    formulas: dict[str, Callable[[], Array]] = {
        "FasterGelu": lambda: x * _sigmoid(FASTER_GELU_SCALE * x),
        "GeluTanh": lambda: x * _sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)),
        "GeluErf": lambda: x * np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2,
        "ReLU": lambda: np.maximum(x, 0),
        "ReLUKernel": lambda: np.maximum(x, 0),
        "Sigmoid": lambda: _sigmoid(x),
    }
    return formulas[operator]()


def _product(operands: Operands, rows: Array, columns: Array) -> Array:
    x, weight, *scales = operands.inputs
    weight = weight[columns]
    if bits := PRODUCTS[operands.case.operator]:
        weight = weight.view(np.int8)
        if bits == 4:
            weight = np.stack([weight << 4 >> 4, weight >> 4], 2).reshape(len(columns), -1)
        weight = weight * scales[0][columns].astype(np.float64).repeat(GROUP, 1)
    return x[rows].astype(np.float64) @ weight.astype(np.float64).T


def find_error(operands: Operands, result: Array) -> str | None:
    """Describes the first wrong element in rows spread from the first to the last."""
    case = operands.case
    if result.shape != case.output:
        return f"the result has shape {result.shape}, not {case.output}"
    rows = _checked_rows(case)
    columns = np.arange(result.shape[1])
    with np.errstate(invalid="ignore"):
        if case.operator in PRODUCTS:
            columns = columns[:: -(1 + len(columns) // CHECKED_COLUMNS)]
            expected = _product(operands, rows, columns)
        else:
            inputs = [(a[rows] if len(a) > 1 else a).astype(np.float64) for a in operands.inputs]
            expected = reference(case.operator, *inputs)
        found = result[rows][:, columns].astype(np.float64)
    tolerance = TOLERANCES[case.dtype]
    wrong = np.argwhere(~np.isclose(found, expected, tolerance, tolerance, equal_nan=True))
    if len(wrong) == 0:
        return None
    row, column = wrong[0]
    place = f"[{rows[row]}, {columns[column]}]"
    return f"{place} is {found[row, column]:g}, not {expected[row, column]:g}"
