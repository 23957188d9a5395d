"""Naive definitions to test against, and inputs to test on."""

from itertools import combinations

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

CLEAN = """\
user,item,rating
u,a,5
u,b,3.5
u,c,1
v,a,4
v,b,3
v,c,2
w,a,5
w,b,1
w,c,2.5
x,a,1
x,b,2
x,c,4
"""

tables = arrays(
    float,
    array_shapes(min_dims=2, max_dims=2, min_side=1, max_side=9),
    elements=st.sampled_from([np.nan, 1.0, 2.0, 3.0, 4.5, -7.0]),
    fill=st.nothing(),
)


def random_table(n, m, levels=None, p=1.0, seed=0):
    rng = np.random.default_rng(seed)
    scores = rng.random((n, m)) if levels is None else rng.integers(levels, size=(n, m))
    return np.where(rng.random((n, m)) < p, scores, np.nan)


def kendall(x, y):
    both = ~np.isnan(x + y)
    x, y = x[both], y[both]
    if len(x) < 2:
        return np.nan
    agreement = np.sign(x[:, None] - x) * np.sign(y[:, None] - y)
    return np.mean((1 - agreement[np.triu_indices(len(x), 1)]) / 2)


def kendall_matrix(table):
    result = np.zeros((len(table), len(table)))
    for i, j in combinations(range(len(table)), 2):
        result[i, j] = result[j, i] = kendall(table[i], table[j])
    return result


def overlaps(table):
    observed = (~np.isnan(table)).astype(int)
    return observed @ observed.T


def anchor_matrix(features, weights=None, anchors=None):
    n = len(features)
    weights = np.ones((n, n)) if weights is None else weights
    result = np.zeros((n, n))
    for i, j in combinations(range(n), 2):
        gaps = abs(features[i] - features[j])
        usable = [t for t in anchors or range(n) if t not in (i, j) and not np.isnan(gaps[t])]
        both = (weights[i] * weights[j])[usable]
        result[i, j] = result[j, i] = np.average(gaps[usable], weights=both) if usable else np.nan
    return result
