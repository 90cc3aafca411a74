"""The charts of a run. The same results give the same bytes, and text stays text in the SVG."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from .cases import ELEMENT_BYTES, parse
from .libraries import LIBRARIES, PEERS, READY_PEERS
from .results import Results, Row, mean_lead

# Colours that stay apart for colour-blind readers, each with its own marker as well.
STYLES = {
    "uncanny": ("#0072b2", "o"),
    "onednn": ("#e69f00", "s"),
    "torch": ("#d55e00", "^"),
    "ort": ("#009e73", "D"),
    "compile": ("#cc79a7", "v"),
    "copy": ("#555555", ""),
}
# An operator is of the first kind whose pattern its name holds.
KINDS = {
    "Convolutions": ("Convolution", "#0072b2"),
    "Matrix products": ("Mm|mm|Mat[mM]ul", "#56b4e9"),
    "Attention": ("Attention", "#009e73"),
    "Norms and softmax": ("Norm|Softmax", "#e69f00"),
    "Other operators": ("", "#d55e00"),
}
NO_OPERATOR = "Python, PyTorch and the wheel"
BAR_COLOUR = "#9ccbea"
SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "uncanny",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def _headline(rows: list[Row], conditions: str) -> Figure:
    """Every speed as a multiple of the fastest of oneDNN, PyTorch and ONNX Runtime in its case."""
    figure = Figure(figsize=(8.5, 1.5 + 0.27 * len(rows)), layout="constrained")
    axes = figure.subplots()
    leads = [row.lead(READY_PEERS) or 0.0 for row in rows]
    bars = axes.barh(range(len(rows)), leads, 0.7, color=BAR_COLOUR, label="Uncanny")
    for place, (row, lead) in enumerate(zip(rows, leads, strict=True)):
        # After the bar, or after the mark of a peer that is ahead of it.
        end = lead / min(1.0, row.lead(PEERS) or 1.0)
        text = f"{lead:.1f}\N{MULTIPLICATION SIGN}"
        axes.annotate(text, (end, place), (6, -3), textcoords="offset points", weight="bold")
    handles: list[object] = [bars]
    for name in PEERS:
        points = [
            (lead * row.times["uncanny"].median / row.times[name].median, place)
            for place, (row, lead) in enumerate(zip(rows, leads, strict=True))
            if name in row.times
        ]
        if points:
            colour, marker = STYLES[name]
            style: dict[str, Any] = {
                "color": colour,
                "markeredgecolor": "white",
                "markeredgewidth": 0.7,
            }
            handles += axes.plot(
                *zip(*points, strict=True), marker, label=LIBRARIES[name].title, **style
            )
    axes.axvline(1, color="#999999", linewidth=0.8, zorder=0)
    axes.set_yticks(range(len(rows)), [row.case for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.margins(x=0.08)
    axes.tick_params(axis="y", length=0)
    axes.set_xlabel("Speed over the fastest of oneDNN, PyTorch and ONNX Runtime")
    figure.suptitle(
        f"Geometric mean {mean_lead(rows, READY_PEERS):.1f}\N{MULTIPLICATION SIGN} on {conditions}",
        fontsize=9,
    )
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    return figure


def _operators(rows: list[Row], conditions: str) -> Figure:
    """Each bar is the speed over the faster peer's, and its text adds the share of the limit."""
    figure = Figure(figsize=(8.5, 1.0 + 0.165 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for place, row in enumerate(rows):
        lead, share = row.lead(READY_PEERS) or 1.0, row.share_of_limit()
        axes.barh(place, lead - 1, 0.7, 1, color=BAR_COLOUR if lead >= 1 else STYLES["torch"][0])
        text = f"{lead:.2f}\N{MULTIPLICATION SIGN}" + (f", {share:.0%}" if share else "")
        axes.annotate(text, (max(lead, 1), place), (4, -2.5), textcoords="offset points", size=7.5)
    axes.set_xscale("log")
    axes.axvline(1, color="#555555", linewidth=0.8)
    axes.set_yticks(range(len(rows)), [row.case for row in rows], size=7.5)
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlim=(0.4, 128))
    axes.xaxis.set_major_locator(LogLocator(2))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(axis="y", length=0)
    axes.set_xlabel("Speed over the faster of oneDNN and PyTorch, and share of the limit")
    mean = f"{mean_lead(rows, READY_PEERS):.2f}\N{MULTIPLICATION SIGN}"
    figure.suptitle(f"Geometric mean {mean} on {conditions}", fontsize=9)
    return figure


def _sweep(rows: list[Row], conditions: str) -> Figure:
    by_operator: dict[str, dict[int, Row]] = {}
    for row in rows:
        if case := parse(row.case):
            size = case.elements * ELEMENT_BYTES[case.dtype]
            by_operator.setdefault(f"{case.operator} {case.dtype}", {})[size] = row
    figure = Figure(figsize=(8.5, 3.8), layout="constrained")
    (panels,) = figure.subplots(1, len(by_operator), sharey=True, squeeze=False)
    for axes, (title, sizes) in zip(panels, by_operator.items(), strict=True):
        for name, (colour, _) in STYLES.items():
            points = [
                (size, row.traffic / row.times[name].median / 1000)
                for size, row in sizes.items()
                if name in row.times
            ]
            if points:
                line = "--" if name == "copy" else "-"
                width = 2.4 if name == "uncanny" else 1.2
                label = LIBRARIES[name].title
                axes.loglog(
                    *zip(*points, strict=True), line, color=colour, linewidth=width, label=label
                )
        axes.set_xticks([1 << 10, 1 << 15, 1 << 20, 1 << 25, 1 << 30])
        axes.set_xticklabels(["1 KiB", "32 KiB", "1 MiB", "32 MiB", "1 GiB"])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.yaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter("{x:g}")
        axes.grid(color="#e5e5e5")
        axes.set(title=title, xlabel="Size of the input")
    panels[0].set_ylabel("GB/s read and written")
    figure.suptitle(conditions, fontsize=9)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def _programs(rows: list[Row], conditions: str) -> Figure:
    """Uncanny's time by kind of operator, as a share of PyTorch's on the CPU."""
    figure = Figure(figsize=(8.5, 1.6 + 0.33 * len(rows)), layout="constrained")
    axes = figure.subplots()
    totals = [100 / (row.lead(["torch"]) or 1) for row in rows]
    parts = {kind: [0.0] * len(rows) for kind in (*KINDS, NO_OPERATOR)}
    for place, (row, total) in enumerate(zip(rows, totals, strict=True)):
        parts[NO_OPERATOR][place] = total * (1 - sum(row.shares.values()))
        for name, share in row.shares.items():
            kind = next(kind for kind, (names, _) in KINDS.items() if re.search(names, name))
            parts[kind][place] += total * share
        text = f"{100 / total:.2f}\N{MULTIPLICATION SIGN}"
        axes.annotate(text, (total, place), (4, -3), textcoords="offset points", weight="bold")
    left = [0.0] * len(rows)
    for kind, widths in parts.items():
        colour = KINDS[kind][1] if kind in KINDS else "#bbbbbb"
        axes.barh(range(len(rows)), widths, 0.7, left, color=colour, label=kind)
        left = [start + width for start, width in zip(left, widths, strict=True)]
    axes.axvline(100, color="#555555", linewidth=0.8, zorder=0)
    axes.set_yticks(range(len(rows)), [row.case for row in rows])
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlim=(0, 1.1 * max(100, *totals)))
    axes.tick_params(axis="y", length=0)
    axes.set_xlabel("Time on npu, in % of the same program's on cpu")
    mean = f"{mean_lead(rows, ['torch']):.2f}\N{MULTIPLICATION SIGN}"
    figure.suptitle(f"Geometric mean {mean} on {conditions}", fontsize=9)
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def draw(results: Results, folder: Path) -> list[Path]:
    """Writes the charts that the results allow, and gives their paths."""
    rows = {name: section.rows for name, section in results.sections.items()}
    conditions = f"{results.threads} threads of {results.processor}"
    figures = {}
    with matplotlib.rc_context(SETTINGS):
        if compared := [row for row in rows.get("headline", []) if row.lead(READY_PEERS)]:
            figures[folder / "performance.svg"] = _headline(compared, conditions)
        if compared := [row for row in rows.get("operators", []) if row.lead(READY_PEERS)]:
            figures[folder / "operators.svg"] = _operators(compared, conditions)
        if rows.get("sweep"):
            figures[folder / "sweep.svg"] = _sweep(rows["sweep"], conditions)
        if rows.get("programs"):
            figures[folder / "programs.svg"] = _programs(rows["programs"], conditions)
        for path, figure in figures.items():
            figure.savefig(path, metadata={"Date": None, "Creator": None})
    return list(figures)
