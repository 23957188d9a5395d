"""The checks of the default method's neighbours, each a function of a seed.

A check returns rankings, and a function that turns everyone's list of neighbours into figures.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

import rankknn_lite as rk
from rankknn_lite import experiments

Check: TypeAlias = tuple[rk.Rankings, Callable[[np.ndarray], dict[str, float]]]
K = 20
SAMPLE = 1000  # agents of a real data set


def sample_of(rankings: rk.Rankings, rng: np.random.Generator) -> rk.Rankings:
    """Sample agents that hold a preference, in a random order."""
    rows = rng.permutation(np.flatnonzero(rankings.depths > 1))[:SAMPLE]
    return rankings.take(rows)


def shuffled_labels(rankings: rk.Rankings) -> rk.Rankings:
    """Label agents by their row, so that ties in distance do not follow the order of a file."""
    return replace(rankings, agents=pd.RangeIndex(len(rankings)))


def a_class(rng: np.random.Generator) -> Check:
    """Simulate a class with one to three camps, and compare each nearest with the best there is."""
    n = rng.integers(15, 61)
    m = rng.integers(6, 21)
    camps = rng.normal(size=(rng.integers(1, 4), m))
    scores = camps[np.arange(n) % len(camps)] + rng.uniform(0.4, 1.5) * rng.normal(size=(n, m))
    rankings = rk.Rankings.from_scores(scores)
    disagreement = rk.kendall_distances(rankings)
    np.fill_diagonal(disagreement, np.inf)
    least = np.sort(disagreement, axis=1)

    def judge(neighbors: np.ndarray) -> dict[str, float]:
        nearest = disagreement[np.arange(n), neighbors[:, 0]]
        return {
            "nearest among the three who disagree least": np.mean(nearest <= least[:, 2]),
            "worst nearest's excess disagreement": np.max(nearest - least[:, 0]),
        }

    return rankings, judge


def second_sittings(rng: np.random.Generator) -> Check:
    """Pool 300 people's two sittings of a questionnaire."""
    first, second = rk.datasets.retest()
    people = rng.permutation(len(first))[:300]
    ranks = np.vstack([first.to_matrix()[people], second.to_matrix()[people]])
    twin = np.roll(np.arange(len(ranks)), len(people))

    def judge(neighbors: np.ndarray) -> dict[str, float]:
        return {"own other sitting is nearest": np.mean(neighbors[:, 0] == twin)}

    return rk.Rankings.from_scores(-ranks), judge


def left_out_taste(rankings: rk.Rankings, rng: np.random.Generator) -> Check:
    """Hide 30% of the items, and correlate how agents and their neighbours depart on them."""
    sample = shuffled_labels(sample_of(rankings, rng))
    m = len(sample.items)
    hidden = (rng.permutation(m) < 0.3 * m)[sample.indices]
    unseen = sample.keep(hidden)
    standings = pd.DataFrame(unseen.dense(unseen.standings))
    tastes = (standings - standings.mean()).to_numpy()
    k = min(max(len(sample) // 8, 1), K)

    def judge(neighbors: np.ndarray) -> dict[str, float]:
        theirs = np.nan_to_num(tastes)[neighbors[:, :k]].mean(axis=1)
        judged = ~np.isnan(tastes) & (neighbors[:, :k] >= 0).all(axis=1, keepdims=True)
        return {"taste in left-out items": np.corrcoef(tastes[judged], theirs[judged])[0, 1]}

    return sample.keep(~hidden), judge


def placement(rankings: rk.Rankings, places: pd.Series, rng: np.random.Generator) -> Check:
    """Judge neighbours by a left-right placement that no method sees."""
    sample = sample_of(rankings, rng)
    own = places.reindex(sample.agents).to_numpy()
    extremity = abs(own - np.nanmean(own))

    def judge(neighbors: np.ndarray) -> dict[str, float]:
        return {
            "gap in placement": np.nanmean(abs(own[neighbors] - own[:, None])),
            "drift": np.nanmean(extremity[neighbors] - extremity[:, None]),
        }

    return shuffled_labels(sample), judge


def simulated(rng: np.random.Generator, **world: object) -> Check:
    """Measure the true distance to the neighbours; in multiples of the floor, if there is one."""
    population = rk.simulate(n=500, rng=rng, **world)

    def error(neighbors: np.ndarray) -> float:
        return np.nanmean(experiments.neighbor_errors(population, neighbors))

    if population.follows_paper and population.agents.shape[1] == 1:
        floor = error(experiments.find_neighbors(population, "floor", K))
        return population.rankings, lambda neighbors: {"error / floor": error(neighbors) / floor}
    return population.rankings, lambda neighbors: {"true distance": error(neighbors)}


def nearby(beta: float) -> Callable[[np.ndarray], np.ndarray]:
    """Let an agent rank a fifth of the items, with a chance that falls as exp(-beta * distance)."""

    def chance(distance: np.ndarray) -> np.ndarray:
        weight = np.exp(-beta * distance)
        return np.minimum(weight / weight.mean(axis=1, keepdims=True) / 5, 1)

    return chance


def renamed(rankings: rk.Rankings, method: str, rng: np.random.Generator) -> float:
    """Return the share of nearest neighbours that new names for agents and items change.

    A change between two agents with the very same ranking does not count.
    """
    ranks = sample_of(rankings, rng).to_matrix()
    rows = rng.permutation(len(ranks))
    columns = rng.permutation(ranks.shape[1])
    before, after = (
        rk.fit(rk.Rankings.from_scores(-table), method).neighbor_rows(1)[:, 0]
        for table in (ranks, ranks[rows][:, columns])
    )
    answers = np.nan_to_num(ranks)
    return np.mean((answers[before[rows]] != answers[rows[after]]).any(axis=1))
