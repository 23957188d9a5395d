"""What can be said about a group, in plain text. Each function returns a list of findings."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from rankknn_lite._support.checks import Seed, generator
from rankknn_lite.evaluation.findings.camps import NO_CAMP, SMALLEST_CAMP, Camps
from rankknn_lite.evaluation.findings.people import Group
from rankknn_lite.evaluation.findings.tastes import (
    center,
    deviations,
    directions,
    shuffles,
    taste_table,
)
from rankknn_lite.evaluation.findings.words import (
    MOST_NAMED,
    counted,
    joined,
    people,
    percent,
    quoted,
)
from rankknn_lite.rankings import Rankings

_NUMBERS = ["no", "one", "two", "three", "four", "five", "six", "seven", "eight"]
_FEWEST_ITEMS = 3  # with two, a shuffle is the same answers in other hands
_MOSTLY_SHARED = 0.5  # of the variance, when the common order explains more than all else
_OPINION_LEVEL = 0.02  # how often random answers may seem to have a common order
_MOST_PAIRS = 6  # that a sentence names
_LUCK_TRIES = 20  # shuffles; a pair that beats them all is luck once in 21 times


def summary(group: Group, camps: Camps, *, rng: Seed = 0) -> list[str]:
    """Return all findings on who is like whom.

    Parameters
    ----------
    group : Group
        From `gather`.
    camps : Camps
        From `find_camps`.
    rng : int or numpy.random.Generator
        Draws the shuffles with which the most alike pair is compared.
    """
    if all_agree(group):
        agreement = f"All agree: the {len(group.people):,} people compared gave the same ranking."
        return [*about_answers(group), f"{agreement} There are no camps."]
    return [
        *about_answers(group),
        *about_camps(group, camps),
        *about_apart(group, camps),
        *about_pairs(group, camps, rng=rng),
    ]


def all_agree(group: Group) -> bool:
    """Say whether the people who are compared all gave one and the same ranking."""
    return len(_identical(group.people)) == 1


def left_out(group: Group) -> pd.Series:
    """Return, for each person who is not compared, the reason as the rest of a sentence."""
    everyone = group.everyone
    reasons = {
        "ranked nothing": everyone.lengths == 0,
        "ranked only one item": everyone.lengths == 1,
        "put no item above another": everyone.depths == 1,
        f"ranked fewer than {group.fewest_shared} items": everyone.lengths < group.fewest_shared,
    }
    first_reason = np.select(list(reasons.values()), list(reasons), default="")
    return pd.Series(first_reason, index=everyone.agents)[first_reason != ""]


def about_answers(group: Group) -> list[str]:
    """Say who answered, who is left out, and whether the rest is a sample."""
    everyone = group.everyone
    lengths = everyone.lengths[everyone.lengths > 0]
    items = counted(len(everyone.items), "item")
    if lengths.min() == len(everyone.items):
        extent = f"the {items}"
    elif lengths.min() == lengths.max():
        extent = f"{lengths.min():,} of the {items}"
    else:
        extent = f"between {lengths.min():,} and {lengths.max():,} of the {items}"
    ties = ", with some ties" if everyone.has_ties else ""
    said = [f"{len(lengths):,} people ranked {extent}{ties}."]

    reasons = left_out(group)
    for reason, names in reasons.groupby(reasons, sort=False):
        verb = "is" if len(names) == 1 else "are"
        said.append(f"{people(names.index)} {reason}, and {verb} not compared.")
    findings = [" ".join(said)]

    if len(group.people) + len(reasons) < len(everyone):
        findings.append(f"Only a random sample of {len(group.people):,} people is compared.")
    if len(group.sample) < len(group.people):
        size = len(group.sample)
        findings.append(f"Tests, averages and pictures rest on a random sample of {size:,} people.")
    return findings


def about_camps(group: Group, camps: Camps) -> list[str]:
    """Name the camps and give their sizes, or say that there are none and what there is instead."""
    if not camps.favorites:
        return [_no_camps(group, camps), *_common_opinion(group, camps)]
    sizes = [
        f"{camps.name(number)} with {len(camps.members(number)):,} people"
        for number in camps.favorites
    ]
    count = _NUMBERS[len(sizes)]
    if camps.border == "sharp":
        said = [f"There are {count} camps: {joined(sizes)}."]
    else:
        said = [f"The group can be divided into {count} loose camps: {joined(sizes)}."]

    number = camps.number.loc[group.sample.agents].to_numpy()
    in_camps = number != NO_CAMP
    pairs = group.pairs().to_numpy()[np.ix_(in_camps, in_camps)]
    together = number[in_camps, None] == number[in_camps]
    within = pd.Series(pairs[together]).mean()
    across = pd.Series(pairs[~together]).mean()
    if np.isfinite(within + across):
        said.append(
            f"On average, disagreement is {percent(within)} within a camp "
            f"and {percent(across)} between camps."
        )
    if camps.border == "loose":
        said.append(
            "The dividing line is not sharp: some people could belong on either side of it, "
            "and a gradual range of tastes can look like this too."
        )
    return [" ".join(said)]


def _no_camps(group: Group, camps: Camps) -> str:
    size = len(group.sample) - len(camps.apart)
    if size < 2 * SMALLEST_CAMP:
        return f"There are too few people to look for camps, which takes {2 * SMALLEST_CAMP}."
    if np.count_nonzero(group.sample.item_counts) < _FEWEST_ITEMS:
        return f"There are too few items to look for camps, which takes {_FEWEST_ITEMS}."
    if camps.pattern:
        tastes = _tastes_of_the_rest(group, camps)
        main_direction = directions(tastes.to_numpy())[1][0]
        one_end = quoted([tastes.columns[main_direction.argmax()]])
        other_end = quoted([tastes.columns[main_direction.argmin()]])
        return (
            "No clear camps were found. Tastes range mainly from people who favour "
            f"{one_end} to people who favour {other_end}."
        )
    return "No camps were found, though a weak or very small one could go unseen."


def _common_opinion(group: Group, camps: Camps) -> list[str]:
    """Say how far one order is shared, by Friedman's test and the share of variance it explains."""
    rest = group.pairs().drop(index=camps.apart, columns=camps.apart)
    average = pd.Series(rest.to_numpy().ravel()).mean()
    tastes = _tastes_of_the_rest(group, camps).to_numpy()
    if np.isnan(average):
        return []
    aside = f", leaving aside {people(camps.apart)}" if len(camps.apart) else ""
    on_average = f"On average, two people's disagreement is {percent(average)}{aside}."
    if len(tastes) < 2 * SMALLEST_CAMP:  # too few for the test to see a common order
        return [on_average]
    items = tastes.shape[1]
    total = np.nansum(tastes**2)
    explained = 1 - (deviations(tastes) ** 2).sum() / total
    # With no common order, each item's mean would be normal around zero.
    answers = np.isfinite(tastes).sum(axis=0)
    friedman = (answers * center(tastes) ** 2).sum() / (total / (answers.sum() - len(tastes)))
    if friedman <= chdtri(items - 1, _OPINION_LEVEL):
        opinion = "No common order stands out from chance"
    elif explained >= _MOSTLY_SHARED:
        who = "Most people" if len(camps.apart) else "People"
        opinion = f"{who} form one group with much the same order"
    else:
        opinion = "People lean toward a common order"
    return [f"{opinion}. {on_average}"]


