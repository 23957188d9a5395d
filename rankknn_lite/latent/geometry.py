"""The map: positions and item biases that make the observed orders most likely."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from rankknn_lite._kernels.likelihood import loss_and_gradient
from rankknn_lite._support.blocks import spans
from rankknn_lite._support.progress import progress
from rankknn_lite._support.threads import threaded
from rankknn_lite.latent.directions import starting_points
from rankknn_lite.rankings import Rankings

_DIMENSIONS = (1, 2, 3, 4, 5, 6, 8, 10, 14, 20)
_CURVATURE = 0.3  # roughly what one choice adds to the precision of a position, over all its axes
_ROUNDS = 3  # of fitting and resetting the penalties, after which they have settled
_STEPS = 10  # in each round; enough for the evidence to rank maps
_MEMORY = 5  # past steps that L-BFGS keeps; more cost time, and do not save steps
# Converged: a step gains less than this share of the loss. Further steps find no better neighbours,
# and let rounding, which differs between CPUs, lead to different maps.
_TOLERANCE = 1e-6
# A dimension gains some evidence from noise alone, and more on long rankings. So it must gain
# _MARGIN * log(1 + choices / _LONG) for each agent and item.
_MARGIN = 0.04
_LONG = 40
_LEAST_PENALTY = 0.03  # below this, rankings without noise would stretch the map for ever
_MOST_PENALTY = 8.0  # above this, pure noise would shrink it to a point
_MOST_BIAS_PENALTY = 1e6  # biases may vanish, because positions can explain popularity alone
_PART_SIZE = 100_000  # observations that are worth a thread
_MOST_PARTS = 8  # each holds a gradient of all items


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


def fit_map(rankings: Rankings, given: dict[str, Any], max_iter: int) -> Map:
    """Add dimensions while the evidence allows, and then fit to the end. `given` settings stay."""
    if "d" in given:
        dimensions = [given["d"]]
    else:
        dimensions = [d for d in _DIMENSIONS if d == 1 or 2 * d <= rankings.lengths.max()]
    likelihood = Likelihood(rankings)
    agents, items = starting_points(rankings, dimensions[-1])
    typical = np.median(likelihood.agent_choices)
    margin = _MARGIN * np.log1p(typical / _LONG) * sum(rankings.shape)

    most_evidence = -np.inf
    for d in progress(dimensions, "fitting the map"):
        unbiased = np.pad(items[:, :d], [(0, 0), (0, 1)])
        trial = Map(agents[:, :d], unbiased, Settings(**given)._replace(d=d))
        for _ in range(_ROUNDS):
            trial = likelihood.descend(trial, _STEPS)
            evidence, better = likelihood.evidence(trial)
            trial = trial._replace(settings=better._replace(**given))
        if evidence <= most_evidence + margin:
            break
        best = trial
        most_evidence = evidence
    return likelihood.descend(best, max_iter)


class Likelihood:
    """How well maps explain one set of rankings."""

    def __init__(self, rankings: Rankings) -> None:
        self.rankings = rankings
        n, m = rankings.shape
        self.ties = [counts.astype(np.int32) for counts in rankings.tie_counts()]
        chosen = rankings.levels < np.repeat(rankings.depths - 1, rankings.lengths)
        self.agent_choices = np.bincount(rankings.rows[chosen], minlength=n)
        shares = self.agent_choices / np.maximum(rankings.lengths, 1)
        self.item_choices = np.bincount(rankings.indices, shares[rankings.rows], minlength=m)
        # The parts depend on the data alone, so the sums do not depend on the thread count.
        parts = min(1 + rankings.size // _PART_SIZE, _MOST_PARTS)
        self.parts = spans(n, np.ceil(n / parts))

    def __call__(self, agents: np.ndarray, items: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the loss, and its gradient in all agents and then all items."""
        agent_gradient = np.zeros_like(agents)

        def part(span: slice) -> tuple[float, np.ndarray]:
            starts = self.rankings.indptr[span.start : span.stop + 1]
            item_gradient = np.zeros_like(items)
            loss = loss_and_gradient(
                orders=(starts, self.rankings.indices, *self.ties),
                point=(agents[span], items),
                gradients=(agent_gradient[span], item_gradient),
                work=np.empty((4, len(items))),
            )
            return loss, item_gradient

        losses, item_gradients = zip(*threaded(part, self.parts), strict=True)
        return sum(losses), np.append(agent_gradient, sum(item_gradients))

    def descend(self, start: Map, steps: int, *, move_items: bool = True) -> Map:
        """Lower the penalised loss by at most `steps` steps of L-BFGS."""
        d, penalty, bias_penalty = start.settings
        initial = np.append(start.agents, start.items)
        cut = start.agents.size  # where the items' numbers begin
        free = len(initial) if move_items else cut
        size = max(self.rankings.size, 1)
        item_penalties = np.tile([penalty] * d + [bias_penalty], len(start.items))
        penalties = np.append(np.full(cut, penalty), item_penalties)[:free]
        # Scaling by the rough curvature lets busy and idle agents and items converge together.
        item_shares = np.outer(self.item_choices, [1 / d] * d + [1])
        counts = np.append(np.repeat(self.agent_choices / d, d), item_shares)[:free]
        scale = 1 / np.sqrt(_CURVATURE * counts + penalties)

        def unpack(scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            values = np.append(scaled * scale, initial[free:])
            return values[:cut].reshape(-1, d), values[cut:].reshape(-1, d + 1)

        def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = self(*unpack(scaled))
            values = scaled * scale
            pull = penalties * values
            return (loss + pull @ values / 2) / size, (gradient[:free] + pull) * scale / size

        end = minimize(
            objective,
            x0=initial[:free] / scale,
            method="L-BFGS-B",
            jac=True,
            options={
                "maxiter": steps,
                "maxcor": _MEMORY,
                "ftol": _TOLERANCE,
                "gtol": _TOLERANCE / size,
            },
        )
        return Map(*unpack(end.x), start.settings, loss=end.fun * size, converged=bool(end.success))

    def evidence(self, fitted: Map) -> tuple[float, Settings]:
        """Return the log evidence, by Laplace's approximation, and penalties that raise it."""
        d, penalty, bias_penalty = fitted.settings
        on_axis = _CURVATURE * np.append(self.agent_choices, self.item_choices).repeat(d) / d
        positions = np.append(fitted.agents, fitted.items[:, :d])
        biases = fitted.items[:, d]
        narrowing = np.append(on_axis / penalty, self.item_choices / bias_penalty)
        evidence = -fitted.loss - np.log1p(narrowing).sum() / 2
        better = Settings(
            d=d,
            penalty=_better_penalty(positions, on_axis, penalty, most=_MOST_PENALTY),
            bias_penalty=_better_penalty(
                biases, self.item_choices, bias_penalty, most=_MOST_BIAS_PENALTY
            ),
        )
        return evidence, better


def _better_penalty(
    values: np.ndarray, curvature: np.ndarray, penalty: float, most: float
) -> float:
    """Return one over the variance of fitted `values`, without their shrinkage and their noise."""
    kept = curvature / (curvature + penalty)
    noise = kept * (1 - kept) / penalty
    variance = (values**2 - noise).sum() / max(kept @ kept, np.finfo(float).tiny)
    precision = 1 / np.clip(variance, 1 / most, 1 / _LEAST_PENALTY)
    return float(f"{precision:.3g}")  # three digits, on which all CPUs agree
