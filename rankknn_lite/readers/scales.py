"""Which columns of numbers belong together: those on one scale, and those of one ranking."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.table import MOST, Column

_SHORTEST_SCALE = 4  # a few people may use only a part of even the scale from 1 to 5
_MANY = 20  # answers, which are enough to fill a scale
_MOST_RANKS = 200  # columns; nobody ranks more by hand
_LONGEST_RUN = 30  # columns of a ranking among others


def numbers(columns: Sequence[Column]) -> np.ma.MaskedArray:
    """Return sampled rows x columns of numbers, without gaps and what may be codes for them."""
    values = np.column_stack([column.numbers for column in columns])
    return np.ma.masked_where(np.isnan(values) | np.isin(values, vocabulary.CODES), values)


def on_scale(columns: Sequence[Column], others: Sequence[Column]) -> list[Column]:
    """Keep the columns whose numbers could be on the scale that is typical of the others."""
    values = numbers(columns)
    usual = values if others is columns else numbers(others)
    if not usual.count():
        return list(columns)
    low = np.quantile(usual.min(axis=0).compressed(), 0.25, method="higher")
    high = np.quantile(usual.max(axis=0).compressed(), 0.75, method="lower")
    margin = max(high - low, _SHORTEST_SCALE)
    is_far = ((values < low - margin) | (values > high + margin)).mean(axis=0) > 1 - MOST
    is_narrow = (values.count(axis=0) >= _MANY) & (8 * values.ptp(axis=0) + 1 < high - low)
    is_yes_or_no = (values.min(axis=0) == 0) & (values.max(axis=0) == 1) & (low > 0)
    return list(compress(columns, ~np.ma.filled(is_far | is_narrow | is_yes_or_no, False)))


def is_ranking(counts: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Tell where so many numbers have the sum, and the sum of squares, of 1, 2, 3, ..."""
    expected = counts * (counts + 1) / 2
    return (counts > 0) & (sums == expected) & (3 * squares == expected * (2 * counts + 1))


def ranking_among(columns: Sequence[Column]) -> list[Column]:
    """Return the columns in which most people rank three or more: all, all but one, or a run."""
    size = len(columns)
    if not 3 <= size <= _MOST_RANKS or len(columns[0].numbers) < 3:
        return []
    values = np.column_stack([column.numbers for column in columns])
    is_code = np.isin(values, vocabulary.CODES) & (values > size)
    ranks = np.where((values > 0) & ~is_code, np.minimum(values, 2 * size), 0)
    lengths = range(min(size, _LONGEST_RUN), 2, -1)
    runs = [np.tri(size - n + 1, size, n - 1) - np.tri(size - n + 1, size, -1) for n in lengths]
    picks = np.vstack([np.ones(size), 1 - np.eye(size), *runs])  # a row for each set of columns
    counts, sums, squares = (power @ picks.T for power in (ranks > 0, ranks, ranks**2))
    fitting = (is_ranking(counts, sums, squares) & (counts >= 3)).sum(axis=0)
    fitting[fitting < MOST * (counts > 0).sum(axis=0)] = 0
    return list(compress(columns, picks[fitting.argmax()])) if fitting.any() else []


def stray_codes(values: np.ndarray, answers: int) -> list:
    """Return those of the distinct values that are customary codes and lie apart from the rest."""
    codes = np.intersect1d(values, vocabulary.CODES)
    scale = np.setdiff1d(values, codes)
    if len(scale) < 2:
        return []
    low, high = scale[[0, -1]]
    stray = np.abs(codes) >= 3 * max(-low, high, 10)  # 99 beside -10 to 10
    if len(scale) > 2 and low >= 0 and (low >= 1 or high >= 5):  # -1 beside 1 to 5
        stray |= codes < 0
    is_unbroken = low in (0, 1) and (np.diff(scale) == 1).all()
    is_whole_scale = answers >= 100 or (len(scale) > 2 and high <= 5)
    if is_unbroken and is_whole_scale and high + 1 not in codes:  # 8 after 1 to 4
        stray |= codes > high
    return codes[stray].tolist()