def _tastes_of_the_rest(group: Group, camps: Camps) -> pd.DataFrame:
    return taste_table(group.sample).drop(index=camps.apart, errors="ignore")


def about_apart(group: Group, camps: Camps) -> list[str]:
    """Name those who stand apart, with how near they come to anyone else."""
    if camps.apart.empty:
        return []
    with_the_rest = group.pairs().drop(columns=camps.apart).min(axis=1)
    least = with_the_rest.loc[camps.apart].min()
    typical = with_the_rest.drop(index=camps.apart).median()
    verb = "stands" if len(camps.apart) == 1 else "stand"
    among = "" if len(group.sample) == len(group.people) else " in the sample"
    return [
        f"{people(camps.apart)} {verb} apart{among}. Their least disagreement with any of the "
        f"rest is {percent(least)}, where a typical person's is {percent(typical)}."
    ]


def about_pairs(group: Group, camps: Camps, *, rng: Seed = 0) -> list[str]:
    """Name the people who disagree least, and those who gave the very same ranking.

    Nothing is said of a sample, whose closest pair need not be the file's.
    """
    sample = group.sample
    if len(sample) + len(left_out(group)) < len(group.everyone) or len(sample) < 3:
        return []
    disagreement, shared = group.disagreement(sample, sample)
    if np.isnan(disagreement).all():
        return [f"No two people ranked {group.fewest_shared} items in common."]
    least = np.nanmin(disagreement)
    is_least = np.triu(disagreement == least)
    most_shared = shared[is_least].max()
    named = np.argwhere(is_least & (shared == most_shared))

    rule = ""
    if np.isnan(disagreement).sum() > len(sample):
        rule = f" among people who share at least {group.fewest_shared} items"
    if len(named) > _MOST_PAIRS:
        draw = f"{is_least.sum():,} pairs have the least disagreement{rule}, {percent(least)}"
        return [f"No one pair is the most alike: {draw}.", *_other_twins(sample, named[:0])]

    couples = ", and ".join(people(sample.agents[pair]) for pair in named)
    said = [f"Most alike are {couples}: their disagreement, {percent(least)}, is the least{rule}."]
    if len(named) < is_least.sum():
        said.append(f"Of the {is_least.sum():,} pairs at that level, they share the most items.")
    if not camps.pattern and (lucky := _as_close_by_luck(group, least, most_shared, rng)):
        said.insert(0, "No pair stands out from chance.")
        said.append(f"But shuffled answers gave as close a pair in {lucky} of {_LUCK_TRIES} tries.")
    return [" ".join(said), *_other_twins(sample, named)]


def _as_close_by_luck(group: Group, least: float, shared: int, rng: Seed) -> int:
    """Count the shuffles in which two people who share as many items disagree as little."""
    sample = group.sample
    ranks = sample.dense(sample.standings)[:, sample.item_counts > 0]
    count = 0
    for table in shuffles(ranks, generator(rng), _LUCK_TRIES):
        shuffled = Rankings.from_scores(table)
        disagreement, overlap = group.disagreement(shuffled, shuffled)
        count += bool(((disagreement <= least) & (overlap >= shared)).any())
    return count


def _other_twins(rankings: Rankings, named: np.ndarray) -> list[str]:
    """Name identical rankings that the least disagreement misses, as it does if they hold ties."""
    already = {frozenset(rankings.agents[pair]) for pair in named}
    twins = [names for names in _identical(rankings) if len(names) > 1]
    twins = [names for names in twins if frozenset(names[:2]) not in already]
    if not 0 < len(twins) <= _MOST_PAIRS or max(map(len, twins)) > MOST_NAMED:
        return []
    return [" ".join(f"{people(names)} gave the same ranking." for names in twins)]


def _identical(rankings: Rankings) -> list[list[Any]]:
    """Group the people by their exact ranking."""
    by_ranking: dict[bytes, list[Any]] = {}
    entries = np.column_stack([rankings.indices, rankings.levels])
    for person, own in zip(rankings.agents, np.split(entries, rankings.indptr[1:-1]), strict=True):
        by_ranking.setdefault(own.tobytes(), []).append(person)
    return list(by_ranking.values())
