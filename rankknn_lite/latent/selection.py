"""Choosing the latent method's settings and blend on a validation split."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.optimize import minimize

from rankknn_lite._progress import progress
from rankknn_lite.completion import popularity
from rankknn_lite.holdout import sample_pairs, validation_split
from rankknn_lite.latent.directions import singular_vectors
from rankknn_lite.latent.factors import fit_factors
from rankknn_lite.latent.geometry import (
    Geometry,
    Likelihood,
    Settings,
    fit_geometry,
)
from rankknn_lite.rankings import Rankings

LADDERS: dict[str, Sequence[float]] = {
    "bias_penalty": (0.1, 2.0, 1000.0),
    "penalty": (0.03, 0.06, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0),
    "d": (1, 2, 3, 5, 7, 10, 14, 20),
}
_MOST_DIMENSIONS = 20
START = Settings(d=2, penalty=1.0, bias_penalty=2.0)
_FEWEST_PAIRS = 30
_FEWEST_FOR_FACTORS = 300  # observations
_LOG_ODDS_PER_SCORE = 1.5  # 1.7 / √(2 · noise), at a typical noise variance of 0.65
_WORTHWHILE = 2e-5  # the least fall in log loss that justifies a move


class Validation:
    """Held-out pairs from inside the training data, and the maps fitted without them."""

    def __init__(self, rankings: Rankings, share: float, seed: int) -> None:
        enough = _enough_agents(rankings, seed)
        self.train, self.held = (r.take(enough) for r in validation_split(rankings, share, seed))
        lengths = self.held.lengths[self.held.lengths > 1]
        draws = min(300_000, 2 * lengths @ (lengths - 1)) / max(len(lengths), 1)
        self.draws = int(np.clip(draws, 1, 300))
        self.pairs = sample_pairs(self.held, self.draws, seed)
        self.strict = self.pairs.outcome != 0.5
        # An agent's c held-out items hold about c - 1 independent comparisons.
        self.evidence = (lengths - 1).sum() * self.strict.sum() / max(len(self.strict), 1)
        self.fits: dict[Settings, tuple[np.ndarray, Geometry]] = {}

    def choose(self, given: dict[str, float]) -> Settings:
        """Climb along one setting's ladder at a time, keeping those that were `given`."""
        best = START._replace(**given)  # type: ignore[arg-type]
        if self.evidence < _FEWEST_PAIRS:
            return best
        rounds = [(name, LADDERS[name]) for name in ("d", "bias_penalty", "penalty") * 2]
        for name, ladder in progress([*rounds, ("d", range(1, 13))], "choosing settings"):
            if name not in given and getattr(best, name) in ladder:
                best = self._climb(best, name, list(ladder))
        return best

    def blend(self, settings: Settings) -> np.ndarray:
        """Weigh the map, the factors and popularity, so that score differences are log odds."""
        if self.evidence < _FEWEST_PAIRS:
            # Unchecked, the map overfits many short rankings, and the factors ignore a toy's few.
            many = self.train.size >= _FEWEST_FOR_FACTORS
            return np.array([0.0, _LOG_ODDS_PER_SCORE, 0.0] if many else [1.0, 0.0, 0.0])
        factors = fit_factors(self.train)
        linear = factors.agents(self.train)[self.held.rows] * factors.items[self.held.indices]
        utilities = self._fit(settings)[1].utilities_at(self.held)
        gaps = self._gaps([utilities, linear.sum(axis=1), self._popularity])
        # Strict pairs set the direction. All pairs, with a tie as ½, set the confidence.
        # With little evidence the factors lead, because they are the hardest to overfit.
        weights = self._logistic(gaps[self.strict], self.pairs.outcome[self.strict], [0, 1, 0])
        return weights * self._logistic(gaps @ weights[:, None], self.pairs.outcome, [1])

    def _climb(self, best: Settings, name: str, ladder: list[float]) -> Settings:
        for direction in (-1, 1):
            while 0 <= (step := ladder.index(getattr(best, name)) + direction) < len(ladder):
                trial = best._replace(**{name: ladder[step]})  # type: ignore[arg-type]
                gains = self._fit(best)[0] - self._fit(trial)[0]
                # A spare dimension fills with noise and spoils the neighbours, so a new one has
                # to gain more than a standard error.
                doubt = gains.std() / np.sqrt(len(gains)) if trial.d > best.d else 0
                if gains.mean() <= doubt + (_WORTHWHILE if trial.d >= best.d else 0):
                    break
                best = trial
        return best

    def _fit(self, settings: Settings) -> tuple[np.ndarray, Geometry]:
        """Return each validation agent's log loss, and the map that has it."""
        if settings not in self.fits:
            known = settings.d <= _MOST_DIMENSIONS
            vectors = self._vectors if known else singular_vectors(self.train, settings.d)
            geometry = fit_geometry(self._likelihood, cold_start(vectors, settings), 80, 5e-7)
            gaps = self._gaps([geometry.utilities_at(self.held), self._popularity])
            weights = self._logistic(gaps[self.strict], self.pairs.outcome[self.strict], [1, 1])
            surprise = (gaps * weights).sum(axis=1) * (1 - 2 * self.pairs.outcome)
            losses = np.where(self.strict, np.logaddexp(0, surprise), 0)
            self.fits[settings] = losses.reshape(-1, self.draws).mean(axis=1), geometry
        return self.fits[settings]

    @cached_property
    def _likelihood(self) -> Likelihood:
        return Likelihood(self.train)

    @cached_property
    def _vectors(self) -> tuple[np.ndarray, np.ndarray]:
        return singular_vectors(self.train, _MOST_DIMENSIONS)

    @cached_property
    def _popularity(self) -> np.ndarray:
        return popularity(self.train)[self.held.indices]

    def _gaps(self, predictions: list[np.ndarray]) -> np.ndarray:
        table = np.column_stack(predictions)
        return table[self.pairs.first] - table[self.pairs.second]

    def _logistic(self, gaps: np.ndarray, outcome: np.ndarray, mix: list[int]) -> np.ndarray:
        """Return the weights of a logistic regression that leans toward the proportions `mix`."""
        spread = np.maximum(np.sqrt((gaps**2).mean(axis=0)), 1e-6)
        columns, count = np.ascontiguousarray((gaps / spread).T), len(spread)
        prior = (20.5 * np.eye(count) - 20 * np.outer(mix, mix) / sum(mix)) / self.evidence

        def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
            odds = np.einsum("k,ki->i", weights, columns).clip(-500, 500)
            against = 1 + np.exp(-odds)
            loss = np.mean(np.log(against) + (1 - outcome) * odds) + weights @ prior @ weights / 2
            return loss, (columns * (1 / against - outcome)).mean(axis=1) + prior @ weights

        # Only popularity may count negatively, to take back what the others say twice.
        bounds = [(0, None)] * max(count - 1, 1) + [(None, None)] * (count > 1)
        result = minimize(objective, np.full(count, 0.3), jac=True, bounds=bounds, tol=1e-8)
        return result.x / spread


def _enough_agents(rankings: Rankings, seed: int) -> np.ndarray:
    """Sample a large survey of few items, where further agents only repeat what others say."""
    share = max(100_000, 2000 * len(rankings.items)) / rankings.size
    return np.random.default_rng([seed, 1]).random(len(rankings)) < share


def cold_start(vectors: tuple[np.ndarray, np.ndarray], settings: Settings) -> Geometry:
    """Start from the first `settings.d` singular vectors, without biases."""
    agents, items = (part[:, : settings.d] for part in vectors)
    return Geometry(agents, items, np.zeros(len(items)), settings)
