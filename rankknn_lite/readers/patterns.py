"""What rankings look like in a table of numbers: each row holds 1, 2, 3, ... once."""

from typing import Any

import numpy as np

from rankknn_lite.readers.vocabulary import LONG_CODES

MOST = 0.8  # people slip, so this share of the rows is enough
FEWEST_ITEMS = 3  # two ratings are often 1 and 2 by chance
FEWEST_RANKS = 8  # and so are a few more, in a tiny table
FEW_ROWS = 4  # in so few, a column of ratings often rises, or is a ranking, by chance
_WIDEST_SEARCH = 300  # columns; the search is quadratic, and nobody ranks more by hand
_SEARCHED_ROWS = 40  # enough to find candidates, which all rows then confirm
_MOST_STRAYS = 12  # columns that are dropped one by one


def _ranks(values: np.ndarray) -> np.ndarray:
    """Put 0 in place of gaps and of codes for no answer."""
    is_code = np.isin(values, LONG_CODES) & (values > values.shape[1])
    return np.where((values > 0) & ~is_code, values, 0)


def _is_ranking(counts: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Tell where so many numbers have the sum, and the sum of squares, of 1, 2, 3, ..."""
    expected = counts * (counts + 1) / 2
    return (counts > 0) & (sums == expected) & (3 * squares == expected * (2 * counts + 1))


def ranking_share(values: np.ndarray, shortest: int = 2) -> float:
    """Return the share of rankings among the rows that have at least `shortest` numbers."""
    ranks = _ranks(values)
    ranks = ranks[np.count_nonzero(ranks, axis=1) >= shortest]
    found = _is_ranking(np.count_nonzero(ranks, axis=1), ranks.sum(axis=1), (ranks**2).sum(axis=1))
    return float(found.mean()) if len(found) else 0.0


def are_rankings(values: np.ndarray) -> bool:
    """Tell whether most rows are rankings."""
    return ranking_share(values) >= MOST


def rankings_among(values: np.ndarray) -> list[int]:
    """Return the most columns that hold rankings between them, beyond chance, or none."""
    if not FEWEST_ITEMS <= values.shape[1] <= _WIDEST_SEARCH:
        return []
    ranks = _ranks(values)
    some = ranks[:: len(ranks) // _SEARCHED_ROWS + 1]
    candidates = [_longest_run(some), _without_clashes(some)]
    convincing = [columns for columns in candidates if _is_beyond_chance(ranks[:, columns])]
    return max(convincing, key=len, default=[])


def _is_beyond_chance(ranks: np.ndarray) -> bool:
    lengths = np.count_nonzero(ranks, axis=1)
    long_enough = lengths >= FEWEST_ITEMS
    # In a tiny table every row must show it, and in another a good part of them.
    needed = max(len(ranks) / 4, min(len(ranks), FEW_ROWS), 2)
    is_plenty = long_enough.sum() >= needed and lengths.sum() >= FEWEST_RANKS
    return bool(is_plenty) and are_rankings(ranks)


def _longest_run(ranks: np.ndarray) -> list[int]:
    """Return the longest run of neighbouring columns in which most rows are rankings."""
    best = range(0)
    for start in range(ranks.shape[1]):
        rest = ranks[:, start:]
        counts = np.cumsum(rest > 0, axis=1)
        found = _is_ranking(counts, rest.cumsum(axis=1), (rest**2).cumsum(axis=1))
        answered = np.maximum(np.count_nonzero(counts, axis=0), 1)
        lengths = np.flatnonzero(found.sum(axis=0) >= MOST * answered) + 1
        if lengths.max(initial=0) > len(best):
            best = range(start, start + lengths.max())
    return list(best)


def _without_clashes(ranks: np.ndarray) -> list[int]:
    """Drop the column that most often repeats a rank or exceeds all, until rankings are left."""
    columns = list(range(ranks.shape[1]))
    for _ in range(min(_MOST_STRAYS, len(columns) - FEWEST_ITEMS + 1)):
        kept = ranks[:, columns]
        if are_rankings(kept):
            return columns
        repeated = np.array([_repeats(row) for row in kept]) & (kept > 0)
        too_high = kept > np.count_nonzero(kept, axis=1, keepdims=True)
        columns.pop(int((repeated | too_high).sum(axis=0).argmax()))
    return []


def _repeats(row: np.ndarray) -> np.ndarray:
    _, where, times = np.unique(row, return_inverse=True, return_counts=True)
    return times[where] > 1


def counts_up(values: np.ndarray) -> Any:
    """Tell for each column whether whole numbers rise from row to row, as ids do."""
    rising = (np.diff(values, axis=0) > 0).all(axis=0)
    return rising & (values % 1 == 0).all(axis=0) & (len(values) > 1)
