"""The process that holds one library. No form is timed before its result has been checked."""

from __future__ import annotations

import ctypes
import gc
import importlib
import math
import resource
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .cases import Case
from .libraries import LIBRARIES
from .libraries.base import Form, Library
from .machine import memory_status
from .operands import Operands, make_operands, poison
from .process import serve

if TYPE_CHECKING:
    from .operators.workload import Calls, Workload

PURGE_EVERY_ARENA = b"arena.4096.purge"
TRIALS = 2
HEATS = 3
CLOSE = 1.5
SETTLING_NAPS = 20
NAP_SECONDS = 0.004
# The heap of a peer that allocates its result grows for the first few calls. Calls that met page
# faults are timed again.
ATTEMPTS = 8
STRAY_FAULTS = 4
# A call this long outlasts the waking of threads and flushes the caches by itself.
LONG_CALL_SECONDS = 0.02


@dataclass
class Loaded:
    # What the form reads and writes.
    operands: object
    form: Form
    # A rough time for one call, which says how many fit in a turn.
    seconds: float


def _page_faults() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt


def _time_calls(form: Form, count: int) -> float:
    for _ in range(ATTEMPTS):
        faults = _page_faults()
        start = time.perf_counter()
        form.run(count)
        seconds = time.perf_counter() - start
        if _page_faults() - faults <= STRAY_FAULTS:
            break
    return seconds / count


def _settle() -> None:
    """Waits for threads to stop spinning: ONNX Runtime's go on for 50 ms, against the next form."""
    for _ in range(SETTLING_NAPS):
        start = time.process_time()
        time.sleep(NAP_SECONDS)
        if time.process_time() - start < NAP_SECONDS / 4:
            return


def _try_out(form: Form, trial_seconds: float) -> float:
    _settle()
    count = 1
    while (seconds := _time_calls(form, count)) * count < trial_seconds:
        count *= 4
    trials = 0 if seconds > LONG_CALL_SECONDS else TRIALS
    return min([seconds, *(_time_calls(form, count) for _ in range(trials))])


def _choose(forms: list[Form], trial_seconds: float) -> tuple[Form, float]:
    """The machine's speed drifts, so forms that come close are tried again, in turn."""
    best = dict.fromkeys(forms, math.inf)
    for _ in range(HEATS):
        for form in forms:
            best[form] = min(best[form], _try_out(form, trial_seconds))
        forms = [form for form in forms if best[form] < CLOSE * min(best.values())]
        if len(forms) == 1:
            break
    return min(best.items(), key=lambda pair: pair[1])


class Service:
    """The requests that a worker answers."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._loaded: dict[object, Loaded] = {}

    def describe(self) -> tuple[str, int]:
        return self._library.version, self._library.threads

    def load(self, case: Case | Workload, turn_seconds: float) -> str | None:
        """Makes the buffers and picks the fastest form. Gives its name, or None if it has none."""
        operands: Operands | Calls
        if isinstance(case, Case):
            operands = make_operands(case, self._library.allocate)
            forms = list(self._library.forms(operands))
            for form in forms:
                self._check(form, operands)
        else:
            operands, _ = case.make(self._library.allocate)
            forms = list(self._library.workload_forms(operands))
        if not forms:
            return None
        self._loaded[case] = Loaded(operands, *_choose(forms, turn_seconds / 8))
        return self._loaded[case].form.name

    def _check(self, form: Form, operands: Operands) -> None:
        poison(operands)
        if form.result:
            result = form.result()
        else:
            form.run(1)
            result = operands.output
        if error := self._library.find_error(operands, result):
            raise RuntimeError(f"{operands.case} by {form.name} is wrong: {error}")

    def time(self, case: Case, seconds: float) -> float:
        """The mean time of a call, over a turn of about `seconds`."""
        loaded = self._loaded[case]
        count = max(1, round(seconds / loaded.seconds))
        if loaded.seconds < LONG_CALL_SECONDS:
            loaded.form.run(1 + count // 4)
        return _time_calls(loaded.form, count)

    def unload(self) -> None:
        self._loaded.clear()
        gc.collect()
        # A peer's heap keeps its pages until it is told otherwise.
        if control := getattr(ctypes.CDLL(None), "mallctl", None):
            control(PURGE_EVERY_ARENA, None, None, None, ctypes.c_size_t(0))

    def extra_memory(self, case: Case) -> int:
        """How far the first calls raise the resident peak above the ready buffers, in bytes."""
        operands = make_operands(case, self._library.allocate)
        Path("/proc/self/clear_refs").write_text("5")
        before = memory_status("VmRSS")
        for form in self._library.forms(operands):
            form.run(2)
        return max(0, memory_status("VmHWM") - before)

    def idle_load(self, case: Case, seconds: float) -> float:
        """The cores that the process keeps busy over `seconds`, counted from its last call."""
        self.time(case, 0)
        start = time.process_time()
        time.sleep(seconds)
        return (time.process_time() - start) / seconds


def start(name: str, threads: str) -> Service:
    module = importlib.import_module(f"{__package__}.libraries.{LIBRARIES[name].module}")
    service = Service(module.Adapter(int(threads)))
    # A collection in the middle of a turn would be charged to the library.
    gc.disable()
    gc.freeze()
    return service


if __name__ == "__main__":
    serve(start)
