import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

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
    world = rk.Population(np.zeros((3, 1)), np.array([[0.0], [1.0]]), rankings)
    truth = 1 / (1 + np.exp(-1))
    errors = experiments.vote_errors(world, np.array([[1, 2], [2, 0], [0, -1]]), [1, 2])
    expected = [[truth, truth - 0.5, 1 - truth], [truth, 1 - truth, 1 - truth]]
    np.testing.assert_allclose(errors, expected)
