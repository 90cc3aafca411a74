"""Draws a case's inputs, runs it, and judges what came of that."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import atb
from .._comparison import compare
from .formulas import expected_outputs
from .reading import Case, Input


@dataclass
class Outcome:
    status: int = 0
    passed: bool = False
    share: float | None = None  # the worst error, over what is allowed there
    seconds: float = 0
    message: str = ""


def _draw(given: Input, seed: tuple[int, int]) -> NDArray[Any]:
    if not given.is_range:
        return np.resize(np.array(given.numbers, given.dtype), given.shape)
    generator = np.random.default_rng(seed)
    low, high = given.numbers
    if given.dtype.kind in "biu":
        return generator.integers(int(low), int(high), given.shape, given.dtype, endpoint=True)
    return generator.uniform(low, high, given.shape).astype(given.dtype)


def _judge(case: Case, seed: int, outcome: Outcome) -> None:
    arrays = [_draw(each, (seed, index)) for index, each in enumerate(case.inputs)]
    inputs = [  # Copies, since some operations write to them.
        atb.NZ(array.copy()) if each.is_nz else array.copy()
        for array, each in zip(arrays, case.inputs, strict=True)
    ]
    try:
        outputs = atb.Operation(case.kind.name, case.parameters)(*inputs)
    except atb.Error as error:
        outcome.status, outcome.message = error.status, str(error)
    if outcome.status != case.status:
        because = f": {outcome.message}" if outcome.message else ""
        outcome.message = f"the status is {outcome.status}, not {case.status}{because}"
        return
    if outcome.status == 0:
        expected = expected_outputs(case.kind, case.parameters, arrays)
        comparisons = [compare(*pair) for pair in zip(outputs, expected, strict=True)]
        outcome.share = max(each.share for each in comparisons)
        outcome.message = "; ".join(
            f"output {index}: {each.mismatch}"
            for index, each in enumerate(comparisons)
            if each.mismatch
        )
    outcome.passed = outcome.status != 0 or not outcome.message


def run(case: Case, seed: int) -> Outcome:
    outcome, start = Outcome(), time.perf_counter()
    try:
        _judge(case, seed, outcome)
    except MemoryError:
        outcome.message = "the host has too little memory for this case"
    except (ValueError, IndexError) as error:
        outcome.message = f"the formula does not cover these inputs: {error}"
    outcome.seconds = time.perf_counter() - start
    return outcome
