"""A run's results. Tables and charts are made from these alone, so the JSON holds all they show."""

from __future__ import annotations

import json
import statistics
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from . import machine


@dataclass(frozen=True)
class Time:
    """Microseconds for one call: the median, and each round's."""

    median: float
    rounds: list[float]
    form: str

    @staticmethod
    def of(rounds: list[float], form: str) -> Time:
        return Time(statistics.median(rounds), rounds, form)


@dataclass(frozen=True)
class Row:
    case: str
    # The bytes that the case reads and writes.
    traffic: int
    times: dict[str, Time]
    # For a whole program: each operator's share of Uncanny's time.
    shares: dict[str, float] = field(default_factory=dict)

    def lead(self, over: Iterable[str], of: str = "uncanny") -> float | None:
        """Uncanny's speed as a multiple of the fastest of those libraries that ran."""
        times = [self.times[name].median for name in over if name in self.times]
        return min(times) / self.times[of].median if times and of in self.times else None

    def share_of_limit(self) -> float | None:
        """Uncanny's speed as a share of the copy's, or of the multiply-adds' if they are slower."""
        return max(self.lead([limit]) or 0 for limit in ("copy", "fma")) or None


def mean_lead(rows: Iterable[Row], over: Iterable[str], of: str = "uncanny") -> float | None:
    leads = [lead for row in rows if (lead := row.lead(over, of))]
    return statistics.geometric_mean(leads) if leads else None


@dataclass(frozen=True)
class Figure:
    """A measured value, with the bound that it should keep, if any."""

    label: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def missed(self) -> bool:
        low = self.at_least is not None and self.value < self.at_least
        return low or (self.at_most is not None and self.value > self.at_most)


@dataclass
class Section:
    rows: list[Row] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)


@dataclass
class Results:
    processor: str
    threads: int
    huge_pages: str
    rounds: int
    turn_seconds: float
    versions: dict[str, str]
    omissions: dict[str, str]
    sections: dict[str, Section]
    # The share of the cores' time that other programs took. Known once the run is over.
    disturbance: float | None = None

    @staticmethod
    def here(threads: int, rounds: int, turn_seconds: float) -> Results:
        """Of a run on this machine that has measured nothing yet."""
        processor, huge_pages = machine.processor(), machine.huge_pages()
        return Results(processor, threads, huge_pages, rounds, turn_seconds, {}, {}, {})

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> Results:
        saved = json.loads(path.read_text(encoding="utf-8-sig"))
        sections = {}
        for name, section in saved.pop("sections").items():
            rows = [
                Row(**row | {"times": {name: Time(**t) for name, t in row["times"].items()}})
                for row in section["rows"]
            ]
            sections[name] = Section(rows, [Figure(**figure) for figure in section["figures"]])
        return Results(sections=sections, **saved)
