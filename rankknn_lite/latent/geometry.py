"""The map: positions and item biases that make the observed orders most likely."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from rankknn_lite._kernels.likelihood import loss_and_gradient
from rankknn_lite._kernels.runtime import threaded
from rankknn_lite._support.blocks import spans
from rankknn_lite._support.progress import progress
from rankknn_lite.latent.directions import starting_points
from rankknn_lite.rankings import Rankings

_DIMENSIONS = (1, 2, 3, 4, 5, 6, 8, 10, 14, 20)
CURVATURE = 0.3  # roughly what one choice adds to the precision of a position, over all its axes
_ROUNDS, _STEPS = 3, 10  # enough for the penalties to settle, and for the evidence to rank maps
# Converged: a step gains less than this share of the loss. Further steps find no better neighbours,
# and let rounding, which differs between CPUs, lead to different maps.
_TOLERANCE = 1e-6
# A dimension must gain _MARGIN * log(choices / _SHORT) in evidence, per agent and item. On long
# rankings that keeps noise out. Short ones cannot tell a weak dimension from noise, and there the
# negative margin errs on the safer side: a spare dimension does less harm than a missing one.
_MARGIN, _SHORT = 0.04, 40
_LEAST_PENALTY = 0.03  # below this, rankings without noise would stretch the map for ever
_MOST_PENALTY = 8.0  # above this, pure noise would shrink it to a point


class Settings(NamedTuple):
    """The dimension, and the precisions of the Gaussian penalties on positions and item biases."""

    d: int = 1
    penalty: float = 2.0
    bias_penalty: float = 10.0


class Map(NamedTuple):
    """An item's utility is its bias, the last column of `items`, minus its distance."""

    agents: np.ndarray
    items: np.ndarray
    settings: Settings
    loss: float = np.inf
    converged: bool = False


def choices(rankings: Rankings) -> np.ndarray:
    """Count each agent's items above its last level."""
    above = rankings.levels < np.repeat(rankings.depths - 1, rankings.lengths)
    return np.bincount(rankings.rows[above], minlength=len(rankings))


def fit_map(rankings: Rankings, given: dict[str, Any], max_iter: int) -> Map:
    """Add dimensions while the evidence allows, and then fit to the end. `given` settings stay."""
    allowed = [d for d in _DIMENSIONS if d == 1 or 2 * d <= rankings.lengths.max()]
    likelihood, dimensions = Likelihood(rankings), [given["d"]] if "d" in given else allowed
    agents, items = starting_points(rankings, dimensions[-1])
    typical = max(np.median(likelihood.agent_choices), 1)
    most, margin = -np.inf, _MARGIN * np.log(typical / _SHORT) * sum(rankings.shape)
    for d in progress(dimensions, "fitting the map"):
        unbiased = np.pad(items[:, :d], [(0, 0), (0, 1)])
        trial = Map(agents[:, :d], unbiased, Settings(**given)._replace(d=d))
        for _ in range(_ROUNDS):
            trial = likelihood.descend(trial, _STEPS)
            evidence, better = likelihood.evidence(trial)
            trial = trial._replace(settings=better._replace(**given))
        if evidence <= most + margin:
            break
        best, most = trial, evidence
    return likelihood.descend(best, max_iter)


class Likelihood:
    """How well maps explain one set of rankings."""

    def __init__(self, rankings: Rankings) -> None:
        self.rankings, (n, m) = rankings, rankings.shape
        self.ties = [counts.astype(np.int32) for counts in rankings.tie_counts()]
        self.agent_choices = choices(rankings)
        shares = self.agent_choices / np.maximum(rankings.lengths, 1)
        self.item_choices = np.bincount(rankings.indices, shares[rankings.rows], m)
        # The parts depend on the data alone, so the sums do not depend on the thread count.
        self.parts = spans(n, np.ceil(n / min(1 + rankings.size // 100_000, 8)))

    def __call__(self, agents: np.ndarray, items: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the loss, and its gradient in all agents and then all items."""
        own, agent_gradient = self.rankings, np.zeros_like(agents)

        def part(span: slice) -> tuple[float, np.ndarray]:
            orders = own.indptr[span.start : span.stop + 1], own.indices, *self.ties
            gradients = agent_gradient[span], np.zeros_like(items)
            work = np.empty((4, len(items)))
            return loss_and_gradient(orders, (agents[span], items), gradients, work), gradients[1]

        losses, item_gradients = zip(*threaded(part, self.parts), strict=True)
        return sum(losses), np.append(agent_gradient, sum(item_gradients))

    def descend(self, start: Map, steps: int, *, move_items: bool = True) -> Map:
        """Lower the penalised loss by at most `steps` steps of L-BFGS."""
        (d, penalty, bias_penalty), cut = start.settings, start.agents.size
        initial, size = np.append(start.agents, start.items), max(self.rankings.size, 1)
        free = len(initial) if move_items else cut
        item_penalties = np.tile([penalty] * d + [bias_penalty], len(start.items))
        penalties = np.append(np.full(cut, penalty), item_penalties)[:free]
        # Scaling by the rough curvature lets busy and idle agents and items converge together.
        item_shares = np.outer(self.item_choices, [1 / d] * d + [1])
        counts = np.append(np.repeat(self.agent_choices / d, d), item_shares)[:free]
        scale = 1 / np.sqrt(CURVATURE * counts + penalties)

        def unpack(scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            values = np.append(scaled * scale, initial[free:])
            return values[:cut].reshape(-1, d), values[cut:].reshape(-1, d + 1)

        def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            (loss, gradient), values = self(*unpack(scaled)), scaled * scale
            pull = penalties * values
            return (loss + pull @ values / 2) / size, (gradient[:free] + pull) * scale / size

        options = {"maxiter": steps, "maxcor": 5, "ftol": _TOLERANCE, "gtol": 1e-6 / size}
        end = minimize(objective, initial[:free] / scale, (), "L-BFGS-B", True, options=options)
        return Map(*unpack(end.x), start.settings, end.fun * size, bool(end.success))

    def evidence(self, fitted: Map) -> tuple[float, Settings]:
        """Return the log evidence, by Laplace's approximation, and penalties that raise it."""
        d, penalty, bias_penalty = fitted.settings
        on_axis = CURVATURE * np.append(self.agent_choices, self.item_choices).repeat(d) / d
        positions, biases = np.append(fitted.agents, fitted.items[:, :d]), fitted.items[:, d]
        complexity = np.log1p(np.append(on_axis / penalty, self.item_choices / bias_penalty)).sum()
        return -fitted.loss - complexity / 2, Settings(
            d,
            _better_penalty(positions, on_axis, penalty, _MOST_PENALTY),
            _better_penalty(biases, self.item_choices, bias_penalty, most=1e6),
        )


def _better_penalty(
    values: np.ndarray, curvature: np.ndarray, penalty: float, most: float
) -> float:
    """Return one over the variance of fitted `values`, without their shrinkage and their noise."""
    kept = curvature / (curvature + penalty)
    variance = (values**2 - kept * (1 - kept) / penalty).sum() / max(kept @ kept, 1e-300)
    return float(f"{1 / np.clip(variance, 1 / most, 1 / _LEAST_PENALTY):.3g}")
