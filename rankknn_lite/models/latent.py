"""The model that predicts from fitted positions."""

import warnings
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import expit

from rankknn_lite._checks import fits_in_memory
from rankknn_lite.completion import borda
from rankknn_lite.latent.directions import singular_vectors
from rankknn_lite.latent.factors import Factors, fit_factors
from rankknn_lite.latent.geometry import Likelihood, Settings, fit_geometry
from rankknn_lite.latent.selection import Validation, cold_start
from rankknn_lite.models.base import Model
from rankknn_lite.neighbors import KendallMetric, Query, nearest
from rankknn_lite.rankings import Rankings


class LatentModel(Model):
    """A map of agents and items, fitted by penalised maximum likelihood. Ours, not the paper's.

    Neighbours are the nearest agents on the map. Scores blend the map with a factor model and with
    popularity, and their differences are log odds. `explain` shows what the neighbours said, which
    supports a prediction but does not produce it.

    Attributes
    ----------
    settings : Settings
        The dimension `d`, `penalty` and `bias_penalty` in use.
    converged : bool
        Whether the fit converged.
    """

    def __init__(
        self, rankings: Rankings, k: int | None, shrink: bool, given: dict[str, Any],
        max_iter: int, validation: tuple[float, int],
    ) -> None:  # fmt: skip
        super().__init__(rankings, "latent", k)
        (n, m), d = rankings.shape, given.get("d", 20)
        size = 150 * rankings.size + 400 * d * (n + m) + 20_000 * m
        fits_in_memory("the latent fit", size, "use method='anchor' with anchors=512")
        self._shrink, self._max_iter, self._share_and_seed = shrink, max_iter, validation
        all_given = len(given) == len(Settings._fields)
        self.settings = Settings(**given) if all_given else self._validation.choose(given)
        start = cold_start(singular_vectors(self.rankings, self.settings.d), self.settings)
        self._geometry = fit_geometry(Likelihood(self.rankings), start, max_iter)
        self.converged = self._geometry.converged
        if not self.converged:
            message = f"the latent fit has not converged in {max_iter} steps; raise max_iter"
            warnings.warn(message, RuntimeWarning, stacklevel=3)

    @property
    def k(self) -> int:
        """How many neighbours `explain` consults."""
        return self._given_k or 40

    @property
    def agent_positions(self) -> pd.DataFrame:
        """The agents' coordinates, defined up to rotation and reflection."""
        return _coordinates(self._geometry.agents, self.rankings.agents).reindex(self._agents)

    @property
    def item_positions(self) -> pd.DataFrame:
        """The items' coordinates on the same map."""
        return _coordinates(self._geometry.items, self.rankings.items).reindex(self._items)

    @property
    def item_biases(self) -> pd.Series:
        """The utility that each item has for everyone, wherever they stand."""
        return pd.Series(self._geometry.biases, self.rankings.items).reindex(self._items)

    def positions(self, agents: Any) -> pd.DataFrame:
        """Return the coordinates of some agents, or place newcomers on the map."""
        query = self._query(agents)
        return _coordinates(self._place(query), query.rankings.agents)

    def metric(self, query: Query) -> np.ndarray:
        """Return distances on the map; with `shrink`, lengthened by each position's uncertainty."""
        squared = cdist(self._place(query), self._geometry.agents, "sqeuclidean")
        squared += self._blur(query)[:, None]
        squared += self._fitted_blur
        return np.sqrt(squared, out=squared).round(9, out=squared)

    def _blur(self, query: Query) -> np.ndarray:
        """Return each agent's uncertainty; NaN if it prefers nothing that others have ranked."""
        own = query.rankings
        others = self.rankings.item_counts[own.indices] - (query.rows >= 0)[own.rows]
        shared = own.keep(others > 0)
        blur = self._geometry.uncertainty(shared.lengths) * self._shrink
        return np.where(shared.depths > 1, blur, np.nan)

    @cached_property
    def _fitted_blur(self) -> np.ndarray:
        return self._blur(Query(self.rankings, np.arange(len(self.rankings))))

    def _place(self, query: Query) -> np.ndarray:
        fitted = self._geometry
        if (query.rows >= 0).all():
            return fitted.agents[query.rows]
        # The loss has local minima, so a newcomer starts at the agent who ranks most like it.
        twins = nearest(KendallMetric(self.rankings, True), query, len(self.rankings), 1)[0]
        places = np.where(twins >= 0, fitted.agents[twins[:, 0]], 0)
        for row in range(len(places)):
            likelihood = Likelihood(query.rankings.take([row]))
            start = replace(fitted, agents=places[[row]])
            places[row] = fit_geometry(likelihood, start, self._max_iter, move_items=False).agents
        return places

    @cached_property
    def _validation(self) -> Validation:
        return Validation(self.rankings, *self._share_and_seed)

    @cached_property
    def _blend(self) -> tuple[np.ndarray, Factors]:
        """Fit what only predictions need, when they are first asked for."""
        weights = self._validation.blend(self.settings)
        del self._validation
        return weights, fit_factors(self.rankings)

    def _scores(self, query: Query) -> np.ndarray:
        (on_map, on_factors, on_popularity), factors = self._blend
        scores = on_map * self._geometry.utilities(self._place(query))
        linear = np.einsum("ik,jk->ij", factors.agents(query.rankings), factors.items)
        return scores + on_factors * linear + on_popularity * self._popularity

    def _support(self, query: Query) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        voters = self._voters(query)[0]
        votes = next(borda(self.rankings, voters, self._popularity, [self.k]))[1]
        return self._scores(query), votes, voters[:, 0] >= 0

    def _prob(self, query: Query, slots: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        scores = self._scores(query)
        return expit(scores[slots, a] - scores[slots, b])

    def _facts(self) -> dict[str, Any]:
        return {**self.settings._asdict(), "converged": self.converged}


def _coordinates(positions: np.ndarray, labels: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(positions, labels, [f"x{axis + 1}" for axis in range(positions.shape[1])])
