"""The benchmark's harness. Nothing here depends on how long a call takes."""

import json
import re
import statistics
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bench import page, tables
from bench.cases import EXTREME_VALUES, HEADLINE, OPERATORS, PRODUCTS, Case, parse, select
from bench.libraries import READY_PEERS
from bench.libraries.base import Form, Library
from bench.operands import find_error, huge_pages, make_operands, reference
from bench.programs import profile
from bench.results import Figure, Results, Row, Section, Time, mean_lead
from bench.sections import SECTIONS
from bench.session import Worker
from bench.worker import Service


@pytest.fixture
def bench_build(build_dir):
    if not (build_dir / "bench/libbench_uncanny.so").exists():
        pytest.skip("the build was not configured with -DUNCANNY_BENCH=ON")
    return build_dir


@pytest.fixture
def bench(run, source_dir, bench_build, tmp_path):
    def run_bench(*options, **keywords):
        quick = ("--rounds", 3, "--turn", 0, "--no-charts", "--out", tmp_path)
        command = (sys.executable, "-m", "bench", "--build", bench_build, *quick, *options)
        return run(*command, cwd=source_dir, **keywords)

    return run_bench


def row(case, **microseconds):
    return Row(case, 0, {name: Time(t, [t], "") for name, t in microseconds.items()})


def results(**sections):
    return Results("a processor", 2, "madvise", 7, 0.03, {"uncanny": "1"}, {}, sections)


@pytest.mark.parametrize("operator", PRODUCTS)
def test_products_pass_the_check_of_their_results(bench_build, operator):
    for name in ("uncanny", "copy"):
        with closing(Worker(name, bench_build, 2)) as worker:
            assert worker.ask("load", Case(operator, "f16", 2, 288), 0)


def test_a_run_checks_every_operator_and_saves_what_it_prints(bench, tmp_path):
    names = [f"{operator} f16 3x34" for operator in OPERATORS]
    names += [f"{operator} f32 5x18 nan transposed" for operator in OPERATORS]
    names += ["ReLU f32 4099x1027"]  # Large enough for the copy's threads to claim chunks.
    printed = bench("-s", "headline", "-l", "copy", "--threads", 2, "-c", *names).stdout

    saved = json.loads((tmp_path / "results.json").read_text())
    rows = saved["sections"]["headline"]["rows"]
    assert saved["threads"] == 2
    assert [r["case"] for r in rows] == names
    assert rows[0]["traffic"] == 2 * 3 * 34 * 2
    for measured in rows:
        assert set(measured["times"]) == {"uncanny", "copy"}
        for time in measured["times"].values():
            assert len(time["rounds"]) == 3
            assert time["median"] == pytest.approx(statistics.median(time["rounds"]))
    loaded = Results.load(tmp_path / "results.json")
    assert tables.times(loaded.sections["headline"].rows) in printed


def test_a_missing_peer_is_named_and_left_out(bench, tmp_path):
    (tmp_path / "onnxruntime.py").write_text("raise ModuleNotFoundError(name='onnxruntime')")
    options = ("-s", "headline", "-l", "ort", "-c", "ReLU f32 1x8")
    printed = bench(*options, env={"PYTHONPATH": tmp_path}).stdout
    assert re.search("Left out: ONNX Runtime, because .* is not installed", printed)


def test_a_pattern_that_matches_nothing_is_refused(bench):
    result = bench("-s", "headline", "-c", "softmax", check=False)
    assert result.returncode == 1
    assert "softmax" in result.stderr


def test_a_worker_is_stopped_between_its_turns(bench_build):
    with closing(Worker("copy", bench_build, 1)) as worker:
        assert worker.ask("load", Case("ReLU", "f32", 1, 64), 0)
        status = Path(f"/proc/{worker.pid}/status").read_text()
    assert "T (stopped)" in status


@pytest.mark.parametrize("dtype", ["f32", "f16", "bf16"])
@pytest.mark.parametrize("operator", OPERATORS)
def test_the_check_refuses_unwritten_and_wrong_results(operator, dtype):
    operands = make_operands(Case(operator, dtype, 3000, 64), huge_pages)
    assert find_error(operands, operands.output)
    operands.output[:] = reference(operator, *(a.astype(np.float64) for a in operands.inputs))
    assert find_error(operands, operands.output) is None
    operands.output[-1, -1] += 4
    assert f"[2999, {operands.output.shape[1] - 1}]" in find_error(operands, operands.output)


