"""UNCANNY_TRACE and `uncanny profile`."""

import json
import os
import shutil
from collections import Counter

import pytest

MIB = 1 << 20


@pytest.fixture(scope="module")
def program(build):
    return build("timeline_program.c")


@pytest.fixture
def trace(sdk, tmp_path):
    """Runs a command, and gives the events. `ending` is what a crash may leave out."""

    def traced(*command, ending=""):
        env = {"UNCANNY_TRACE": "trace.json"}
        sdk.run(*command, env=env, cwd=tmp_path, check=not ending)
        return json.loads((tmp_path / "trace.json").read_bytes().decode() + ending)

    return traced


def pick(events, phase, name):
    return [event for event in events if (event["ph"], event["name"]) == (phase, name)]


def operators_by_process(events):
    return sorted(Counter(event["pid"] for event in pick(events, "E", "aclnnRelu")).values())


def rows_of(text, name):
    return [line.split() for line in text.splitlines() if line.endswith(f"  {name}")]


def test_calls_tasks_and_waits_are_on_their_tracks(trace, program):
    events = trace(program, "work")
    calls, starts, ends = (pick(events, phase, "aclnnRelu") for phase in "XBE")
    tracks = {event["tid"]: event["args"]["name"] for event in pick(events, "M", "thread_name")}
    (fill,) = pick(events, "E", "aclrtMemsetAsync")
    assert len(calls) == len(starts) == len(ends) == 3
    for call, start, end in zip(calls, starts, ends, strict=True):
        assert call["tid"] == call["pid"]
        assert tracks[start["tid"]].startswith("stream ")
        assert start["tid"] == end["tid"] != fill["tid"]
        assert max(call["ts"], fill["ts"]) <= start["ts"] < end["ts"]
        assert start["args"]["operands"].count("[256,1024]") == 2
        assert end["args"]["bytes"] == 2 * MIB
    assert fill["args"]["bytes"] == MIB
    arrows = [{event["id"] for event in pick(events, phase, "queue")} for phase in "sf"]
    assert arrows[0] == arrows[1]
    assert len(arrows[0]) == 4
    (synchronise,) = pick(events, "X", "aclrtSynchronizeStream")
    assert synchronise["ts"] + synchronise["dur"] >= ends[-1]["ts"]
    waiters = {event["tid"] for event in events if event.get("cat") == "wait"}
    assert waiters >= {calls[0]["tid"], starts[0]["tid"]}


@pytest.mark.parametrize(
    ("steps", "operators"),
    [
        (["work", "work"], [6]),
        (["work", "fork", "work"], [3, 3, 6]),
        (["fork", "fork"], [3, 3, 3, 3]),
        (["work", "system", "./program work", "work"], [3, 6]),
    ],
)
def test_a_run_and_its_children_replace_the_last_run(trace, program, tmp_path, steps, operators):
    shutil.copy(program, tmp_path / "program")
    (tmp_path / "trace.json").write_text("an older run")
    assert operators_by_process(trace(program, *steps)) == operators


def test_a_kill_loses_only_the_bracket(trace, program):
    assert operators_by_process(trace(program, "work", "kill", ending="]")) == [3]


def test_a_descriptor_that_the_program_reuses_is_left_alone(trace, program, tmp_path):
    assert operators_by_process(trace(program, "work", "reuse", "own", "work")) == [6]
    assert (tmp_path / "own").read_bytes() == b""


def test_a_file_for_each_process(sdk, program, tmp_path):
    sdk.run(program, "work", "fork", env={"UNCANNY_TRACE": " %p.json\r"}, cwd=tmp_path)
    traces = {path.name: json.loads(path.read_text()) for path in tmp_path.iterdir()}
    assert len(traces) == 3
    for name, events in traces.items():
        assert [f"{event['pid']}.json" for event in pick(events, "E", "aclnnRelu")] == [name] * 3


def test_any_name_stays_text(trace, program, tmp_path):
    name = b'"a"\\\n\xff\xed\xa0\x80 \xe7\xae\x97'
    events = trace(shutil.copy(program, tmp_path / os.fsdecode(name)), "work")
    assert pick(events, "M", "process_name")[0]["args"]["name"] == name.decode(errors="replace")


@pytest.mark.parametrize("path", ["no/such", ".", "x" * 5000], ids=len)
def test_a_file_that_cannot_be_written_fails_the_start(sdk, program, tmp_path, path):
    result = sdk.run(program, "work", env={"UNCANNY_TRACE": path}, cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert "aclInit: UNCANNY_TRACE is" in result.stderr


def test_a_profile_sums_all_processes_even_if_killed(sdk, program):
    result = sdk.run("uncanny", "profile", "--", program, "work", "fork", "kill", check=False)
    assert (result.returncode, result.stdout) == (137, "")
    assert "host times, not a forecast for an NPU" in result.stderr
    ((_, total, tasks, mean, megabytes, speed, kind, _),) = rows_of(result.stderr, "aclnnRelu")
    assert (tasks, megabytes, kind) == ("9", f"{9 * 2 * MIB / 1e6:.3f}", "operator")
    assert float(mean) == pytest.approx(float(total) * 1000 / 9, abs=0.1)
    assert float(speed) == pytest.approx(float(megabytes) / float(total), rel=0.02, abs=0.01)


def test_a_profile_gives_a_kernels_traffic_and_peak(sdk, build):
    result = sdk.run("uncanny", "profile", build("timeline_kernel.cpp"))
    work, peak = rows_of(result.stderr, "pass_on")
    assert (work[2], work[4], work[6]) == ("2", f"{2 * 4 * 2 * 2048 / 1e6:.3f}", "kernel")
    assert (peak[1], peak[3]) == ("8192", "UB")


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [([], 2, "needs a program"), (["./missing"], 127, "cannot run"), (["true"], 1, "never loaded")],
)
def test_a_profile_of_nothing_is_an_error(sdk, words, status, message):
    result = sdk.run("uncanny", "profile", *words, check=False)
    assert result.returncode == status
    assert message in result.stderr
