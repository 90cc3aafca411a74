"""The operators of real models, beside the other libraries and the machine's limits."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..cases import Case, select
from ..libraries import READY_PEERS
from ..results import Figure, Row, Section, Time, mean_lead
from ..session import Session, progress
from .peers import least_lead

# One addition, and a formula of five operations, each with 64 MiB in and 64 MiB out.
ADDITION, FORMULA = "Adds f32 4096x4096", "Hardswish f32 4096x4096"
# Each of these is also run at ten times its batch. That case counts in no mean.
TENFOLD = {
    "Convolution f32 8x64x56x56, 3x3": "Convolution f32 80x64x56x56, 3x3",
    "BatchNorm f32 8x256x56x56": "BatchNorm f32 80x256x56x56",
}


def _against_itself(rows: dict[str, Row]) -> Iterator[Figure]:
    ours = {name: row.times["uncanny"].median for name, row in rows.items()}
    if ADDITION in ours and FORMULA in ours:
        ratio = ours[FORMULA] / ours[ADDITION]
        yield Figure("Five fused operations: time over one's", ratio, "x", at_most=1.3)
    for small, large in TENFOLD.items():
        if small in ours and large in ours:
            label = f"{small}: time per element at ten times the batch"
            yield Figure(label, ours[large] / ours[small] / 10, "x", at_most=1.2)


def operators(session: Session) -> Section:
    # Here, since PyTorch takes seconds to load.
    from ..operators import WORKLOADS

    workloads, rows = sorted(select(WORKLOADS, session.patterns), key=str), {}
    for index, workload in enumerate(workloads, 1):
        progress(f"{index}/{len(workloads)} {workload}")
        calls, traffic = workload.make(lambda size: np.empty(size, np.uint8))
        copy = Case("ReLU", "f32", 1, max(traffic // 8, 1))
        peers = [] if workload.name in TENFOLD.values() else ["onednn", "torch"]
        workers = session.workers(
            ["uncanny", *peers, "copy", *["fma"] * (calls.multiplications > 0)]
        )
        timings = session.race([(w, copy if w.name == "copy" else workload) for w in workers])
        times = {
            worker.name: Time.of([seconds * 1e6 for seconds in each.rounds], each.form)
            for worker, each in zip(workers, timings, strict=True)
            if each
        }
        rows[workload.name] = Row(workload.name, traffic, times)
    figures = []
    if mean := mean_lead(rows.values(), READY_PEERS):
        label = "Operators of models: geometric mean of the speed over the fastest peer's"
        figures.append(Figure(label, mean, "x", 2.2 if len(rows) == len(WORKLOADS) else None))
    figures += least_lead(
        "Operators of models: least speed over a peer's", rows.values(), READY_PEERS
    )
    for name, row in rows.items():
        if name.endswith("prompt") and (share := row.lead(["fma"])):
            figures.append(Figure(f"{name}: share of the FMA limit", 100 * share, "%", at_least=80))
    return Section(list(rows.values()), [*figures, *_against_itself(rows)])
