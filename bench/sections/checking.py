"""What the checker costs an operator program: the same program, with UNCANNY_CHECK 0 and 1."""

from __future__ import annotations

import os
import statistics
import subprocess

from ..results import Figure, Section
from ..session import BenchError, Session, progress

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


def _run(session: Session, arguments: tuple[str, int, int, int], check: int) -> tuple[float, float]:
    """The seconds of a round, and the mebibytes by which the process grew."""
    settings = {"UNCANNY_THREADS": str(session.threads), "UNCANNY_CHECK": str(check)}
    environment = dict(os.environ, **settings)
    # Another SDK may be selected in the user's shell.
    environment.pop("LD_LIBRARY_PATH", None)
    command = [str(session.build / "bench/bench_checking"), *map(str, arguments)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    if result.returncode or result.stderr:
        raise BenchError(f"`{' '.join(command)}` failed:\n{result.stderr}")
    seconds, kibibytes = map(float, result.stdout.split())
    return seconds, kibibytes / 1024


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
    return Section(figures=figures)
