"""Measures the chat example: its tokens a second against transformers, and its memory for long
prompts. The contenders take turns on the same cores, and each rate is the median of the rounds."""

from __future__ import annotations

import argparse
import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import torch
from transformers import AutoModelForCausalLM

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "examples/chat"))
from chat import DEFAULT_MODEL
from checkpoint import Checkpoint
from ranks import Model, load

from .tables import number, table

PROMPT = list(range(1000, 1032))
THEIR_TYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "f16": torch.float16}
LENGTHS = (1024, 2048, 4096, 8192)


def our_times(model: Model, count: int) -> list[float]:
    """When each token was ready."""
    return [time.perf_counter() for _ in islice(model.generate(PROMPT), count)]


def their_times(model: Any, count: int) -> list[float]:
    times: list[float] = []

    class Clock:
        def put(self, tokens: object) -> None:
            times.append(time.perf_counter())

        def end(self) -> None:
            del times[0]  # the prompt's

    with torch.inference_mode():
        options = {"max_new_tokens": count, "do_sample": False, "eos_token_id": None}
        model.generate(torch.tensor([PROMPT]), streamer=Clock(), **options)
    return times


def speeds(program: Path, checkpoint: Checkpoint, rounds: int, tokens: int) -> str:
    """From the first token to the last, so the prompt is left out."""
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    contenders: dict[str, Callable[[int], list[float]]] = {}
    for name, dtype in THEIR_TYPES.items():
        theirs = AutoModelForCausalLM.from_pretrained(checkpoint.folder, dtype=dtype)
        contenders[f"transformers, {name}"] = partial(their_times, theirs)
    peers = list(contenders)
    with ExitStack() as stack:
        for name, count in ("f16", 1), ("bf16", 1), ("f16", checkpoint.kv_heads):
            ours = stack.enter_context(load(program, checkpoint, count, name))
            title = f"Uncanny, {name}" + (f", {count} ranks" if count > 1 else "")
            contenders[title] = partial(our_times, ours)
        for generate in contenders.values():
            generate(2)  # to warm up
        rates: dict[str, list[float]] = {title: [] for title in contenders}
        for _ in range(rounds):
            for title, generate in contenders.items():
                times = generate(1 + tokens)
                rates[title].append((len(times) - 1) / (times[-1] - times[0]))
    best = max(median(rates[title]) for title in peers)
    rows = [[title, number(median(r)), f"{median(r) / best:.2f}"] for title, r in rates.items()]
    return table([["", "Tokens a second", "To the best of transformers"], *rows])


def resident_mib(model: Model, field: str) -> float:
    status = Path(f"/proc/{model.ranks.processes[0].pid}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) / 1024


def memory(program: Path, checkpoint: Checkpoint) -> str:
    """What a prompt adds, at its peak, to a process that has run one token. Layers run one after
    another in the same memory, so a model of one shows it, with that layer's cache."""
    rows = []
    for length in LENGTHS:
        with load(program, replace(checkpoint, layers=1), context=length) as model:
            model.prefill([0])
            Path(f"/proc/{model.ranks.processes[0].pid}/clear_refs").write_text("5")  # the peak
            before = resident_mib(model, "VmRSS")
            model.prefill([0] * length)
            added = resident_mib(model, "VmHWM") - before
        scores = checkpoint.heads * length**2 * 2 / 2**20
        rows.append([str(length), *map(number, (added, 1024 * added / length, scores))])
    return table([["Prompt tokens", "Peak MiB", "KiB a token", "MiB of all scores in f16"], *rows])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.chat", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--tokens", type=int, default=64, help="generated in each turn")
    given = parser.parse_args()
    sdk = given.build.resolve() / "sdk"
    libraries = sdk / "ascend-toolkit/latest/lib64", sdk / "nnal/atb/latest/atb/cxx_abi_0/lib"
    os.environ["LD_LIBRARY_PATH"] = ":".join(map(str, libraries))
    program = given.build / "chat/chat_demo"
    checkpoint = Checkpoint.open(DEFAULT_MODEL)
    print(speeds(program, checkpoint, given.rounds, given.tokens), end="\n\n", flush=True)
    print(memory(program, checkpoint))


if __name__ == "__main__":
    main()
