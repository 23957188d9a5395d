"""Each method's distance, a block of agents at a time, and the one rule that picks the nearest."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from rankknn_lite._checks import fits_in_memory
from rankknn_lite._kernels.anchor import Profiles, anchor_block
from rankknn_lite._kernels.kendall import kendall_block
from rankknn_lite._kernels.runtime import spans, threaded
from rankknn_lite._progress import progress
from rankknn_lite.rankings import Rankings

HALF_TRUST = 25  # the overlap at which a distance gets half its full weight
BLOCK_CELLS = 16_000_000
_KEPT_FEATURES = 80_000_000  # 640 MB with their weights; more are computed anew for each block


class Query(NamedTuple):
    """Agents to answer for, and their rows in the fitted rankings (-1 for a newcomer)."""

    rankings: Rankings
    rows: np.ndarray

    def part(self, span: slice) -> "Query":
        """Return some of the agents."""
        if span == slice(0, len(self.rows)):
            return self  # kernels recognise the fitted rankings, and then do half the work
        return Query(self.rankings.take(span), self.rows[span])


Metric: TypeAlias = Callable[[Query], np.ndarray]
"""Maps agents to their distances from all fitted agents, NaN where undefined."""


def trust(overlap: np.ndarray) -> np.ndarray:
    """Return the weight of evidence from `overlap` shared items."""
    return overlap / (overlap + HALF_TRUST)


@dataclass
class KendallMetric:
    """NK, as in the paper's Algorithm 1; with `shrink`, pulled toward ½ where overlap is thin."""

    rankings: Rankings
    shrink: bool

    def __call__(self, query: Query) -> np.ndarray:
        """Return the distances."""
        distance, overlap = kendall_block(query.rankings, self.rankings)

        def pull(rows: slice) -> None:
            distance[rows] = 0.5 + (distance[rows] - 0.5) * trust(overlap[rows])

        if self.shrink:
            threaded(pull, spans(len(distance), 250_000 / len(self.rankings)))
        return distance


class AnchorMetric:
    """D, as in the paper's Algorithm 2; with `shrink`, anchors are weighted by overlap."""

    def __init__(self, rankings: Rankings, shrink: bool, anchor_rows: np.ndarray) -> None:
        self.rankings, self.shrink = rankings, shrink
        n, count = len(rankings), len(anchor_rows)
        self.anchors = rankings if count == n else rankings.take(anchor_rows)
        self.column_of = np.full(n + 1, -1)  # the extra place answers for a newcomer's row, -1
        self.column_of[anchor_rows] = np.arange(count)

    def __call__(self, query: Query) -> np.ndarray:
        """Return the distances."""
        n, count = len(self.rankings), len(self.anchors)
        if n * count <= _KEPT_FEATURES:
            mine = self._kept
            if query.rankings is not self.rankings:
                mine = mine.part(query.rows) if (query.rows >= 0).all() else self._profiles(query)
            distances = anchor_block(mine, self._kept)
        else:
            mine, everyone = self._profiles(query), Query(self.rankings, np.arange(n))
            distances = np.empty((len(query.rows), n))
            for span in progress(spans(n, BLOCK_CELLS / count), "anchor distances"):
                distances[:, span] = anchor_block(mine, self._profiles(everyone.part(span)))
        # Six decimals are what single precision supports; beyond them, equal would not tie.
        return distances.round(6, out=distances)

    @cached_property
    def _kept(self) -> Profiles:
        n = len(self.rankings)
        if self.anchors is not self.rankings:
            return self._profiles(Query(self.rankings, np.arange(n)))
        # With all agents as anchors the features are symmetric, so half the blocks suffice.
        profiles = Profiles.blank(np.arange(n), n)
        blocks = [(span.start, self.rankings.take(span)) for span in spans(n, BLOCK_CELLS**0.5)]
        for (top, a), (left, b) in combinations_with_replacement(blocks, 2):
            features, weights = self._features(a, b)
            profiles.put(top, left, features, weights)
            if top != left:
                profiles.put(left, top, features.T, weights.T)
        return profiles

    def _profiles(self, query: Query) -> Profiles:
        profiles = Profiles.blank(self.column_of[query.rows], len(self.anchors))
        for span in spans(len(query.rows), BLOCK_CELLS / len(self.anchors)):
            profiles.put(span.start, 0, *self._features(query.part(span).rankings, self.anchors))
        return profiles

    def _features(self, agents: Rankings, anchors: Rankings) -> tuple[np.ndarray, np.ndarray]:
        features, overlap = kendall_block(agents, anchors)
        return features, trust(overlap.astype(np.float32)) if self.shrink else np.ones(1)


