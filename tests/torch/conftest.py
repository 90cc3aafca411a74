"""Programs run in the Python of scripts/torch-env.sh, the only one that has torch_npu."""

import pytest


@pytest.fixture(scope="session")
def npu_python(run, sdk, build_dir):
    """npu_python(*arguments, env=, ...) runs that Python on the SDK under test."""
    python = build_dir / "torch/bin/python"
    if not python.exists():
        pytest.fail(f"{python} is missing: run `make test-tools`")

    def start(*arguments, env=None, **options):
        selected = {"ASCEND_HOME_PATH": sdk.kit, "PYTHONPATH": build_dir / "python"}
        return run(python, *arguments, env=selected | (env or {}), **options)

    return start
