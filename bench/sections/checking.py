"""What the checker costs an operator program: the same program, with UNCANNY_CHECK 0 and 1.

What it costs when it is off is measured against a library that was built without its hooks.
"""

from __future__ import annotations

import os
import statistics
import subprocess

from ..process import BenchError
from ..results import Figure, Section
from ..session import Session, progress

# What a round does, and the program's arguments.
PROGRAMS = {
    "GELU f32 1x1024, synchronised": ("waited", 1, 1024, 20000),
    "GELU f32 1x1024, queued": ("queued", 1, 1024, 20000),
    "GELU f32 8x5504, synchronised": ("waited", 8, 5504, 2000),
    "GELU f32 8x5504, with a fresh workspace": ("sample", 8, 5504, 2000),
    "GELU f32 8x5504, on two streams with events": ("streams", 8, 5504, 1000),
    "GELU f32 4096x4096, synchronised": ("waited", 4096, 4096, 8),
    "upload, product, GELU, softmax, download, f32 1x1024": ("layer", 1, 1024, 400),
}
MILLION = ("streams", 1, 64, 500000)  # two launches a round
MOST_ROUNDS = 5

# The hooks are a few tests in each call, so they would show most where the operator is smallest.
TINY = {
    "GELU f32 1x64, synchronised": ("waited", 1, 64, 50000),
    "GELU f32 1x64, queued": ("queued", 1, 64, 50000),
}
TINY_ROUNDS = 15
OBSERVED, UNOBSERVED = "bench/bench_checking", "bench/unobserved/bench_unobserved"


def run_program(
    session: Session, program: str, arguments: tuple[object, ...], check: int
) -> list[float]:
    """The numbers that a program of the build prints, with the checker on or off."""
    settings = {"UNCANNY_THREADS": str(session.threads), "UNCANNY_CHECK": str(check)}
    environment = dict(os.environ, **settings)
    # Another SDK may be selected in the user's shell.
    environment.pop("LD_LIBRARY_PATH", None)
    command = [str(session.build / program), *map(str, arguments)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    if result.returncode or result.stderr:
        raise BenchError(f"`{' '.join(command)}` failed:\n{result.stderr}")
    return [float(word) for word in result.stdout.split()]


def _run(
    session: Session, arguments: tuple[str, int, int, int], check: int, program: str = OBSERVED
) -> tuple[float, float]:
    """The seconds of a round, and the mebibytes by which the process grew."""
    seconds, kibibytes = run_program(session, program, arguments, check)
    return seconds, kibibytes / 1024


def _cost_when_off(session: Session) -> list[Figure]:
    progress("checking: building a library without the hooks")
    command = ["cmake", "--build", str(session.build), "--target", "bench_unobserved"]
    built = subprocess.run([*command, "-j", str(session.threads)], capture_output=True, text=True)
    if built.returncode:
        raise BenchError(f"`{' '.join(command)}` failed:\n{built.stdout}{built.stderr}")
    figures = []
    for label, arguments in TINY.items():
        progress(f"checking: {label}, off")
        ratios = [
            _run(session, arguments, 0)[0] / _run(session, arguments, 0, UNOBSERVED)[0]
            for _ in range(TINY_ROUNDS)
        ]
        text = f"{label}: time with checking off over time with its hooks compiled out"
        figures.append(Figure(text, statistics.median(ratios), "x", at_most=1.05))
    return figures


def checking(session: Session) -> Section:
    figures = []
    # These are programs, not cases, so a run of chosen cases has none.
    for label, arguments in () if session.patterns else PROGRAMS.items():
        progress(f"checking: {label}")
        ratios = [
            _run(session, arguments, 1)[0] / _run(session, arguments, 0)[0]
            for _ in range(min(session.rounds, MOST_ROUNDS))
        ]
        text = f"{label}: time when checked over time when not"
        figures.append(Figure(text, statistics.median(ratios), "x", at_most=3))
    if not session.patterns:
        progress("checking: a million launches")
        text = "Growth over the last 900,000 of a million checked launches with no synchronise"
        figures.append(Figure(text, _run(session, MILLION, 1)[1], "MiB", at_most=1))
        figures += _cost_when_off(session)
    return Section(figures=figures)
