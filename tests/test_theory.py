import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from rankknn_lite import experiments, theory

positions = st.floats(-1, 1)


def over_item_pairs(x_i, x, c, temperature):
    """Integrate the definition over both items, on panels that end at the two agents."""
    cuts = np.unique([*np.linspace(-c, c, 31), x_i, x])
    nodes, weights = np.polynomial.legendre.leggauss(12)
    half = np.diff(cuts)[:, None] / 2
    y, w = (cuts[:-1, None] + half * (nodes + 1)).ravel(), (half * weights).ravel() / (2 * c)
    a, b = (np.exp(-abs(agent - y) / temperature) for agent in (x_i, x))
    a, b = a[:, None] / (a[:, None] + a), b[:, None] / (b[:, None] + b)
    return w @ (a * (1 - b) + (1 - a) * b) @ w


@given(positions, positions, st.sampled_from([0.3, 1, 5]), st.sampled_from([0.1, 0.5, 1, 20]))
def test_expected_kendall_is_its_definition(x_i, x, c, temperature):
    arguments = c * x_i, c * x, c, temperature
    assert theory.expected_kendall(*arguments) == pytest.approx(
        over_item_pairs(*arguments), abs=1e-9
    )


@given(positions, positions)
def test_without_noise_agents_disagree_when_the_midpoint_is_between_them(x_i, x):
    between = abs(x - x * abs(x) / 2 - x_i + x_i * abs(x_i) / 2)
    assert theory.expected_kendall(x_i, x, temperature=0) == pytest.approx(between, abs=1e-9)
    assert theory.expected_kendall(x_i, x, temperature=1e-6) == pytest.approx(between, abs=1e-5)


def test_expected_kendall_matches_simulation():
    draws = experiments.kendall_samples(-0.3, 0.4, 400, 1000, p=0.7, temperature=0.5, rng=0)
    expected = theory.expected_kendall(-0.3, 0.4, temperature=0.5)
    assert abs(draws.mean() - expected) < 4 * draws.std() / np.sqrt(len(draws))


@given(positions, st.sampled_from([1, 5]), st.sampled_from([0, 0.05, 1, 3]))
def test_nothing_beats_the_minimiser(x_i, c, temperature):
    best = theory.kendall_minimizer(c * x_i, c, temperature)
    rivals = np.clip([*np.linspace(-c, c, 101), best - 1e-4, best + 1e-4], -c, c)
    values = theory.expected_kendall(c * x_i, [best, *rivals], c, temperature)
    assert values[0] <= values.min() + 1e-11


def test_the_collapse_ends_at_the_threshold():
    threshold = theory.collapse_threshold()
    assert threshold == pytest.approx(-0.4855455, abs=1e-7)
    assert theory.kendall_minimizer(threshold - 1e-6) == -1
    assert -1 < theory.kendall_minimizer(threshold + 1e-6) < -0.9999


@pytest.mark.parametrize(
    ("x_i", "x_j", "c", "temperature"),
    [(-0.5, 0.5, 1, 1), (-1, -0.9, 1, 1), (0.2, 0.21, 1, 1), (-4, 1, 5, 1), (0.1, 0.7, 1, 0.02),
     (-0.3, 0.9, 1, 0), (0.4, 0.4, 1, 1)],
)  # fmt: skip
def test_expected_anchor_distance_matches_adaptive_quadrature(x_i, x_j, c, temperature):
    def gap(t):
        return abs(np.diff(theory.expected_kendall(t, [x_i, x_j], c, temperature))[0]) / (2 * c)

    expected = quad(gap, -c, c, points=[x_i, x_j], epsabs=1e-11, epsrel=1e-11, limit=300)[0]
    actual = theory.expected_anchor_distance(x_i, x_j, c, temperature)
    assert actual == pytest.approx(expected, abs=1e-9)


def test_phi_is_the_slope_of_the_disagreement():
    y_1, y_2 = np.random.default_rng(0).uniform(-1, 1, (2, 200))
    above, below = (theory.pair_disagreement(-0.6, 0.1 + h, y_1, y_2) for h in (1e-6, -1e-6))
    np.testing.assert_allclose(theory.phi(y_1, y_2, 0.1, -0.6), (above - below) / 2e-6, atol=1e-8)


def test_shapes_and_ranges():
    assert theory.expected_kendall(np.zeros((3, 1)), np.zeros(4)).shape == (3, 4)
    with pytest.raises(ValueError, match=r"x_i must be a number in \[-2, 2\]"):
        theory.expected_kendall(3, 0, c=2)


def test_a_tie_without_noise_survives_rounding():
    assert theory.preference_probability(0.1, -0.1, 0.3, temperature=0) == 0.5
