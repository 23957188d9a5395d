"""Means with their 95% intervals."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit


def interval(values: Any) -> tuple[float, float, float]:
    """Return a mean and its 95% t interval; NaN ends for a single value."""
    values = np.asarray(values, float)
    mean, count = values.mean(), len(values)
    half = stdtrit(count - 1, 0.975) * values.std(ddof=1) / np.sqrt(count) if count > 1 else np.nan
    return mean, mean - half, mean + half


def split_interval(values: pd.Series) -> tuple[float, float, float]:
    """Return the mean over agents, and a 95% interval, of values indexed by agent and split.

    One agent's values are alike, and so are one split's, whose agents share a fitted model. So the
    variances of the mean over agents and over splits add, with Welch's degrees of freedom. The
    ends are NaN for a single agent or split.
    """
    means = [values.groupby(level=level, sort=False).mean() for level in ("agent", "split")]
    mean, counts = means[0].mean(), np.array([len(part) for part in means])
    variances = np.array([part.var() for part in means]) / counts
    half = total = variances.sum()
    if total > 0:
        freedom = 1 / ((variances / total) ** 2 / (counts - 1)).sum()
        half = stdtrit(freedom, 0.975) * np.sqrt(total)
    return mean, mean - half, mean + half
