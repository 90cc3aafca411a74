"""Uncanny against itself: its speed must hold on awkward inputs and on a shared machine."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace

from ..cases import ELEMENT_BYTES, EXTREME_VALUES, Case, select
from ..results import Figure, Section
from ..session import Session, Worker, progress

MAIN_OPERATORS = ("FasterGelu", "GeluTanh", "GeluErf", "SwiGLU", "SwiGLUBackward", "LayerNorm")
# An input of 64 MiB, which with its output is beyond the cache.
LARGE = [Case(operator, "f32", 4096, 4096) for operator in ("FasterGelu", "SwiGLU", "LayerNorm")]
# The kernel counts resident memory in batches, and a thread's first call may touch a huge page.
MEMORY_NOISE_MIB = 2
SHARING_SECONDS = 0.1
IDLE_SECONDS = 1.0


def _each(session: Session, cases: Iterable[Case], copies: int, what: str) -> Iterator[Case]:
    for case in select(cases, session.patterns):
        if session.fits(case, copies):
            progress(f"{what}: {case}")
            yield case


def _another(session: Session, threads: int) -> closing[Worker]:
    return closing(Worker("uncanny", session.build, threads))


def _ratios(session: Session, base: Case, *variants: Case) -> list[float]:
    """Each variant's time over the base's."""
    first, *rest = session.seconds(*((session.uncanny, case) for case in (base, *variants)))
    return [seconds / first for seconds in rest]


def scale(session: Session) -> Section:
    figures = []
    for case in _each(session, LARGE, 11, "ten times the size"):
        (ratio,) = _ratios(session, case, replace(case, rows=10 * case.rows))
        label = f"{case}: time per element at ten times the size"
        figures.append(Figure(label, ratio / 10, "x", at_most=1.2))
    return Section(figures=figures)


def extremes(session: Session) -> Section:
    cases = [
        Case(operator, dtype, 16384 // size, 4096)
        for operator in MAIN_OPERATORS
        for dtype, size in ELEMENT_BYTES.items()
    ]
    figures = []
    for case in _each(session, cases, 1 + len(EXTREME_VALUES), "extreme values"):
        ratios = _ratios(session, case, *(replace(case, values=v) for v in EXTREME_VALUES))
        ratio, values = max(zip(ratios, EXTREME_VALUES, strict=True))
        label = f"{case}: time on the slowest extreme values ({values})"
        figures.append(Figure(label, ratio, "x", at_most=2))
    return Section(figures=figures)


def transposed(session: Session) -> Section:
    # A power of two between columns is the worst for the caches; the other shape is ordinary.
    cases = [
        Case(operator, dtype, *shape)
        for operator in ("FasterGelu", "SwiGLU", "LayerNorm")
        for dtype, shape in (("f32", (4096, 4096)), ("f16", (6000, 5504)))
    ]
    figures = []
    for case in _each(session, cases, 2, "transposed"):
        (ratio,) = _ratios(session, case, replace(case, transposed=True))
        figures.append(Figure(f"{case}: time with a transposed input", ratio, "x", at_most=3))
    return Section(figures=figures)


def huge_row(session: Session) -> Section:
    """One row should gain from the threads about what many rows gain: memory bounds both."""
    figures = []
    for case in _each(session, [Case("LayerNorm", "f32", 1, 1 << 24)], 8, "one row"):
        many = replace(case, rows=4096, columns=case.columns // 4096)
        with _another(session, 1) as alone:
            entrants = [(w, c) for c in (case, many) for w in (alone, session.uncanny)]
            row_alone, row_all, many_alone, many_all = session.seconds(*entrants)
        gain = row_alone / row_all
        share = 100 * gain / (many_alone / many_all)
        figures += [
            Figure(f"{case}: speed on {session.threads} threads over one", gain, "x"),
            Figure(f"{case}: that gain, as a share of the gain of {many}", share, "%", at_least=80),
        ]
    return Section(figures=figures)


def memory(session: Session) -> Section:
    """Each size gets a new process, so that scratch memory kept from earlier calls is counted."""
    cases = [*LARGE, replace(LARGE[-1], transposed=True), Case("LayerNorm", "f32", 1, 1 << 22)]
    figures = []
    for case in _each(session, cases, 8, "extra memory"):
        if case.rows == 1:
            larger = replace(case, columns=8 * case.columns)
        else:
            larger = replace(case, rows=8 * case.rows)
        extra = []
        for sized in (case, larger):
            with _another(session, session.threads) as worker:
                extra.append(worker.ask("extra_memory", sized) / 2**20)
        label = f"{case}: extra memory at eight times the size, from {extra[0]:.1f} MiB"
        figures.append(Figure(label, extra[1], "MiB", at_most=extra[0] + MEMORY_NOISE_MIB))
    return Section(figures=figures)


def sharing(session: Session) -> Section:
    """Short calls are the hard case: each waits for threads that the other process displaces."""
    cases = [LARGE[0], Case("LayerNorm", "f32", 512, 768), Case("FasterGelu", "f32", 8, 5504)]
    figures = []
    for case in _each(session, cases, 2, "two processes"):
        with _another(session, session.threads) as one, _another(session, session.threads) as two:
            pair = (one, two)
            for worker in pair:
                worker.ask("load", case, session.turn_seconds)
            alone, shared = [], []
            for _ in range(session.rounds):
                alone.append(one.ask("time", case, session.turn_seconds))
                for worker in pair:
                    worker.send("time", case, SHARING_SECONDS)
                shared.append(max([worker.answer() for worker in pair]))
        share = 100 * statistics.median(alone) / statistics.median(shared)
        label = f"{case}: speed kept by the slower of two processes on the same cores"
        figures.append(Figure(label, share, "%", at_least=40))
    return Section(figures=figures)


def idle(session: Session) -> Section:
    figures = []
    for case in _each(session, LARGE[:1], 1, "idle"):
        session.uncanny.ask("load", case, session.turn_seconds)
        load = session.uncanny.ask("idle_load", case, IDLE_SECONDS)
        session.uncanny.ask("unload")
        label = "Share of one core used in the second after the last call"
        figures.append(Figure(label, 100 * load, "%", at_most=1))
    return Section(figures=figures)
