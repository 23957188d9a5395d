r"""Expectations in one dimension, for positions uniform on [-c, c], accurate to 1e-8.

Describe two items by their midpoint μ and half their gap h. An agent at x prefers the left one with
probability (1 + s_x) / 2, where s_x = tanh(clip(μ - x, -h, h) / T), and

    G_i(x) = 1/2 - 1/2 E[s_{x_i} s_x].

The integral over h has a closed form. What remains is an integral over μ that is smooth between a
few known kinks, which Gauss-Legendre panels handle at any temperature T.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from rankknn_lite._support.blocks import spans
from rankknn_lite._support.checks import within

_COLDEST = 1e-12  # stands in for T = 0, from which G then differs by about 1e-12
_DECIMALS = 14  # rounding to these keeps a tie a tie
_CENTRE = 1e-10  # an agent nearer to 0 than this stands at the centre
_POSITION_TOLERANCE = 1e-13  # of the positions that we return
_KINK_TOLERANCE = 1e-9  # of a panel's end; the integral's error is of its square
_SIGN_PROBES = 17  # anchors at which to look for a gap's change of sign; it has only one
_PANEL_RATIO = 3.0  # each panel toward a kink is this many times narrower
_PAIRS_AT_ONCE = 256  # keeps the arrays of nodes in the processor's cache
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(10)  # enough for 1e-8 on such panels


def preference_probability(x: Any, y_a: Any, y_b: Any, temperature: float = 1.0) -> Any:
    """Return P(a ≻ b) = θ_a / (θ_a + θ_b) for an agent at `x` on a line. Broadcasts."""
    lead = abs(np.subtract(x, y_b)) - abs(np.subtract(x, y_a))
    return expit(np.round(lead, _DECIMALS) / _scaled_temperature(temperature, c=1))


def pair_disagreement(x_i: Any, x: Any, y_1: Any, y_2: Any, temperature: float = 1.0) -> Any:
    """Return the probability that two agents order two items differently (Example 1)."""
    p_i = preference_probability(x_i, y_1, y_2, temperature)
    p_x = preference_probability(x, y_1, y_2, temperature)
    return p_i * (1 - p_x) + (1 - p_i) * p_x


def phi(y_1: Any, y_2: Any, x: Any, x_i: Any) -> Any:
    """Return Φ from the proof of Lemma 2: the slope of `pair_disagreement` in `x`, at T = 1."""
    p_i = preference_probability(x_i, y_1, y_2)
    p_x = preference_probability(x, y_1, y_2)
    sides = np.sign(np.subtract(y_1, x)) - np.sign(np.subtract(y_2, x))
    return (1 - 2 * p_i) * p_x * (1 - p_x) * sides


def expected_kendall(x_i: Any, x: Any, c: float = 1.0, temperature: float = 1.0) -> Any:
    """Return G_i(x), the expected Kendall distance between agents at `x_i` and `x`. Broadcasts.

    Examples
    --------
    >>> round(float(expected_kendall(0, 0)), 8)
    0.48045803
    """
    t = _scaled_temperature(temperature, c)
    x_i = _scaled_position("x_i", x_i, c)
    x = _scaled_position("x", x, c)
    return 0.5 - 0.5 * _over_midpoints(_agreement, x_i, x, t)


def kendall_minimizer(x_i: Any, c: float = 1.0, temperature: float = 1.0) -> Any:
    """Return the x that minimises G_i(x): where KT-kNN looks for neighbours. Broadcasts."""
    t = _scaled_temperature(temperature, c)
    x_i = _scaled_position("x_i", x_i, c)

    def on_the_left(a: float) -> float:
        if a > -_CENTRE or t == _COLDEST:
            return a
        edge = _edge_curvature(a, t)
        if edge >= 0:
            return -1.0

        # G is flat at the edge. Dividing its slope by x + 1 removes that root and keeps the
        # problem well conditioned near the threshold.
        def reduced_slope(x: float) -> float:
            if x == -1:
                return edge
            return float(_over_midpoints(_slope, a, x, t)) / (x + 1)

        return brentq(reduced_slope, -1, 0, xtol=_POSITION_TOLERANCE)

    left = np.vectorize(on_the_left, otypes=[float])(-np.abs(x_i))
    mirrored = np.where(x_i > 0, -left, left)
    return c * mirrored + 0.0  # adding zero turns -0.0 into 0.0


def collapse_threshold(c: float = 1.0, temperature: float = 1.0) -> float:
    """Return the largest x_i whose minimiser is the edge -c: our sharp form of Lemma 2."""
    t = _scaled_temperature(temperature, c)
    if t == _COLDEST:
        return -c
    return c * brentq(_edge_curvature, -1, 0, args=(t,), xtol=_POSITION_TOLERANCE)


def expected_anchor_distance(x_i: Any, x_j: Any, c: float = 1.0, temperature: float = 1.0) -> Any:
    """Return `D = E|G_t(x_i) - G_t(x_j)|` over a uniform anchor t (Lemma 3). Broadcasts."""
    t = _scaled_temperature(temperature, c)
    x_i = _scaled_position("x_i", x_i, c)
    x_j = _scaled_position("x_j", x_j, c)

    def one_pair(a: float, b: float) -> float:
        def gap(anchor: Any) -> Any:
            with_a = _over_midpoints(_agreement, a, anchor, t)
            with_b = _over_midpoints(_agreement, b, anchor, t)
            return (with_a - with_b) / 2

        # The gap's absolute value has a kink wherever the gap changes its sign.
        grid = np.linspace(-1, 1, _SIGN_PROBES)
        signs = np.sign(gap(grid).round(_DECIMALS))
        crossings = np.flatnonzero(signs[:-1] * signs[1:] < 0)
        roots = [brentq(gap, grid[k], grid[k + 1], xtol=_KINK_TOLERANCE) for k in crossings]
        kinks = np.unique([-1, 0, 1, a, b, *roots, *grid[signs == 0]])
        anchors, weights = _panels(kinks, t)
        return float(np.abs(gap(anchors)) @ weights) / 2

    distances = np.vectorize(one_pair, otypes=[float])(x_i, x_j)
    return distances[()]  # a plain number, if the positions were


def hoeffding_bound(t: Any, m: Any) -> Any:
    """Bound `P(|NK - G| ≥ t)` for `m` shared items (ours: NK is a U-statistic of order two)."""
    pairs = within("m", m, 0) // 2
    error = within("t", t, 0)
    return np.minimum(1, 2 * np.exp(-2 * pairs * error**2))


def _scaled_temperature(temperature: float, c: float) -> float:
    """Return T / c, the temperature once the line is shrunk to [-1, 1]."""
    c = within("c", c, 0, ends="()")
    return max(float(within("temperature", temperature, 0) / c), _COLDEST)


def _scaled_position(name: str, position: Any, c: float) -> Any:
    """Return a position on [-c, c] as one on [-1, 1]."""
    return within(name, position, -c, c) / c


def _panels(kinks: np.ndarray, t: float) -> tuple[np.ndarray, np.ndarray]:
    """Place nodes and weights between sorted kinks (last axis), finest beside each kink."""
    unit_nodes, unit_weights = _unit_panels(t)
    starts = kinks[..., :-1, None]
    lengths = np.diff(kinks)[..., None]
    nodes = starts + lengths * unit_nodes
    weights = lengths * unit_weights
    shape = (*kinks.shape[:-1], -1)
    return nodes.reshape(shape), weights.reshape(shape)


@lru_cache
def _unit_panels(t: float) -> tuple[np.ndarray, np.ndarray]:
    """Return nodes and weights on [0, 1], on panels that narrow to the width `t` at both ends."""
    refinements = 0
    while t > _COLDEST and 0.5 / _PANEL_RATIO**refinements > t:  # at T = 0, no lean bends
        refinements += 1
    up_to_middle = 0.5 * _PANEL_RATIO ** np.arange(-refinements, 1)
    cuts = np.unique([0, *up_to_middle, *(1 - up_to_middle), 1])
    widths = np.diff(cuts)[:, None]
    nodes = cuts[:-1, None] + widths * (_NODES + 1) / 2
    weights = widths * _WEIGHTS / 2
    return nodes.ravel(), weights.ravel()


def _over_midpoints(integrand: Callable[..., np.ndarray], x_i: Any, x: Any, t: float) -> Any:
    """Integrate over μ in [-1, 1]; the pair (μ, h) has density 1 on 0 ≤ h ≤ 1 - |μ|."""
    x_i, x = np.broadcast_arrays(x_i, x)
    result = np.empty(x.size)
    ends = np.array([-1.0, 1.0])
    for span in spans(x.size, _PAIRS_AT_ONCE):
        a = x_i.flat[span][:, None]
        b = x.flat[span][:, None]
        ends_and_centre = np.tile([-1, 0, 1], (len(a), 1))
        halfway = [(a + b) / 2, (a + ends) / 2, (b + ends) / 2]
        kinks = np.hstack([ends_and_centre, a, b, *halfway])
        mu, weights = _panels(np.sort(kinks), t)
        values = integrand(from_i=mu - a, from_x=mu - b, reach=1 - np.abs(mu), t=t)
        result[span] = (values * weights).sum(axis=1)
    return result.reshape(x.shape)[()]


def _tanh_integral(low: np.ndarray, high: np.ndarray, cap: np.ndarray, t: float) -> np.ndarray:
    """Integrate tanh(min(h, cap) / t) over h from `low` to `high`."""
    turn = np.clip(cap, low, high)
    rising = _tanh_antiderivative(turn, t) - _tanh_antiderivative(low, t)
    level = np.tanh(cap / t) * (high - turn)
    return rising + level


def _tanh_antiderivative(h: np.ndarray, t: float) -> np.ndarray:
    """Return t log cosh(h / t) for h ≥ 0, in a form that cannot overflow."""
    return h + t * np.log1p(np.expm1(-2 * h / t) / 2)


def _agreement(from_i: np.ndarray, from_x: np.ndarray, reach: np.ndarray, t: float) -> np.ndarray:
    """Integrate s_{x_i} s_x over h, given the midpoint's offsets from the two agents."""
    near = np.minimum(np.minimum(abs(from_i), abs(from_x)), reach)
    far = np.maximum(abs(from_i), abs(from_x))
    plateau = np.tanh(near / t)
    both_rising = near - t * plateau  # the integral of tanh² up to `near`
    one_rising = plateau * _tanh_integral(low=near, high=reach, cap=far, t=t)
    return np.sign(from_i * from_x) * (both_rising + one_rising)


def _slope(from_i: np.ndarray, from_x: np.ndarray, reach: np.ndarray, t: float) -> np.ndarray:
    """Integrate Φ over h. Only items on opposite sides of x count."""
    straddles_from = np.minimum(abs(from_x), reach)
    inner = _tanh_integral(low=straddles_from, high=reach, cap=abs(from_i), t=t)
    return np.sign(from_i) * inner * (1 - np.tanh(from_x / t) ** 2) / (2 * t)


def _edge_curvature(x_i: float, t: float) -> float:
    """Return G_i''(-1), which is positive exactly when the edge is the minimiser."""
    y, weights = _panels(np.unique([-1, x_i, 1]), t)
    prefers_edge = np.tanh((abs(x_i - y) - x_i - 1) / (2 * t))
    lean_at_edge = np.tanh((y + 1) / (2 * t))
    integrand = prefers_edge * (1 - lean_at_edge**2)
    return float(integrand @ weights) / (4 * t)
