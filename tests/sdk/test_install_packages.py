"""scripts/install-packages.sh, on a mock machine whose commands are all stand-ins."""

import shutil

import pytest

APT = "apt-get update -q\napt-get install -qy --no-install-recommends cmake\n"


@pytest.fixture
def install(run, source_dir, tmp_path):
    """Runs the script where there is a compiler, make, and only the given further commands."""

    def on_machine(group="build", **commands):
        for name in ("sh", "env"):
            (tmp_path / name).symlink_to(shutil.which(name))
        for name, body in {"cc": "", "c++": "", "make": "", **commands}.items():
            path = tmp_path / name.replace("_", "-")
            path.write_text(f"#!/bin/sh\n{body}\n")
            path.chmod(0o755)
        script = source_dir / "scripts/install-packages.sh"
        return run(script, group, env={"PATH": tmp_path, "CC": "", "CXX": ""}, check=False)

    return on_machine


def test_nothing_missing_needs_no_root_package_manager_or_python(install):
    result = install(cmake="")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize("user", [{"id": "echo 0"}, {"id": "echo 1000", "sudo": '"$@"'}])
def test_only_what_is_missing_is_installed(install, user):
    result = install(apt_get='echo apt-get "$@"', **user)
    assert (result.returncode, result.stdout) == (0, f"Installing cmake\n{APT}")


@pytest.mark.parametrize(
    "machine",
    [{}, {"id": "echo 1000", "apt_get": "exit 0"}, {"id": "echo 0", "apt_get": "exit 100"}],
)
def test_otherwise_it_says_what_to_install(install, machine):
    result = install(**machine)
    assert result.returncode == 1
    assert result.stderr.endswith(" cmake\n")


def test_an_unknown_group(install):
    result = install("everything")
    assert result.returncode == 2
    assert "build, json, gloo, wheel, test, lint, arm, bench or speech" in result.stderr