def test_the_check_tells_the_gelus_apart():
    operands = make_operands(Case("GeluErf", "f32", 4, 64), huge_pages)
    for other in ("GeluTanh", "FasterGelu"):
        assert find_error(operands, reference(other, operands.inputs[0]))


def test_a_form_cannot_pass_on_the_result_of_another():
    class Idler(Library):
        def forms(self, operands):
            def work(count):
                for _ in range(count):
                    np.maximum(operands.inputs[0], 0, out=operands.output)

            yield Form("working", work)
            yield Form("doing nothing", lambda count: None)

    with pytest.raises(RuntimeError, match="doing nothing is wrong"):
        Service(Idler(1)).load(Case("ReLU", "f32", 2, 8), 0)


def test_cases_are_found_by_name():
    for case in (
        *HEADLINE,
        *(replace(HEADLINE[0], values=v, transposed=True) for v in EXTREME_VALUES),
    ):
        assert parse(str(case).upper()) == case
    assert parse("SwiGLU f32 2x3") is None
    assert [str(case) for case in select(HEADLINE, ["F16 swiglu"])] == ["SwiGLU f16 8192x3904"]


def test_the_lead_is_over_the_fastest_peer_that_ran():
    rows = [
        row("a", uncanny=10, torch=50, onednn=20, compile=15, copy=5),
        row("b", uncanny=1, ort=8),
        row("c", uncanny=1),
    ]
    assert [r.lead(READY_PEERS) for r in rows] == [2, 8, None]
    assert mean_lead(rows, READY_PEERS) == pytest.approx(4)
    assert mean_lead(
        [row("d", uncanny=1, python=2, torch=6), *rows], READY_PEERS, "python"
    ) == pytest.approx(3)
    cells = [cell.strip() for cell in tables.times(rows).splitlines()[2].split("|")]
    assert cells[-3:-1] == ["2.00x", "50%"]


def test_a_figure_misses_only_outside_its_bound():
    assert [Figure("", v, "x", at_least=2).missed for v in (1.9, 2)] == [True, False]
    assert [Figure("", v, "x", at_most=0).missed for v in (0.1, 0)] == [True, False]
    assert not Figure("", 0, "x").missed


def test_the_manual_is_refreshed_from_a_whole_run_only(source_dir):
    text = (source_dir / "docs/performance.md").read_text(encoding="utf-8")
    checking = Section([], [Figure("GELU: time when checked", v, "x") for v in (1.25, 7.5)])
    whole = results(**{name: Section() for name in SECTIONS} | {"checking": checking})
    programs = results(programs=Section([row("Some program", uncanny=1000, torch=3000)]))

    refreshed = page.refresh(text, whole, programs)
    for expected in ("a processor", "Some program", "3.00x", "1.25x", "7.50x"):
        assert expected in refreshed
    assert page.MARKED.sub("", refreshed) == page.MARKED.sub("", text)
    with pytest.raises(ValueError, match="sweep"):
        page.refresh(text, results(checking=checking), programs)


def test_operators_are_checked_and_shown_beside_their_limits(bench, tmp_path):
    cases = "convolution 8x576x14x14", "mm 32x576", "mean 8x2048x7x7"
    bench("-s", "operators", "-l", "onednn", "copy", "fma", "-c", *cases)
    rows = Results.load(tmp_path / "results.json").sections["operators"].rows
    assert [("fma" in row.times, "copy" in row.times) for row in rows] == [
        (True, True),
        (False, True),
        (True, True),
    ]
    assert row("a", uncanny=10, copy=2, fma=8).share_of_limit() == 0.8


def test_a_profile_adds_up_the_tasks_of_a_timeline():
    events = [
        {"ph": phase, "tid": track, "ts": time, "name": name, "args": {"operands": operands}}
        for phase, track, time, name, operands in [
            ("B", 1, 0, "aclnnAdd", "small"),
            ("X", 2, 0, "aclnnAdd", ""),
            ("E", 1, 100, "aclnnAdd", ""),
            ("B", 1, 200, "aclnnMm", "large"),
            ("E", 1, 700, "aclnnMm", ""),
            ("B", 1, 700, "aclnnAdd", "large"),
            ("E", 1, 900, "aclnnAdd", ""),
        ]
    ]
    found = profile.read([",\n", *(f"{json.dumps(event)},\n" for event in events)], 0.001)
    assert [(name, cost.calls) for name, cost in found.totals().items()] == [("Mm", 1), ("Add", 2)]
    assert found.operators["Add"]["large"].seconds == pytest.approx(0.0002)
    assert found.outside == pytest.approx(0.2)
