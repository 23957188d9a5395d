"""Positions and item biases that make the observed orders most likely."""

from contextlib import closing
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from rankknn_lite._kernels.likelihood import SMOOTHING, loss_and_gradient
from rankknn_lite._kernels.runtime import spans, threaded
from rankknn_lite._progress import progress
from rankknn_lite.holdout import shuffled
from rankknn_lite.rankings import Rankings

TOLERANCE = 2e-8  # converged: a step gains less than this, per observation


class Settings(NamedTuple):
    """The dimension, and the precisions of the Gaussian penalties on positions and item biases."""

    d: int
    penalty: float
    bias_penalty: float


@dataclass(frozen=True)
class Geometry:
    """A fitted map, in which an item's utility is its bias minus its distance from the agent."""

    agents: np.ndarray
    items: np.ndarray
    biases: np.ndarray
    settings: Settings
    converged: bool = False

    def utilities(self, agents: np.ndarray) -> np.ndarray:
        """Return an agents x items array for agents at the given positions."""
        return self.biases - np.sqrt(cdist(agents, self.items, "sqeuclidean") + SMOOTHING)

    def utilities_at(self, entries: Rankings) -> np.ndarray:
        """Return the fitted agents' utility for each entry."""
        gaps = self.agents[entries.rows] - self.items[entries.indices]
        return self.biases[entries.indices] - np.sqrt((gaps**2).sum(axis=1) + SMOOTHING)

    def uncertainty(self, lengths: np.ndarray) -> np.ndarray:
        """Roughly estimate the squared error in the position of an agent that ranked so many."""
        d, penalty, _ = self.settings
        return d / (penalty + lengths / (2 * d))


class Likelihood:
    """The loss of one set of rankings: Plackett-Luce for strict orders, pairwise for tied ones."""

    def __init__(self, rankings: Rankings) -> None:
        self.rankings = rankings
        self.strict = rankings.depths == rankings.lengths
        order = np.arange(rankings.size)
        if rankings.has_ties:
            order = np.where(self.strict[rankings.rows], order, shuffled(rankings, 0))
        self.indices, self.levels = rankings.indices[order], rankings.levels[order]
        # The parts depend on the data alone, so the sums do not depend on the thread count.
        self.parts = spans(len(rankings), -(-len(rankings) // min(1 + rankings.size // 30_000, 8)))

    def __call__(self, agents: np.ndarray, items: np.ndarray) -> tuple[float, np.ndarray, Any]:
        """Return the loss and its gradients. The last column of `items` holds the biases."""
        agent_gradient = np.zeros_like(agents)

        def part(span: slice) -> tuple[float, np.ndarray]:
            item_gradient = np.zeros_like(items)
            indptr = self.rankings.indptr[span.start : span.stop + 1]
            data = indptr, self.indices, self.levels, self.strict[span]
            loss = loss_and_gradient(
                *data, agents[span], items, agent_gradient[span], item_gradient
            )
            return loss, item_gradient

        losses, item_gradients = zip(*threaded(part, self.parts), strict=True)
        return sum(losses), agent_gradient, sum(item_gradients)


def fit_geometry(
    likelihood: Likelihood, start: Geometry, max_iter: int, tolerance: float = TOLERANCE,
    *, move_items: bool = True,
) -> Geometry:  # fmt: skip
    """Minimise the penalised loss by L-BFGS from `start`, with its settings."""
    rankings, (d, penalty, bias_penalty) = likelihood.rankings, start.settings
    items = np.column_stack([start.items, start.biases])
    initial = np.concatenate([start.agents.ravel(), items.ravel()])
    cut, size = start.agents.size, max(rankings.size, 1)
    free = len(initial) if move_items else cut
    item_precisions = np.tile([penalty] * d + [bias_penalty], len(items))
    precisions = np.concatenate([np.full(cut, penalty), item_precisions])[:free]
    # Scaling by the rough curvature lets busy and idle agents and items converge together.
    shares = np.outer(rankings.item_counts, [1 / d] * d + [1]).ravel()
    counts = np.concatenate([np.repeat(rankings.lengths / d, d), shares])[:free]
    scale = 1 / np.sqrt(0.3 * counts + precisions)

    ticks = progress(count(), "fitting the map")

    def unpack(scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = np.concatenate([scaled * scale, initial[free:]])
        return values[:cut].reshape(-1, d), values[cut:].reshape(-1, d + 1)

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        next(ticks)
        loss, *gradients = likelihood(*unpack(scaled))
        values = scaled * scale
        gradient = np.concatenate([g.ravel() for g in gradients])[:free] + precisions * values
        return (loss + precisions @ values**2 / 2) / size, gradient * scale / size

    options = {"maxiter": max_iter, "maxcor": 5, "ftol": tolerance, "gtol": 1e-6 / size}
    # Threaded BLAS sums in an order that depends on the thread count.
    with threadpool_limits(1), closing(ticks):
        result = minimize(
            objective, initial[:free] / scale, jac=True, method="L-BFGS-B", options=options
        )
    agents, items = unpack(result.x)
    return Geometry(agents, items[:, :d], items[:, d], start.settings, bool(result.success))
