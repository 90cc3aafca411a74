"""One rank of the benchmark of collectives, with Uncanny or with torch.distributed on Gloo."""

from __future__ import annotations

import ctypes as c
import os
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

ROOT_INFO_BYTES, FP32, SUM, TO_DEVICE, TO_HOST = 4108, 4, 0, 1, 2

# Sums an array over all ranks, in place, that many times. Gives the seconds and the result.
AllReduce = Callable[[np.ndarray, int], tuple[float, np.ndarray]]


def with_uncanny(build: Path, rank: int, size: int, folder: Path) -> AllReduce:
    library = c.CDLL(str(build / "lib64/libuncanny.so.0"))

    def call(name: str, *arguments: object) -> None:
        if getattr(library, name)(*arguments):
            raise RuntimeError(f"{name} failed")

    call("aclrtSetDevice", 0)
    shared, comm = folder / "root", c.c_void_p()
    if rank == 0:
        call("HcclGetRootInfo", root := c.create_string_buffer(ROOT_INFO_BYTES))
        (folder / "new").write_bytes(root.raw)
        (folder / "new").rename(shared)
    while not shared.exists():
        time.sleep(0.01)
    call("HcclCommInitRootInfo", size, shared.read_bytes(), rank, c.byref(comm))

    def all_reduce(array: np.ndarray, calls: int) -> tuple[float, np.ndarray]:
        memory, host, length = c.c_void_p(), c.c_void_p(array.ctypes.data), c.c_size_t(array.nbytes)
        call("aclrtMalloc", c.byref(memory), length, 0)
        call("aclrtMemcpy", memory, length, host, length, TO_DEVICE)

        def once() -> None:
            call("HcclAllReduce", memory, memory, c.c_uint64(array.size), FP32, SUM, comm, None)
            call("aclrtSynchronizeStream", None)

        seconds = timed(once, calls)
        call("aclrtMemcpy", host, length, memory, length, TO_HOST)
        call("aclrtFree", memory)
        return seconds, array

    return all_reduce


def with_torch(rank: int, size: int, folder: Path) -> AllReduce:
    import torch
    import torch.distributed

    store = (folder / "store").as_uri()
    torch.distributed.init_process_group("gloo", store, world_size=size, rank=rank)

    def all_reduce(array: np.ndarray, calls: int) -> tuple[float, np.ndarray]:
        tensor = torch.from_numpy(array)
        return timed(lambda: torch.distributed.all_reduce(tensor), calls), array

    return all_reduce


def timed(once: Callable[[], object], calls: int) -> float:
    """One more call comes first, and brings the ranks into step."""
    once()
    start = time.perf_counter()
    for _ in range(calls):
        once()
    return (time.perf_counter() - start) / calls


def serve(asker: Connection, name: str, build: Path, rank: int, size: int, folder: Path) -> None:
    """Answers each (count, calls) with the seconds of one all-reduce."""
    for variable in ("HCCL_IF_IP", "HCCL_SOCKET_IFNAME"):
        os.environ.pop(variable, None)
    os.environ.update(GLOO_SOCKET_IFNAME="lo", UNCANNY_THREADS="1", OMP_NUM_THREADS="1")
    ours = name == "uncanny"
    all_reduce = with_uncanny(build, rank, size, folder) if ours else with_torch(rank, size, folder)
    asker.send(None)
    while True:
        count, calls = asker.recv()
        seconds, result = all_reduce(np.full(count, float(rank == 0), np.float32), calls)
        if not np.allclose(result, float(size) ** calls, rtol=1e-4):
            raise RuntimeError(f"the sum by {name} is wrong")
        asker.send(seconds)
