from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rankknn_lite as rk
from rankknn_lite.evaluation import findings
from rankknn_lite.evaluation.findings import figures, tastes

CLASSES = Path(__file__).parent / "classes"
SEEDS = range(3)
ORDER = np.linspace(-2, 2, 10)
TASTES = [ORDER, -ORDER, 2 * np.abs(ORDER) - 2]


def planted(sizes, seed=0, noise=0.6):
    """Return the scores of a class with a camp of each size, in that order."""
    means = np.repeat(TASTES[: len(sizes)], sizes, axis=0)
    return means + np.random.default_rng(seed).normal(0, noise, means.shape)


def with_gaps(scores):
    return np.where(np.random.default_rng(0).random(scores.shape) < 0.25, np.nan, scores)


def top_three(scores):
    return np.maximum(scores, np.sort(scores, axis=1)[:, [-4]])


KINDS = pytest.mark.parametrize("kind", [np.array, with_gaps, np.round, top_three])


def study(source, **options):
    if isinstance(source, str):
        rankings = rk.read(CLASSES / f"{source}.csv", better="lower")
    else:
        rankings = rk.Rankings.from_scores(source)
    group = findings.gather(rankings, **options)
    camps = findings.find_camps(group)
    return group, camps, " ".join(findings.summary(group, camps))


def members(camps):
    return [camps.members(number).tolist() for number in camps.favorites]


def naive_disagreement(first, second):
    both = np.flatnonzero(~np.isnan(first + second))
    signs = [
        np.sign((first[a] - first[b]) * (second[a] - second[b])) for a, b in combinations(both, 2)
    ]
    return (1 - np.mean(signs)) / 2 if signs else np.nan, len(both)


def test_two_weak_camps_and_their_twins():
    _, camps, text = study("two-weak-camps")
    assert "can be divided into two loose camps" in text
    assert "Most alike are Pupil D and Pupil H: their disagreement, 0%" in text
    on_the_planted_side = (camps.number == np.resize([1, 2], 25)).sum()
    assert on_the_planted_side >= 23


def test_three_camps_and_both_pairs_of_twins():
    group, camps, text = study("three-camps")
    assert members(camps) == [group.people.agents[start::3].tolist() for start in range(3)]
    assert "There are three camps: Camp 1 (Sushi) with 8 people" in text
    assert "Pupil J and Pupil V, and Pupil Q and Pupil W" in text


def test_one_outlier_is_no_camp():
    _, camps, text = study("one-opinion")
    assert members(camps) == []
    assert "one group" in text
    assert "p30 stands apart" in text


def test_two_contrarians_are_no_camp():
    _, camps, text = study("two-contrarians")
    assert members(camps) == []
    assert "p098 and p099 stand apart" in text


def test_blank_rows_are_named_and_not_counted_or_compared():
    group, camps, text = study("blank-rows")
    assert text.startswith("24 people ranked between 1 and 10 of the 10 items.")
    assert "Pupil Y ranked nothing" in text
    assert "Pupil X ranked only one item" in text
    assert "Most alike are Pupil D and Pupil H" in text
    listed = findings.closest(group)[["agent", "neighbor"]].to_numpy().ravel()
    assert not {"Pupil W", "Pupil X", "Pupil Y"} & {*listed, *camps.number.index}
    assert len(members(camps)) == 2


def test_a_camp_of_one_in_a_hundred_is_found():
    group, camps, _ = study("small-camp")
    across = findings.pictures(group, camps)["map"].table.groupby("camp")["x"].agg(["min", "max"])
    assert across["min"].max() > across["max"].min()
    assert members(camps)[1] == [f"p{number}" for number in range(990, 1000)]


