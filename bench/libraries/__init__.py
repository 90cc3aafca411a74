"""The libraries that are timed, one module each. Only its own process imports a module."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Entry:
    title: str
    module: str
    # What it needs in the build folder: a shared object of bench/native, or a Python package.
    built: str | None = None


LIBRARIES = {
    "uncanny": Entry("Uncanny", "uncanny_c", "bench/libbench_uncanny.so"),
    "python": Entry("Uncanny in Python", "uncanny_python", "python/uncanny"),
    "onednn": Entry("oneDNN", "onednn", "bench/libbench_onednn.so"),
    "openblas": Entry("OpenBLAS", "openblas"),
    "torch": Entry("PyTorch", "torch_eager"),
    "ort": Entry("ONNX Runtime", "onnx_runtime"),
    "compile": Entry("torch.compile", "torch_compiled"),
    "copy": Entry("Copy", "plain_copy", "bench/libbench_copy.so"),
    "fma": Entry("FMA", "multiply_add", "bench/libbench_fma.so"),
}
# The peers that run an operator as it is called, with no compiler at run time.
READY_PEERS = ("onednn", "torch", "ort")
PEERS = (*READY_PEERS, "compile")
