"""The two set_env.sh scripts, in each shell that sources them."""

import shutil

import pytest

BOTH = '. "$P/ascend-toolkit/set_env.sh"; . "$P/nnal/atb/set_env.sh"'


@pytest.fixture(params=["bash", "zsh", "dash"])
def shell(request):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    return request.param


@pytest.fixture
def after(shell, sdk, run):
    """Gives the environment that lines leave behind in a strict shell, with the prefix in $P."""

    def environment(lines, *arguments, cwd="/", **env):
        script = f"set -eu; {lines}; env -0"
        result = run(shell, "-c", script, shell, *arguments, env={"P": sdk.prefix, **env}, cwd=cwd)
        assert result.stderr == ""
        return dict(entry.split("=", 1) for entry in result.stdout.split("\0") if entry)

    return environment


def test_variables(after, sdk):
    kit, atb = sdk.kit, sdk.atb(0)
    expected = {
        "ASCEND_HOME_PATH": kit,
        "ASCEND_TOOLKIT_HOME": kit,
        "ASCEND_HOME": kit,
        "DDK_PATH": kit,
        "INSTALL_DIR": kit,
        "CMAKE_PREFIX_PATH": kit,
        "ASCEND_CUSTOM_PATH": sdk.prefix,
        "ASCEND_OPP_PATH": kit / "opp",
        "NPU_HOST_LIB": kit / "runtime/lib64/stub",
        "PKG_CONFIG_PATH": kit / "lib64/pkgconfig",
        "ATB_PATH": sdk.prefix / "nnal/atb",
        "ATB_HOME_PATH": atb,
        "ASDOPS_HOME_PATH": atb,
    }
    assert all(folder.is_dir() for folder in expected.values())
    expected["TASK_QUEUE_ENABLE"] = 0
    before = after(":")
    assert after(BOTH) == before | {name: str(folder) for name, folder in expected.items()} | {
        "PATH": f"{kit}/bin:{before['PATH']}",
        "LD_LIBRARY_PATH": f"{atb}/lib:{kit}/lib64",
    }


def test_sourcing_twice_changes_nothing(after):
    once = after(BOTH, LD_LIBRARY_PATH="/a b:/c")
    assert once["LD_LIBRARY_PATH"].endswith("/lib64:/a b:/c")
    assert after(f"{BOTH}; {BOTH}", LD_LIBRARY_PATH="/a b:/c") == once


def test_every_way_of_naming_the_script(after, sdk, tmp_path):
    (tmp_path / "link").symlink_to(sdk.prefix / "ascend-toolkit/set_env.sh")
    for lines, cwd in [
        (". ./set_env.sh", sdk.prefix / "ascend-toolkit"),
        (". ../set_env.sh", sdk.kit),
        (". ./link", tmp_path),
        ("f() { . ./link; }; f", tmp_path),
        ('export ASCEND_HOME_PATH="$(. ./link; echo "$ASCEND_HOME_PATH")"', tmp_path),
    ]:
        assert after(lines, cwd=cwd, CDPATH="/usr")["ASCEND_HOME_PATH"] == str(sdk.kit), lines


def test_the_caller_keeps_what_is_its_own(after):
    lines = f'{BOTH}; export ARGS="$*" LEFT="$(set | grep -ac "^_uncanny" || :)"'
    env = after(lines, "--help", "-x", "a b", ASCEND_HOME="/mine", INSTALL_DIR="/out")
    assert env["ARGS"] == "--help -x a b"
    assert env["LEFT"] == "0"
    assert (env["ASCEND_HOME"], env["INSTALL_DIR"], env["PWD"]) == ("/mine", "/out", "/")


def test_the_last_sdk_sourced_wins(after, sdk, tmp_path):
    other = tmp_path / "o[d]d * $name/ascend-toolkit"
    other.mkdir(parents=True)
    shutil.copy(sdk.prefix / "ascend-toolkit/set_env.sh", other)
    env = after(f'. "$O/set_env.sh"; {BOTH}; . "$O/set_env.sh"', O=other)
    assert env["ASCEND_HOME"] == env["INSTALL_DIR"] == f"{other}/latest"
    assert env["CMAKE_PREFIX_PATH"] == f"{other}/latest:{sdk.kit}"


@pytest.mark.parametrize("shell", ["bash", "zsh"], indirect=True)  # dash's `.` takes no arguments.
def test_choosing_the_abi(after, sdk):
    atb = '. "$P/nnal/atb/set_env.sh"'
    env = after(f"{atb}; {atb} --cxx_abi=1")
    assert env["ATB_HOME_PATH"] == str(sdk.atb(1))
    assert env["LD_LIBRARY_PATH"] == str(sdk.atb(1) / "lib")

    env = after(f'export SAID="$({atb} --cxx_abi=2 2>&1 || echo "failed ${{ATB_PATH:-}}")"')
    assert env["SAID"] == "set_env.sh: --cxx_abi is '2'; it must be 0 or 1\nfailed "
