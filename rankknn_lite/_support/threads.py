"""Holding BLAS to one thread, because threaded BLAS sums in an order that depends on the count."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

_lock, _limits, _holders = Lock(), ExitStack(), 0


@contextmanager
def single_blas_thread() -> Iterator[None]:
    """Limit BLAS, which all threads share, until the last thread has left such a block."""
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
