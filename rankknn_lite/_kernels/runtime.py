"""How kernels are compiled and run.

A kernel is serial and releases the GIL. Work is cut into short tasks that write to separate parts
of the output, so results do not depend on the thread count and Ctrl-C acts between tasks.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import intrinsic

from rankknn_lite._progress import progress

T = TypeVar("T")

kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy")
# Summing in any order lets the compiler use vector instructions.
_ANY_ORDER = {"reassoc", "contract", "nsz"}
vector_kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=_ANY_ORDER)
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


def spans(total: int, step: float) -> list[slice]:
    """Cut ``range(total)`` into slices of `step`."""
    step = max(int(step), 1)
    return [slice(start, min(start + step, total)) for start in range(0, total, step)]


def threaded(work: Callable[[T], Any], tasks: Sequence[T], label: str = "computing") -> list[Any]:
    """Map `work` over `tasks` on ``NUMBA_NUM_THREADS`` threads."""
    threads = min(numba.get_num_threads(), len(tasks))
    if len(tasks) < 2:
        return [work(task) for task in tasks]
    pool = ThreadPoolExecutor(threads)
    try:
        return list(progress(pool.map(work, tasks), label, len(tasks)))
    finally:
        pool.shutdown(cancel_futures=True)
