"""The chat example, built by its own script against the installed SDK."""

import os
import sys

import pytest

import ranks
from checkpoint import Checkpoint


@pytest.fixture
def count(request, build_dir):
    """A number of ranks, as an indirect parameter."""
    if request.param > 1 and not (build_dir / "lib64/libuncanny_gloo.so").exists():
        pytest.skip("several ranks need the plug-in for collectives, which needs libgloo-dev")
    return request.param


@pytest.fixture(scope="session")
def program(sdk, source_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("my chat")
    sdk.run(source_dir / "examples/chat/build.sh", cwd=folder)
    return folder / "chat_demo"


@pytest.fixture(scope="session")
def chat(sdk, source_dir, program):
    """chat(*arguments, launcher=[...], **options) runs the front end, like the `run` fixture."""

    def run_chat(*arguments, launcher=(), **options):
        script = source_dir / "examples/chat/chat.py"
        return sdk.run(*launcher, sys.executable, script, *arguments, cwd=program.parent, **options)

    return run_chat


@pytest.fixture
def load(sdk, program, monkeypatch):
    """load(name_or_folder, count=, dtype=, context=) is the example's, in this process."""
    for name in list(os.environ):
        if name.startswith(("UNCANNY_", "ASCEND_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{sdk.kit}/lib64:{sdk.atb()}/lib")
    return lambda name, **options: ranks.load(program, Checkpoint.open(str(name)), **options)
