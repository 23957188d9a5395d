"""Each method's distance, a block of agents at a time, and the one rule that picks the nearest."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from rankknn_lite import _kernels
from rankknn_lite._support.blocks import blocks, spans
from rankknn_lite._support.checks import fits_in_memory
from rankknn_lite._support.progress import progress
from rankknn_lite._support.threads import threaded
from rankknn_lite.distances import kendall_block, mutual_profiles
from rankknn_lite.methods import name_of
from rankknn_lite.rankings import Rankings

HALF_TRUST = 25  # the overlap at which a distance gets half its full weight
_CACHED_CELLS = 250_000  # a table of this size stays in the processor's cache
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
    kendall: Callable = kendall_block

    def __call__(self, query: Query) -> np.ndarray:
        """Return the distances."""
        distance, overlap = self.kendall(query.rankings, self.rankings)

        def pull(rows: slice) -> None:
            distance[rows] = 0.5 + (distance[rows] - 0.5) * trust(overlap[rows])

        if self.shrink:
            threaded(pull, spans(len(distance), _CACHED_CELLS / len(self.rankings)))
        return distance


class AnchorMetric:
    """D, as in the paper's Algorithm 2; with `shrink`, anchors are weighted by overlap."""

    def __init__(
        self,
        rankings: Rankings,
        shrink: bool,
        anchors: np.ndarray | None = None,
        kendall: Callable = kendall_block,
    ) -> None:
        self.rankings = rankings
        self.shrink = shrink
        self.kendall = kendall
        anchor_rows = np.arange(len(rankings)) if anchors is None else anchors
        n, count = len(rankings), len(anchor_rows)
        self.anchors = rankings if count == n else rankings.take(anchor_rows)
        self.column_of = np.full(n + 1, -1)  # the extra place answers for a newcomer's row, -1
        self.column_of[anchor_rows] = np.arange(count)

    def __call__(self, query: Query) -> np.ndarray:
        """Return the distances."""
        n, count = len(self.rankings), len(self.anchors)
        kept, fitted = n * count <= _KEPT_FEATURES, (query.rows >= 0).all()
        if kept and fitted and 2 * len(query.rows) > n:  # one triangle of all is then less work
            distances = _kernels.anchor.anchor_block(self._kept, self._kept)[query.rows]
        elif kept:
            mine = self._kept.part(query.rows) if fitted else self._profiles(query)
            distances = _kernels.anchor.anchor_block(mine, self._kept)
        else:
            mine, everyone = self._profiles(query), Query(self.rankings, np.arange(n))
            distances = np.empty((len(query.rows), n))
            for span in progress(blocks(n, count), "anchor distances"):
                theirs = self._profiles(everyone.part(span))
                distances[:, span] = _kernels.anchor.anchor_block(mine, theirs)
        # Six decimals are what single precision supports; beyond them, equal would not tie.
        return distances.round(6, out=distances)

    @cached_property
    def _kept(self) -> "_kernels.anchor.Profiles":
        everyone = Query(self.rankings, np.arange(len(self.rankings)))
        if self.anchors is not self.rankings:
            return self._profiles(everyone)

        def features(rows: slice, columns: slice) -> tuple[np.ndarray, np.ndarray]:
            agents = everyone.part(rows).rankings
            anchors = agents if rows == columns else everyone.part(columns).rankings
            return self._features(agents, anchors)

        return mutual_profiles(len(self.rankings), features, symmetric=True)

    def _profiles(self, query: Query) -> "_kernels.anchor.Profiles":
        profiles = _kernels.anchor.Profiles.blank(self.column_of[query.rows], len(self.anchors))
        for span in blocks(len(query.rows), len(self.anchors)):
            profiles.put(span.start, 0, *self._features(query.part(span).rankings, self.anchors))
        return profiles

    def _features(self, agents: Rankings, anchors: Rankings) -> tuple[np.ndarray, np.ndarray]:
        features, overlap = self.kendall(agents, anchors)
        return features, trust(overlap.astype(np.float32)) if self.shrink else np.ones(1)


