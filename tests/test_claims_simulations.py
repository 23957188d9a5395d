"""The checks of lessons 0, 1, 2, 5, 7 and 11 fail when they should, and never by accident."""

import pytest

from rankknn_lite import experiments

SWAPPED = {"kt": "anchor", "cosine": "anchor", "anchor": "kt", "oracle": "kt"}


@pytest.fixture
def swap(monkeypatch):
    """Let each built-in method secretly run as its rival."""
    fit = experiments.fit

    def as_rival(rankings, method, positions=None, **options):
        return fit(rankings, SWAPPED.get(method, method), **options)

    monkeypatch.setattr(experiments, "fit", as_rival)


def test_the_story_fails_with_the_methods_swapped(lesson, swap):
    assert lesson("00") == {"The story": "does not hold"}


def test_the_utility_check_follows_the_formula(lesson):
    literal = {"np.exp(-abs(x - items[item]))": "np.exp(np.exp(-abs(x - items[item])))"}
    assert list(lesson("01", replace=literal).values()) == ["holds", "does not hold"]


def test_example_1_fails_for_a_proper_distance(lesson):
    product = "0.5 - 0.5 * lean(x_1, y_1, y_2, temperature) * lean(x, y_1, y_2, temperature)"
    verdicts = lesson("02", replace={product: "abs(lean(x_1, y_1, y_2) - lean(x, y_1, y_2))"})
    assert list(verdicts.values()) == ["does not hold"] * 2


def test_theorem_1_fails_without_noise(lesson):
    cold = {"rk.simulate(n, m, rng=rng)": "rk.simulate(n, m, temperature=0, rng=rng)"}
    verdicts = lesson("05", replace=cold, crowds=[60, 480], seeds=5)
    assert verdicts["Theorem 1"] == "does not hold"


def test_the_cost_to_completion_fails_with_the_methods_swapped(lesson, swap):
    assert lesson("05")["Cost to completion"] == "does not hold"


def test_the_comparison_fails_with_the_methods_swapped(lesson, swap):
    verdicts = lesson("07", seeds=4, sweep_seeds=3, dimensions=[1])
    assert list(verdicts.values()) == ["does not hold"] * 5


def test_the_inner_product_and_the_repairs_fail_when_they_are_wrong(lesson):
    wrong = {"first]) / 2)": "first]) / 1.8)", "[n - 2, n - 1]": "[n - 9, n - 8]"}
    verdicts = lesson("11", replace=wrong, seeds=3)
    for claim in ("Inner product", "Repair by eigenvectors", "Uneven care"):
        assert verdicts[claim] == "does not hold"


def test_averaging_fails_to_matter_if_the_anchors_are_wrong(lesson, swap):
    assert lesson("11", seeds=4)["Averaging matters"] == "does not hold"


@pytest.mark.parametrize(
    ("number", "parameters"),
    [
        ("00", {"seeds": 1}),
        ("00", {"n": 12, "k": 3, "m": 100}),
        ("02", {"y_2": 0.505, "draws": 1}),
        ("05", {"crowds": [100], "lengths": [400, 100], "k": 1, "voters": [1]}),
        ("05", {"crowds": [240, 60], "lengths": [400, 100]}),
        ("07", {"ks": [1], "dimensions": [30], "seeds": 1}),
    ],
)
def test_odd_parameters_never_refute_the_paper(number, parameters, lesson):
    verdicts = lesson(number, **parameters)
    assert verdicts
    assert "does not hold" not in verdicts.values()


def test_too_few_draws_decide_nothing(lesson):
    assert set(lesson("01", draws=20).values()) == {"inconclusive"}


@pytest.mark.parametrize(
    ("number", "name", "value"),
    [("00", "m", 5), ("00", "k", 140), ("02", "y_2", 0.2), ("05", "k", 200), ("07", "ks", [149])],
)
def test_a_parameter_out_of_range_is_named(number, name, value, lesson):
    with pytest.raises(AssertionError, match=f"^{name} must"):
        lesson(number, **{name: value})
