import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rankknn_lite as rk
from rankknn_lite import experiments


@contextmanager
def dask_executor():
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client.get_executor()


def study(executor=None):
    return experiments.sweep(
        experiments.neighbor_trial, {"m": [20, 60], "p": [0.5, 1]}, seeds=2, executor=executor,
        n=50, methods=["kt", "anchor", "cosine", "latent"], ks=[3, 9],
    )  # fmt: skip


@pytest.mark.parametrize(
    "make",
    [
        lambda: ThreadPoolExecutor(3),
        lambda: ProcessPoolExecutor(2, multiprocessing.get_context("spawn")),
        dask_executor,
    ],
    ids=["threads", "processes", "dask"],
)
def test_any_executor_gives_identical_numbers(make):
    with make() as executor:
        pd.testing.assert_frame_equal(study(executor), study(), check_exact=True)


def test_kt_neighbours_drift_and_anchor_neighbours_do_not():
    table = experiments.simulated_drift(rk.simulate(300, 1500, rng=0), ["kt", "anchor"], 10)
    moderates = table[abs(table["position"]).between(0.4, 0.7)]
    outward = abs(moderates["neighbor_position"]) - abs(moderates["position"])
    assert outward[moderates["method"] == "kt"].mean() > 0.2
    assert abs(outward[moderates["method"] == "anchor"].mean()) < 0.03


def test_sharing_the_kendall_matrix_changes_no_result():
    world = {"n": 60, "m": 40, "p": 0.6, "ks": [3, 9], "rng": 0}
    apart = [experiments.neighbor_trial(methods=[name], **world) for name in ("kt", "anchor")]
    together = experiments.neighbor_trial(methods=["kt", "anchor"], **world)
    pd.testing.assert_frame_equal(together, pd.concat(apart, ignore_index=True))


def test_vote_errors_are_their_definition():
    rankings = rk.Rankings.from_orders({0: [0, 1], 1: [1, 0], 2: [0]})
    world = rk.Population(np.zeros((3, 1)), np.array([[0.0], [1.0]]), rankings, temperature=1)
    truth = 1 / (1 + np.exp(-1))
    lists = np.array([[9, 1, 2], [2, 9, 1], [1, np.nan, 9]])  # [1, 2], [2, 0] and [0]
    table = experiments.neighbor_trial(make=lambda rng: world, methods=[lambda _: lists], ks=[1, 2])
    expected = [[truth, truth - 0.5, 1 - truth], [truth, 1 - truth, 1 - truth]]
    np.testing.assert_allclose(table["vote_error"], np.mean(expected, axis=1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ancor": {"anchors": 5}}, "Did you mean 'anchor'"),
        ({"anchor": {"d": 2}}, "d applies to method 'latent'"),
        ({"anchor": {"k": 2}}, "k is no option"),
        ({"random": {"shrink": True}}, "not to 'random'"),
    ],
)
def test_options_that_would_be_ignored_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        experiments.neighbor_trial(n=30, m=5, methods=["anchor", "random"], options=options)


@pytest.mark.parametrize(
    "model",
    [
        {"temperature": 0.4},
        {"temperature": 0},
        {"noise": "gaussian", "temperature": 0.5},
        {"log_theta": lambda distance: distance**2},
        {"temperature": np.tile([0.2, 3], 10_000)},
    ],
)
def test_true_probabilities_are_the_frequencies_of_the_model(model):
    agents, items = np.tile([-0.5, 0.8], 10_000), [-0.9, 0.1, 0.6]
    rankings = rk.rank_items(agents, items, rng=0, **model)
    world = rk.Population(agents, items, rankings, **{"temperature": 1} | model)
    ranks, a, b = rankings.to_matrix(), [0, 0, 2], [1, 2, 1]
    seen = (ranks[:, a] < ranks[:, b]).reshape(-1, 2, 3).mean(axis=0)
    np.testing.assert_allclose(world.probabilities(a, b)[:2], seen, atol=0.02)


