"""Runs each test that takes `op` on every instruction set here, and on the CUDA back end."""

import ctypes
import zlib

import numpy as np
import pytest
from aclnn import Library
from targets import ISAS, TARGETS, settings_for


@pytest.fixture(scope="session")
def library(build_dir, source_dir):
    headers = [source_dir / "include", build_dir / "operators/include"]
    return Library(build_dir / "lib64/libuncanny.so.0", headers)


@pytest.fixture(scope="module", params=TARGETS)
def target(request, library, build_dir):
    """Starts the runtime on one target, and gives its name."""
    settings = settings_for(request.param, build_dir)
    if settings is None:
        pytest.skip("the GPU simulation was not built: it needs the CUDA toolkit's headers")
    # Another file's Python calls may have fixed the settings, which last until a runtime ends.
    library.raw.aclInit(None)
    library.raw.aclFinalize()
    library.raw.aclGetRecentErrMsg()
    with pytest.MonkeyPatch.context() as environment:
        for name, value in settings.items():
            environment.setenv(name, value)
        library.check(library.raw.aclInit(None))
    try:
        isa = ctypes.c_char_p()
        library.check(library.raw.uncannyGetSetting(b"isa", ctypes.byref(isa)))
        assert request.param not in ISAS or isa.value.decode() == request.param
        library.check(library.raw.aclrtSetDevice(0))
        yield request.param
    finally:
        library.raw.aclFinalize()


@pytest.fixture
def op(library, target):
    """The Library, on each target in turn."""
    return library


@pytest.fixture
def rng(request):
    """Seeded by the test's name."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))
