"""`uncanny` itself: info, env, help, and what it refuses."""

import re
import shutil

import pytest


def test_info_shows_the_settings_in_force(sdk):
    settings = {"UNCANNY_THREADS": 3, "UNCANNY_ISA": "scalar", "UNCANNY_SOC": "ascend310p3"}
    lines = sdk.run("uncanny", "info", env=settings).stdout.splitlines()
    info = dict(re.split(r": +", line, maxsplit=1) for line in lines)
    assert sdk.run("uncanny", "--version").stdout == f"uncanny {info['version']}\n"
    assert re.fullmatch(r"\d+\.\d+\.\d+", info["version"])
    shown = [info[name] for name in ("back end", "instruction set", "threads", "chip", "toolkit")]
    assert shown == ["cpu", "scalar", "3", "Ascend310P3", str(sdk.kit)]


def test_info_says_whether_there_is_hccl(sdk, run, tmp_path):
    kit = shutil.copytree(sdk.prefix, tmp_path / "sdk") / "ascend-toolkit/latest"
    plug_in = kit / "lib64/libuncanny_gloo.so"

    def last_line():
        return run(kit / "bin/uncanny", "info").stdout.splitlines()[-1]

    if plug_in.exists():
        assert re.fullmatch("HCCL: +over Gloo", last_line())
    plug_in.write_text("")
    assert re.fullmatch("HCCL: +missing: .*libuncanny_gloo.so: file too short", last_line())
    plug_in.unlink()
    assert re.fullmatch("HCCL: +missing: .* install libgloo-dev.*", last_line())


def test_info_names_a_bad_setting(sdk):
    result = sdk.run("uncanny", "info", env={"UNCANNY_THREADS": "many"}, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "UNCANNY_THREADS" in result.stderr


@pytest.mark.parametrize("shell", ["bash", "sh"])
def test_env_selects_its_own_sdk_whatever_the_path_holds(sdk, run, tmp_path, shell):
    prefix = tmp_path / 'it\'s $(touch injected) `too`, "here"'
    shutil.copytree(sdk.prefix, prefix)
    script = 'eval "$("$1" env)" && printenv ASCEND_HOME_PATH ATB_PATH && command -v uncanny'
    kit = prefix / "ascend-toolkit/latest"
    result = run(shell, "-c", script, shell, kit / "bin/uncanny", cwd=tmp_path)
    assert result.stdout.splitlines() == [str(kit), f"{prefix}/nnal/atb", f"{kit}/bin/uncanny"]
    assert not (tmp_path / "injected").exists()


def test_env_outside_an_sdk_prints_nothing_to_evaluate(run, build_dir):
    result = run(build_dir / "bin/uncanny", "env", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "not in an installed SDK" in result.stderr


@pytest.mark.parametrize("words", [["--help"], ["new", "--help"], ["cc", "--help"]])
def test_help_lists_the_commands(sdk, words):
    listed = re.findall(r"^  ([a-z]+) ", sdk.run("uncanny", *words).stdout, re.MULTILINE)
    assert listed == ["info", "env", "new", "cc", "check", "profile", "test"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Usage:"),
        (["frobnicate"], "no command 'frobnicate'"),
        (["info", "all"], "takes no arguments"),
        (["cc", "a.cpp", "-o"], "-o needs a value"),
        (["new"], "needs a name"),
        (["new", "a", "b"], "unexpected 'b'"),
        (["new", "a", "--template"], "needs a value"),
        (["new", "a", "--template", "gelu"], "relu, sigmoid, tanh, reduce or matmul"),
        (["new", "x" * 201], "at most 200"),
        (["new", "all"], "CMake needs the name"),
        *[
            (["new", name], "not an identifier")
            for name in ["", "1st", "my-op", "my op", "../up", "a/b", ".", "算子", "a;b", "-x"]
        ],
    ],
)
def test_bad_usage_is_explained_and_writes_nothing(sdk, tmp_path, words, message):
    result = sdk.run("uncanny", *words, cwd=tmp_path, check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert not list(tmp_path.iterdir())
