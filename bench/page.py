"""Puts the tables and charts of `make bench` and `make bench-torch` into the manual.

Only the text between a pair of markers changes.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from . import tables
from .process import ROOT
from .results import Figure, Results
from .sections import SECTIONS

MARKED = re.compile(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
# The page gives the range of the figures whose labels match each pattern.
RANGES = {
    "A large f32 headline case, as a share of a copy's speed": "f32.*share of the copy's speed",
    "Attention on a prompt, as a share of the FMA limit": "prompt: share of the FMA limit",
    "Time for each element at ten times the size": "at ten times",
    "Time on extreme values, over that on ordinary ones": "slowest extreme values",
    "Time of operators under the checker, over their time without": "^(GELU|upload).*when checked",
    "Time of kernels under the checker, likewise": "^Template.*when checked",
    "All-reduce of 64 MiB, as a share of `torch.distributed`'s speed": "64 MiB.*as a share",
    "Peak memory of a program on `npu`, over that on `cpu`": "peak memory of",
}


def _ranges(figures: Sequence[Figure]) -> str:
    lines = [["", "Least", "Most"]]
    for title, pattern in RANGES.items():
        if found := [figure for figure in figures if re.search(pattern, figure.label)]:
            values = [figure.value for figure in found]
            lines.append([title, *(tables.number(f(values)) + found[0].unit for f in (min, max))])
    return tables.table(lines)


def refresh(text: str, results: Results, programs: Results) -> str:
    sections = results.sections | programs.sections
    if missing := [name for name in (*SECTIONS, "programs") if name not in sections]:
        raise ValueError(f"the runs lack the sections {', '.join(missing)}")
    times = tables.programs(sections["programs"].rows)
    parts = {
        "conditions": tables.conditions(results),
        "programs": f"{times}\n\n{tables.conditions(programs)}",
        "ranges": _ranges([figure for section in sections.values() for figure in section.figures]),
    }
    return MARKED.sub(lambda match: f"{match[1]}\n{parts[match[2]]}\n\n{match[3]}", text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.page", description=__doc__)
    parser.add_argument("folder", type=Path, help="that has results.json and programs.json")
    folder = parser.parse_args().folder
    page = ROOT / "docs" / "performance.md"
    try:
        runs = [Results.load(folder / name) for name in ("results.json", "programs.json")]
        text = refresh(page.read_text(encoding="utf-8"), *runs)
    except (OSError, ValueError) as error:
        sys.exit(f"bench.page: {folder}: {error}")
    except (AttributeError, KeyError, TypeError) as error:
        sys.exit(f"bench.page: {folder} does not hold the JSON of benchmark runs ({error!r})")
    # Here, so that the tables can be made where Matplotlib is not installed.
    from . import charts

    written = [path for run in runs for path in charts.draw(run, page.parent)]
    page.write_text(text, encoding="utf-8")
    print("Wrote", ", ".join(map(str, [page, *written])))


if __name__ == "__main__":
    main()
