import warnings
from itertools import permutations

import numpy as np
import oracles
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import rankknn_lite as rk
from rankknn_lite import evaluation, holdout


@given(oracles.tables, st.sampled_from([holdout.split, holdout.validation_split]))
def test_a_split_partitions_the_observations(table, split):
    kept, held = split(rk.Rankings.from_scores(table), 0.3, rng=0)
    first, second = kept.dense(kept.ratings), held.dense(held.ratings)
    assert np.isnan(first + second).all()
    np.testing.assert_array_equal(np.fmax(first, second), table)
    assert 1 not in held.lengths
    assert kept.lengths[held.lengths > 0].all()


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 5)), min_size=2, max_size=6))
def test_metrics_are_their_definitions(entries):
    truth, guess = np.array(entries, float).T
    rankings = rk.Rankings.from_scores([truth])
    result = holdout.agent_metrics(rankings, guess[rankings.indices])
    if len(set(truth)) == 1:
        assert result.empty
        return
    # Tied guesses are broken at random, so average over every order that the guesses allow.
    orders = [list(o) for o in permutations(range(len(truth))) if all(np.diff(guess[list(o)]) <= 0)]
    gain = (stats.rankdata(truth) - 1) / (len(truth) - 1)
    discount = 1 / np.log2(np.arange(2, 7))[: len(truth)]
    gaps = [(truth[o][:, None] - truth[o])[np.triu_indices(len(o), 1)] for o in orders]
    with warnings.catch_warnings(action="ignore"):
        correlations = [f(truth, guess).statistic for f in (stats.kendalltau, stats.spearmanr)]
    expected = [
        np.mean([np.mean(gap[gap != 0] > 0) for gap in gaps]),
        *np.nan_to_num(correlations),
        np.mean([gain[o[:5]] @ discount for o in orders]) / (np.sort(gain)[::-1][:5] @ discount),
        np.mean([truth[o[:5]] >= np.sort(truth)[-5] for o in orders]) if len(truth) > 5 else np.nan,
    ]
    np.testing.assert_allclose(result.iloc[0], expected, atol=1e-12)


def test_intervals_are_paired_over_agents(population):
    scores = evaluation.held_out_scores(population.rankings, ["anchor"], splits=2)
    means = scores.pivot_table(index="agent", columns="method", values="accuracy")
    expected = stats.ttest_rel(means["anchor"], means["popularity"]).confidence_interval()
    row = evaluation.compare(scores).iloc[0]
    assert (row["gain_low"], row["gain_high"]) == pytest.approx(expected)
    assert row["verdict"] == "better"


def test_nothing_leaks_from_the_test_split():
    noise = rk.Rankings.from_scores(oracles.random_table(300, 20))
    table = rk.evaluate(noise, splits=2).query("metric == 'accuracy'")
    assert table["mean"].between(0.47, 0.53).all()


def test_tiny_data_cannot_tell_and_short_data_is_refused(write):
    scores = evaluation.held_out_scores(rk.read(write(oracles.CLEAN)))
    assert set(evaluation.compare(scores)["verdict"]) == {"cannot tell", "baseline"}
    assert "cannot tell" in evaluation.verdicts(scores)
    with pytest.raises(ValueError, match="three or more items"):
        rk.evaluate(rk.Rankings.from_scores([[1, 2], [2, 1]]))


def test_options_reach_their_method_and_unknown_ones_are_refused(population):
    def run(**options):
        return rk.evaluate(
            population.rankings,
            ["oracle", "anchor"],
            splits=1,
            positions=population.agents,
            **options,
        )

    pd.testing.assert_frame_equal(run(), run())
    changed = run()["mean"] != run(anchors=3)["mean"]
    assert set(run()["method"][changed]) == {"anchor"}
    with pytest.raises(ValueError, match="'neighbours'"):
        run(neighbours=3)


@pytest.mark.parametrize("method", ["latent", "anchor", "kt"])
def test_probabilities_are_calibrated_on_held_out_pairs(method):
    train, test = holdout.split(rk.datasets.gss_spending().take(slice(1000)), rng=0)
    table = evaluation.calibration(rk.fit(train, method), test)
    assert np.average(abs(table["predicted"] - table["observed"]), weights=table["pairs"]) < 0.03
