"""The default model: a map for neighbours, and factors for predictions."""

import warnings
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from rankknn_lite._support.threads import single_blas_thread
from rankknn_lite.latent.factors import Factors
from rankknn_lite.latent.geometry import Likelihood, Map, Settings, choices, fit_map
from rankknn_lite.latent.profiles import Profiles, groups
from rankknn_lite.models.base import Model
from rankknn_lite.neighbors import KendallMetric, Query, nearest
from rankknn_lite.rankings import Rankings


class LatentModel(Model):
    """A map of agents and items, and a Bayesian factor model. Ours, not the paper's.

    The map gives positions and neighbours. The factors give scores and probabilities, so the votes
    that `explain` lists support a prediction but do not produce it. Each of the two is fitted when
    it is first needed, and neither depends on `rng`.
    """

    def __init__(self, rankings, k=None, shrink=True, max_iter=2000, **given) -> None:  # noqa
        super().__init__(rankings, "latent", k)
        self._shrink, self._given, self._max_iter = shrink, given, max_iter

    @property
    def k(self) -> int:
        """How many neighbours `explain` consults."""
        return self._given_k or 40

    @property
    def settings(self) -> Settings:
        """The map's dimension `d`, `penalty` and `bias_penalty`."""
        return self._map.settings

    @property
    def converged(self) -> bool:
        """Whether the fit of the map converged."""
        return self._map.converged

    @property
    def agent_positions(self) -> pd.DataFrame:
        """The agents' coordinates, up to rotation and reflection; see `positions`."""
        return self.positions(None)

    @property
    def item_positions(self) -> pd.DataFrame:
        """The items' coordinates on the same map; NaN if nobody ranked the item."""
        known = self.rankings.item_counts > 0
        return _table(self._map.items[:, :-1], known, self.rankings.items).reindex(self._items)

    @property
    def item_biases(self) -> pd.Series:
        """The utility that each item has for everyone, wherever they stand."""
        return pd.Series(self._map.items[:, -1], self.rankings.items).reindex(self._items)

    def positions(self, agents: Any) -> pd.DataFrame:
        """Return the coordinates of some agents, or place newcomers on the map.

        They are NaN for an agent with no preference among the items that others ranked.
        """
        query = self._query(agents)
        return _table(self._place(query), self._personal(query), query.rankings.agents)

    def metric(self, query: Query) -> np.ndarray:
        """Return the distances between profiles; NaN where nothing links two agents."""
        profiles, theirs, (agent_groups, item_groups) = self._neighborhood
        own = query.rankings
        with single_blas_thread():
            mine = profiles(self._place(query), choices(own), self._shrink)
        distances = cdist(mine, theirs)
        reached = np.zeros((len(own), len(agent_groups) + len(item_groups)), bool)
        reached[own.rows, item_groups[own.indices]] = self._personal(query)[own.rows]
        distances[~reached[:, agent_groups]] = np.nan
        return distances.round(9, out=distances)

    @cached_property
    @single_blas_thread()
    def _map(self) -> Map:
        fitted = fit_map(self.rankings, self._given, self._max_iter)
        if not fitted.converged:
            message = f"the latent fit has not converged in {self._max_iter} steps; raise max_iter"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        # Rounding may have parted identical rankings.
        twins = [self._row_of[order] for order in _orders(self.rankings)]
        return fitted._replace(agents=fitted.agents[twins])

    @cached_property
    def _row_of(self) -> dict[bytes, int]:
        return {order: row for row, order in enumerate(_orders(self.rankings))}

    @cached_property
    @single_blas_thread()
    def _neighborhood(self) -> tuple[Profiles, np.ndarray, list[np.ndarray]]:
        placed = self._personal(Query(self.rankings, np.arange(len(self.rankings))))
        profiles = Profiles(self._map)
        vectors = profiles(self._map.agents, choices(self.rankings), self._shrink)
        return profiles, np.where(placed[:, None], vectors, np.nan), groups(self.rankings)

    @cached_property
    @single_blas_thread()
    def _factors(self) -> Factors:
        return Factors(self.rankings)

    def _personal(self, query: Query) -> np.ndarray:
        """Return which agents hold a preference among items that others ranked."""
        own = query.rankings
        others = self.rankings.item_counts[own.indices] - (query.rows >= 0)[own.rows]
        return own.keep(others > 0).depths > 1

    def _place(self, query: Query) -> np.ndarray:
        """Return positions. A newcomer takes its twin's, or else moves while the items stay."""
        fitted, own = self._map, query.rankings
        if (query.rows >= 0).all():
            return fitted.agents[query.rows]
        twins = np.array([self._row_of.get(order, -1) for order in _orders(own)])
        # The loss has local minima, so a newcomer starts at the agent who ranks most like it.
        alike = nearest(KendallMetric(self.rankings, True), query, len(self.rankings), 1)[0][:, 0]
        places = fitted.agents[np.where(twins >= 0, twins, alike)]
        for row in np.flatnonzero(twins < 0):
            likelihood, start = Likelihood(own.take([row])), fitted._replace(agents=places[[row]])
            places[row] = likelihood.descend(start, self._max_iter, move_items=False).agents
        return places

    def _scores(self, query: Query) -> np.ndarray:
        return np.einsum("ik,jk->ij", self._factors.agents(query.rankings)[0], self._factors.items)

    def _support(self, query: Query) -> tuple[np.ndarray, None, np.ndarray]:
        return self._scores(query), None, self._personal(query)

    def _prob(self, query: Query, slots: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self._factors.prob(query.rankings, slots, a, b)

    def _facts(self) -> dict[str, Any]:
        return {**self.settings._asdict(), "converged": self.converged}


def _orders(rankings: Rankings) -> list[bytes]:
    """Return a key for each agent, equal for identical rankings."""
    entries = np.column_stack([rankings.indices, rankings.levels])
    return [entries[start:stop].tobytes() for start, stop in pairwise(rankings.indptr)]


def _table(positions: np.ndarray, known: np.ndarray, labels: pd.Index) -> pd.DataFrame:
    axes = [f"x{axis + 1}" for axis in range(positions.shape[1])]
    return pd.DataFrame(np.where(known[:, None], positions, np.nan), labels, axes)
