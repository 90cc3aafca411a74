"""Prints each build's tokens a second and peak memory. The builds take turns, and each figure is
the median of the rounds. Each build is shown with flash attention on or off, whichever is faster.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from statistics import median
from typing import Any

from ..tables import number, table
from .builds import FORMATS, Builds

BUILDS = ("baseline", "cann")
FLASH: tuple[tuple[str, ...], ...] = ((), ("--flash",))
TITLES = {"generation": "generation, tokens/s", "prompt": "prompt, tokens/s", "memory": "peak MiB"}


def rows_for(builds: Builds, form: str, rounds: int) -> list[list[str]]:
    runs: dict[tuple[str, tuple[str, ...]], list[dict[str, Any]]] = {
        (build, flash): [] for flash in FLASH for build in BUILDS
    }
    for _ in range(rounds):
        for (build, flash), answers in runs.items():
            answers.append(builds.run(build, "speed", builds.model(form), *flash))
    rows = []
    for figure, title in TITLES.items():
        best = min if figure == "memory" else max
        theirs, ours = (
            best(median(answer[figure] for answer in runs[build, flash]) for flash in FLASH)
            for build in BUILDS
        )
        rows.append([f"{form} {title}", number(theirs), number(ours), f"{ours / theirs:.2f}"])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.llama", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    given = parser.parse_args()
    builds = Builds(given.build.resolve() / "llama", given.build.resolve() / "sdk")
    rows = [row for form in given.formats for row in rows_for(builds, form, given.rounds)]
    print(table([["", "ggml's CPU", "Uncanny", "Ratio"], *rows]))


if __name__ == "__main__":
    main()
