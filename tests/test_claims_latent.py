"""Each verdict of lesson 10 can fail."""

import pytest

pytestmark = pytest.mark.filterwarnings("ignore:the latent fit has not converged")


def test_a_crippled_map_loses_its_verdicts(lesson):
    wrong = {
        '{"latent": {"d": 1}}': '{"latent": {"d": 20, "penalty": 0.03, "max_iter": 1}}',
        "rk.fit(plane.rankings)": "rk.fit(plane.rankings, d=3)",
        '"make": make_world,': '"make": make_world, "options": {"latent": {"penalty": 1e9}},',
        "fit.predict(hidden)": "-fit.predict(hidden)",
        "lognormal(0, 0.6, wrong_n)": "lognormal(-2, 0, wrong_n)",
    }
    verdicts = lesson("10", replace=wrong, seeds=3)
    assert verdicts.pop("Anchors waste information") != "does not hold"
    assert "holds" not in verdicts.values()


def test_anchors_waste_nothing_against_a_floor_that_is_too_high(lesson):
    verdicts = lesson("10", replace={'["floor", "latent"': '["random", "latent"'})
    assert verdicts["Anchors waste information"] == "does not hold"


def test_one_seed_decides_nothing_and_a_bad_parameter_is_named(lesson):
    verdicts = lesson("10", seeds=1, splits=1)
    assert verdicts["Reaching the floor"] == verdicts["Credit for predictions"] == "inconclusive"
    with pytest.raises(AssertionError, match="k must be"):
        lesson("10", k=1000)