@dataclass
class CosineMetric:
    """One minus the cosine of mean-centred ratings, or of centred ranks if there are none."""

    rankings: Rankings
    shrink: bool

    def __call__(self, query: Query) -> np.ndarray:
        """Return the distances."""
        mine = self._fitted if query.rankings is self.rankings else self._vectors(query.rankings)
        cosine, overlap = (a @ b.T for a, b in zip(mine, self._fitted, strict=True))
        if isinstance(cosine, csr_array):
            cosine, overlap = cosine.toarray(), overlap.toarray()
        distance = 1 - (cosine * trust(overlap.astype(float)) if self.shrink else cosine)
        flat = (query.rankings.depths < 2)[:, None] | (self.rankings.depths < 2)
        distance[flat | (overlap < 2)] = np.nan
        return distance.round(9) + 0.0

    @cached_property
    def _fitted(self) -> list:
        return self._vectors(self.rankings)

    def _vectors(self, rankings: Rankings) -> list:
        """Return each agent's unit vector of centred values, and its vector of ones."""
        rows = rankings.rows
        values = rankings.standings if rankings.ratings is None else rankings.ratings
        values = values - np.bincount(rows, values)[rows] / rankings.lengths[rows]
        values /= np.maximum(np.sqrt(np.bincount(rows, values**2)), 1e-300)[rows]
        tables = [rankings.sparse(data) for data in (values, np.ones(rankings.size, np.float32))]
        dense = self.rankings.size > 0.08 * np.prod(self.rankings.shape)
        return [table.toarray() for table in tables] if dense else tables


class OracleMetric:
    """Euclidean distance between known `positions`, which are indexed by agent."""

    def __init__(self, rankings: Rankings, shrink: bool, positions: pd.DataFrame) -> None:
        self.positions = positions.reindex(rankings.agents).to_numpy()

    def __call__(self, query: Query) -> np.ndarray:
        """Return the distances."""
        if (query.rows < 0).any():
            raise ValueError("the oracle does not know a newcomer's position; fit another method")
        return cdist(self.positions[query.rows], self.positions)


class FunctionMetric:
    """The distances that a user's function gives for all agents at once."""

    def __init__(self, rankings: Rankings, function: Callable) -> None:
        self.name, n = name_of(function), len(rankings)
        self.distances = np.asarray(function(rankings))
        if self.distances.shape != (n, n) or self.distances.dtype.kind not in "biuf":
            raise ValueError(
                f"{self.name} must return numbers of shape ({n}, {n}), a distance for each pair of "
                f"agents, got {self.distances.dtype} of shape {self.distances.shape}"
            )
        if (np.isfinite(self.distances).sum(axis=1) < 2).mean() > 0.5:
            warnings.warn(
                f"{self.name} leaves most agents without any distance, and so without neighbours. "
                "Does it allow for unranked items (NaN), such as those held out for a test?",
                stacklevel=2,
            )

    def __call__(self, query: Query) -> np.ndarray:
        """Return the distances."""
        if (query.rows < 0).any():
            raise ValueError(
                f"{self.name} knows only the fitted agents; fit it again with the newcomers "
                "among the rankings"
            )
        return self.distances[query.rows]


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
            costs = np.where(np.isnan(block[part]), np.inf, block[part])
            own = query.rows[span][part]
            costs[own >= 0, own[own >= 0]] = np.inf
            limits = np.minimum(np.partition(costs, k - 1)[:, k - 1], np.finfo(float).max)
            for row, distance in enumerate(costs):
                agent = span.start + part.start + row
                close = np.flatnonzero(distance <= limits[row])
                close = close[np.argsort(distance[close], kind="stable")[:k]]
                rows[agent, : len(close)], distances[agent, : len(close)] = close, distance[close]

        threaded(pick, spans(len(block), _CACHED_CELLS / n))

    for span in progress(blocks(count, n), "finding neighbours"):
        fill(span)
    return rows, distances
