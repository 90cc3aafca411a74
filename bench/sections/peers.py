"""Uncanny beside the other libraries. A figure appears only if the libraries it names have run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ..cases import HEADLINE, Case, parse, select
from ..libraries import PEERS, READY_PEERS
from ..results import Figure, Row, Section, Time, mean_lead
from ..session import Session, progress

# Bytes read and written, several times the last cache that a few cores share.
BEYOND_CACHE = 200_000_000
# Sizes beyond the cache are slow to run and differ little, so they are further apart.
SWEEP_BYTES = [1 << power for power in (*range(10, 27), 28, 30)]
SWEEP_OPERATORS = ("FasterGelu", "LayerNorm")
SWEEP_COLUMNS = 1024


def measure(session: Session, cases: Sequence[Case], names: Iterable[str]) -> dict[Case, Row]:
    rows = {}
    for index, case in enumerate(cases, 1):
        progress(f"{index}/{len(cases)} {case}")
        times = {
            name: Time.of([seconds * 1e6 for seconds in timing.rounds], timing.form)
            for name, timing in session.compare(case, names).items()
        }
        if times:
            rows[case] = Row(str(case), case.traffic, times)
    return rows


def least_lead(label: str, rows: Iterable[Row], over: Iterable[str]) -> Iterator[Figure]:
    leads = {row.case: lead for row in rows if (lead := row.lead(over))}
    if leads:
        case = min(leads, key=leads.__getitem__)
        yield Figure(f"{label} ({case})", leads[case], "x", at_least=1)


def _case_figures(case: Case, row: Row) -> Iterator[Figure]:
    large_f32 = case.dtype == "f32" and case.traffic >= BEYOND_CACHE
    norm = case.operator == "LayerNorm"
    if large_f32 and (lead := row.lead(["copy"])):
        yield Figure(f"{case}: share of the copy's speed", 100 * lead, "%", 85 if norm else 80)
    if large_f32 and (lead := row.lead(["onednn"])):
        yield Figure(f"{case}: speed over oneDNN's", lead, "x", at_least=1.5)
    if norm and (lead := row.lead(["torch"])):
        yield Figure(f"{case}: speed over PyTorch's", lead, "x", at_least=1.5)


def headline(session: Session) -> Section:
    """The fifteen headline cases, and any other that a pattern names in full."""
    named = [case for pattern in session.patterns if (case := parse(pattern))]
    cases = list(dict.fromkeys(select(HEADLINE, session.patterns) + named))
    rows = measure(session, cases, ("uncanny", "python", *PEERS, "copy"))
    figures = []
    if mean := mean_lead(rows.values(), READY_PEERS):
        label = "Geometric mean of the speed over the fastest of oneDNN, PyTorch and ONNX Runtime"
        whole = tuple(rows) == HEADLINE and set(READY_PEERS) <= set(session.libraries)
        figures.append(Figure(label, mean, "x", at_least=3 if whole else None))
    if "compile" in session.versions and (mean := mean_lead(rows.values(), PEERS)):
        figures.append(Figure("The same, with torch.compile among them", mean, "x"))
    if mean := mean_lead(rows.values(), READY_PEERS, of="python"):
        figures.append(Figure("The first mean, with Uncanny called from Python", mean, "x"))
    figures += least_lead("Least speed over any peer's", rows.values(), PEERS)
    for case, row in rows.items():
        figures += _case_figures(case, row)
    return Section(list(rows.values()), figures)


def tiny(session: Session) -> Section:
    """The cost of a call: ours with its setup and synchronise, oneDNN's with neither to do."""
    cases = select([Case("FasterGelu", "f32", 1, 1024)], session.patterns)
    rows = list(measure(session, cases, ("uncanny", "onednn")).values())
    figures = [
        Figure(f"{row.case}: speed over oneDNN's", lead, "x", at_least=1)
        for row in rows
        if (lead := row.lead(["onednn"]))
    ]
    return Section(rows, figures)


def sweep(session: Session) -> Section:
    """Inputs from 1 KiB to 1 GiB. torch.compile is left out: it would compile at every size."""
    section = Section()
    for operator in SWEEP_OPERATORS:
        counts = [size // 4 for size in SWEEP_BYTES]
        cases = [
            Case(operator, "f32", max(count // SWEEP_COLUMNS, 1), min(count, SWEEP_COLUMNS))
            for count in counts
        ]
        names = ("uncanny", *READY_PEERS, "copy")
        rows = list(measure(session, select(cases, session.patterns), names).values())
        section.rows += rows
        section.figures += least_lead("Sweep: least speed over any peer's", rows, READY_PEERS)
    return section
