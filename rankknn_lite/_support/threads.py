"""Sharing work between threads, in such a way that their number never changes a result."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from rankknn_lite._support.progress import progress

T = TypeVar("T")

_lock = Lock()
_limits = ExitStack()
_holders = 0  # how many blocks of `single_blas_thread` are open


def thread_count() -> int:
    """Return ``NUMBA_NUM_THREADS``, or else the number of cores that this process may use."""
    chosen = os.environ.get("NUMBA_NUM_THREADS", "")
    if chosen.isdecimal():
        return int(chosen)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def threaded(work: Callable[[T], Any], tasks: Sequence[T], label: str = "computing") -> list[Any]:
    """Map `work` over `tasks` on `thread_count` threads.

    Tasks should be short, because Ctrl-C acts between them, and write to separate parts of the
    output.
    """
    if len(tasks) == 1:
        return [work(tasks[0])]
    threads = min(thread_count(), len(tasks))
    if threads < 2:
        return list(progress(map(work, tasks), label, total=len(tasks)))
    pool = ThreadPoolExecutor(threads)
    try:
        return list(progress(pool.map(work, tasks), label, total=len(tasks)))
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def single_blas_thread() -> Iterator[None]:
    """Limit BLAS, which all threads share, until the last thread has left such a block.

    Threaded BLAS sums in an order that depends on the number of threads.
    """
    global _holders
    with _lock:
        _limits.enter_context(threadpool_limits(1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limits.close()
