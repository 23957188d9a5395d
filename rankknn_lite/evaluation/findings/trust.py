"""How far neighbours and predictions can be trusted in a group, and one person's prediction."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rankknn_lite import plots
from rankknn_lite._support.checks import Seed, whole
from rankknn_lite.evaluation.comparison import BASELINE, CHANCE, compare
from rankknn_lite.evaluation.drift import BLIND_BELOW, drift_test
from rankknn_lite.evaluation.findings.people import Group
from rankknn_lite.evaluation.findings.words import called, counted, quoted
from rankknn_lite.evaluation.neighbors import neighbor_scores
from rankknn_lite.evaluation.predictions import NothingToHoldOut, evaluate
from rankknn_lite.methods import COMPARED, DEFAULT_METHOD
from rankknn_lite.models import fit
from rankknn_lite.rankings import locate

_PEOPLE_PER_NEIGHBOR = 8  # so a class of 25 gets lists of three
_MOST_NEIGHBORS = 20
_SHOWN_ITEMS = 20  # of a completed ranking
_NO_METHOD = "no method"


class Trials(NamedTuple):
    """How the methods fared on a group's sample; see `try_methods`.

    Attributes
    ----------
    drift : pandas.Series
        The row of `drift_test` for KT-kNN.
    neighbors : pandas.DataFrame
        `neighbor_scores` against random neighbours, by method. Empty if nothing could be hidden.
    predictions : pandas.DataFrame
        The rows of `evaluate` for accuracy, by method. Empty if nothing could be hidden.
    gaps : pandas.Series
        By method, how far people stand from their neighbours' mean known position. Empty without
        known positions.
    """

    drift: pd.Series
    neighbors: pd.DataFrame
    predictions: pd.DataFrame
    gaps: pd.Series


def usual_k(group: Group) -> int:
    """Return how many neighbours suit a group: an eighth of the people, and at most 20."""
    return int(np.clip(len(group.sample) // _PEOPLE_PER_NEIGHBOR, 1, _MOST_NEIGHBORS))


def try_methods(
    group: Group,
    *,
    k: int | None = None,
    splits: int = 5,
    positions: pd.Series | None = None,
    rng: Seed = 0,
) -> Trials:
    """Test for the drift, and try the four methods on answers that they have not seen.

    Parameters
    ----------
    group : Group
        From `gather`.
    k : int, optional
        Neighbours per person. The default is an eighth of the people, and at most 20.
    splits : int
        How often answers are hidden. An interval needs two, so one counts as two.
    positions : pandas.Series, optional
        People's known places on a line, by label, as an outside check of the neighbours.
    rng : int or numpy.random.Generator
        Source of randomness.
    """
    sample = group.sample
    k = min(usual_k(group) if k is None else whole("k", k, 1), len(sample) - 1)
    splits = max(whole("splits", splits, 1), 2)
    gaps = pd.Series(dtype=float) if positions is None else _gaps(group, positions, k, rng)
    drift = drift_test(sample, ["kt"], k=k, splits=2 * splits, rng=rng).iloc[0]
    try:
        scores = neighbor_scores(sample, COMPARED, k=k, splits=splits, rng=rng)
        neighbors = compare(scores, baseline=CHANCE).set_index("method")
    except NothingToHoldOut:
        neighbors = pd.DataFrame()
    try:
        table = evaluate(sample, COMPARED, splits=splits, rng=rng)
        predictions = table[table["metric"] == "accuracy"].set_index("method")
    except NothingToHoldOut:
        predictions = pd.DataFrame()
    return Trials(drift=drift, neighbors=neighbors, predictions=predictions, gaps=gaps)


def _gaps(group: Group, positions: pd.Series, k: int, rng: Seed) -> pd.Series:
    known = positions.reindex(group.sample.agents).dropna()
    if len(known) < 2:
        raise ValueError("positions names fewer than two of the people; use the rankings' labels")
    gaps = {}
    for method in COMPARED:
        lists = fit(group.sample, method, rng=rng).neighbors(k)
        their_mean = lists["neighbor"].map(known).groupby(lists["agent"]).mean()
        gaps[method] = (their_mean - known).abs().mean()
    everyone_else = (known.sum() - known) / (len(known) - 1)
    gaps[_NO_METHOD] = (everyone_else - known).abs().mean()
    return pd.Series(gaps)


def about_drift(trials: Trials) -> list[str]:
    """Say whether people's closest are more extreme than they are, or that the test cannot tell."""
    test = trials.drift
    size = f"{test['drift']:+.2f} standard deviations ({test['low']:+.2f} to {test['high']:+.2f})"
    if test["verdict"] == "drift":
        return [f"There is drift here: the closest are more extreme than average, by {size}."]
    if test["verdict"] == "no drift":
        return [f"There is no drift to speak of here: the test reads {size}."]
    if test["verdict"] == "too few agents":
        reason = "there are too few people"
    elif test["verdict"] == "too few items":
        reason = "too few people ranked enough items"
    elif test["sensitivity"] < BLIND_BELOW:
        reason = "the rankings are too short or too noisy for it to see one"
    else:
        reason = f"it reads {size}, which is too uncertain"
    return [f"The test cannot tell whether there is drift here: {reason}."]


