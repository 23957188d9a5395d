"""Bayesian factor analysis of ranks, by variational inference.

An agent is (factors, offset, 1) and an item is (loadings, 1, mean), and their product predicts the
normal score of a rank. The offset is there because ranks are relative: the last of three favourites
is not a bad item. What an agent ranked at all sets its prior, and who ranked an item sets its.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr, ndtri

from rankknn_lite._support.blocks import blocks
from rankknn_lite._support.progress import progress
from rankknn_lite.latent.directions import leading, starting_points
from rankknn_lite.rankings import Rankings

_RANK = 12  # at most, and one for every three items; those that the data do not need shrink away
_COMPANY_RANK = 64  # directions that summarise who ranked what
_SWEEPS = 10  # held-out accuracy has stopped rising by then
_NOISE_PRIOR = 50  # pseudo-observations that pull an item's noise toward the common level
_FIRST_NOISE = 0.7  # typical of real rankings, whose normal scores have a variance near 1
_LEAST_VARIANCE = 0.003  # keeps weak factors alive
_DAMPING = 20  # added to counts, so that neither busy nor rare columns dominate the company
_VAGUE = 0.1  # the offset's prior precision, fixed because only differences in rank mean anything
_PINNED = 1e14  # the prior precision that holds the constant coordinate at 1
_ENOUGH = 10_000  # agents per item; further ones only repeat what these say


class Side:
    """Gaussian beliefs about all agents or all items, which are the rows of `ranked`."""

    def __init__(self, ranked: csr_array, precision: list[float]) -> None:
        self.precision = np.array(precision)
        self.pinned = self.precision == _PINNED
        self.free = np.flatnonzero(~self.pinned & (self.precision != _VAGUE))
        damping = 1 / np.sqrt(ranked.sum(axis=0) + _DAMPING)
        self.basis = leading(_unit_rows(ranked) * damping, min(_COMPANY_RANK, *ranked.shape))
        self.basis *= damping[:, None]
        company = _unit_rows(ranked) @ self.basis
        size = np.sqrt((company**2).sum(axis=1).mean())
        self.basis, self.usual = self.basis / size, company.mean(axis=0) / size
        self.slopes = np.zeros((len(self.usual), len(precision)))
        self.ridge = 1.0  # the slopes' precision, in multiples of `precision`

    def company(self, ranked: csr_array) -> np.ndarray:
        """Summarise which columns each row has, relative to the usual row."""
        return _unit_rows(ranked) @ self.basis - self.usual

    def infer(self, company: np.ndarray, information: np.ndarray, evidence: np.ndarray) -> tuple:
        """Return the posterior means and covariances, given the data's `information` matrices."""
        covariances = np.linalg.inv(information + np.diag(self.precision))
        prior = np.einsum("ir,rk->ik", company, self.slopes) + self.pinned
        return np.einsum("ijk,ik->ij", covariances, evidence + prior * self.precision), covariances

    def learn(self, company: np.ndarray, information: np.ndarray, evidence: np.ndarray) -> tuple:
        """Improve the prior, one coordinate at a time. Return the means and second moments."""
        means, covariances = self.infer(company, information, evidence)
        determined = 0.0
        for k in self.free:
            # A ridge regression of the means on the company, with each row's own value integrated
            # out. `follow` is how far a row's means move with its prior mean of coordinate k.
            follow, prior = covariances[:, k] * self.precision[k], company @ self.slopes[:, k]
            weights = self.precision[k] * (1 - follow[:, k])
            gram = (company.T * weights) @ company
            inverse = np.linalg.inv(gram + self.ridge * self.precision[k] * np.eye(len(gram)))
            pull = self.precision[k] * (means[:, k] - prior) + weights * prior
            slopes = self.slopes[:, k] = inverse @ (company.T @ pull)
            means += follow * (company @ slopes - prior)[:, None]
            determined += (inverse * gram).sum()
        self.ridge = (determined + 1) / ((self.slopes**2 @ self.precision).sum() + 1)
        squares = (means - company @ self.slopes) ** 2 + np.einsum("ikk->ik", covariances)
        variance = (squares.sum(axis=0) + 0.1) / (len(means) + 1)  # with one typical pseudo-row
        self.precision[self.free] = 1 / (variance[self.free] + _LEAST_VARIANCE)
        return means, covariances + means[:, :, None] * means[:, None]


