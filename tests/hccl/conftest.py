import functools

import pytest
from jobs import run_job


@pytest.fixture
def job(build_dir):
    """job(size, program, *arguments, env=) runs program(rank, *arguments) in `size` processes."""
    if not (build_dir / "lib64/libuncanny_gloo.so").exists():
        pytest.skip("the plug-in for collectives was not built: it needs libgloo-dev")
    return functools.partial(run_job, build_dir / "lib64")
