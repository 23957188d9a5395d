"""Bayesian factor analysis of ranks, by variational inference.

One best-fitting map overfits agents that ranked little. This linear model averages over its
posterior instead, learns how noisy each item is, and switches off factors that it does not need.

An agent is (factors, offset, 1) and an item is (loadings, 1, mean); their product predicts the
normal score of a rank. The offset is there because ranks are relative: the last of three
favourites is not a bad item. Which items an agent ranked at all sets the prior of its factors.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from rankknn_lite._kernels.gaussian import posteriors
from rankknn_lite._kernels.runtime import spans, threaded
from rankknn_lite._progress import progress
from rankknn_lite.latent.directions import item_company, selections, singular_vectors
from rankknn_lite.rankings import Rankings

RANK = 16
_COMPANY_RANK = 12
_SWEEPS = 25
_NOISE_PRIOR = 20  # pseudo-observations that pull an item's noise toward the common level
_HINT_PRIOR = 5  # pseudo-agents whose choice of items says nothing about their factors
_PINNED = 1e14  # the prior precision that holds the constant coordinate at 1
_AGENT_PRIOR = np.array([1.0] * RANK + [0.1, _PINNED])
# Second moments are symmetric, so only their upper triangles are kept and summed.
_ROW, _COLUMN = np.triu_indices(RANK + 2)


@dataclass(frozen=True)
class Factors:
    """Each item's posterior moments, its noise variance, and its hint at who would rank it."""

    items: np.ndarray
    moments: np.ndarray
    noise: np.ndarray
    hints: np.ndarray
    usual_hint: np.ndarray

    def agents(self, rankings: Rankings) -> np.ndarray:
        """Return each agent's posterior mean."""
        parts = threaded(lambda span: self.infer(_tables(rankings, span))[0], _blocks(rankings))
        return np.vstack(parts)

    def infer(self, tables: tuple) -> tuple[np.ndarray, np.ndarray]:
        """Return the first and second posterior moments of the agents in `_tables`."""
        ranked, scores, chosen = tables
        moments, items = self._weighted
        evidence = scores @ items
        evidence[:, :RANK] += chosen @ self.hints - self.usual_hint
        evidence[:, -1] += _PINNED
        return posteriors(ranked @ moments, evidence, _AGENT_PRIOR)

    @cached_property
    def _weighted(self) -> tuple[np.ndarray, np.ndarray]:
        return self.moments / self.noise[:, None], self.items / self.noise[:, None]


def fit_factors(rankings: Rankings) -> Factors:
    """Alternate between the posteriors of agents and of items."""
    (n, m), counts = rankings.shape, rankings.item_counts
    squares = np.bincount(rankings.indices, normal_scores(rankings) ** 2, minlength=m)
    items = np.column_stack([0.8 * singular_vectors(rankings, RANK)[1], np.ones(m), np.zeros(m)])
    moments = np.ascontiguousarray(items[:, _ROW] * items[:, _COLUMN])
    factors = Factors(items, moments, np.full(m, 0.7), np.zeros((m, RANK)), np.zeros(RANK))
    prior = np.array([10.0] * RANK + [_PINNED, 3.0])
    company = item_company(rankings, _COMPANY_RANK)
    choices, agents = selections(rankings) @ company, np.empty((n, RANK + 2))
    usual = choices.mean(axis=0)
    choices -= usual
    blocks = [(span, _tables(rankings, span)) for span in _blocks(rankings)]

    def item_sums(block: tuple[slice, tuple]) -> np.ndarray:
        span, (ranked, scores, _) = block
        agents[span], moments = factors.infer(block[1])
        return np.hstack([scores.T @ agents[span], ranked.T @ moments])

    with threadpool_limits(1):
        gram = choices.T @ choices + _HINT_PRIOR * np.eye(_COMPANY_RANK)
        for _ in progress(range(_SWEEPS), "fitting factors"):
            sums = sum(sum(threaded(item_sums, blocks[span])) for span in spans(len(blocks), 8))
            evidence, precisions = np.hsplit(sums, [RANK + 2])
            weighted = evidence / factors.noise[:, None]
            weighted[:, RANK] += _PINNED
            items, moments = posteriors(precisions / factors.noise[:, None], weighted, prior)
            fitted = (moments * precisions) @ np.where(_ROW == _COLUMN, 1.0, 2.0)
            errors = squares - 2 * (items * evidence).sum(axis=1) + fitted
            common = max(errors.sum() / max(rankings.size, 1), 1e-3)
            noise = (errors + _NOISE_PRIOR * common) / (counts + _NOISE_PRIOR)
            slopes = np.linalg.solve(gram, choices.T @ agents[:, :RANK])
            factors = Factors(items, moments, noise, company @ slopes, usual @ slopes)
            prior = 1 / moments[:, _ROW == _COLUMN].mean(axis=0)
            prior[RANK] = _PINNED
    return factors


def normal_scores(rankings: Rankings) -> np.ndarray:
    """Return the standard normal quantile of each entry's rank."""
    lengths = rankings.lengths[rankings.rows]
    return ndtri((rankings.standings * (lengths - 1) + 0.5) / lengths)


def _blocks(rankings: Rankings) -> list[slice]:
    return spans(len(rankings), min(2000, 1 + len(rankings) // (1 + rankings.size // 200_000)))


def _tables(rankings: Rankings, span: slice) -> tuple:
    """Return some agents' sparse tables of ones, of normal scores, and of `selections`."""
    block = rankings.take(span)
    return block.sparse(np.ones(block.size)), block.sparse(normal_scores(block)), selections(block)
