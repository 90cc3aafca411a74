"""The command line. A missed target is shown but is no failure; a wrong result is one."""

from __future__ import annotations

import argparse
import math
import sys
from contextlib import closing
from pathlib import Path

from . import machine, tables
from .libraries import LIBRARIES
from .process import BenchError
from .results import Results
from .sections import SECTIONS
from .session import Session, progress

EXAMPLES = """examples:
  python -m bench -s headline -c "layernorm f32" -l onednn copy
  python -m bench -s headline -c "SwiGLU bf16 64x11008" "GeluErf f32 512x512 wide"
  python -m bench -s extremes transposed -c layernorm
"""


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description="Times Uncanny beside other libraries.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--build", type=Path, default=Path("build"), help="configured with -DUNCANNY_BENCH=ON")
    add("--out", type=Path, help="folder for the JSON and the charts (default: BUILD/bench)")
    for flags, names in ((("-s", "--sections"), SECTIONS), (("-l", "--libraries"), LIBRARIES)):
        listed = f"any of {', '.join(names)} (default: all)"
        add(
            *flags,
            nargs="+",
            type=str.lower,
            choices=names,
            default=names,
            metavar="NAME",
            help=listed,
        )
    add("-c", "--cases", nargs="+", default=[], metavar="WORDS", help="words of a case's name")
    add("--rounds", type=int, default=11, help="turns for each library (default: 11)")
    add("--turn", type=float, default=0.015, help="seconds in a turn (default: 0.015)")
    add("--threads", type=int, default=0, help="for every library (default: Uncanny's choice)")
    add("--no-charts", action="store_true", help="write only the JSON")
    options = parser.parse_args()
    if options.rounds < 1 or options.threads < 0 or not 0 <= options.turn < math.inf:
        parser.error("--rounds must be at least 1, and --turn and --threads at least 0")
    return options


def _measure(session: Session, names: list[str], path: Path) -> Results:
    results = Results.here(session.threads, session.rounds, session.turn_seconds)
    results.versions, results.omissions = session.versions, session.omissions
    for name in names:
        section = SECTIONS[name](session)
        progress("")
        if section.rows or section.figures:
            results.sections[name] = section
            # So that an interrupted run keeps what it has measured.
            results.save(path)
            print(f"\n## {name}\n")
        if section.rows:
            print(tables.times(section.rows), end="\n\n")
        if section.figures:
            print(tables.figures(section.figures), end="\n\n", flush=True)
    if not results.sections:
        reasons = "".join(f"; {what}: {why}" for what, why in session.omissions.items())
        raise BenchError(f"no case of {', '.join(names)} matches {session.patterns}{reasons}")
    return results


def main() -> None:
    options = _parse_options()
    build = options.build.resolve()
    if not (build / "bench").is_dir():
        raise BenchError(f"{build} was not built with -DUNCANNY_BENCH=ON; `make bench` does that")
    out = options.out or options.build / "bench"
    disturbance = machine.Disturbance()
    session = Session(
        build, options.libraries, options.cases, options.rounds, options.turn, options.threads
    )
    with closing(session):
        out.mkdir(parents=True, exist_ok=True)
        written = [out / "results.json"]
        results = _measure(session, list(dict.fromkeys(options.sections)), written[0])
    results.disturbance = disturbance.share()
    results.save(written[0])
    if not options.no_charts:
        # Matplotlib takes a second to load, which a run of one case should not pay.
        from . import charts

        written += charts.draw(results, out)

    figures = [figure for section in results.sections.values() for figure in section.figures]
    missed = [figure for figure in figures if figure.missed]
    print(f"## summary\n\n{tables.conditions(results)}\n")
    print(f"Missed targets:\n\n{tables.figures(missed)}" if missed else "No target was missed.")
    print(f"\nWrote {', '.join(map(str, written))}")


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        progress("")
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit("\nbench: interrupted")
