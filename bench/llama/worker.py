"""One use of llama-cpp-python, in a process of its own. It prints its answer as a line of JSON."""

from __future__ import annotations

import argparse
import ctypes
import json
import os
import resource
import time
from typing import Any

import llama_cpp
import numpy as np

PROMPT_TOKENS, GENERATED_TOKENS = 512, 128


def quantise(given: argparse.Namespace) -> dict[str, Any]:
    options = llama_cpp.llama_model_quantize_default_params()
    options.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{given.form}")
    paths = os.fsencode(given.model), os.fsencode(given.target)
    if llama_cpp.llama_model_quantize(*paths, ctypes.byref(options)) != 0:
        raise SystemExit(f"{given.model} could not be quantised")
    return {}


def load(given: argparse.Namespace, **options: Any) -> Any:
    threads = len(os.sched_getaffinity(0))
    return llama_cpp.Llama(
        given.model,
        n_gpu_layers=-1,
        n_threads=threads,
        n_threads_batch=threads,
        flash_attn=given.flash,
        **options,
    )


def generate(given: argparse.Namespace) -> dict[str, Any]:
    """Greedy tokens, or the `forced` ones. The logits at every place go to a file."""
    model = load(given, logits_all=True)
    model.eval(model.tokenize(given.prompt.encode(), special=True))
    tokens: list[int] = []
    for place in range(given.count):
        best = int(model.scores[model.n_tokens - 1].argmax())
        tokens.append(given.forced[place] if given.forced else best)
        model.eval(tokens[-1:])
    if given.logits:
        np.save(given.logits, model.scores[: model.n_tokens])
    return {"tokens": tokens, "text": model.detokenize(tokens).decode(errors="replace")}


def speed(given: argparse.Namespace) -> dict[str, Any]:
    """Tokens a second, from an empty cache, on random tokens and with no sampling."""
    # A mapped file would count as memory while it is copied, though the system can drop it.
    model = load(given, n_ctx=PROMPT_TOKENS, use_mmap=False, verbose=False)
    tokens = np.random.default_rng(0).integers(model.n_vocab(), size=PROMPT_TOKENS).tolist()

    def rate(batches: list[list[int]]) -> float:
        model.reset()
        start = time.perf_counter()
        for batch in batches:
            model.eval(batch)
            llama_cpp.llama_get_logits(model.ctx)  # waits for the device
        return sum(map(len, batches)) / (time.perf_counter() - start)

    singly = [[token] for token in tokens[:GENERATED_TOKENS]]
    rate([tokens[:-1], tokens[-1:]])
    return {
        "prompt": rate([tokens]),
        "generation": rate(singly),
        "memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def main() -> None:
    parser = argparse.ArgumentParser()
    jobs = parser.add_subparsers(required=True)
    for job in (quantise, generate, speed):
        options = jobs.add_parser(job.__name__)
        options.set_defaults(job=job)
        options.add_argument("model")
        options.add_argument("--flash", action="store_true")
        if job is quantise:
            options.add_argument("target")
            options.add_argument("form")
        if job is generate:
            options.add_argument("prompt")
            options.add_argument("--count", type=int, default=32)
            options.add_argument("--forced", type=int, nargs="+")
            options.add_argument("--logits")
    given = parser.parse_args()
    print(json.dumps(given.job(given)), flush=True)


if __name__ == "__main__":
    main()
