"""Prints each library's worst error on the same samples, as a Markdown table.

It uses the calls that the benchmark times. A library with several ways to compute a case is
credited with its most accurate one. Each runs in a process of its own.
"""

from __future__ import annotations

import argparse
import importlib
import json
import math
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..cases import EPSILON, FASTER_GELU_SCALE, Case
from ..libraries import LIBRARIES, READY_PEERS
from ..libraries.base import Library
from ..operands import NUMPY_TYPES, Array, make_operands

SHAPE = (256, 4096)
UNARY = ("Sigmoid", "FasterGelu", "GeluTanh", "GeluErf")
# The bits of the fraction, and the exponent of the smallest normal value.
FORMATS = {"f32": (23, -126), "f16": (10, -14), "bf16": (7, -126)}


def _every_size(dtype: str) -> Array:
    """Every finite 16-bit value, or one f32 in 4097."""
    index = np.arange(math.prod(SHAPE), dtype=np.uint32)
    bits = index * np.uint32(4097) if dtype == "f32" else index.astype(np.uint16)
    values = bits.view(NUMPY_TYPES[dtype]).astype(np.float64)
    return np.where(np.isfinite(values), values, 0).reshape(SHAPE)


def _samples() -> Iterator[tuple[str, str, str, Array]]:
    """The operator, the type, and the sample's name and values."""
    ordinary = np.random.default_rng(0).uniform(-5, 5, SHAPE)
    for dtype in NUMPY_TYPES:
        for operator in UNARY:
            if dtype == "f32":
                yield operator, dtype, "[-5, 5)", ordinary
            yield operator, dtype, "whole range", _every_size(dtype)
        yield "SwiGLU", dtype, "[-100, 100)", 20 * ordinary
    for dtype, offset, exponent in (("f32", 65536, 100), ("f16", 4096, 13), ("bf16", 512, 100)):
        yield "LayerNorm", dtype, "[-5, 5)", ordinary
        yield "LayerNorm", dtype, f"[-5, 5) + {offset}", ordinary + offset
        yield "LayerNorm", dtype, f"[-5, 5) * 2^{exponent}", ordinary * 2.0**exponent
    yield "LayerNorm", "f32", "[-5, 5), one element + 2000", ordinary + 2000 * np.eye(*SHAPE)
    yield "LayerNorm", "f32", "one value a row, to 5000", np.tile(1000 * ordinary[:, :1], SHAPE[1])


def _sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def _exact(operator: str, x: Array) -> Array:
    """In float64, by formulas in which nothing cancels."""
    if operator == "LayerNorm":
        centred = x - x.mean(axis=1, keepdims=True)
        return np.asarray(centred / np.sqrt(centred.var(axis=1, keepdims=True) + EPSILON))
    if operator == "SwiGLU":
        a, b = np.split(x, 2, axis=1)
        return np.asarray(a * _sigmoid(a) * b)
    if operator == "GeluErf":
        return np.asarray(x * np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2)
    if operator == "GeluTanh":
        return np.asarray(x * _sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)))
    return _sigmoid(x) if operator == "Sigmoid" else x * _sigmoid(FASTER_GELU_SCALE * x)


def _worst_error(case: Case, found: Array, exact: Array) -> float:
    fraction_bits, least_exponent = FORMATS[case.dtype]
    least = 1.0 if case.operator == "LayerNorm" else 2.0**least_exponent
    _, exponent = np.frexp(np.maximum(np.abs(exact), least))
    errors = np.abs(found.astype(np.float64) - exact) / np.ldexp(1.0, exponent - 1 - fraction_bits)
    return math.inf if np.isnan(errors).any() else float(errors.max())


def _measure(library: Library) -> dict[str, float | None]:
    """By the start of the table's row; None where the library has no such call."""
    worst: dict[str, float | None] = {}
    for operator, dtype, sample, values in _samples():
        case = Case(operator, dtype, *SHAPE)
        operands = make_operands(case, library.allocate)
        x, *others = operands.inputs
        x[...] = values
        if operator == "LayerNorm":
            others[0][...], others[1][...] = 1, 0
        exact = _exact(operator, x.astype(np.float64))
        errors = []
        for form in library.forms(operands):
            form.run(1)
            found = form.result() if form.result else operands.output
            errors.append(_worst_error(case, found, exact))
        worst[f"{operator} | {dtype} | {sample}"] = min(errors, default=None)
    return worst


def _cell(error: float | None) -> str:
    if error is None:
        return "-"
    if math.isinf(error):
        return "NaN or ∞"
    return f"{error:.2f}" if error < 100 else f"{error:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.accuracy", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="as `make bench` left it")
    parser.add_argument("--library", choices=LIBRARIES, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.library:
        module = importlib.import_module(f"bench.libraries.{LIBRARIES[arguments.library].module}")
        library = module.Adapter(1)
        with np.errstate(all="ignore"):
            print(json.dumps([library.version, _measure(library)]))
        return

    environment = dict(os.environ, LD_LIBRARY_PATH=str(arguments.build.resolve() / "bench"))
    columns = {}
    for name in ("uncanny", *READY_PEERS):
        entry = LIBRARIES[name]
        if entry.built and not (arguments.build / entry.built).exists():
            parser.error(f"{arguments.build} has no {entry.built}; run `make bench` first")
        print(f"measuring {entry.title}", file=sys.stderr)
        command = [sys.executable, "-m", "bench.accuracy", "--library", name]
        output = subprocess.check_output(command, env=environment, text=True)
        version, worst = json.loads(output)
        columns[f"{entry.title} {version.partition('+')[0]}"] = worst
    print(f"| Operator | Type | Inputs | {' | '.join(columns)} |")
    print("|---|---|---|" + "--:|" * len(columns))
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(_cell(worst[row]) for worst in columns.values())} |")


if __name__ == "__main__":
    main()