def test_the_senate_has_two_parties():
    camps = findings.find_camps(findings.gather(rk.datasets.senate()))
    is_republican = camps.number.index.str.contains("(R-", regex=False)
    assert len(camps.favorites) == 2
    assert ((camps.number == 1) == is_republican).mean() > 0.95


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("sizes", [[13, 12], [21, 4], [4, 4], [9, 8, 7], [150, 100, 50]], ids=str)
def test_planted_camps_are_found_with_their_members(sizes, seed):
    _, camps, text = study(planted(sizes, seed))
    assert camps.number.tolist() == np.repeat(np.arange(len(sizes)) + 1, sizes).tolist()
    assert all(f"with {size} people" in text for size in sizes)


@KINDS
def test_camps_are_found_and_described_truly_in_every_kind_of_answer(kind):
    scores = kind(planted([16, 12]))
    _, camps, text = study(scores)
    assert members(camps) == [list(range(16)), list(range(16, 28))]
    assert min(camps.favorites[1]) > 4 >= max(camps.favorites[2])
    within = []
    across = []
    for a, b in combinations(range(28), 2):
        disagreement, shared = naive_disagreement(scores[a], scores[b])
        if shared >= 5:
            (within if (a < 16) == (b < 16) else across).append(disagreement)
    assert f"{np.mean(within):.0%} within a camp and {np.mean(across):.0%} between" in text


@KINDS
@pytest.mark.parametrize("size", [25, 200])
def test_one_opinion_has_no_camps_and_nobody_apart(size, kind):
    _, camps, text = study(kind(planted([size])))
    assert members(camps) == []
    assert "apart" not in text
    assert "one group" in text


@pytest.mark.parametrize("seed", SEEDS)
def test_a_range_of_tastes_is_not_cut_into_camps(seed):
    shares = np.linspace(0, 1, 60)[:, None]
    noise = np.random.default_rng(seed).normal(0, 0.4, (60, 10))
    _, _, text = study(shares * TASTES[0] + (1 - shares) * TASTES[2] + noise)
    assert "No clear camps were found. Tastes range mainly" in text
    assert "“0”" in text


@pytest.mark.parametrize("seed", SEEDS)
def test_noise_has_no_camps_no_order_and_only_a_lucky_pair(seed):
    _, _, text = study(np.random.default_rng(seed).random((25, 10)))
    assert "No camps were found" in text
    assert "No common order" in text
    assert "No pair stands out from chance" in text


def test_twins_in_noise_are_not_put_down_to_luck():
    scores = np.random.default_rng(0).random((25, 10))
    scores[7] = scores[3]
    _, _, text = study(scores)
    assert "Most alike are #3 and #7" in text
    assert "No pair stands out" not in text


def test_twins_with_ties_are_named_though_others_disagree_less():
    scores = planted([12])
    scores[:2] = ORDER > 0
    _, _, text = study(scores)
    assert "#0 and #1 gave the same ranking" in text
    assert "Most alike are #0" not in text


@pytest.mark.parametrize("kind", [np.array, top_three])
def test_all_alike_names_no_pair(kind):
    group, camps, text = study(kind(planted([25], noise=0)))
    assert "All agree: the 25 people" in text
    assert "alike" not in text
    assert findings.pictures(group, camps) == {}


def test_whoever_ties_nearly_everything_does_not_stand_apart():
    scores = planted([25])
    scores[0] = ORDER.max() == ORDER
    assert study(scores)[1].apart.empty


@KINDS
def test_the_closest_are_closest_by_the_quoted_measure(kind):
    scores = kind(planted([8, 7], noise=1.5))
    group, _, _ = study(scores)
    lists = findings.closest(group, k=3)
    assert lists["agent"].nunique() == len(group.people) > 12
    for person, rows in lists.groupby("agent"):
        others = {b: naive_disagreement(scores[person], scores[b]) for b in group.people.agents}
        truth = pd.DataFrame(others, index=["disagreement", "shared"]).T.drop(person)
        truth = truth[truth["shared"] >= group.fewest_shared]
        assert np.allclose(rows[["disagreement", "shared"]], truth.loc[rows["neighbor"]])
        assert np.allclose(rows["disagreement"], truth["disagreement"].nsmallest(3))
        as_close = (truth["disagreement"] <= rows["disagreement"].max() + 1e-9).sum()
        assert rows["as_close"].iloc[0] == as_close - len(rows)


