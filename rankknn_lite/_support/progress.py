"""Telling the user that long work is moving."""

import os
import sys
from collections.abc import Generator, Iterable, Sized
from threading import RLock
from time import monotonic
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

_SECONDS_BETWEEN_LINES = 10


class _Bar(tqdm):
    _lock = RLock()  # tqdm's own lock would fix the process's multiprocessing start method


def progress(steps: Iterable[T], label: str, total: int | None = None) -> Generator[T, None, None]:
    """Report on a slow loop on stderr, unless ``TQDM_DISABLE`` is set.

    A terminal or notebook gets a bar after two seconds. A log cannot erase a bar, so it gets an
    occasional plain line.
    """
    total = len(steps) if isinstance(steps, Sized) else total
    if os.environ.get("TQDM_DISABLE"):
        yield from steps
    elif sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel"):
        yield from _Bar(steps, desc=label, total=total, delay=2, mininterval=0.5, leave=False)
    else:
        last_line = monotonic()
        for number, step in enumerate(steps, 1):
            if monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                print(f"{label}: step {number}{f' of {total}' if total else ''}", file=sys.stderr)
                last_line = monotonic()
            yield step
