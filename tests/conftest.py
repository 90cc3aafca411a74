"""Fixtures for the tests that use Uncanny as it is installed.

UNCANNY_BUILD_DIR names the finished build under test (default: build/). Nothing here compiles it.
"""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("UNCANNY_BUILD_DIR", ROOT / "build")).resolve()
# Where a build with UNCANNY_PYTHON lays out the package.
sys.path.insert(0, str(BUILD / "python"))

# A test sees neither the developer's own SDK nor their settings.
SELECTING = (
    "ASCEND_",
    "ASDOPS_",
    "ATB_",
    "CMAKE_PREFIX_PATH",
    "DDK_PATH",
    "INSTALL_DIR",
    "LD_LIBRARY_PATH",
    "NPU_HOST_LIB",
    "PKG_CONFIG_PATH",
    "UNCANNY_",
)


def run_command(*command, env=None, check=True, timeout=300, **options):
    """Runs a command with no SDK selected, plus `env`. With `check`, a failure shows its output."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith(SELECTING)}
    result = subprocess.run(
        [str(word) for word in command],
        env=clean | {name: str(value) for name, value in (env or {}).items()},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        check=False,
        **options,
    )
    if check and result.returncode != 0:
        pytest.fail(f"{result.args} gave {result.returncode}:\n{result.stdout}{result.stderr}")
    return result


@dataclass(frozen=True)
class Sdk:
    """An installed SDK."""

    prefix: Path

    @property
    def kit(self):
        return self.prefix / "ascend-toolkit/latest"

    def atb(self, cxx_abi=0):
        return self.prefix / f"nnal/atb/latest/atb/cxx_abi_{cxx_abi}"

    def run(self, *command, cxx_abi=0, **options):
        """Like the `run` fixture, after sourcing both set_env.sh scripts."""
        script = (
            '. "$1/ascend-toolkit/set_env.sh" && . "$1/nnal/atb/set_env.sh" --cxx_abi="$2" && '
            'shift 2 && exec "$@"'
        )
        return run_command("bash", "-c", script, "bash", self.prefix, cxx_abi, *command, **options)

    def shell(self, script, **options):
        """Runs lines of bash in the SDK's environment, stopping at the first failure."""
        return self.run("bash", "-euo", "pipefail", "-c", script, **options)


@pytest.fixture(scope="session")
def run():
    """run(*command, env=, check=True, cwd=, input=, timeout=) gives a CompletedProcess of text."""
    return run_command


@pytest.fixture(scope="session")
def source_dir():
    return ROOT


@pytest.fixture(scope="session")
def build_dir():
    if not (BUILD / "cmake_install.cmake").exists():
        pytest.fail(f"{BUILD} holds no build: run `make sdk`, or set UNCANNY_BUILD_DIR")
    return BUILD


@pytest.fixture(scope="session")
def sdk(build_dir, tmp_path_factory):
    """The SDK, shared by all tests: do not change it. It has been moved since it was installed."""
    folder = tmp_path_factory.mktemp("sdk").resolve()
    run_command("cmake", "--install", build_dir, "--prefix", folder / "first home")
    return Sdk((folder / "first home").rename(folder / "my sdk"))
