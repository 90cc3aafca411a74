"""The package among threads, worker processes and other users of the runtime."""

import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import uncanny

# Large enough for the library's worker threads to take part.
PRELUDE = """
import numpy as np, uncanny
def works(seed=0):
    x = np.arange(-1 << 18, (1 << 18) + seed, dtype=np.float32)
    return np.array_equal(uncanny.relu(x), np.maximum(x, 0))
"""


@pytest.fixture
def python(run, build_dir, tmp_path):
    """Runs lines in a new interpreter, where they must succeed and write nothing to stderr."""

    def program(lines, quiet=True, **env):
        path = tmp_path / "program.py"
        body = textwrap.indent(textwrap.dedent(lines), "    ")
        path.write_text(f"{PRELUDE}\nif __name__ == '__main__':\n{body}")
        env = {"PYTHONPATH": build_dir / "python", "UNCANNY_THREADS": 3, **env}
        result = run(sys.executable, "-Wignore", path, env=env, timeout=60)
        assert not (quiet and result.stderr)
        return result.stdout

    return program


def test_threads_get_their_own_results_and_errors():
    def work(seed):
        x = np.random.default_rng(seed).standard_normal((2 + seed, 1 << 2 * seed), np.float32)
        for _ in range(20):
            assert np.array_equal(uncanny.relu(x), np.maximum(x, 0))
            with pytest.raises(ValueError, match=f"{1001 + 2 * seed}"):
                uncanny.swiglu(np.ones(1001 + 2 * seed, np.float32))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


def test_the_gil_is_released():
    """With switching turned off, the second thread can only run if a call lets go of the GIL."""
    x = np.ones(1 << 20, np.float32)
    out = np.empty_like(x)
    gate, ran = threading.Lock(), []
    gate.acquire()
    thread = threading.Thread(target=lambda: ran.append(gate.acquire()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        gate.release()
        for _ in range(5000):
            if not ran:
                uncanny.gelu(x, out=out)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        thread.join()


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_workers(python, method):
    lines = f"""
        import multiprocessing
        before = works()
        with multiprocessing.get_context("{method}").Pool(2) as pool:
            print(before, all(pool.map(works, range(4))), works())"""
    assert python(lines) == "True True True\n"


def test_forking_while_other_threads_compute(python):
    lines = """
        import os, threading
        done = threading.Event()
        def compute(x):
            while not done.is_set():
                uncanny.gelu(x, out=x)
        for size in (64, 1 << 20):
            threading.Thread(target=compute, args=[np.ones(size, np.float32)]).start()
        statuses = set()
        for _ in range(10):
            if not os.fork():
                os._exit(0 if works() else 1)
            statuses.add(os.wait()[1])
        done.set()
        print(statuses)"""
    assert python(lines) == "{0}\n"


def test_exit_while_a_daemon_thread_computes(python):
    lines = """
        import threading
        def compute(x):
            while True:
                uncanny.gelu(x, out=x)
        threading.Thread(target=compute, args=[np.ones(1 << 22, np.float32)], daemon=True).start()
        print(works())"""
    assert python(lines) == "True\n"


def test_the_program_keeps_the_acl_runtime_to_itself(python, build_dir):
    lines = f"""
        import ctypes
        acl = ctypes.CDLL({str(build_dir / "lib64/libascendcl.so")!r})
        mine, current = ctypes.c_void_p(), ctypes.c_void_p()
        for _ in range(2):
            assert works()
            assert acl.aclInit(None) == 0
            assert acl.aclrtCreateContext(ctypes.byref(mine), 0) == 0
            assert works()
            assert acl.aclrtGetCurrentContext(ctypes.byref(current)) == 0
            assert current.value == mine.value
            assert acl.aclrtDestroyContext(mine) == 0
            assert works()
            assert acl.aclFinalize() == 0
        print(works())"""
    assert python(lines) == "True\n"


@pytest.mark.parametrize("chip", ["Ascend310P3", "Ascend950"])
def test_every_function_runs_whatever_the_chip(python, chip):
    lines = """
        x = np.ones(6, np.float32)
        special = {"layer_norm": (x, 6), "swiglu_backward": (x[:3], x)}
        for name in uncanny.__all__:
            assert np.isfinite(getattr(uncanny, name)(*special.get(name, [x]))).all()
        print(len(uncanny.__all__))"""
    assert python(lines, UNCANNY_SOC=chip) == "10\n"


def test_a_bad_setting_is_named(python):
    lines = """
        try:
            works()
        except (RuntimeError, ValueError) as error:
            print(error)"""
    assert "UNCANNY_THREADS" in python(lines, quiet=False, UNCANNY_THREADS="many")
