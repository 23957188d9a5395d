import numpy as np
import pandas as pd
import pytest

import rankknn_lite as rk
from rankknn_lite import evaluation, holdout
from rankknn_lite.evaluation.cross_tuning import cross_tuned_scores


@pytest.mark.parametrize("method", ["kt", "anchor", "cosine"])
def test_each_half_is_scored_by_a_model_with_the_other_halfs_best_k(method):
    rankings = rk.simulate(50, 30, p=0.7, temperature=0.3, rng=0).rankings
    found = cross_tuned_scores(rankings, [method], splits=1, shrink=False, rng=1)
    found = found.pivot(index="agent", columns="method", values="accuracy")

    ((train, test, seed),) = evaluation.train_test_splits(rankings, 1, 0.3, 50, rng=1)

    def accuracy(model):
        return holdout.agent_metrics(test, model.predict(test))["accuracy"]

    models = {k: rk.fit(train, method, k=k, shrink=False) for k in [5, 10, 20, 40, 49]}
    by_k = pd.DataFrame({k: accuracy(model) for k, model in models.items()})
    first = np.random.default_rng(seed).permutation(len(test)) % 2 == 0
    for half in (first, ~first):
        best = by_k[~half].mean().idxmax()
        np.testing.assert_allclose(found.loc[half, method], by_k.loc[half, best])
    np.testing.assert_allclose(found["popularity"], accuracy(rk.fit(train, "popularity")))


def test_choosing_k_gains_nothing_on_noise():
    noise = rk.Rankings.from_scores(np.random.default_rng(0).normal(size=(40, 10)))
    scores = cross_tuned_scores(noise, ["kt"], splits=20)
    assert scores.query("method == 'kt'")["accuracy"].mean() < 0.53


def test_a_given_k_is_refused(population):
    with pytest.raises(ValueError, match="k does not apply"):
        cross_tuned_scores(population.rankings, k=5)
