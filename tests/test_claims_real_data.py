import numpy as np
import pytest

import rankknn_lite as rk

SMALL = {"densities": [], "max_agents": 200, "max_films": 400}


@pytest.fixture
def verdicts(lesson):
    def run(rankings, model="30, 20", **parameters):
        """Run the lesson with other rankings, called MovieLens, as its only data."""
        bundled = 'datasets.movielens(), "GSS": datasets.gss_spending()'
        replace = {bundled: rankings, "simulate(400, 1000": f"simulate({model}"}
        return lesson("08", replace=replace, **SMALL | parameters)

    return run


def test_the_checks_pass_where_the_papers_model_is_true(verdicts):
    found = verdicts("rk.simulate(200, 400, rng=0).rankings")
    assert found["MovieLens: drift"] == found["MovieLens: hubs"] == "holds"


def test_nothing_holds_on_shuffled_answers(verdicts):
    found = verdicts("holdout.scramble(datasets.gss_spending(), rng=0)", splits=2)
    assert "holds" not in found.values()


def test_the_control_fails_without_noise(verdicts):
    found = verdicts("rk.simulate(30, 12, rng=0).rankings", "300, 100, temperature=0", splits=2)
    assert found["The paper's model: drift"] == "does not hold"


@pytest.mark.parametrize(("broken", "verdict"), [("kt", "holds"), ("anchor", "does not hold")])
def test_a_method_with_random_distances_loses(broken, verdict, verdicts, monkeypatch):
    def fit(rankings, method, **options):
        def at_random(rankings):
            return np.random.default_rng(0).random((len(rankings), len(rankings)))

        return rk.fit(rankings, at_random if method == broken else method, **options)

    monkeypatch.setattr(rk.evaluation, "fit", fit)
    found = verdicts("rk.simulate(60, 40, temperature=0.2, rng=0).rankings", splits=2)
    assert found["MovieLens: against KT-kNN"] == verdict


@pytest.mark.parametrize("bad", [{"densities": [0]}, {"splits": 0}, {"max_agents": 5}])
def test_an_unusable_parameter_is_named(bad, lesson):
    with pytest.raises(AssertionError, match=next(iter(bad))):
        lesson("08", **bad)
