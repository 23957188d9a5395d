"""Who can be compared, who is closest to whom, and who stands apart.

One measure serves throughout: two people's *disagreement*, which is their Kendall distance.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rankknn_lite._support.blocks import blocks
from rankknn_lite._support.checks import Seed, generator, whole
from rankknn_lite.distances import kendall_block
from rankknn_lite.rankings import Rankings, require_rankings

MAX_AGENTS = 10_000  # comparing every pair of more people is a long wait, and their table too long
COMPARED_AGENTS = 1000  # more hardly sharpen a test or a picture
LISTED = 3  # closest people for each; with more, a table is no longer read
_ENOUGH_ITEMS = 5  # strangers order five items alike once in 120 times, and four once in 24
_AMPLE_ITEMS = 20  # their 190 pairs leave little to luck, however many items others share

# Someone stands apart if their second closest is far away, so two like minds can as well.
_APART_BY = 0.2  # more disagreement than the median person has with their second closest
_APART_DEVIATIONS = 5  # and that many median absolute deviations more
_APART_STEP = 0.05  # beyond the next person, or they would only be the end of a long tail
_APART_SHARE = 0.2  # of the people at most; more are no exceptions
_APART_PAIRS = 1.5  # of items; swapping one pair sets nobody apart, however few the items


class Group(NamedTuple):
    """The people whom the findings are about; see `gather`.

    Attributes
    ----------
    everyone : Rankings
        All that was read.
    people : Rankings
        Those who can be compared, or a random sample of them in a very large file.
    sample : Rankings
        Those of `people` on whom tests and pictures rest. In a class, that is all of them.
    fewest_shared : int
        Two people are compared only if they ranked at least this many items in common.
    """

    everyone: Rankings
    people: Rankings
    sample: Rankings
    fewest_shared: int

    def disagreement(self, rows: Rankings, columns: Rankings) -> tuple[np.ndarray, np.ndarray]:
        """Return the disagreement of each row with each column, and how many items they share.

        It is NaN for a person and themselves, and for two who share too few items.
        """
        disagreement, shared = kendall_block(rows, columns)
        disagreement[shared < self.fewest_shared] = np.nan
        own_column = columns.agents.get_indexer(rows.agents)
        in_both = own_column >= 0
        disagreement[in_both, own_column[in_both]] = np.nan
        return disagreement, shared

    def pairs(self) -> pd.DataFrame:
        """Return the disagreement of everyone in the sample with everyone else in it."""
        names = self.sample.agents
        disagreement, _ = self.disagreement(self.sample, self.sample)
        return pd.DataFrame(disagreement, index=names, columns=names)


def gather(
    rankings: Rankings,
    *,
    max_agents: int = MAX_AGENTS,
    compared_agents: int = COMPARED_AGENTS,
    rng: Seed = 0,
) -> Group:
    """Pick the people who said enough to be compared.

    Parameters
    ----------
    rankings : Rankings
        Everyone's answers.
    max_agents : int
        Of more people than this, a random sample is compared.
    compared_agents : int
        Tests and pictures use a random sample of at most this many.
    rng : int or numpy.random.Generator
        Draws the samples.
    """
    require_rankings(rankings)
    whole("max_agents", max_agents, 2)
    whole("compared_agents", compared_agents, 2)
    everyone = rankings.sorted()
    with_preference = generator(rng).permutation(np.flatnonzero(everyone.depths > 1))
    fewest_shared = _fewest_shared(everyone.take(with_preference[:COMPARED_AGENTS]))
    comparable = with_preference[everyone.lengths[with_preference] >= fewest_shared]
    if len(comparable) < 2:
        raise ValueError("fewer than two people prefer one item to another: nobody to compare")
    chosen = comparable[:max_agents]
    return Group(
        everyone=everyone,
        people=everyone.take(np.sort(chosen)),
        sample=everyone.take(np.sort(chosen[:compared_agents])),
        fewest_shared=fewest_shared,
    )


def _fewest_shared(rankings: Rankings) -> int:
    """Ask for half of the items that two people typically share: 5 if they have them, up to 20."""
    ranked = rankings.sparse(np.ones(rankings.size))
    shared = (ranked @ ranked.T).toarray()[np.triu_indices(len(rankings), k=1)]
    comparable = shared[shared >= 2]
    typical = int(np.median(comparable)) if len(comparable) else 2
    return max(min(typical, _ENOUGH_ITEMS), min(typical // 2, _AMPLE_ITEMS))


def closest(group: Group, k: int = LISTED) -> pd.DataFrame:
    """List the `k` people with whom each person disagrees least.

    Of people who are equally close, those who share more items come first.

    Returns
    -------
    pandas.DataFrame
        agent, neighbor, disagreement, shared (the items that both ranked), and as_close: how many
        people who are not on the agent's list are as close as the last one on it.
    """
    people = group.people
    k = min(whole("k", k, 1), len(people) - 1)
    tables = []
    for span in blocks(len(people), len(people)):
        disagreement, shared = group.disagreement(people.take(span), people)
        last = np.partition(disagreement, k - 1)[:, [k - 1]]  # NaN sorts last
        rows, columns = np.nonzero(disagreement <= np.nan_to_num(last, nan=np.inf))
        order = np.lexsort((-shared[rows, columns], disagreement[rows, columns], rows))
        place = np.arange(len(rows)) - np.searchsorted(rows, rows)
        listed = order[place < k]
        as_close = np.maximum(np.bincount(rows) - k, 0)
        rows = rows[listed]
        columns = columns[listed]
        table = {
            "agent": people.agents[span][rows],
            "neighbor": people.agents[columns],
            "disagreement": disagreement[rows, columns],
            "shared": shared[rows, columns],
            "as_close": as_close[rows],
        }
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True)


def standing_apart(group: Group) -> pd.Index:
    """Return the few people of the sample, if any, who are far from all others or all but one."""
    people = group.sample
    pairs = group.pairs()
    remoteness = _remoteness(people, pairs).sort_values(ascending=False, kind="stable")
    if remoteness.empty:
        return people.agents[:0]
    typical = remoteness.median()
    deviation = (remoteness - typical).abs().median()
    length = np.median(people.lengths)
    one_pair = 2 / (length * (length - 1))
    fence = typical + max(_APART_BY, _APART_DEVIATIONS * deviation, _APART_PAIRS * one_pair)
    step = -remoteness.diff().shift(-1)
    most = int(_APART_SHARE * len(remoteness))
    cuts = np.flatnonzero(((remoteness > fence) & (step >= _APART_STEP)).iloc[:most])
    apart = remoteness.index[: cuts.max(initial=-1) + 1]
    with_the_rest = pairs.drop(columns=apart).min(axis=1)
    has_no_match = with_the_rest > typical + _APART_BY / 2  # one close match links them to the rest
    return people.agents[people.agents.isin(apart) & has_no_match]


def _remoteness(people: Rankings, pairs: pd.DataFrame) -> pd.Series:
    """Return each person's disagreement with their second closest, where that says something."""
    disagreement = pairs.to_numpy()
    remoteness = np.sort(disagreement, axis=1)[:, 1]  # NaN sorts last
    # A tie counts as half a disagreement with everyone, but is no sign of an unusual taste.
    tied_with = np.bincount(people.rows, people.tie_counts()[1] - 1)
    remoteness -= tied_with / (people.lengths * (people.lengths - 1)) / 2
    # Whoever can be compared with few others has no close match for that reason alone.
    well_compared = np.isfinite(disagreement).mean(axis=1) > 0.5
    return pd.Series(remoteness, index=people.agents)[well_compared]
