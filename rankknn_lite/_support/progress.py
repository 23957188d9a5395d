"""Telling the user that long work is moving."""

import os
import sys
from collections.abc import Generator, Iterable, Sized
from threading import Lock, RLock
from time import monotonic
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")

_SECONDS_BEFORE_A_BAR = 2
_SECONDS_BETWEEN_REDRAWS = 0.5
_SECONDS_BETWEEN_LINES = 10
_NOTEBOOK_HAS_A_BAR = Lock()


class _Bar(tqdm):
    _lock = RLock()  # tqdm's own lock would fix the process's multiprocessing start method


class _OutputLine:
    """A line of a notebook's output that is rewritten in place, as stderr there cannot be."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._handle: Any = None

    def write(self, text: str) -> None:
        if text.strip():
            self._show({"text/plain": text.strip()})

    def erase(self) -> None:
        if self._handle:
            self._show({})

    def _show(self, content: dict[str, str]) -> None:
        from IPython.display import display

        if self._handle:
            self._handle.update(content, raw=True)
        else:
            self._handle = display(content, raw=True, display_id=True)


def progress(steps: Iterable[T], label: str, total: int | None = None) -> Generator[T, None, None]:
    """Report on a slow loop, unless ``TQDM_DISABLE`` is set.

    A terminal gets a bar after two seconds, and so does a notebook's outermost loop. It vanishes
    when the loop ends. A log cannot erase a bar, so it gets an occasional plain line.
    """
    total = len(steps) if isinstance(steps, Sized) else total
    if os.environ.get("TQDM_DISABLE"):
        yield from steps
    elif type(sys.stderr).__module__.startswith("ipykernel"):
        yield from _in_notebook(steps, label, total)
    elif sys.stderr.isatty():
        yield from _bar(steps, label, total, sys.stderr)
    else:
        yield from _in_log(steps, label, total)


def _bar(steps: Iterable[T], label: str, total: int | None, file: Any) -> Iterable[T]:
    return _Bar(
        steps,
        desc=label,
        total=total,
        file=file,
        delay=_SECONDS_BEFORE_A_BAR,
        mininterval=_SECONDS_BETWEEN_REDRAWS,
        leave=False,
        disable=False,  # tqdm would go by TQDM_DISABLE as it was on import
    )


def _in_notebook(steps: Iterable[T], label: str, total: int | None) -> Generator[T, None, None]:
    if not _NOTEBOOK_HAS_A_BAR.acquire(blocking=False):
        yield from steps
        return
    line = _OutputLine()
    try:
        yield from _bar(steps, label, total, line)
    finally:
        line.erase()
        _NOTEBOOK_HAS_A_BAR.release()


def _in_log(steps: Iterable[T], label: str, total: int | None) -> Generator[T, None, None]:
    of_total = f" of {total}" if total else ""
    last_line = monotonic()
    for number, step in enumerate(steps, start=1):
        if monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            print(f"{label}: step {number}{of_total}", file=sys.stderr)
            last_line = monotonic()
        yield step
