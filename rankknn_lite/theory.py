r"""Expectations in one dimension, for positions uniform on [-c, c], accurate to 1e-8.

Describe two items by their midpoint μ and half their gap h. An agent at x prefers the left one with
probability (1 + s_x) / 2, where s_x = tanh(clip(μ - x, -h, h) / T), and

    G_i(x) = 1/2 - 1/2 E[s_{x_i} s_x].

The integral over h has a closed form. What remains is an integral over μ that is smooth between a
few known kinks, which Gauss-Legendre panels handle at any temperature T.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from rankknn_lite._support.blocks import spans
from rankknn_lite._support.checks import within

_COLDEST = 1e-12  # stands in for T = 0, from which G then differs by about 1e-12
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(10)


def preference_probability(x: Any, y_a: Any, y_b: Any, temperature: float = 1.0) -> Any:
    """Return P(a ≻ b) = θ_a / (θ_a + θ_b) for an agent at `x` on a line. Broadcasts."""
    lead = np.round(abs(np.subtract(x, y_b)) - abs(np.subtract(x, y_a)), 14)  # keeps a tie a tie
    return expit(lead / max(within("temperature", temperature, 0), _COLDEST))


def pair_disagreement(x_i: Any, x: Any, y_1: Any, y_2: Any, temperature: float = 1.0) -> Any:
    """Return the probability that two agents order two items differently (Example 1)."""
    a, b = (preference_probability(agent, y_1, y_2, temperature) for agent in (x_i, x))
    return a * (1 - b) + (1 - a) * b


def phi(y_1: Any, y_2: Any, x: Any, x_i: Any) -> Any:
    """Return Φ from the proof of Lemma 2: the slope of `pair_disagreement` in `x`, at T = 1."""
    p_i, p_x = (preference_probability(agent, y_1, y_2) for agent in (x_i, x))
    sides = np.sign(np.subtract(y_1, x)) - np.sign(np.subtract(y_2, x))
    return (1 - 2 * p_i) * p_x * (1 - p_x) * sides


def expected_kendall(x_i: Any, x: Any, c: float = 1.0, temperature: float = 1.0) -> Any:
    """Return G_i(x), the expected Kendall distance between agents at `x_i` and `x`. Broadcasts.

    Examples
    --------
    >>> round(float(expected_kendall(0, 0)), 8)
    0.48045803
    """
    t, (x_i, x) = _rescale(c, temperature, x_i=x_i, x=x)
    return 0.5 - 0.5 * _over_midpoints(_agreement, x_i, x, t)


def kendall_minimizer(x_i: Any, c: float = 1.0, temperature: float = 1.0) -> Any:
    """Return the x that minimises G_i(x): where KT-kNN looks for neighbours. Broadcasts."""
    t, (x_i,) = _rescale(c, temperature, x_i=x_i)

    def on_the_left(a: float) -> float:
        if a > -1e-10 or t == _COLDEST:
            return a
        edge = _edge_curvature(a, t)
        if edge >= 0:
            return -1.0

        # G is flat at the edge. Dividing its slope by x + 1 removes that root and keeps the
        # problem well conditioned near the threshold.
        def reduced_slope(x: float) -> float:
            return edge if x == -1 else float(_over_midpoints(_slope, a, x, t)) / (x + 1)

        return brentq(reduced_slope, -1, 0, xtol=1e-13)

    left = np.vectorize(on_the_left, otypes=[float])(-np.abs(x_i))
    return (c * np.where(x_i > 0, -left, left) + 0.0)[()]


def collapse_threshold(c: float = 1.0, temperature: float = 1.0) -> float:
    """Return the largest x_i whose minimiser is the edge -c: our sharp form of Lemma 2."""
    t, _ = _rescale(c, temperature)
    return -c if t == _COLDEST else c * brentq(_edge_curvature, -1, 0, args=(t,), xtol=1e-13)


def expected_anchor_distance(x_i: Any, x_j: Any, c: float = 1.0, temperature: float = 1.0) -> Any:
    """Return `D = E|G_t(x_i) - G_t(x_j)|` over a uniform anchor t (Lemma 3). Broadcasts."""
    t, (x_i, x_j) = _rescale(c, temperature, x_i=x_i, x_j=x_j)

    def one_pair(a: float, b: float) -> float:
        def gap(anchor: Any) -> Any:
            first, second = _over_midpoints(_agreement, [[a], [b]], np.ravel(anchor), t)
            return (first - second).reshape(np.shape(anchor))[()] / 2

        grid = np.linspace(-1, 1, 17)
        signs = np.sign(gap(grid).round(14))
        crossings = np.flatnonzero(signs[:-1] * signs[1:] < 0)
        roots = [brentq(gap, grid[k], grid[k + 1], xtol=1e-9) for k in crossings]
        kinks = np.unique([-1, 0, 1, a, b, *roots, *grid[signs == 0]])
        anchors, weights = _panels(kinks, t)
        return float(np.abs(gap(anchors)) @ weights) / 2

    return np.vectorize(one_pair, otypes=[float])(x_i, x_j)[()]


def hoeffding_bound(t: Any, m: Any) -> Any:
    """Bound `P(|NK - G| ≥ t)` for `m` shared items (ours: NK is a U-statistic of order two)."""
    pairs = within("m", m, 0) // 2
    return np.minimum(1, 2 * np.exp(-2 * pairs * within("t", t, 0) ** 2))


def _rescale(c: float, temperature: float, **positions: Any) -> tuple[float, list[Any]]:
    """Check the arguments and shrink the line to [-1, 1], where only T / c matters."""
    c = within("c", c, 0, ends="()")
    t = max(within("temperature", temperature, 0) / c, _COLDEST)
    return t, [within(name, value, -c, c) / c for name, value in positions.items()]


def _panels(kinks: np.ndarray, t: float) -> tuple[np.ndarray, np.ndarray]:
    """Place nodes and weights between sorted kinks (last axis), finest beside each kink."""
    refinements = 0 if t == _COLDEST else max(int(np.ceil(np.log(0.5 / t) / np.log(3))), 0)
    half = 0.5 * 3.0 ** np.arange(-refinements, 1)
    cuts = np.concatenate([[0], half, 1 - half[-2::-1], [1]])
    widths = np.diff(cuts)[:, None]
    nodes, weights = (cuts[:-1, None] + widths * (_NODES + 1) / 2).ravel(), widths * _WEIGHTS / 2
    lengths = np.diff(kinks)[..., None]
    shape = (*kinks.shape[:-1], -1)
    points = kinks[..., :-1, None] + lengths * nodes
    return points.reshape(shape), (lengths * weights.ravel()).reshape(shape)


def _over_midpoints(integrand: Callable[..., np.ndarray], x_i: Any, x: Any, t: float) -> Any:
    """Integrate over μ in [-1, 1]; the pair (μ, h) has density 1 on 0 ≤ h ≤ 1 - |μ|."""
    x_i, x = np.broadcast_arrays(x_i, x)
    result = np.empty(x.size)
    for span in spans(x.size, 256):
        a, b = x_i.flat[span][:, None], x.flat[span][:, None]
        ends = np.array([-1.0, 1.0])
        kinks = np.hstack([0 * a + [-1, 0, 1], a, b, (a + b) / 2, (a + ends) / 2, (b + ends) / 2])
        mu, weights = _panels(np.sort(kinks), t)
        result[span] = (integrand(mu - a, mu - b, 1 - np.abs(mu), t) * weights).sum(axis=1)
    return result.reshape(x.shape)[()]


def _tanh_integral(low: np.ndarray, high: np.ndarray, cap: np.ndarray, t: float) -> np.ndarray:
    """Integrate tanh(min(h, cap) / t) over h from `low` to `high`."""
    turn = np.clip(cap, low, high)
    rising = turn - low + t * (np.log1p(np.expm1(-2 * turn / t) / 2))
    rising -= t * np.log1p(np.expm1(-2 * low / t) / 2)
    return rising + np.tanh(cap / t) * (high - turn)


def _agreement(from_i: np.ndarray, from_x: np.ndarray, reach: np.ndarray, t: float) -> np.ndarray:
    """Integrate s_{x_i} s_x over h, given the midpoint's offsets from the two agents."""
    near = np.minimum(np.minimum(abs(from_i), abs(from_x)), reach)
    far = np.maximum(abs(from_i), abs(from_x))
    plateau = np.tanh(near / t)
    inner = near - t * plateau + plateau * _tanh_integral(near, reach, far, t)
    return np.sign(from_i * from_x) * inner


def _slope(from_i: np.ndarray, from_x: np.ndarray, reach: np.ndarray, t: float) -> np.ndarray:
    """Integrate Φ over h. Only items on opposite sides of x count."""
    inner = _tanh_integral(np.minimum(abs(from_x), reach), reach, abs(from_i), t)
    return np.sign(from_i) * inner * (1 - np.tanh(from_x / t) ** 2) / (2 * t)


def _edge_curvature(x_i: float, t: float) -> float:
    """Return G_i''(-1), which is positive exactly when the edge is the minimiser."""
    y, weights = _panels(np.unique([-1, x_i, 1]), t)
    prefers_edge = np.tanh((abs(x_i - y) - x_i - 1) / (2 * t))
    return float(prefers_edge * (1 - np.tanh((y + 1) / (2 * t)) ** 2) @ weights) / (4 * t)
