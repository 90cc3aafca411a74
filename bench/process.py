"""A contender in a process of its own, which answers requests. Outside its turn it is stopped by
the kernel, so no library can spin on a core while another is timed."""

from __future__ import annotations

import ctypes
import os
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from ctypes.util import find_library
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
STOP_POLL_SECONDS = 1e-4
PR_SET_PDEATHSIG = 1


class BenchError(Exception):
    """The run cannot go on."""


class MissingLibraryError(BenchError):
    pass


def on_threads(threads: int) -> dict[str, str]:
    """This process's environment. With `threads` 0, each library chooses their number."""
    counts = {"OMP_NUM_THREADS": str(threads), "UNCANNY_THREADS": str(threads)} if threads else {}
    return dict(os.environ, OPENBLAS_NUM_THREADS="1", **counts)


def ready_heap() -> dict[str, str]:
    """With these variables, a peer that allocates gets back memory that is already mapped, on huge
    pages. The C library's heap would map each large block anew, or grow to eight times its size."""
    heap = find_library("jemalloc")
    if not heap:
        raise MissingLibraryError("jemalloc (libjemalloc2) is not installed")
    options = "thp:always,dirty_decay_ms:-1,muzzy_decay_ms:-1,oversize_threshold:0"
    return {"LD_PRELOAD": heap, "MALLOC_CONF": options}


class Process:
    """Runs a module that calls `serve`; `arguments` start with the module's name."""

    def __init__(self, title: str, arguments: Sequence[str], environment: dict[str, str]) -> None:
        self.title = title
        self._connection, theirs = Pipe()
        with theirs:
            command = [sys.executable, "-m", *arguments, str(theirs.fileno())]
            self._process = subprocess.Popen(
                command, cwd=ROOT, env=environment, pass_fds=[theirs.fileno()]
            )
        self.pid = self._process.pid
        started, self.description = self._receive()
        if not started:
            self.close()
            raise MissingLibraryError(self.description)

    def send(self, request: str, *arguments: object) -> None:
        """Starts a method of the process's service."""
        self._process.send_signal(signal.SIGCONT)
        self._connection.send((request, arguments))

    def answer(self) -> Any:
        succeeded, value = self._receive()
        if not succeeded:
            raise BenchError(f"{self.title}: {value}")
        return value

    def ask(self, request: str, *arguments: object) -> Any:
        self.send(request, *arguments)
        return self.answer()

    def _receive(self) -> tuple[bool, Any]:
        try:
            succeeded, value = self._connection.recv()
        except EOFError:
            status = self._process.wait()
            raise BenchError(f"the process of {self.title} ended with status {status}") from None
        self._stop()
        return succeeded, value

    def _stop(self) -> None:
        """Returns once all its threads have stopped. It asks again, as a shell's `fg` undoes it."""
        while not os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT | os.WNOHANG):
            os.kill(self.pid, signal.SIGSTOP)
            time.sleep(STOP_POLL_SECONDS)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._connection.close()


def serve(start: Callable[..., Any]) -> None:
    """`start` makes the service from the arguments. This sends (True, value) or (False, reason):
    once with what the service's `describe` gives, then for each request."""
    # A stopped process could not notice that the benchmark has gone.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.pop("LD_PRELOAD", None)
    _, *given, descriptor = sys.argv
    connection = Connection(int(descriptor))
    try:
        service = start(*given)
    except ModuleNotFoundError as error:
        connection.send((False, f"the Python package {error.name} is not installed"))
        return
    connection.send((True, service.describe()))
    while True:
        request, arguments = connection.recv()
        try:
            connection.send((True, getattr(service, request)(*arguments)))
        except Exception:
            connection.send((False, traceback.format_exc()))
