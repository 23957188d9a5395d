"""Bayesian factor analysis of ranks, by variational inference.

One best-fitting map overfits agents that ranked little. This linear model averages over its
posterior instead, learns how noisy each item is, and switches off factors that it does not need.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from rankknn_lite._kernels.runtime import spans, threaded
from rankknn_lite._progress import progress
from rankknn_lite.latent.geometry import singular_vectors
from rankknn_lite.rankings import Rankings

RANK = 16
_SWEEPS = 25
_NOISE_PRIOR = 20  # pseudo-observations that pull an item's noise toward the common level


@dataclass(frozen=True)
class Factors:
    """The posterior of each item's loadings (the last is its mean), and its noise variance."""

    loadings: np.ndarray
    moments: np.ndarray
    noise: np.ndarray

    def agents(self, rankings: Rankings) -> np.ndarray:
        """Return each agent's posterior mean factors, with a final 1 for the item's mean."""
        parts = threaded(lambda span: self.infer(rankings.take(span))[0], _blocks(rankings))
        return np.vstack(parts)

    def infer(self, rankings: Rankings) -> tuple[np.ndarray, np.ndarray]:
        """Return the first and second posterior moments of the agents' factors."""
        weights = 1 / self.noise[rankings.indices]
        precision = _square(rankings.sparse(weights) @ self.moments)
        evidence = rankings.sparse(weights * _normal_scores(rankings)) @ self.loadings
        mean, covariance = _solve(
            precision[:, :-1, :-1] + np.eye(RANK), evidence[:, :-1] - precision[:, :-1, -1]
        )
        mean = np.pad(mean, [(0, 0), (0, 1)], constant_values=1)
        return mean, _moments(mean, np.pad(covariance, [(0, 0), (0, 1), (0, 1)]))


def fit_factors(rankings: Rankings) -> Factors:
    """Alternate between the posteriors of agents and of items."""
    m, counts = len(rankings.items), rankings.item_counts
    squares = np.bincount(rankings.indices, _normal_scores(rankings) ** 2, minlength=m)
    loadings = np.pad(0.8 * singular_vectors(rankings, RANK)[1], [(0, 0), (0, 1)])
    factors = Factors(loadings, _moments(loadings, 0), np.full(m, 0.7))
    prior = np.array([10.0] * RANK + [3.0])
    blocks = [rankings.take(span) for span in _blocks(rankings)]

    def item_sums(block: Rankings) -> np.ndarray:
        mean, moments = factors.infer(block)
        ones, scores = block.sparse(np.ones(block.size)), block.sparse(_normal_scores(block))
        return np.hstack([scores.T @ mean, ones.T @ moments])

    with threadpool_limits(1):
        for _ in progress(range(_SWEEPS), "fitting factors"):
            sums = sum(sum(threaded(item_sums, blocks[span])) for span in spans(len(blocks), 8))
            evidence, packed = np.hsplit(sums, [RANK + 1])
            precision, noise = _square(packed), factors.noise[:, None]
            loadings, covariance = _solve(
                precision / noise[..., None] + np.diag(prior), evidence / noise
            )
            moments = _moments(loadings, covariance)
            second = _square(moments)
            errors = squares - 2 * (loadings * evidence).sum(1) + (second * precision).sum((1, 2))
            common = max(errors.sum() / max(rankings.size, 1), 1e-3)
            factors = Factors(
                loadings, moments, (errors + _NOISE_PRIOR * common) / (counts + _NOISE_PRIOR)
            )
            prior = 1 / np.diagonal(second.mean(axis=0))
    return factors


def _blocks(rankings: Rankings) -> list[slice]:
    return spans(len(rankings), min(4000, 1 + len(rankings) // (1 + rankings.size // 200_000)))


def _normal_scores(rankings: Rankings) -> np.ndarray:
    lengths = rankings.lengths[rankings.rows]
    return ndtri((rankings.standings * (lengths - 1) + 0.5) / lengths)


def _solve(precision: np.ndarray, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    covariance = np.linalg.inv(precision)
    return np.einsum("ijk,ik->ij", covariance, evidence), covariance


# Second moments are symmetric, so only their upper triangles are kept and summed.
_UPPER = np.triu_indices(RANK + 1)
_PLACES = np.zeros((RANK + 1, RANK + 1), int)
_PLACES[_UPPER] = _PLACES[_UPPER[::-1]] = np.arange(len(_UPPER[0]))


def _moments(mean: np.ndarray, covariance: np.ndarray | float) -> np.ndarray:
    return np.ascontiguousarray((mean[:, :, None] * mean[:, None] + covariance)[:, *_UPPER])


def _square(packed: np.ndarray) -> np.ndarray:
    return packed[:, _PLACES]
