"""How kernels are compiled and cached.

A kernel is serial and releases the GIL, so that `threaded` can run several at once.
"""

import math
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

_CONFIG: Any = numba.config
COMPILING = not _CONFIG.DISABLE_JIT  # if not, kernels run as plain Python, as a debugger needs
CPU_FEATURES = get_host_cpu_features() if _CONFIG.CPU_FEATURES is None else _CONFIG.CPU_FEATURES
_ALIGNMENT = 256  # bytes in the widest vector: 32 lanes of 64 bits

# Numba watches only a kernel's own file, but these files are compiled into kernels elsewhere.
SHARED_FILES = ("runtime.py", "lanes.py")
_SHARED_SOURCE = b"".join(Path(__file__).with_name(name).read_bytes() for name in SHARED_FILES)
_SHARED_CHECKSUM = f"{zlib.crc32(_SHARED_SOURCE):08x}"


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    if not COMPILING:
        return np.errstate(all="ignore")(function)  # compiled code divides by zero in silence too
    function.__qualname__ += f"_{_SHARED_CHECKSUM}"  # numba looks its cache up by this name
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
# A double anywhere in a loop over singles would halve its speed.
single: Any = np.float32


@intrinsic
def _popcount(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


# Counts the set bits of a word, with whatever instruction LLVM finds on this CPU.
popcount: Any = _popcount if COMPILING else np.uint64.bit_count


def aligned(shape: tuple[int, ...], dtype: Any, fill: int = 0) -> np.ndarray:
    """Make an array whose address is a multiple of every vector's size, as LLVM assumes."""
    size = math.prod(shape)
    spare = np.zeros(size + _ALIGNMENT, dtype)
    if fill:
        spare[:] = fill
    start = -spare.ctypes.data % _ALIGNMENT // spare.itemsize
    return spare[start : start + size].reshape(shape)
