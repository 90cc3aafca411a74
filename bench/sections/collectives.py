"""An all-reduce between processes over loopback, against torch.distributed on Gloo."""

from __future__ import annotations

import contextlib
import importlib.util
import multiprocessing
import statistics
import tempfile
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

from ..all_reduce import serve
from ..process import BenchError
from ..results import Figure, Section
from ..session import Session, progress

SIZES = (2, 3)
# A label, the count of f32, the calls in a round, and the least share of the peer's speed.
BUFFERS = [("64 MiB", 16 << 20, 2, 90), ("4 KiB", 1024, 50, None)]


def answers(ranks: list[Connection]) -> list[float]:
    try:
        return [rank.recv() for rank in ranks]
    except EOFError:
        raise BenchError("a rank of the all-reduce has failed") from None


@contextlib.contextmanager
def job(name: str, build: Path, size: int) -> Iterator[list[Connection]]:
    spawner = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as cleanup:
        ranks = []
        for rank in range(size):
            ours, theirs = spawner.Pipe()
            arguments = theirs, name, build, rank, size, Path(folder)
            process = spawner.Process(target=serve, args=arguments)
            process.start()
            theirs.close()
            cleanup.callback(process.join)
            cleanup.callback(process.kill)
            ranks.append(ours)
        answers(ranks)
        yield ranks


def race(jobs: list[list[Connection]], count: int, calls: int, rounds: int) -> list[float]:
    """Each job's median over interleaved rounds, where a round's time is its slowest rank's."""
    times: list[list[float]] = [[] for _ in jobs]
    turns = list(zip(jobs, times, strict=True))
    for _ in range(rounds):
        for ranks, seconds in turns:
            for rank in ranks:
                rank.send((count, calls))
            seconds.append(max(answers(ranks)))
        turns.reverse()
    return [statistics.median(seconds) for seconds in times]


def collectives(session: Session) -> Section:
    section = Section()
    if not (session.build / "lib64/libuncanny_gloo.so").exists():
        session.omissions["collectives"] = "the build has no plug-in for them; it needs libgloo-dev"
        return section
    names = ["uncanny"]
    if "torch" in session.libraries and importlib.util.find_spec("torch"):
        names.append("torch")
    else:
        session.omissions["torch.distributed"] = "PyTorch is not selected, or not installed"
    for size in SIZES:
        progress(f"all-reduce on {size} ranks")
        with contextlib.ExitStack() as cleanup:
            jobs = [cleanup.enter_context(job(name, session.build, size)) for name in names]
            for label, count, calls, target in BUFFERS:
                ours, *peer = race(jobs, count, calls, session.rounds)
                what = f"All-reduce of {label} on {size} ranks"
                section.figures.append(Figure(what, ours * 1e6, "µs"))
                section.figures += [
                    Figure(
                        f"{what}, as a share of the speed of torch.distributed",
                        100 * theirs / ours,
                        "%",
                        target,
                    )
                    for theirs in peer
                ]
    return section
