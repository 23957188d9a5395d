"""What several benchmarks share."""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import rankknn_lite as rk

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("NUMBA", "OMP", "OPENBLAS", "MKL")}


def chosen_parts(parts: list[Callable], names: list[str] | None = None) -> list[Callable]:
    """Return the parts that `names` or else the command line names; all, if none is named."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(by_name)}; the default is all")
    names = parser.parse_args(names).parts or list(by_name)
    if unknown := [name for name in names if name not in by_name]:
        parser.error(f"{unknown[0]} is not one of {', '.join(by_name)}")
    return [part for part in parts if part.__name__ in names]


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