def test_a_large_file_is_tested_on_a_sample_and_everyone_gets_a_camp():
    _, camps, text = study(planted([70, 50]), compared_agents=40)
    assert [len(camp) for camp in members(camps)] == [70, 50]
    assert "random sample of 40" in text
    assert "alike" not in text


def test_the_order_of_the_rows_changes_nothing():
    table = pd.DataFrame(planted([9, 9], noise=1.5))
    assert study(table)[2] == study(table.sample(frac=1, random_state=0))[2]


def test_shuffles_keep_gaps_ties_and_the_common_order_but_not_camps():
    table = with_gaps(planted([30, 10]).round())
    shuffles = np.array(list(tastes.shuffles(table, np.random.default_rng(0), count=20)))
    for shuffled in shuffles:
        assert np.array_equal(np.isnan(shuffled), np.isnan(table))
        assert np.array_equal(np.sort(shuffled), np.sort(table), equal_nan=True)
    assert np.corrcoef(np.nanmean(shuffles, axis=(0, 1)), ORDER)[0, 1] > 0.9
    assert np.nansum(shuffles[:, 30:] * ORDER) > 0 > np.nansum(table[30:] * ORDER)


@pytest.mark.parametrize(
    ("verdict", "sensitivity", "phrase"),
    [
        ("drift", 0.9, "There is drift"),
        ("no drift", 0.9, "There is no drift"),
        ("cannot tell", 0.1, "too short or too noisy"),
        ("cannot tell", 0.9, "too uncertain"),
        ("too few items", np.nan, "cannot tell"),
        ("too few agents", np.nan, "cannot tell"),
    ],
)
def test_only_a_test_that_could_see_a_drift_denies_one(verdict, sensitivity, phrase):
    row = {"drift": 0.0, "low": 0.0, "high": 0.0, "sensitivity": sensitivity, "verdict": verdict}
    (text,) = findings.about_drift(findings.Trials(pd.Series(row), None, None, None))
    assert phrase in text
    assert ("no drift" in text) == (verdict == "no drift")


def test_only_a_skipped_item_is_predicted():
    scores = planted([10, 10])
    scores[0, [0, 9]] = np.nan
    scores[1] = np.nan
    group, _, _ = study(scores)
    assert findings.someone_with_gaps(group) == 0
    (text,), table = findings.about_person(group, 0)
    assert "#0 skipped 2 items" in text
    assert "“9”" in text
    assert set(table.loc[table["source"] == "predicted", "item"]) == {0, 9}
    assert findings.about_person(group, 1)[0] == ["#1 said too little for a personal prediction."]
    assert findings.about_person(group, 2)[0] == ["#2 skipped no item that others ranked."]
    assert findings.someone_with_gaps(study(planted([10]))[0]) is None


@pytest.mark.parametrize(
    "pattern",
    [
        "student.{}@northfield-academy.example",
        "northfield.academy.{}.pupil@mail.example",
        "Maria Garcia-Lopez de la {}",
        "{} is at the start of a long label",
    ],
)
def test_long_labels_stay_distinct_and_keep_what_differs(pattern):
    parts = ["ana", "ben", "cy", "dee"]
    short = figures.short_labels([pattern.format(part) for part in parts])
    assert all(part in text for part, text in zip(parts, short.values(), strict=True))
    assert max(map(len, short.values())) <= 16


def test_labels_that_differ_in_two_far_places_stay_distinct():
    labels = [f"a long start {a} and a long, long middle {b}" for a in "xy" for b in "12"]
    assert len(set(figures.short_labels(labels).values())) == 4
