"""What a reader must know of the machine to judge a run."""

from __future__ import annotations

import os
import re
import subprocess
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
