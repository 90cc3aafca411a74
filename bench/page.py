"""Puts a run's tables and charts into the manual: `python -m bench.page RESULTS.json`.

Only the text between a pair of markers changes, and all of it comes from the one run.
"""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path

from . import tables
from .results import Results
from .sections import SECTIONS
from .process import ROOT

MARKED = re.compile(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def refresh(text: str, results: Results) -> str:
    if missing := [name for name in SECTIONS if name not in results.sections]:
        raise ValueError(f"the run lacks the sections {', '.join(missing)}")
    sections = results.sections
    parts = {
        "conditions": tables.conditions(results),
        "headline": tables.times(sections["headline"].rows),
        "targets": tables.figures([f for section in sections.values() for f in section.figures]),
    }
    return MARKED.sub(lambda match: f"{match[1]}\n{parts[match[2]]}\n\n{match[3]}", text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.page", description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON of a run of every section")
    path = parser.parse_args().results
    page = ROOT / "docs" / "performance.md"
    try:
        results = Results.load(path)
        text = refresh(page.read_text(encoding="utf-8"), results)
    except (OSError, ValueError) as error:
        sys.exit(f"bench.page: {path}: {error}")
    except (AttributeError, KeyError, TypeError) as error:
        sys.exit(f"bench.page: {path} is not the JSON of a benchmark run ({error!r})")
    # Here, so that the tables can be made where Matplotlib is not installed.
    from . import charts

    written = charts.draw(results, page.parent)
    page.write_text(text, encoding="utf-8")
    print("Wrote", ", ".join(map(str, [page, *written])))


if __name__ == "__main__":
    main()
