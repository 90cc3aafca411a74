"""What nvcc makes of the GPU kernels: registers, spills, and the width of their accesses."""

import re
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def nvcc(build_dir):
    found = re.search(
        r"^UNCANNY_CUDA_PROVEN:INTERNAL=(.+)$", (build_dir / "CMakeCache.txt").read_text(), re.M
    )
    if not found:
        pytest.skip("the build found no nvcc")
    return Path(found[1])


@pytest.fixture(scope="module", params=["map", "norm"])
def ptx(request, nvcc, run, source_dir, tmp_path_factory):
    path = tmp_path_factory.mktemp("ptx") / f"{request.param}.ptx"
    flags = ["-std=c++17", "-O3", "-fmad=false", "-arch=compute_80", "-Isrc", "-ptx"]
    run(nvcc, *flags, f"src/cuda/kernels/{request.param}.cu", "-o", path, cwd=source_dir)
    return path


def is_packed(name):
    return "map_packed" in name or "Held" in name


def test_packed_kernels_move_128_bits(ptx):
    kernels = dict(re.findall(r"\.entry (\w+)\((.*?)\n}", ptx.read_text(), re.S))
    packed = {name: body for name, body in kernels.items() if is_packed(name)}
    assert len(packed) == {"map": 39, "norm": 9}[ptx.stem]
    for name, body in packed.items():
        assert re.search(r"ld\.global\S*\.v4\.[buf]32", body), name
        only_measures = "StageE1" in name
        assert only_measures or re.search(r"st\.global\.v4\.[buf]32", body), name
        if "map_packed" in name:
            assert not re.search(r"st\.global\.(?!v4)", body), name


@pytest.mark.parametrize("chip", ["sm_80", "sm_90"])
def test_nothing_spills(ptx, chip, nvcc, run):
    flags = [f"-arch={chip}", "-fmad=false", "-cubin", "-Xptxas=-v"]
    report = run(nvcc, *flags, ptx, "-o", ptx.with_suffix(".cubin")).stderr
    frames = re.findall(r"(\d+) bytes stack frame, (\d+) bytes spill stores", report)
    assert frames and set(frames) == {("0", "0")}
    registers = re.findall(r"entry function '(\w+)'.*?Used (\d+) registers", report, re.S)
    assert registers
    for name, count in registers:
        # Three quarters of a multiprocessor's threads fit at 40 each, and half at 64.
        assert int(count) <= (40 if "map_packed" in name else 64), name


@pytest.mark.parametrize("family", ["row", "attention"])
def test_rows_stay_in_registers(family, nvcc, run, source_dir, tmp_path):
    flags = ["-std=c++17", "-O3", "-fmad=false", "-arch=sm_90", "-Isrc", "-cubin", "-Xptxas=-v"]
    source = f"src/cuda/kernels/{family}.cu"
    report = run(nvcc, *flags, source, "-o", tmp_path / "kernel.cubin", cwd=source_dir).stderr
    assert set(re.findall(r"(\d+) bytes stack frame", report)) == {"0"}
