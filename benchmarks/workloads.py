"""Inputs that several benchmarks share."""

from typing import Any

import numpy as np
import pandas as pd

import rankknn_lite as rk


def ratings(
    n: int = 6000, m: int = 3700, size: int = 1_000_000, levels: int = 5, taste: float = 1.0
) -> rk.Rankings:
    """Make star ratings with long-tailed activity and popularity, and tastes of given strength."""
    rng = np.random.default_rng(0)
    activity, fame = rng.lognormal(0, 1, n), rng.lognormal(0, 1.2, m)
    rows = rng.choice(n, 2 * size, p=activity / activity.sum())
    columns = rng.choice(m, 2 * size, p=fame / fame.sum())
    rows, columns = np.divmod(pd.unique(rows * m + columns)[:size], m)
    tastes, traits = rng.normal(0, 0.45, (n, 5)), rng.normal(0, 0.45, (m, 5))
    utility = rng.normal(0, 0.5, m)[columns] + rng.normal(0, 0.8, len(rows))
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