@dataclass
class CosineMetric:
    """One minus the cosine of mean-centred ratings, or of centred ranks if there are none."""

    rankings: Rankings
    shrink: bool

    def __call__(self, query: Query) -> np.ndarray:
        """Return the distances."""
        mine, theirs = self._vectors(query.rankings), self._fitted
        cosine, overlap = (a @ b for a, b in zip(mine, theirs, strict=True))
        if isinstance(cosine, csr_array):
            cosine, overlap = cosine.toarray(), overlap.toarray()
        distance = 1 - (cosine * trust(overlap) if self.shrink else cosine)
        flat = (query.rankings.depths < 2)[:, None] | (self.rankings.depths < 2)
        distance[flat | (overlap < 2)] = np.nan
        return distance.round(9) + 0.0

    @cached_property
    def _fitted(self) -> list:
        return [table.T for table in self._vectors(self.rankings)]

    def _vectors(self, rankings: Rankings) -> list:
        """Return each agent's unit vector of centred values, and its vector of ones."""
        rows = rankings.rows
        values = rankings.standings if rankings.ratings is None else rankings.ratings
        values = values - np.bincount(rows, values)[rows] / rankings.lengths[rows]
        values /= np.maximum(np.sqrt(np.bincount(rows, values**2)), 1e-300)[rows]
        tables = [rankings.sparse(data) for data in (values, np.ones(rankings.size))]
        dense = self.rankings.size > 0.08 * np.prod(self.rankings.shape)
        return [table.toarray() for table in tables] if dense else tables


@dataclass
class PositionMetric:
    """Euclidean distance between known positions: the oracle of a simulation."""

    rankings: Rankings
    positions: np.ndarray

    def __call__(self, query: Query) -> np.ndarray:
        """Return the distances."""
        if (query.rows < 0).any():
            raise ValueError("the oracle does not know a newcomer's position; fit another method")
        return cdist(self.positions[query.rows], self.positions)


def nearest(metric: Metric, query: Query, n: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Find each agent's `k` nearest among `n` fitted agents.

    An agent is never its own neighbour, an undefined distance never makes one, and equal
    distances go in the order of the fitted rows.

    Returns
    -------
    rows, distances : numpy.ndarray
        Shape (agents, k), nearest first; -1 and NaN once an agent runs out of neighbours.
    """
    count, k = len(query.rows), min(k, n)
    what = f"{k:,} neighbours for each of {count:,} agents"
    fits_in_memory(what, 100 * count * k, "lower k, or ask for some agents at a time with agents=")
    rows, distances = np.full((count, k), -1), np.full((count, k), np.nan)

    def fill(span: slice) -> None:
        block = metric(query.part(span))

        def pick(part: slice) -> None:
            for agent, distance in enumerate(block[part], span.start + part.start):
                distance[np.isnan(distance)] = np.inf
                if query.rows[agent] >= 0:
                    distance[query.rows[agent]] = np.inf
                limit = min(np.partition(distance, k - 1)[k - 1], np.finfo(float).max)
                close = np.flatnonzero(distance <= limit)
                close = close[np.argsort(distance[close], kind="stable")[:k]]
                rows[agent, : len(close)], distances[agent, : len(close)] = close, distance[close]

        threaded(pick, spans(len(block), BLOCK_CELLS / 4 / n))

    for span in progress(spans(count, BLOCK_CELLS / n), "finding neighbours"):
        fill(span)
    return rows, distances
