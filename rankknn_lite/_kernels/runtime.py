"""How kernels are compiled and run.

A kernel is serial and releases the GIL. Work is cut into short tasks that write to separate parts
of the output, so results do not depend on the thread count and Ctrl-C acts between tasks.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from rankknn_lite._support.progress import progress

T = TypeVar("T")

_CHOSEN_FEATURES = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
CPU_FEATURES = get_host_cpu_features() if _CHOSEN_FEATURES is None else _CHOSEN_FEATURES
_ALIGNMENT = 256  # bytes in the widest vector: 32 lanes of 64 bits


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    compiled = numba.njit(function, nogil=True, error_model="numpy", **options)
    with suppress(RuntimeError):  # with no folder to write to, each process compiles anew
        compiled.enable_caching()
    return compiled


kernel: Any = _compile
# Summing in any order lets the compiler use vector instructions.
_ANY_ORDER = {"reassoc", "contract", "nsz"}
vector_kernel: Any = partial(_compile, fastmath=_ANY_ORDER)
inline: Any = numba.njit(forceinline=True, error_model="numpy", fastmath=_ANY_ORDER)
# An unsigned index spares numba its check for negative ones.
unsigned: Any = np.uint64


@intrinsic
def _popcount(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


# Counts the set bits of a word, with whatever instruction LLVM finds on this CPU.
popcount: Any = _popcount


def aligned(shape: tuple[int, ...], dtype: Any, fill: int = 0) -> np.ndarray:
    """Make an array whose address is a multiple of every vector's size, as LLVM assumes."""
    spare = np.zeros(math.prod(shape) + _ALIGNMENT, dtype)
    if fill:
        spare[:] = fill
    start = -spare.ctypes.data % _ALIGNMENT // spare.itemsize
    return spare[start : start + math.prod(shape)].reshape(shape)


def threaded(work: Callable[[T], Any], tasks: Sequence[T], label: str = "computing") -> list[Any]:
    """Map `work` over `tasks` on ``NUMBA_NUM_THREADS`` threads."""
    # Not numba.get_num_threads(), which would fix the process's multiprocessing start method.
    threads = min(numba.config.NUMBA_NUM_THREADS, len(tasks))  # type: ignore[attr-defined]
    if len(tasks) == 1:
        return [work(tasks[0])]
    if threads < 2:
        return list(progress(map(work, tasks), label, len(tasks)))
    pool = ThreadPoolExecutor(threads)
    try:
        return list(progress(pool.map(work, tasks), label, len(tasks)))
    finally:
        pool.shutdown(cancel_futures=True)
