"""Where a run's time went, from the timeline that UNCANNY_TRACE wrote of it."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass
class Cost:
    calls: int = 0
    seconds: float = 0


@dataclass
class Profile:
    # The whole run, which writing the timeline makes a little slower.
    seconds: float
    # By an operator's name, and then by its operands' types and shapes.
    operators: dict[str, dict[str, Cost]] = field(default_factory=dict)

    def totals(self) -> dict[str, Cost]:
        """The slowest operator first."""
        totals = {
            name: Cost(sum(c.calls for c in costs.values()), sum(c.seconds for c in costs.values()))
            for name, costs in self.operators.items()
        }
        return dict(sorted(totals.items(), key=lambda pair: -pair[1].seconds))

    @property
    def outside(self) -> float:
        """The share of the run in which no task ran: Python, PyTorch and the wheel were at work."""
        return 1 - sum(cost.seconds for cost in self.totals().values()) / self.seconds


def read(lines: Iterable[str], seconds: float) -> Profile:
    """A timeline has one event on each line, and a track's tasks follow one another."""
    profile, begun = Profile(seconds), {}
    for line in lines:
        event = json.loads(line.strip(",\n") or "{}")
        if event.get("ph") == "B":
            begun[event["tid"]] = event
        elif event.get("ph") == "E":
            start = begun.pop(event["tid"])
            costs = profile.operators.setdefault(event["name"].removeprefix("aclnn"), {})
            cost = costs.setdefault(start["args"]["operands"], Cost())
            cost.calls += 1
            cost.seconds += (event["ts"] - start["ts"]) / 1e6
    return profile
