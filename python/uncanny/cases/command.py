"""The command's arguments, its progress and its report."""

import argparse
import csv
import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn, TextIO

from .reading import BadFile, Case, read_cases
from .running import run

SHIPPED = Path(__file__).with_name("atb.csv")
MOST_BYTES = 16 << 20
REPORTED = ("line", "name", "operation", "result", "status", "error/allowed", "seconds", "message")


def _refuse(*faults: str) -> NoReturn:
    for fault in faults:
        print(f"uncanny: test: {fault}", file=sys.stderr)
    sys.exit(2)


def _as_text(text: str) -> str:
    """A spreadsheet would take it for a formula without the apostrophe."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def _run_all(cases: Sequence[Case], seed: int, report: TextIO) -> int:
    """Gives the number that failed."""
    table, failures = csv.writer(report), 0
    table.writerow(REPORTED)
    for number, case in enumerate(cases, 1):
        title = " ".join([case.kind.name, *case.name.split()])
        print(f"[{number}/{len(cases)}] line {case.line}, {title}", flush=True)
        outcome = run(case, seed)
        if not outcome.passed:
            failures += 1
            print(f"    FAILED: {outcome.message}", flush=True)
        table.writerow(
            [
                case.line,
                _as_text(case.name),
                case.kind.name,
                "passed" if outcome.passed else "failed",
                outcome.status,
                "" if outcome.share is None else f"{outcome.share:.3g}",
                f"{outcome.seconds:.3f}",
                _as_text(outcome.message),
            ]
        )
        report.flush()
    return failures


def main(words: Sequence[str]) -> NoReturn:
    parser = argparse.ArgumentParser(
        prog="uncanny test", description="Runs ATB cases, and compares each with its formula."
    )
    parser.add_argument(
        "file", type=Path, nargs="?", default=SHIPPED, help=f"a CSV file; by default {SHIPPED}"
    )
    parser.add_argument("--report", type=Path, help="by default NAME.report.csv, in this folder")
    parser.add_argument("--seed", type=int, default=0, help="of the random inputs")
    options = parser.parse_args(words)
    if options.seed < 0:
        parser.error("--seed must not be negative")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    path = options.report or Path(f"{options.file.stem}.report.csv")
    try:
        with options.file.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise BadFile(f"it has more than {MOST_BYTES >> 20} MiB, which is the limit")
        cases, unread = read_cases(content)
        if unread:
            print(f"These columns are not read: {', '.join(unread)}")
        if path.exists() and path.samefile(options.file):
            raise BadFile("the report would replace it; give --report another name")
        with path.open("w", encoding="utf-8-sig", newline="") as report:
            failures = _run_all(cases, options.seed, report)
    except BadFile as error:
        _refuse(*(f"{options.file}: {fault}" for fault in error.args))
    except OSError as error:
        _refuse(f"{error.filename or path}: {error.strerror}")
    print(f"{len(cases) - failures} passed, {failures} failed. The report is in {path}")
    sys.exit(1 if failures else 0)
