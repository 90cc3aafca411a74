"""Results as Markdown, padded so that the terminal and the manual show the same text."""

from __future__ import annotations

from collections.abc import Sequence

from .libraries import LIBRARIES, READY_PEERS
from .results import Figure, Results, Row, mean_lead

# Beyond this, the median of the rounds no longer hides other programs.
MOST_DISTURBANCE = 0.1


def number(value: float) -> str:
    """Three significant digits or more, and never an exponent."""
    return f"{value:.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"


def table(lines: Sequence[Sequence[str]]) -> str:
    """The first line is the heading, and all columns but the first are set to the right."""
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(
        "| " + " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) + " |"
        for first, *rest in (lines[0], rule, *lines[1:])
    )


def times(rows: Sequence[Row]) -> str:
    names = [name for name in LIBRARIES if any(name in row.times for row in rows)]
    lines = [["Microseconds a call", *(LIBRARIES[n].title for n in names), "Lead", "Of limit"]]
    for row in rows:
        lead, share = row.lead(READY_PEERS), row.share_of_limit()
        lines.append(
            [
                row.case,
                *(number(row.times[n].median) if n in row.times else "-" for n in names),
                f"{lead:.2f}x" if lead else "-",
                f"{share:.0%}" if share else "-",
            ]
        )
    if len(rows) > 1 and (mean := mean_lead(rows, READY_PEERS)):
        lines.append(["Geometric mean", *[""] * len(names), f"{mean:.2f}x", ""])
    return table(lines)


def programs(rows: Sequence[Row]) -> str:
    lines = [["Milliseconds a run", "On `npu`", "On `cpu`", "Lead", "In no operator"]]
    for row in rows:
        both = [number(row.times[name].median / 1000) for name in ("uncanny", "torch")]
        outside = 1 - sum(row.shares.values())
        lines.append([row.case, *both, f"{row.lead(['torch']):.2f}x", f"{outside:.0%}"])
    lines.append(["Geometric mean", "", "", f"{mean_lead(rows, ['torch']):.2f}x", ""])
    return table(lines)


def _quantity(text: str, unit: str) -> str:
    return text + (unit if unit in ("x", "%") else f" {unit}")


def figures(measured: Sequence[Figure]) -> str:
    lines = [["Figure", "Measured", "Target", "Met"]]
    for figure in measured:
        bounds = [
            _quantity(f"{word} {bound:.3g}", figure.unit)
            for word, bound in (("at least", figure.at_least), ("at most", figure.at_most))
            if bound is not None
        ]
        verdict = "NO" if figure.missed else "yes" if bounds else ""
        value = _quantity(number(figure.value), figure.unit)
        lines.append([figure.label, value, ", ".join(bounds), verdict])
    return table(lines)


def conditions(results: Results) -> str:
    versions = [f"{LIBRARIES[name].title} {v}" for name, v in results.versions.items() if v]
    turn = f"{results.turn_seconds * 1000:g} ms or one call" if results.turn_seconds else "one run"
    lines = [
        f"- Processor: {results.processor}; {results.threads} threads",
        f"- Libraries: {', '.join(versions)}",
        f"- Median of {results.rounds} rounds of {turn}; "
        f"transparent huge pages: {results.huge_pages}",
    ]
    if results.disturbance is not None:
        warning = ": do not trust this run" if results.disturbance > MOST_DISTURBANCE else ""
        lines.append(f"- Other programs took {results.disturbance:.0%} of the cores' time{warning}")
    lines += [f"- Left out: {what}, because {why}" for what, why in results.omissions.items()]
    return "\n".join(lines)
