"""What a reader must know of the machine to judge a run."""

from __future__ import annotations

import os
import re
import subprocess
import time
from pathlib import Path


def processor() -> str:
    """Virtual machines often blur the name, so the family, model and cache are given too."""
    listing = subprocess.run(
        ["lscpu"], env=dict(os.environ, LC_ALL="C"), capture_output=True, text=True, check=True
    ).stdout
    fields = dict(re.findall(r"^\s*([^:\n]+): +(.+)$", listing, re.MULTILINE))
    formats = {
        "Model name": "{}",
        "CPU family": "family {}",
        "Model": "model {}",
        "L3 cache": "L3 {}",
        "Hypervisor vendor": "under {}",
    }
    return ", ".join(text.format(fields[key]) for key, text in formats.items() if key in fields)


def huge_pages() -> str:
    setting = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    match = setting.exists() and re.search(r"\[(\w+)\]", setting.read_text())
    return match[1] if match else "never"


def available_memory() -> int:
    """Bytes, within a container's limit if there is one."""
    fields = dict(line.split(":") for line in Path("/proc/meminfo").read_text().splitlines())
    available = int(fields["MemAvailable"].split()[0]) << 10
    limit = Path("/sys/fs/cgroup/memory.max")
    if limit.exists() and (text := limit.read_text().strip()).isdigit():
        # Less the interpreters, which take about this much together.
        return min(available, int(text) - (2 << 30))
    return available


def memory_status(field: str) -> int:
    """A figure of this process in bytes, such as VmHWM, its resident peak."""
    match = re.search(rf"^{field}:\s*(\d+) kB", Path("/proc/self/status").read_text(), re.MULTILINE)
    assert match
    return int(match[1]) << 10


class Disturbance:
    """The share of our cores' time that others take: programs here, or a hypervisor's guests."""

    def __init__(self) -> None:
        self._cores = {f"cpu{core}" for core in os.sched_getaffinity(0)}
        self._start = time.monotonic()
        self._taken = self._seconds_taken()

    def _seconds_taken(self) -> float:
        ticks = 0
        for name, *fields in map(str.split, Path("/proc/stat").read_text().splitlines()):
            if name in self._cores:
                user, nice, system, _idle, _waiting, hard, soft, stolen = map(int, fields[:8])
                ticks += user + nice + system + hard + soft + stolen
        return ticks / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])

    def share(self) -> float:
        """Our own workers count as ours only once they have ended."""
        offered = (time.monotonic() - self._start) * len(self._cores)
        return max(0.0, (self._seconds_taken() - self._taken) / offered)
