"""Matrix products: a large one beside tuned libraries, and single rows beside the memory limit."""

from __future__ import annotations

from ..cases import Case, select
from ..results import Figure, Section
from ..session import Session
from .peers import measure

SQUARE = Case("Matmul", "f32", 1024, 1024)
# Each weight is over 100 MB, so that no cache holds it.
ONE_ROW = (
    Case("Matmul", "f16", 1, 8192),
    Case("MatmulInt8", "f16", 1, 12288),
    Case("MatmulInt4", "f16", 1, 16384),
)
TUNED = ("onednn", "openblas")


def matmul(session: Session) -> Section:
    square = measure(session, select([SQUARE], session.patterns), ["uncanny", *TUNED])
    one_row = measure(session, select(ONE_ROW, session.patterns), ["uncanny", "copy"])
    figures = []
    for case, row in square.items():
        rate = 2 * case.elements * case.columns / row.times["uncanny"].median / 1e3
        figures.append(Figure(f"{case}: speed", rate, "GFLOP/s"))
        if lead := row.lead(TUNED):
            label = f"{case}: share of the speed of the faster of oneDNN and OpenBLAS"
            whole = set(TUNED) <= set(row.times)
            figures.append(Figure(label, 100 * lead, "%", at_least=90 if whole else None))
    for case, row in one_row.items():
        if lead := row.lead(["copy"]):
            label = f"{case}: share of the speed of only reading the weight"
            figures.append(Figure(label, 100 * lead, "%"))
    return Section([*square.values(), *one_row.values()], figures)
