"""PyTorch through the unchanged torch_npu wheel.

Importing it takes seconds, so the checks in programs/ share a few processes, and each is reported
here as a test of its own.
"""

import json
import re
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).with_name("programs")


def checks_of(*modules):
    return [
        f"{module}.{name}"
        for module in modules
        for name in re.findall(r"^def check_(\w+)", (PROGRAMS / f"{module}.py").read_text(), re.M)
    ]


class Outcome:
    """What a process of programs/main.py printed, and what each rank's checks gave."""

    def __init__(self, process, folder, ranks=1):
        self.process = process
        self.reports = [folder / f"{rank}.json" for rank in range(ranks)]

    def require(self, check):
        for report in self.reports:
            results = json.loads(report.read_text()) if report.exists() else {}
            if results.get(check, "missing") is not None:
                failure = results.get(check, "the check did not finish")
                pytest.fail(f"{failure}\n{self.process.stderr[-6000:]}", pytrace=False)


def start(npu_python, folder, *modules, **env):
    env |= {"UNCANNY_DEVICES": 2, "UNCANNY_MEMORY": "1G"}
    process = npu_python(PROGRAMS / "main.py", folder, *modules, env=env, check=False)
    return Outcome(process, folder)


@pytest.fixture(scope="module")
def working(npu_python, tmp_path_factory):
    return start(npu_python, tmp_path_factory.mktemp("working"), "operations", "everyday", "models")


@pytest.mark.parametrize("check", checks_of("operations", "everyday", "models"))
def test_on_one_process(working, check):
    working.require(check)


def test_working_programs_end_well_and_print_no_warning_of_ours(working):
    assert working.process.returncode == 0
    output = working.process.stdout + working.process.stderr
    assert not re.findall(r".*(?:uncanny:|fall back|Failed to find|\[WARN\]|Warning :).*", output)


@pytest.fixture(scope="module")
def failing(npu_python, tmp_path_factory):
    return start(npu_python, tmp_path_factory.mktemp("failing"), "refusals")


@pytest.mark.parametrize("check", checks_of("refusals"))
def test_a_refusal_raises_and_the_device_goes_on(failing, check):
    failing.require(check)
    assert failing.process.returncode == 0


def test_with_the_wheels_own_queue(npu_python, tmp_path):
    outcome = start(npu_python, tmp_path, "operations", "everyday", "refusals", TASK_QUEUE_ENABLE=1)
    for check in checks_of("operations", "everyday", "refusals"):
        outcome.require(check)


def test_with_both_phases_queued_and_the_compatible_operators(npu_python, tmp_path):
    modes = {"TASK_QUEUE_ENABLE": 2, "TORCH_NPU_USE_COMPATIBLE_IMPL": 1}
    outcome = start(npu_python, tmp_path, "refusals", "compatible", **modes)
    for check in checks_of("refusals", "compatible"):
        if check != "refusals.in_a_capture":  # the wheel has no graphs with that queue
            outcome.require(check)


def test_a_fallback_would_be_noticed(failing):
    assert "fall back" in failing.process.stderr


@pytest.fixture(scope="module")
def ranks(npu_python, build_dir, tmp_path_factory):
    if not (build_dir / "lib64/libuncanny_gloo.so").exists():
        pytest.skip("the plug-in for collectives was not built: it needs libgloo-dev")
    folder = tmp_path_factory.mktemp("ranks")
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    program = [PROGRAMS / "main.py", folder, "ranks"]
    process = npu_python(*torchrun, *program, env={"UNCANNY_DEVICES": 2}, check=False)
    return Outcome(process, folder, ranks=2)


@pytest.mark.parametrize("check", checks_of("ranks")[:-1])
def test_on_two_ranks(ranks, check):
    ranks.require(check)


def test_a_killed_rank_ends_the_job(ranks):
    log, survivor = ranks.process.stderr, json.loads(ranks.reports[0].read_text())
    if "ranks.a_killed_rank_is_named" in survivor:
        assert survivor["ranks.a_killed_rank_is_named"] is None
    else:
        assert re.search("watchdog thread terminated with exception: .*rank 1 is gone", log), log
    assert ranks.process.returncode != 0
    assert "forcefully exiting" not in log  # torchrun's, after waiting for the survivor
