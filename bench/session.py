"""Starts a worker for each library, and gives them turns."""

from __future__ import annotations

import statistics
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .cases import Case
from .libraries import LIBRARIES, PEERS
from .machine import available_memory
from .process import MissingLibraryError, Process, on_threads, ready_heap


def _environment(name: str, build: Path, threads: int) -> dict[str, str]:
    environment = dict(on_threads(threads), UNCANNY_BUILD_DIR=str(build))
    if name == "openblas":
        environment.update(OPENBLAS_NUM_THREADS=str(threads))
    built = LIBRARIES[name].built
    if not built:
        # With more threads torch.compile starts helper processes, which would not be stopped.
        return dict(environment, TORCHINDUCTOR_COMPILE_THREADS="1", **ready_heap())
    path = build / built
    if not path.exists():
        raise MissingLibraryError(f"the build has no {built}")
    if path.is_dir():
        return dict(environment, PYTHONPATH=str(path.parent))
    # Loaded first, it gets the C++ runtime that it was built with rather than NumPy's.
    return dict(environment, LD_LIBRARY_PATH=str(path.parent), LD_PRELOAD=path.name)


class Worker(Process):
    """A library in its own process. With `threads` 0, Uncanny chooses their number."""

    def __init__(self, name: str, build: Path, threads: int) -> None:
        self.name = name
        environment = _environment(name, build, threads)
        super().__init__(LIBRARIES[name].title, ["bench.worker", name, str(threads)], environment)
        self.version: str = self.description[0]
        self.threads: int = self.description[1]


@dataclass(frozen=True)
class Timing:
    form: str
    # The seconds of one call, in each round.
    rounds: list[float]

    @property
    def seconds(self) -> float:
        return statistics.median(self.rounds)


def progress(text: str) -> None:
    """One line that is overwritten on a terminal, and a log elsewhere."""
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
    elif text:
        print(text, file=sys.stderr, flush=True)


@dataclass
class Session:
    build: Path
    libraries: Sequence[str]
    patterns: Sequence[str]
    rounds: int
    turn_seconds: float
    threads: int

    def __post_init__(self) -> None:
        self.versions: dict[str, str] = {}
        # What was left out, and why.
        self.omissions: dict[str, str] = {}
        self._workers: dict[str, Worker] = {}
        self.uncanny = self._workers["uncanny"] = Worker("uncanny", self.build, self.threads)
        self.versions["uncanny"] = self.uncanny.version
        self.threads = self.uncanny.threads

    def workers(self, names: Iterable[str]) -> list[Worker]:
        """Those of `names` that were selected and are installed, started on first use."""
        chosen = [name for name in names if name in self.libraries or name == "uncanny"]
        for name in chosen:
            title = LIBRARIES[name].title
            if name not in self._workers and title not in self.omissions:
                progress(f"starting {title}")
                try:
                    self._workers[name] = Worker(name, self.build, self.threads)
                    self.versions[name] = self._workers[name].version
                except MissingLibraryError as error:
                    self.omissions[title] = str(error)
        return [self._workers[name] for name in chosen if name in self._workers]

    def fits(self, case: Case, copies: int, what: str = "") -> bool:
        """Whether memory holds that many sets of the case's buffers. If not, `what` is left out."""
        needed = copies * case.traffic
        if needed <= available_memory():
            return True
        self.omissions[f"{what}{case}"] = f"that needs {needed / 2**30:.1f} GiB of free memory"
        return False

    def race(self, entrants: Sequence[tuple[Worker, object]]) -> list[Timing | None]:
        """Times each in interleaved rounds. None stands for a case that a library lacks."""
        forms = [worker.ask("load", case, self.turn_seconds) for worker, case in entrants]
        timings = [Timing(form, []) if form else None for form in forms]
        turns = [
            (*entrant, timing) for entrant, timing in zip(entrants, timings, strict=True) if timing
        ]
        for _ in range(self.rounds):
            for worker, case, timing in turns:
                timing.rounds.append(worker.ask("time", case, self.turn_seconds))
            # So that nobody always goes first.
            turns = turns[1:] + turns[:1]
        for worker in {worker for worker, _ in entrants}:
            worker.ask("unload")
        return timings

    def compare(self, case: Case, names: Iterable[str]) -> dict[str, Timing]:
        """One case on several libraries, as far as memory allows."""
        workers = self.workers(names)
        peers = [worker for worker in workers if worker.name in PEERS]
        # Half as much again for each peer's own results and temporaries.
        if peers and not self.fits(case, len(workers) + (len(peers) + 1) // 2, "the peers in "):
            workers = [worker for worker in workers if worker not in peers]
        if not self.fits(case, len(workers)):
            return {}
        timings = self.race([(worker, case) for worker in workers])
        return {
            worker.name: timing for worker, timing in zip(workers, timings, strict=True) if timing
        }

    def seconds(self, *entrants: tuple[Worker, Case]) -> list[float]:
        """The time of a call for each, where all of them have a form."""
        return [timing.seconds for timing in self.race(entrants) if timing]

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()
