"""A correct ATB graph on two streams is clean, and its mistakes are named."""

import pytest

RIGHT = "0 4100\n"  # no error, and 8 as bf16


@pytest.fixture(scope="module")
def program(build):
    return build("atb_program.cpp", "-D_GLIBCXX_USE_CXX11_ABI=0")


def test_a_correct_graph_is_clean(check, program):
    run = check(program, "none")
    assert (run.status, run.stdout, run.rules) == (0, RIGHT, [])


def test_a_missing_wait_is_a_race(check, program):
    run = check(program, "no_wait")
    assert "stream-race" in run.rules
    assert "ElewiseOperation" in run.stderr


@pytest.mark.parametrize(
    ("mistake", "rule", "status"),
    [("no_workspace", "workspace-missing", 23), ("short", "workspace-short", 22)],
)
def test_a_bad_workspace_is_refused(check, program, mistake, rule, status):
    run = check(program, mistake)
    assert (run.stdout, run.rules) == (f"{status} 0\n", [rule])


def test_a_leaked_graph_counts_once(check, program):
    run = check(program, "leak")
    assert run.rules == ["leak", "leak"]
    assert "1 ATB operation" in run.stderr and "1 ATB context" in run.stderr


def test_a_type_that_the_chip_lacks_still_computes(check, program):
    run = check(program, "none", env={"UNCANNY_SOC": "Ascend310P3"})
    assert (run.status, run.stdout) == (0, RIGHT)
    message = run.only("chip-type")["message"]
    assert all(word in message for word in ("output 0", "BF16", "Ascend310P3", "FLOAT16"))
