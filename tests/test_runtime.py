"""The library as a guest in the user's process and on the user's machine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import rankknn_lite as rk
from rankknn_lite._support import memory
from rankknn_lite._support.checks import fits_in_memory
from rankknn_lite._support.threads import single_blas_thread


def run_python(code, cwd=None, **variables):
    ours = ("TQDM_DISABLE", "NUMBA_CACHE_DIR")
    env = {name: value for name, value in os.environ.items() if name not in ours} | variables
    command = [sys.executable, "-c", code]
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_kernels_run_with_nowhere_to_cache_them(tmp_path):
    package = tmp_path / "rankknn_lite"
    shutil.copytree(Path(rk.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in a folder's place stops root too, which permissions would not.
    blocked = package / "_kernels" / "__pycache__"
    blocked.touch()
    code = (
        "import rankknn_lite as rk\n"
        "print(rk.kendall_distances(rk.Rankings.from_scores([[1, 2], [2, 1]]))[0, 1], rk.__file__)"
    )
    output = run_python(code, tmp_path, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))
    assert output == f"1.0 {package / '__init__.py'}"


def test_threads_and_progress_bars_leave_the_start_method_open():
    code = (
        "import multiprocessing, sys, rankknn_lite as rk\n"
        "sys.stderr.isatty = lambda: True\n"
        "rk.kendall_distances(rk.simulate(600, 5, rng=0).rankings)\n"
        "print(multiprocessing.get_start_method(allow_none=True))"
    )
    assert run_python(code, NUMBA_NUM_THREADS="2") == "None"


def test_overlapping_limits_give_blas_its_threads_back():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    if not blas_threads():
        pytest.skip("this BLAS has no thread setting")
    with threadpool_limits(2):
        first, second = single_blas_thread(), single_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == {2}


VERSION_2 = {
    "cgroup": "0::/job/step\n",
    "job/step/memory.max": "max\n",
    "job/memory.max": "900000000\n",
    "job/memory.current": "800000000\n",
    "job/memory.stat": "anon 600000000\nactive_file 50000000\ninactive_file 150000000\n",
}
VERSION_1 = {
    "cgroup": "5:cpu:/\n4:memory:/docker/unseen\n",
    "memory/memory.limit_in_bytes": "900000000\n",
    "memory/memory.usage_in_bytes": "800000000\n",
    "memory/memory.stat": "total_active_file 50000000\ntotal_inactive_file 150000000\n",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_the_memory_guard_heeds_a_container(files, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    fits_in_memory("a table", 4e8, "ask for less")
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    fits_in_memory("a table", 2e8, "ask for less")
    with pytest.raises(MemoryError, match=r"0.4 GB, and 0.3 GB is free"):
        fits_in_memory("a table", 4e8, "ask for less")
