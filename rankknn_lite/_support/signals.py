"""Stopping cleanly when Ctrl-C is pressed, or a scheduler or CI service ends the process."""

import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

_SIGNAL_EXIT_BASE = 128  # a shell reports this plus the number of the signal that ended a command


@contextmanager
def exit_on_sigterm() -> Iterator[None]:
    """Turn SIGTERM into `SystemExit`, so that ``finally`` and ``with`` blocks tidy up."""
    with _handled([signal.SIGTERM], lambda number: sys.exit(_SIGNAL_EXIT_BASE + number)):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Let Ctrl-C and SIGTERM take effect only after a short block has ended."""
    received: list[int] = []
    try:
        with _handled([signal.SIGINT, signal.SIGTERM], received.append):
            yield
    finally:
        for number in received:
            signal.raise_signal(number)


@contextmanager
def _handled(numbers: Iterable[int], handle: Callable[[int], None]) -> Iterator[None]:
    earlier = {}
    if threading.current_thread() is threading.main_thread():  # no other may set a handler
        for number in numbers:
            earlier[number] = signal.signal(number, lambda number, _frame: handle(number))
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
