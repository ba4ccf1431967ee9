"""Threads, fork, Ctrl-C, exit and the command, each in a process of its own."""

import json
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import skip_unless
from references import close

import manymat
import manymat.linalg as la

PRELUDE = """
import os, signal, sys, threading, numpy as np, manymat.linalg as la
a = np.random.default_rng(1).standard_normal((4096, 8, 8))
"""


def run(source):
    done = subprocess.run([sys.executable, "-c", PRELUDE + textwrap.dedent(source)], capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().split()


def test_it_needs_only_numpy():
    assert run("la.inv(a); print(len({'torch', 'scipy', 'dask', 'jax', 'cupy'} & set(sys.modules)))") == ["0"]


def test_threads_share_a_back_end(random, backend):
    batches = random(16, 10, 2, 2)
    with ThreadPoolExecutor(4) as pool:
        close(list(pool.map(lambda a: la.svdvals(a, backend=backend), batches)), np.linalg.svdvals(batches))


def test_other_threads_run_during_a_call():
    source = """
    la.svd(a)
    sys.setswitchinterval(1000)
    started, steps = threading.Event(), []
    thread = threading.Thread(target=lambda: (started.wait(), steps.append("other")))
    thread.start()
    started.set()
    for _ in range(100):
        steps or la.svd(a)
    print(*steps)
    """
    assert run(source) == ["other"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_a_forked_child_computes_on_the_cpu(backend):
    source = f"""
    import multiprocessing
    expected = la.svdvals(a, backend="cpu")
    la.inv([[1.0]], backend="{backend}")
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(all(np.array_equal(found, expected) for found in pool.map(la.svdvals, [a] * 4)))
        try:
            pool.apply(la.inv, ([[1.0]],), dict(backend="wgsl"))
        except RuntimeError as error:
            print("spawn" in str(error))
    """
    assert run(source) == ["True"] * (2 if backend == "wgsl" else 1)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no interval timer")
def test_ctrl_c_ends_a_call_and_the_next_is_right():
    source = """
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    many = np.tile(a.reshape(-1, 64, 64), (256, 1, 1))
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        la.svd(many, backend="cpu")
    except KeyboardInterrupt:
        print(np.allclose(la.svdvals(a), np.linalg.svdvals(a)))
    """
    assert run(source) == ["True"]


def test_python_exits_while_a_thread_computes(backend):
    source = f"""
    ready = threading.Event()
    def work():
        while True:
            la.inv(a[:, :2, :2], backend="{backend}")
            ready.set()
    threading.Thread(target=work, daemon=True).start()
    print(ready.wait())
    """
    assert run(source) == ["True"]


def test_vendor_libraries_are_found_among_pythons_packages(tmp_path):
    stand_in = Path(__file__).parents[2] / "target/rocm/stand-in"
    skip_unless(stand_in.is_dir(), "stand-in")
    (tmp_path / "_rocm_sdk_core").mkdir()
    (tmp_path / "_rocm_sdk_core/lib").symlink_to(stand_in)
    source = "import sys; sys.path += sys.argv[1:]; import manymat; print(manymat.linalg.inv([[2]], backend='rocm'))"
    assert subprocess.check_output([sys.executable, "-c", source, tmp_path], text=True) == "[[0.5]]\n"


def test_the_command_lists_the_same_devices():
    command = [sys.executable, "-m", "manymat"]
    listed = json.loads(subprocess.run([*command, "devices", "--json"], capture_output=True, check=True).stdout)
    assert listed["devices"] == manymat.devices()
    assert subprocess.run([*command, "eigh"], capture_output=True).returncode == 2
