"""The file of a case set, which docs/golden-tests.md describes."""

import csv
import difflib
import io
import itertools
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ..atb._library import ELEMENT_TYPES, MOST_DIMENSIONS, float_limits
from ..atb._parameters import Kind, kind_named

VERSION = "1"
REQUIRED = ("operation", "shapes", "types")
COLUMNS = (*REQUIRED, "name", "parameters", "range", "status", "version")
MOST_ELEMENTS = 1 << 28
# Those of atb::ErrorType that a case can meet, without their "ERROR_".
STATUSES = {
    "NO_ERROR": 0,
    "INVALID_PARAM": 1,
    "RT_FAIL": 4,
    "INVALID_IN_TENSOR_NUM": 5,
    "INVALID_TENSOR_DTYPE": 6,
    "INVALID_TENSOR_FORMAT": 7,
    "INVALID_TENSOR_DIM": 8,
    "INVALID_TENSOR_SIZE": 9,
    "INVALID_TENSOR_ADDR": 14,
    "INVALID_TENSOR_DIM_NUM": 16,
    "HCCL_FAIL": 25,
}
_TYPES = {
    name.lower(): dtype
    for short, acl, _, dtype in ELEMENT_TYPES
    for name in (short, acl, dtype.name)
}

T = TypeVar("T")


class BadFile(Exception):
    """Its arguments are the faults, each of which names its line."""


@dataclass(frozen=True)
class Input:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    is_nz: bool
    numbers: tuple[float, ...]  # the least and the most, or values to repeat
    is_range: bool


@dataclass(frozen=True)
class Case:
    line: int
    name: str
    kind: Kind
    parameters: dict[str, Any]
    inputs: list[Input]
    status: int


def _number(text: str) -> int | float:
    return int(text) if re.fullmatch(r"[-+]?\d+", text) else float(text)


def _value(text: str) -> Any:
    if text.startswith("["):
        return [_value(item) for item in re.findall(r"[^\s,\[\]]+", text)]
    if text.startswith('"'):
        return text[1:-1]
    try:
        return _number(text)
    except ValueError:
        return text


def _items(column: str, cell: str, pattern: str, example: str) -> list[Any]:
    """The groups of each match of a pattern, which with spaces between must be the whole cell."""
    item, items, at = re.compile(rf"{pattern}(?:\s+|$)", re.IGNORECASE), [], 0
    while at < len(cell):
        match = item.match(cell, at)
        if not match:
            raise ValueError(f"{column} has {cell[at : at + 60]!r}; write it like {example}")
        items.append(match.groups())
        at = match.end()
    return items


def _parameters(cell: str) -> dict[str, Any]:
    pattern = r'([\w.]+)\s*=\s*(\[[^][]*\]|"[^"]*"|[^\s"[]\S*)'
    pairs = _items("parameters", cell, pattern, "dim=-1 perm=[1 0]")
    if len(dict(pairs)) < len(pairs):
        raise ValueError("parameters has a name twice")
    return {name: _value(text) for name, text in pairs}


def _shapes(cell: str) -> list[tuple[int, ...]]:
    found = _items("shapes", cell, r"(\d+(?:\s*[x×*]\s*\d+)*)", "8x64 64")
    shapes = [tuple(map(int, re.findall(r"\d+", text))) for (text,) in found]
    if not shapes:
        raise ValueError("shapes is empty; it needs one for each input, like 8x64 64")
    if any(len(shape) > MOST_DIMENSIONS for shape in shapes):
        raise ValueError(f"shapes has one of more than {MOST_DIMENSIONS} dimensions")
    if sum(math.prod(n or 1 for n in shape) for shape in shapes) > MOST_ELEMENTS:
        raise ValueError(f"shapes come to more than {MOST_ELEMENTS} elements, which is the limit")
    return shapes


def _types(cell: str) -> list[tuple[np.dtype[Any], bool]]:
    found = _items("types", cell, r"(\w+)(:nz)?", "f16 i32")
    if unknown := [name for name, _ in found if name.lower() not in _TYPES]:
        names = ", ".join(short for short, *_ in ELEMENT_TYPES)
        raise ValueError(f"types has {unknown[0]!r}; the types are {names}")
    return [(_TYPES[name.lower()], bool(nz)) for name, nz in found]


def _ranges(cell: str) -> list[tuple[tuple[float, ...], bool]]:
    number = r"[-+]?(?:\d+(?:\.\d+)?(?:e[-+]?\d+)?|inf|nan)"
    pattern = rf"(\[\s*{number}\s*\.\.\s*{number}\s*\]|\{{\s*{number}(?:\s+{number})*\s*\}})"
    return [
        (tuple(map(_number, re.findall(number, text, re.IGNORECASE))), text[0] == "[")
        for (text,) in _items("range", cell, pattern, "[-5..5] or {3 0 2}")
    ]


