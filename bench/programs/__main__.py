"""Times each program on `npu` and on `cpu`, in turns, and shows where the time on `npu` went."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from .. import charts, machine, tables
from ..cases import select
from ..process import BenchError, Process, on_threads, ready_heap
from ..results import Figure, Results, Row, Section, Time, mean_lead
from ..sections.peers import least_lead
from ..session import progress
from . import profile
from .models import PROGRAMS

DEVICES = {"uncanny": "npu", "torch": "cpu"}
WARM_UP_RUNS = 2
# Loose, since the tests judge accuracy, and the devices draw different dropout masks.
TOLERANCE = 0.05
OPERATORS_SHOWN = 12


def _start(program: str, device: str, threads: int, **variables: str) -> closing[Process]:
    if device == "cpu":
        variables.update(ready_heap(), TORCH_DEVICE_BACKEND_AUTOLOAD="0")
    environment = dict(on_threads(threads), **variables)
    arguments = ["bench.programs.worker", program, device]
    return closing(Process(f"{program} on {device}", arguments, environment))


def _race(program: str, results: Results) -> tuple[Row, Figure]:
    with ExitStack() as stack:
        sides = {
            name: stack.enter_context(_start(program, device, results.threads))
            for name, device in DEVICES.items()
        }
        results.versions["torch"] = sides["torch"].description
        ours, theirs = (side.ask("result") for side in sides.values())
        if not (error := np.abs(ours - theirs).max()) <= TOLERANCE * np.abs(theirs).max():
            raise BenchError(f"{program} is wrong: it differs from the CPU's result by {error}")
        rounds: dict[str, list[float]] = {name: [] for name in sides}
        for _ in range(WARM_UP_RUNS + results.rounds):
            for name, side in sides.items():
                rounds[name].append(side.ask("time") * 1e6)
        ours, theirs = (side.ask("peak_memory") for side in sides.values())
    times = {name: Time.of(each[WARM_UP_RUNS:], DEVICES[name]) for name, each in rounds.items()}
    label = f"{program}: peak memory of {ours >> 20} MiB over PyTorch's"
    return Row(program, 0, times), Figure(label, ours / theirs, "x", at_most=1.2)


def _profile(program: str, threads: int) -> profile.Profile:
    with (
        tempfile.NamedTemporaryFile("r") as trace,
        _start(program, "npu", threads, UNCANNY_TRACE=trace.name) as side,
    ):
        for _ in range(WARM_UP_RUNS):
            side.ask("time")
        trace.seek(0, os.SEEK_END)
        seconds = side.ask("time")
        return profile.read(trace, seconds)


def _profile_table(program: str, measured: profile.Profile, shapes: int) -> str:
    lines = [[program, "Calls", "Milliseconds", "Share"]]

    def add(title: str, calls: object, seconds: float) -> None:
        share = f"{seconds / measured.seconds:.1%}"
        lines.append([title, str(calls), tables.number(1000 * seconds), share])

    totals = list(measured.totals().items())
    for name, cost in totals[:OPERATORS_SHOWN]:
        add(name, cost.calls, cost.seconds)
        costs = sorted(measured.operators[name].items(), key=lambda pair: -pair[1].seconds)
        for operands, part in costs[:shapes]:
            add(f"  {operands}", part.calls, part.seconds)
    rest = [cost for _, cost in totals[OPERATORS_SHOWN:]]
    add("Other operators", sum(c.calls for c in rest), sum(c.seconds for c in rest))
    add("No operator: Python, PyTorch and the wheel", "", measured.outside * measured.seconds)
    return tables.table(lines)


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.programs", description=__doc__)
    add = parser.add_argument
    add("-c", "--cases", nargs="+", default=[], metavar="WORDS", help="words of a program's name")
    add("--rounds", type=int, default=7, help="runs on each device (default: 7)")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: every core")
    add("--shapes", type=int, default=0, help="list that many of each operator's shapes")
    add("--out", type=Path, default=Path("build/bench"), help="folder for the JSON and the chart")
    options = parser.parse_args()
    if options.rounds < 1 or options.threads < 1 or options.shapes < 0:
        parser.error("--rounds and --threads must be at least 1, and --shapes at least 0")
    return options


def main() -> None:
    options = _parse_options()
    programs = select(PROGRAMS, options.cases)
    if not programs:
        raise BenchError(f"no program matches {options.cases}; there are: {'; '.join(PROGRAMS)}")
    disturbance, section = machine.Disturbance(), Section()
    results = Results.here(options.threads, options.rounds, 0)
    results.sections["programs"] = section
    for program in programs:
        progress(program)
        row, memory = _race(program, results)
        measured = _profile(program, options.threads)
        progress("")
        print(_profile_table(program, measured, options.shapes), end="\n\n", flush=True)
        shares = {name: c.seconds / measured.seconds for name, c in measured.totals().items()}
        section.rows.append(replace(row, shares=shares))
        section.figures.append(memory)
    if mean := mean_lead(section.rows, ["torch"]):
        label = "Programs: geometric mean of the speed over PyTorch's on the CPU"
        whole = len(programs) == len(PROGRAMS)
        section.figures.append(Figure(label, mean, "x", at_least=1.5 if whole else None))
    section.figures += least_lead("Programs: least speed over PyTorch's", section.rows, ["torch"])
    results.disturbance = disturbance.share()
    options.out.mkdir(parents=True, exist_ok=True)
    results.save(options.out / "programs.json")
    written = [options.out / "programs.json", *charts.draw(results, options.out)]
    parts = tables.programs(section.rows), tables.figures(section.figures)
    print(*parts, tables.conditions(results), f"Wrote {', '.join(map(str, written))}", sep="\n\n")


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        progress("")
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit("\nbench: interrupted")
