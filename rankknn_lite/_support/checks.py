"""Argument checks whose errors name the argument and what it may be."""

import difflib
import math
import numbers
from collections.abc import Collection, Iterable
from typing import Any, TypeAlias

import numpy as np

from rankknn_lite._support.memory import free_memory

Seed: TypeAlias = int | np.random.Generator | None


def whole(name: str, value: Any, low: int) -> int:
    """Return `value` if it is an integer of at least `low`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < low:
        raise ValueError(f"{name} must be an integer of at least {low}, got {value!r}")
    return int(value)


def within(name: str, value: Any, low: float, high: float = math.inf, ends: str = "[]") -> Any:
    """Return `value` as floats if all are finite and in an interval with brackets `ends`."""
    array = np.asarray(value)
    if array.dtype.kind in "iuf":
        above = array >= low if ends[0] == "[" else array > low
        below = array <= high if ends[1] == "]" else array < high
        if np.all(np.isfinite(array) & above & below):
            return array.astype(float)[()]
    interval = f"{ends[0]}{low:g}, {high:g}{ends[1] if high < math.inf else ')'}"
    raise ValueError(f"{name} must be a number in {interval}, got {value!r}")


def one_of(name: str, value: Any, allowed: Collection[Any]) -> None:
    """Check that `value` is among `allowed`."""
    if value not in list(allowed):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, got {value!r}")


def generator(rng: Seed) -> np.random.Generator:
    """Turn the keyword `rng` into a generator."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise ValueError(
            f"rng must be an integer of at least 0 or a numpy Generator, got {rng!r}"
        ) from None


def suggest(wanted: Any, known: Iterable[Any]) -> str:
    """Return a sentence that offers the known names closest to `wanted`."""
    by_text = {str(name).casefold(): name for name in known}
    close = difflib.get_close_matches(str(wanted).casefold(), by_text, n=3, cutoff=0.5)
    if close:
        return f"Did you mean {' or '.join(repr(by_text[text]) for text in close)}?"
    examples = list(by_text.values())
    return f"Known: {', '.join(map(repr, examples[:8]))}{', ...' if len(examples) > 8 else '.'}"


def fits_in_memory(what: str, size: float, remedy: str) -> None:
    """Refuse a request for `size` bytes that the machine or container cannot hold."""
    available = free_memory()
    if size > available:
        raise MemoryError(
            f"{what} would take {size / 1e9:,.1f} GB, and {available / 1e9:,.1f} GB is free; "
            f"{remedy}"
        )