def _for_each(column: str, items: list[T], count: int) -> list[T]:
    if len(items) not in (1, count):
        raise ValueError(
            f"{column} has {len(items)} items; give one, or one for each of {count} shapes"
        )
    return items * count if len(items) == 1 else items


def _check_numbers(given: Input, index: int) -> None:
    where = f"the range of input {index}"
    if given.is_range and not -math.inf < given.numbers[0] <= given.numbers[1] < math.inf:
        raise ValueError(f"{where} must be finite, and go upwards")
    if given.dtype.kind in "biu":
        limits = None if given.dtype.kind == "b" else np.iinfo(given.dtype)
        least, most = (limits.min, limits.max) if limits else (0, 1)
        if not all(least <= n <= most and n == int(n) for n in given.numbers):
            raise ValueError(f"{where} must have whole numbers from {least} to {most}")
    elif any(float(float_limits(given.dtype).max) < abs(n) < math.inf for n in given.numbers):
        raise ValueError(f"{where} has a number that {given.dtype.name} cannot hold")


def _status(cell: str) -> int:
    cell = cell.removesuffix(".0")
    name = cell.upper().removeprefix("ERROR_") or "NO_ERROR"
    if name in STATUSES:
        return STATUSES[name]
    if not re.fullmatch(r"\d+", cell):
        raise ValueError(f"status is {cell!r}; it must be a number, or a name like INVALID_PARAM")
    return int(cell)


def _case(line: int, cell: Callable[[str], str]) -> Case:
    if cell("version").removesuffix(".0") not in ("", VERSION):
        raise ValueError(f"version is {cell('version')!r}; this release reads version {VERSION}")
    kind, parameters = kind_named(cell("operation")), _parameters(cell("parameters"))
    if kind.read(parameters).get("rankSize", 1) > 1 or "hcclComm" in parameters:
        raise ValueError("a case runs in one process, so it needs rankSize=1 and no hcclComm")
    shapes = _shapes(cell("shapes"))
    types = _for_each("types", _types(cell("types")), len(shapes))
    usual: list[tuple[tuple[float, ...], bool]] = [
        ((0 if dtype.kind in "bu" else -1, 1), True) for dtype, _ in types
    ]
    ranges = _for_each("range", _ranges(cell("range")) or usual, len(shapes))
    inputs = [Input(shapes[i], *types[i], *ranges[i]) for i in range(len(shapes))]
    for index, each in enumerate(inputs):
        _check_numbers(each, index)
    return Case(line, cell("name"), kind, parameters, inputs, _status(cell("status")))


def _rows(lines: list[str], first: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row from lines[first] on that is not empty, with the number of its first line."""
    reader = csv.reader(lines[first:], delimiter=separator, skipinitialspace=True, strict=True)
    line = first + 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = first + reader.line_num + 1
    except csv.Error as error:
        raise BadFile(
            f"line {line}: a quote is out of place, or a cell too long: {error}"
        ) from None


def _table(text: str) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header, which also shows the separator, and the rows below it."""
    lines = io.StringIO(text, newline="").readlines()
    for (number, line), separator in itertools.product(enumerate(lines, 1), ",;\t|"):
        header = [cell.strip().strip('"').strip().lower() for cell in line.split(separator)]
        if len(set(header) & set(REQUIRED)) < 2:
            continue
        absent = [name for name in COLUMNS if name not in header]
        for name in header:
            if name not in COLUMNS and (meant := difflib.get_close_matches(name, absent, 1, 0.7)):
                raise BadFile(f"line {number}: there is no column {name!r}; is it {meant[0]}?")
        for name in COLUMNS:
            if header.count(name) > 1 or (name in absent and name in REQUIRED):
                raise BadFile(f"line {number}: the header needs the column {name} once")
        return header, _rows(lines, number, separator)
    raise BadFile(f"no line is a header with the columns {', '.join(REQUIRED)}")


def _cells(header: list[str], cells: list[str]) -> Callable[[str], str]:
    for index, cell in enumerate(cells):
        if cell and not any(header[index : index + 1]):
            raise ValueError(f"{cell[:60]!r} is in no column; a cell with a separator needs quotes")
    return lambda name: dict(zip(header, cells, strict=False)).get(name, "")


def read_cases(content: bytes) -> tuple[list[Case], list[str]]:
    """Also gives the columns that are the user's own."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadFile(f"line {line}: the text is not UTF-8; save it as CSV UTF-8") from None
    header, rows = _table(text)
    cases, faults = [], []
    for line, cells in rows:
        if not cells[0].startswith("#"):
            try:
                cases.append(_case(line, _cells(header, cells)))
            except (ValueError, OverflowError) as error:
                faults.append(f"line {line}: {error}")
    if faults or not cases:
        raise BadFile(*(faults or ["there is no case below the header"]))
    return cases, [name for name in header if name and name not in COLUMNS]
