"""Finding camps: sets of people who rank alike, with few people between them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from rankknn_lite._support.checks import Seed, generator
from rankknn_lite._support.threads import single_blas_thread
from rankknn_lite.evaluation.findings.borders import Border, judge
from rankknn_lite.evaluation.findings.people import Group, standing_apart
from rankknn_lite.evaluation.findings.tastes import (
    PATTERN_LEVEL,
    beats_shuffles,
    center,
    deviations,
    has_pattern,
    taste_table,
)

SMALLEST_CAMP = 3
MOST_CAMPS = 8  # more cannot be told apart by colour
NO_CAMP = 0
_MOST_MOVES = 30  # k-means settles in a handful of steps from Ward's start
_FAVORITES = 2  # items that describe a camp


class Camps(NamedTuple):
    """How a group divides; see `find_camps`.

    Attributes
    ----------
    number : pandas.Series
        Each compared person's camp. 1 is the largest, and 0 is none.
    favorites : dict
        For each camp's number, the items that it most ranks higher than the other camps do.
    border : {"sharp", "loose", "none"}
        Whether clear gaps part the camps, or some people stand between them, or there are none.
    pattern : bool
        Whether people differ along one direction more than shuffled answers do.
    apart : pandas.Index
        The people who stand apart from everyone else, and are in no camp.
    """

    number: pd.Series
    favorites: dict[int, list[Any]]
    border: Border
    pattern: bool
    apart: pd.Index

    def name(self, number: int) -> str:
        """Call a camp by its number and its first favourite."""
        favorites = self.favorites[number]
        return f"Camp {number} ({favorites[0]})" if favorites else f"Camp {number}"

    def members(self, number: int) -> pd.Index:
        """Return the people in a camp."""
        return self.number.index[self.number == number]


class _Division(NamedTuple):
    parts: list[np.ndarray]
    border: Border
    pattern: bool


@single_blas_thread()
def find_camps(group: Group, *, rng: Seed = 0) -> Camps:
    """Find a group's camps, if it has any, and the people who stand apart.

    The sample is divided into more and more parts, until the parts hold no pattern that shuffled
    answers do not. The finest division with gaps between all its parts gives the camps, and
    everyone joins the camp whose mean ranking is nearest to their own.

    Parameters
    ----------
    group : Group
        From `gather`.
    rng : int or numpy.random.Generator
        Draws the shuffles.
    """
    apart = standing_apart(group)
    tastes = taste_table(group.people).drop(index=apart, errors="ignore")
    sampled = tastes[tastes.index.isin(group.sample.agents)].to_numpy()
    rng = generator(rng)
    parts, border, pattern = _divide(sampled, rng)
    if not parts and (parts := _with_remote_camp(sampled, rng)):
        border = "sharp"
        pattern = True

    number = pd.Series(NO_CAMP, index=group.people.agents, name="camp")
    favorites = {}
    if parts:
        nearest = pd.Series(_nearest(tastes.to_numpy(), parts), index=tastes.index)
        largest_first = nearest.value_counts(sort=False).sort_values(ascending=False, kind="stable")
        for camp, part in enumerate(largest_first.index, start=1):
            number.loc[tastes.index[nearest == part]] = camp
            favorites[camp] = _favorites(tastes[nearest == part], tastes[nearest != part])
    return Camps(number=number, favorites=favorites, border=border, pattern=pattern, apart=apart)


def _divide(tastes: np.ndarray, rng: np.random.Generator) -> _Division:
    if len(tastes) < 2 * SMALLEST_CAMP or not has_pattern([tastes], rng):
        return _Division(parts=[], border="none", pattern=False)
    best = _Division(parts=[], border="none", pattern=True)
    tree = hierarchy.linkage(deviations(tastes), method="ward")
    for count in range(2, MOST_CAMPS + 1):
        labels = _settle(tastes, hierarchy.fcluster(tree, count, criterion="maxclust"))
        is_stray = np.bincount(labels)[labels] < SMALLEST_CAMP
        if is_stray.any():  # one or two people can make a pattern by themselves
            without = _divide(tastes[~is_stray], rng)
            return without if len(without.parts) >= len(best.parts) else best
        parts = _parts(tastes, labels)
        if len(parts) > 1 and (border := judge(parts, rng)) != "none":
            best = _Division(parts=parts, border=border, pattern=True)
        if not has_pattern(parts, rng):
            break
    return best


def _with_remote_camp(tastes: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Divide off a camp that is far away, but too small a share to make a pattern in the whole."""
    if len(tastes) < 2 * SMALLEST_CAMP:
        return []
    furthest = (deviations(tastes) ** 2).sum(axis=1).round(9).argmax()
    parts = _parts(tastes, _settle(tastes, np.arange(len(tastes)) == furthest))
    size = min(len(part) for part in parts)
    if len(parts) < 2 or size < SMALLEST_CAMP or judge(parts, rng) != "sharp":
        return []

    def reach(differences: np.ndarray) -> float:
        return np.sort((differences**2).sum(axis=1))[-size]

    return parts if beats_shuffles(reach, [tastes], PATTERN_LEVEL, rng) else []


def _settle(tastes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Move people to the nearest part until none moves: k-means, on a table with gaps."""
    for _ in range(_MOST_MOVES):
        moved = _nearest(tastes, _parts(tastes, labels))
        if np.array_equal(moved, labels):
            break
        labels = moved
    return labels


def _parts(tastes: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    return [tastes[labels == label] for label in np.unique(labels)]


def _nearest(tastes: np.ndarray, parts: list[np.ndarray]) -> np.ndarray:
    distances = [np.nansum((tastes - center(part)) ** 2, axis=1) for part in parts]
    return np.round(distances, 9).argmin(axis=0)  # rounding errors must not decide a draw


def _favorites(camp: pd.DataFrame, others: pd.DataFrame) -> list[Any]:
    """Return the items that a camp ranks furthest above where the others do."""
    leads = (camp.mean() - others.mean()).round(9)
    widely_ranked = camp.count() >= camp.count().max() / 2
    return leads[widely_ranked & (leads > 0)].nlargest(_FAVORITES).index.tolist()
