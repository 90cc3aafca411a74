"""The headline cases on a GPU: the Python package beside PyTorch's two forms and a device copy.

All run in this process, on PyTorch's stream, and take turns.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import torch
import uncanny
from torch import Tensor

from . import tables
from .cases import EPSILON, HEADLINE, Case, parse, select
from .results import Figure
from .torch_forms import CALLS, FUNCTIONS, TORCH_TYPES

Call = Callable[[], object]

# Below this much traffic a case fits in the cache, or is timed by its launch.
LARGE_BYTES = 100 << 20


def _ours(case: Case, out: Tensor, x: Tensor, *others: Tensor) -> Call:
    if case.operator == "LayerNorm":
        weight, bias = (other[0] for other in others)
        return partial(uncanny.layer_norm, x, case.columns, weight, bias, EPSILON, out=out)
    functions: dict[str, Callable[..., object]] = {
        "FasterGelu": uncanny.faster_gelu,
        "GeluTanh": partial(uncanny.gelu, approximate="tanh"),
        "GeluErf": uncanny.gelu,
        "ReLU": uncanny.relu,
        "Sigmoid": uncanny.sigmoid,
        "SwiGLU": uncanny.swiglu,
        "SwiGLUBackward": uncanny.swiglu_backward,
    }
    return partial(functions[case.operator], *others, x, out=out)


def _forms(case: Case, device: str, compiled: bool) -> dict[str, list[Call]]:
    """Each library's ways to compute the case, once ours has proved right."""
    dtype = TORCH_TYPES[case.dtype]
    shapes = ((case.rows, case.columns), *case.other_inputs)
    inputs = [torch.randn(shape, device=device).to(dtype) for shape in shapes]
    out = torch.full(case.output, torch.nan, device=device, dtype=dtype)
    function = FUNCTIONS[case.operator]
    ours = _ours(case, out, *inputs)
    ours()
    expected = function(*(tensor.double() for tensor in inputs))
    tolerance = 16 * torch.finfo(dtype).eps if case.dtype == "f32" else torch.finfo(dtype).eps
    if not torch.allclose(out.double(), expected, rtol=tolerance, atol=tolerance):
        raise ValueError("Uncanny's result is wrong")

    source = torch.zeros(case.traffic // 2, device=device, dtype=torch.uint8)
    forms: dict[str, list[Call]] = {
        "Uncanny": [ours],
        "eager": list(CALLS[case.operator](out, *inputs).values()),
        "copy": [partial(torch.empty_like(source).copy_, source)],
    }
    if compiled:
        torch.compiler.reset()
        forms["compiled"] = [partial(torch.compile(function, dynamic=False), *inputs)]
    return forms


def _microseconds(
    forms: dict[str, list[Call]], finish: Call, rounds: int, calls: int
) -> dict[str, float]:
    """For each library, the median time of its quickest form. The first round warms up."""
    samples: dict[tuple[str, int], list[float]] = {}
    for _ in range(rounds + 1):
        for name, ways in forms.items():
            for index, call in enumerate(ways):
                finish()
                start = time.perf_counter()
                for _ in range(calls):
                    call()
                finish()
                samples.setdefault((name, index), []).append(time.perf_counter() - start)
    return {
        name: min(statistics.median(samples[name, i][1:]) for i in range(len(ways))) / calls * 1e6
        for name, ways in forms.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.gpu", description=__doc__)
    add = parser.add_argument
    add("-c", "--cases", nargs="+", default=[], metavar="WORDS", help="words of a case's name")
    add("--rounds", type=int, default=9, help="turns for each form (default: 9)")
    add("--calls", type=int, default=100, help="calls in a turn (default: 100)")
    add("--no-compile", action="store_true", help="leave torch.compile out")
    add("--device", choices=["cuda", "cpu"], default="cuda", help="cpu only tests this program")
    options = parser.parse_args()
    if options.rounds < 1 or options.calls < 1:
        parser.error("--rounds and --calls must be at least 1")
    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit("bench: this PyTorch finds no CUDA GPU")
    named = [case for case in map(parse, options.cases) if case and case not in HEADLINE]
    cases = select(HEADLINE, options.cases) + named
    if not cases or any(case.transposed or case.values != "ordinary" for case in cases):
        sys.exit(f"bench: no case of ordinary, dense values matches {options.cases}")

    library = getattr(torch, options.device)
    where = library.get_device_name() if options.device == "cuda" else "the CPU"
    print(f"Microseconds a call on {where}, with PyTorch {torch.__version__}\n")
    figures, leads = [], []
    for case in cases:
        try:
            forms = _forms(case, options.device, not options.no_compile)
            times = _microseconds(forms, library.synchronize, options.rounds, options.calls)
        except (RuntimeError, ValueError) as error:  # The other cases may still tell something.
            print(f"- {case}: FAILED: {error}", flush=True)
            continue
        listed = ", ".join(f"{name} {tables.number(value)}" for name, value in times.items())
        print(f"- {case}: {listed}", flush=True)
        ours, eager = times["Uncanny"], times["eager"]
        leads.append(eager / ours)
        best = min(eager, times.get("compiled", eager))
        figures.append(Figure(f"{case}: lead over PyTorch", best / ours, "x", at_least=1))
        if case.traffic >= LARGE_BYTES:
            figures.append(Figure(f"{case}: of copy", 100 * times["copy"] / ours, "%", at_least=90))
    if leads:
        mean = statistics.geometric_mean(leads)
        figures.append(Figure("Geometric mean lead over eager PyTorch", mean, "x", at_least=1.5))
        print(f"\n{tables.figures(figures)}")
    if len(leads) < len(cases):
        sys.exit(f"bench: {len(cases) - len(leads)} of {len(cases)} cases failed")


if __name__ == "__main__":
    main()
