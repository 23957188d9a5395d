"""What several benchmarks share."""

import argparse
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import rankknn_lite as rk

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("NUMBA", "OMP", "OPENBLAS", "MKL")}
# The share of a survey's items that a person ranks. In a sparse one, a quarter of all pairs of
# people share fewer than two items, and so have no Kendall distance.
SURVEYS = {"complete": 1.0, "gappy": 0.7, "sparse": 0.3}
SURVEY_ITEMS = 30
_TASTES = 5  # dimensions behind the star ratings
_TASTE_SPREAD = 0.45  # so that taste varies about as much as quality does


def chosen_parts(parts: list[Callable], names: list[str] | None = None) -> list[Callable]:
    """Return the parts that `names` or else the command line names; all, if none is named."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(by_name)}; the default is all")
    names = parser.parse_args(names).parts or list(by_name)
    if unknown := [name for name in names if name not in by_name]:
        parser.error(f"{unknown[0]} is not one of {', '.join(by_name)}")
    return [part for part in parts if part.__name__ in names]


def gigabytes(maxrss: int) -> float:
    """Convert a process's ``ru_maxrss``, which macOS gives in bytes and Linux in kibibytes."""
    return maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def survey(n: int, kind: str) -> rk.Rankings:
    """Simulate `n` people on a plane, for one of the `SURVEYS`."""
    return rk.simulate(n, SURVEY_ITEMS, d=2, p=SURVEYS[kind], temperature=0.5, rng=0).rankings


def ratings(
    n: int = 6000, m: int = 3700, size: int = 1_000_000, levels: int = 5, taste: float = 1.0
) -> rk.Rankings:
    """Make star ratings with long-tailed activity and popularity, and tastes of given strength."""
    rng = np.random.default_rng(0)
    activity = rng.lognormal(sigma=1, size=n)
    fame = rng.lognormal(sigma=1.2, size=m)
    # Twice as many cells as needed are drawn, because some repeat.
    rows = rng.choice(n, 2 * size, p=activity / activity.sum())
    columns = rng.choice(m, 2 * size, p=fame / fame.sum())
    rows, columns = np.divmod(pd.unique(rows * m + columns)[:size], m)
    tastes = rng.normal(scale=_TASTE_SPREAD, size=(n, _TASTES))
    traits = rng.normal(scale=_TASTE_SPREAD, size=(m, _TASTES))
    quality = rng.normal(scale=0.5, size=m)
    noise = rng.normal(scale=0.8, size=len(rows))
    utility = quality[columns] + noise
    utility += taste * (tastes[rows] * traits[columns]).sum(axis=1)
    stars = pd.cut(utility.clip(-2, 2), levels, labels=False) + 1
    return rk.Rankings.from_entries(pd.RangeIndex(n), pd.RangeIndex(m), rows, columns, stars)


def surprise_trainset(rankings: rk.Rankings, values: np.ndarray | None = None) -> Any:
    """Hand ratings to Surprise, with positions as labels and no clipping of predictions."""
    import surprise

    values = rankings.ratings if values is None else values
    frame = pd.DataFrame({"agent": rankings.rows, "item": rankings.indices, "value": values})
    reader = surprise.Reader(rating_scale=(-1e9, 1e9))
    return surprise.Dataset.load_from_df(frame, reader).build_full_trainset()
