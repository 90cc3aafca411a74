"""Runs each test that takes `op` on every instruction set here, and on the CUDA back end."""

import ctypes
import shutil
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from aclnn import Library

FLAGS = {"avx2": "avx2", "avx512": "avx512bw", "neon": "asimd"}
HERE = Path("/proc/cpuinfo").read_text().split()
ISAS = ["scalar", *(isa for isa, flag in FLAGS.items() if flag in HERE)]


def has_gpu():
    command = shutil.which("nvidia-smi")
    return command and b"GPU 0" in subprocess.run([command, "-L"], capture_output=True).stdout


@pytest.fixture(scope="session")
def library(build_dir, source_dir):
    return Library(build_dir / "lib64/libuncanny.so.0", source_dir / "include")


@pytest.fixture(scope="session", params=[*ISAS, "fake_cuda", *(["cuda"] if has_gpu() else [])])
def target(request, library, build_dir):
    """Starts the runtime on one target, and gives its name."""
    settings = {"UNCANNY_ISA": request.param}
    if request.param.endswith("cuda"):
        settings = {"UNCANNY_BACKEND": "cuda"}
    if request.param == "fake_cuda":
        fake = build_dir / "lib64/libfake_cuda.so"
        if not fake.exists():
            pytest.skip("the GPU simulation was not built: it needs the CUDA toolkit's headers")
        settings["UNCANNY_CUDA_PLUGIN"] = str(fake)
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
