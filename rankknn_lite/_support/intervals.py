"""Means with their 95% intervals."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

_UPPER = 0.975  # the quantile at which a 95% interval ends


def interval(values: Any) -> tuple[float, float, float]:
    """Return a mean and its 95% t interval; NaN ends for a single value."""
    values = np.asarray(values, float)
    mean = values.mean()
    count = len(values)
    if count < 2:
        return mean, np.nan, np.nan
    half = stdtrit(count - 1, _UPPER) * values.std(ddof=1) / np.sqrt(count)
    return mean, mean - half, mean + half


def split_interval(values: pd.Series) -> tuple[float, float, float]:
    """Return the mean over agents, and a 95% interval, of values indexed by agent and split.

    One agent's values are alike, and so are one split's, whose agents share a fitted model. So the
    variances of the mean over agents and over splits add, with Welch's degrees of freedom. The
    ends are NaN for a single agent or split.
    """
    means = [values.groupby(level=level, sort=False).mean() for level in ("agent", "split")]
    mean = means[0].mean()
    counts = np.array([len(part) for part in means])
    variances = np.array([part.var() for part in means]) / counts
    total = variances.sum()
    half = total  # zero if nothing varies, and NaN if nothing could
    if total > 0:
        freedom = 1 / ((variances / total) ** 2 / (counts - 1)).sum()
        half = stdtrit(freedom, _UPPER) * np.sqrt(total)
    return mean, mean - half, mean + half
