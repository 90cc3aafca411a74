"""Ascend C, built as users build it: from an installed SDK, by `uncanny new` and `uncanny cc`."""

from __future__ import annotations

import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..cases import Case, select
from ..process import BenchError
from ..results import Figure, Section
from ..session import Session, progress

TEMPLATE_CASES = [Case(name, t, 4096, 4096) for name in ("ReLU", "Sigmoid") for t in ("f32", "f16")]
TINY = Case("ReLU", "f32", 1, 1024)
# A template's program reports its best of this many launches, so the library gets as many.
TEMPLATE_LAUNCHES = 5
# A template, and its program's arguments. The checker's cost is highest where tiles are small.
CHECKED_RUNS = [
    ("relu", "f32 4096 4096"),
    ("relu", "f32 1024"),
    ("sigmoid", "f16 4096 4096"),
    ("reduce", "f32 4096 4096"),
    ("reduce", "f32 65536 17"),
    ("matmul", "f16 256 256 256"),
]
# A round here starts a program or a compiler, and takes about a second.
MOST_ROUNDS = 3


class Workshop:
    """A temporary folder with the build's SDK installed in it."""

    def __init__(self, session: Session, folder: Path) -> None:
        self.folder = folder
        self._environment = dict(os.environ, UNCANNY_THREADS=str(session.threads))
        # Another SDK may be selected in the user's shell.
        self._environment.pop("LD_LIBRARY_PATH", None)
        self.run("cmake", "--install", session.build, "--prefix", folder / "sdk")

    def run(self, *command: str | Path, check: bool = False) -> str:
        environment = dict(self._environment, UNCANNY_CHECK=str(int(check)))
        result = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True
        )
        if result.returncode or (check and result.stderr):
            words = " ".join(map(str, command))
            raise BenchError(f"`{words}` failed:\n{result.stdout}{result.stderr}")
        return result.stdout

    def uncanny(self, *arguments: str | Path) -> None:
        self.run(self.folder / "sdk/ascend-toolkit/latest/bin/uncanny", *arguments)

    def template(self, name: str) -> Path:
        project = self.folder / f"{name}_kernel"
        if not project.exists():
            self.uncanny("new", project.name, "--template", name)
            self.uncanny("cc", "-O2", *sorted(project.glob("src/*.cpp")), "-o", project / "program")
        return project / "program"

    def seconds(self, template: str, *arguments: str, check: bool = False) -> float:
        """A template's best launch. Its program checks every output, and fails if one is wrong."""
        printed = self.run(self.template(template), *arguments, check=check)
        match = re.search(r"([\d.]+) us$", printed, re.MULTILINE)
        if not match:
            raise BenchError(f"the template printed no time: {printed}")
        return float(match[1]) / 1e6


def _templates(session: Session, workshop: Workshop) -> Iterator[Figure]:
    for case in select(TEMPLATE_CASES, session.patterns):
        progress(f"template: {case}")
        session.uncanny.ask("load", case, session.turn_seconds)
        ratios = []
        for _ in range(min(session.rounds, MOST_ROUNDS)):
            kernel = workshop.seconds(case.operator.lower(), case.dtype, str(case.elements))
            operator = min(session.uncanny.ask("time", case, 0) for _ in range(TEMPLATE_LAUNCHES))
            ratios.append(kernel / operator)
        session.uncanny.ask("unload")
        label = f"{case}: time of the Ascend C template over the operator's"
        yield Figure(label, statistics.median(ratios), "x", at_most=3)


def _checking(session: Session, workshop: Workshop) -> Iterator[Figure]:
    """The section's other figures are those of the same programs with the checker off."""
    for template, arguments in CHECKED_RUNS:
        progress(f"checked template: {template} {arguments}")
        ratios = [
            workshop.seconds(template, *arguments.split(), check=True)
            / workshop.seconds(template, *arguments.split())
            for _ in range(min(session.rounds, MOST_ROUNDS))
        ]
        label = f"Template `{template} {arguments}`: time when checked over time when not"
        yield Figure(label, statistics.median(ratios), "x", at_most=20)


def _launch(session: Session) -> Iterator[Figure]:
    for case in select([TINY], session.patterns):
        progress(f"launch: {case}")
        kernel = replace(case, operator="ReLUKernel")
        operator, launch = session.seconds((session.uncanny, case), (session.uncanny, kernel))
        yield Figure(f"{case}: a kernel of 8 blocks, with its synchronise", launch * 1e6, "us")
        yield Figure(f"{case}: that time over the operator's", launch / operator, "x", at_most=10)


def _compile_time(session: Session, workshop: Workshop) -> Figure:
    progress("compile time")
    texts = ("", "#include <iostream>\n", '#include "kernel_operator.h"\n')
    rounds: dict[str, list[float]] = {text: [] for text in texts}
    for _ in range(min(session.rounds, MOST_ROUNDS)):
        for text in texts:
            (workshop.folder / "source.cpp").write_text(text)
            start = time.perf_counter()
            workshop.uncanny("cc", "-O2", "-c", "source.cpp")
            rounds[text].append(time.perf_counter() - start)
    empty, standard, ours = (min(rounds[text]) for text in texts)
    label = "Compile time that `kernel_operator.h` adds, over what `<iostream>` adds"
    return Figure(label, (ours - empty) / (standard - empty), "x", at_most=3)


def kernels(session: Session) -> Section:
    with tempfile.TemporaryDirectory() as folder:
        workshop = Workshop(session, Path(folder))
        figures = [*_templates(session, workshop), *_launch(session)]
        if not session.patterns:
            figures.extend(_checking(session, workshop))
            figures.append(_compile_time(session, workshop))
    return Section(figures=figures)