def about_closest(trials: Trials) -> list[str]:
    """Say whether those who disagree least are also alike on items that played no part in that."""
    if trials.neighbors.empty:
        return []
    judgement = {
        "better": "also share a person's taste in hidden items, more than random people do",
        "worse": "share a person's taste in hidden items less than random people do",
        "cannot tell": "may be alike only on the items asked about: on hidden items, these data "
        "cannot tell them from random people",
    }
    return [f"Those who disagree least {judgement[trials.neighbors.loc['kt', 'verdict']]}."]


def about_predictions(trials: Trials, method: str = DEFAULT_METHOD) -> list[str]:
    """Say how well one method, chosen before the result, predicts hidden answers."""
    if trials.predictions.empty:
        return ["Predictions cannot be tested: the rankings are too short to hide a part."]
    own = trials.predictions.loc[method]
    common = f"one common order for everyone, which got {trials.predictions['mean'][BASELINE]:.1%}"
    judgement = {
        "better": f"That beats {common}",
        "worse": f"That is worse than {common}",
        "cannot tell": f"These data cannot tell that from {common}",
    }
    return [
        f"With some answers hidden, {_label(method)} put {own['mean']:.1%} of the hidden pairs in "
        f"the right order. {judgement[own['verdict']]}."
    ]


def method_table(trials: Trials) -> pd.DataFrame:
    """Return the trials as text, with a row for each method and one for doing without."""
    columns = {}
    if not trials.neighbors.empty:
        rows = trials.neighbors.rename(index={CHANCE: _NO_METHOD})
        columns["shared taste"] = _with_verdicts(rows, "{:z.2f}")
    if not trials.predictions.empty:
        rows = trials.predictions.rename(index={BASELINE: _NO_METHOD})
        columns["pairs right"] = _with_verdicts(rows, "{:.1%}")
    if not trials.gaps.empty:
        columns["gap"] = trials.gaps.dropna().map("{:.2f}".format)
    table = pd.DataFrame(columns, index=[*COMPARED, _NO_METHOD]).fillna("")
    return table.rename(index=_label)


def _with_verdicts(rows: pd.DataFrame, style: str) -> pd.Series:
    notes = rows["verdict"].map(lambda verdict: "" if verdict == "baseline" else f" ({verdict})")
    return rows["mean"].map(style.format) + notes


def _label(method: str) -> str:
    return method.capitalize() if method == _NO_METHOD else plots.METHODS[method].label


def someone_with_gaps(group: Group) -> Any:
    """Return the person who skipped items and said the most about the rest, or else None."""
    people = group.people
    has_gaps = people.lengths < np.count_nonzero(people.item_counts)
    return people.agents[np.argmax(people.depths * has_gaps)] if has_gaps.any() else None


def about_person(
    group: Group, person: Any, method: str = DEFAULT_METHOD, *, k: int | None = None, rng: Seed = 0
) -> tuple[list[str], pd.DataFrame]:
    """Predict what one person thinks of the items that they skipped.

    Parameters
    ----------
    group : Group
        From `gather`.
    person : label
        Anyone in the file.
    method : str
        As in `fit`.
    k, rng
        As in `try_methods`.

    Returns
    -------
    findings : list of str
        Which skipped item they would like best, or why there is no prediction.
    table : pandas.DataFrame
        The top of their completed ranking. It is empty if there is nothing to go by.
    """
    everyone = group.everyone
    own = everyone.take(locate(everyone.agents, [person], "agent"))
    name = called(person)
    rankings = everyone.take(everyone.agents.isin([person, *group.people.agents]))
    rankings = rankings.with_items(rankings.items[rankings.item_counts > 0])
    k = min(k or usual_k(group), len(rankings) - 1)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the completion is not personal")  # said below
        completed = fit(rankings, method, k=k, rng=rng).complete(person).set_index("rank")
    skipped = completed.loc[~completed["observed"], "item"]
    if own.depths[0] < 2 or (len(skipped) and not completed["personal"].all()):
        return [f"{name} said too little for a personal prediction."], pd.DataFrame()

    if skipped.empty:
        said = [f"{name} skipped no item that others ranked."]
    else:
        said = [f"{name} skipped {counted(len(skipped), 'item')} that others ranked."]
        best = quoted([skipped.iloc[0]])
        place = f"in place {skipped.index[0]:,} of {len(completed):,}"
        which = best if len(skipped) == 1 else f"the best of them, {best},"
        said.append(f"{_label(method)} would put {which} {place}.")
    if own.has_ties:
        said.append("Where they tied items, the order below is a prediction too.")
    source = completed["observed"].map({True: "their own answer", False: "predicted"})
    if own.has_ties:
        _, tied = own.tie_counts()
        in_a_tie = completed["item"].isin(own.items[own.indices[tied > 1]])
        source[in_a_tie] = "predicted, within a tie of their own"
    table = pd.DataFrame({"item": completed["item"], "source": source})
    return [" ".join(said)], table.head(_SHOWN_ITEMS).rename_axis(None)