class Factors:
    """What rankings say about the items. Agents, fitted or new, are inferred from that."""

    def __init__(self, rankings: Rankings) -> None:
        rankings = _enough_agents(rankings)
        (ranked, scores), counts = _tables(rankings), rankings.item_counts
        rank = min(_RANK, (len(counts) + 2) // 3)
        self.agent_side = agent_side = Side(ranked, [1.0] * rank + [_VAGUE, _PINNED])
        item_side = Side(ranked.T, [20.0] * rank + [_PINNED, 5.0])
        agent_company, item_company = agent_side.company(ranked), item_side.company(ranked.T)
        loadings, means = starting_points(rankings, rank)[1], scores.sum(axis=0) / (counts + 5)
        self.items = np.column_stack([loadings, np.ones(len(counts)), means])
        self.moments = self.items[:, :, None] * self.items[:, None]
        self.noise, squares = np.full(len(counts), _FIRST_NOISE), (scores * scores).sum(axis=0)
        for _ in progress(range(_SWEEPS), "fitting factors"):
            agents, moments = agent_side.learn(agent_company, *self._heard(ranked, scores))
            information, evidence = _sums(ranked.T, moments), scores.T @ agents
            weighted = information / self.noise[:, None, None], evidence / self.noise[:, None]
            self.items, self.moments = item_side.learn(item_company, *weighted)
            errors = squares - 2 * (self.items * evidence).sum(axis=1)
            errors += np.einsum("jab,jab->j", self.moments, information)
            common = (errors.sum() + 1) / (rankings.size + 1)
            self.noise = (errors + _NOISE_PRIOR * common) / (counts + _NOISE_PRIOR)
        covariances = self.moments - self.items[:, :, None] * self.items[:, None]
        # A coin breaks a tie by drawing a uniform quantile in it; a score is √(2π) times as spread.
        spreads = (rankings.tie_counts()[1] ** 2 - 1) / rankings.lengths[rankings.rows] ** 2
        coin = 2 * np.pi * spreads.mean() / 12
        self.variance = self.noise + coin + np.einsum("jab,ab->j", covariances, moments.mean(0))

    def agents(self, rankings: Rankings) -> tuple[np.ndarray, np.ndarray]:
        """Return each agent's posterior mean and covariance."""
        ranked, scores = _tables(rankings)
        return self.agent_side.infer(self.agent_side.company(ranked), *self._heard(ranked, scores))

    def prob(
        self, rankings: Rankings, rows: np.ndarray, a: np.ndarray, b: np.ndarray
    ) -> np.ndarray:
        """Return the chance that each row's next score of `a` exceeds that of `b`."""
        (means, covariances), gaps = self.agents(rankings), self.items[a] - self.items[b]
        variance = self.variance[a] + self.variance[b]
        for span in blocks(len(rows), covariances[0].size):
            gap = gaps[span]
            variance[span] += np.einsum("ia,iab,ib->i", gap, covariances[rows[span]], gap)
        return ndtr((means[rows] * gaps).sum(axis=1) / np.sqrt(variance))

    def _heard(self, ranked: csr_array, scores: csr_array) -> tuple[np.ndarray, np.ndarray]:
        """Return the information and the evidence that agents get from their items."""
        return _sums(ranked / self.noise, self.moments), (scores / self.noise) @ self.items


def _tables(rankings: Rankings) -> tuple[csr_array, csr_array]:
    """Return sparse tables of ones, and of the standard normal quantile of each rank."""
    lengths = rankings.lengths[rankings.rows]
    scores = ndtri((rankings.standings * (lengths - 1) + 0.5) / lengths)
    return rankings.sparse(np.ones(rankings.size)), rankings.sparse(scores)


def _sums(weights: csr_array, matrices: np.ndarray) -> np.ndarray:
    return (weights @ matrices.reshape(len(matrices), -1)).reshape(-1, *matrices.shape[1:])


def _unit_rows(ranked: csr_array) -> csr_array:
    return csr_array(ranked / np.sqrt(np.maximum(ranked.sum(axis=1), 1))[:, None])


def _enough_agents(rankings: Rankings) -> Rankings:
    """Sample a large survey, but keep everyone who ranked a rare item."""
    needed = rankings.sparse(_ENOUGH / rankings.item_counts[rankings.indices]).max(axis=1)
    return rankings.take(np.random.default_rng(0).random(len(rankings)) < needed.toarray())