def test_under_another_model_the_oracle_still_votes_best():
    table = experiments.neighbor_trial(
        methods=["oracle", "random"], n=300, m=30, log_theta=lambda distance: 4 * distance
    ).set_index("method")
    assert 2 * table.loc["oracle", "vote_error"] < table.loc["random", "vote_error"]


def hand_built(rng):
    world = rk.simulate(40, 20, temperature=0.1, rng=rng)
    return rk.Population(world.agents, world.items, world.rankings)


def laplace(utility, rng):
    return utility + rng.laplace(size=utility.shape)


@pytest.mark.parametrize(
    "make", [hand_built, lambda rng: rk.simulate(40, 20, noise=laplace, rng=rng)]
)
def test_an_unknown_model_gives_no_vote_error_and_no_floor(make):
    table = experiments.neighbor_trial(make=make)
    assert table["neighbor_error"].notna().all()
    assert table[["vote_error", "vote_bias", "coin_error"]].isna().all(axis=None)
    with pytest.raises(ValueError, match="population"):
        experiments.neighbor_trial(make=make, methods=["floor"])


def test_the_bias_is_the_error_of_a_vote_without_sampling_noise():
    agents, items = [0.0, 1.0], [0.0, 1.0]
    world = rk.Population(agents, items, rk.rank_items(agents, items, rng=0), temperature=1)
    row = experiments.neighbor_trial(make=lambda rng: world, methods=["oracle"], ks=[1]).iloc[0]
    assert row["vote_bias"] == pytest.approx(np.tanh(0.5))
    assert row["coin_error"] == pytest.approx(np.tanh(0.5) / 2)


@pytest.mark.parametrize("method", ["kt", "anchor", "cosine", "oracle", "floor"])
def test_neighbours_are_row_numbers_whatever_the_labels(method):
    world = rk.simulate(30, 400, temperature=0.3, rng=0)
    order = np.random.default_rng(0).permutation(30)
    mixed = rk.Population(world.agents[order], world.items, world.rankings.take(order), 1, 0.3)
    found = experiments.find_neighbors(mixed, method, 3)
    assert order[found].tolist() == experiments.find_neighbors(world, method, 3)[order].tolist()


def test_random_neighbours_follow_rng(population):
    one, again, other = (
        experiments.find_neighbors(population, "random", 5, rng=seed).tolist() for seed in (1, 1, 2)
    )
    assert one == again != other


def test_summarize_gives_t_intervals():
    values = np.random.default_rng(0).normal(size=(2, 6))
    table = pd.DataFrame({"group": np.repeat(["b", "a"], 6), "value": values.ravel()})
    summary = experiments.summarize(table, ["group"], "value")
    assert summary["group"].tolist() == ["b", "a"]
    expected = stats.ttest_1samp(values, 0, axis=1).confidence_interval()
    np.testing.assert_allclose(summary[["low", "high"]].T, expected)
    np.testing.assert_allclose(summary["value"], values.mean(axis=1))


def test_advantage_is_a_paired_t_interval_that_is_positive_for_the_lower_error():
    rng = np.random.default_rng(0)
    ours = 10 * rng.random(8)
    theirs = ours + rng.normal(1, 0.1, 8)
    table = pd.DataFrame(
        {"method": ["anchor"] * 8 + ["kt"] * 8, "seed": [*range(8)] * 2, "error": [*ours, *theirs]}
    )
    shuffled = table.assign(k=5).sample(frac=1, random_state=0)
    row = experiments.advantage(shuffled, "error", "anchor", "kt").iloc[0]
    expected = stats.ttest_rel(theirs, ours).confidence_interval()
    np.testing.assert_allclose(row[["low", "high"]].astype(float), expected)


def test_drift_averages_the_neighbours_whose_positions_are_known():
    neighbors = pd.DataFrame({"agent": [*"aabbxx"], "neighbor": [*"bcaxab"]})
    table = experiments.drift(neighbors, pd.Series({"a": 0.0, "b": 2.0, "c": 7.0}))
    assert table.to_dict("index") == {
        "a": {"neighbor_position": 4.5, "position": 0},
        "b": {"neighbor_position": 0, "position": 2},
    }
