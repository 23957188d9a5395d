"""Holding preferences out."""

from dataclasses import replace

import numpy as np

from rankknn_lite._support.checks import Seed, generator, within
from rankknn_lite.rankings import Rankings

_PAIR = 2  # the fewest items that hold a preference
_SLACK = 1.25  # counts are rounded up, so a little over the share is no reason to spare an agent
_ROUNDING = 1e-9  # so that a product such as 0.07 * 100 is not rounded up to 8


def split(rankings: Rankings, share: float = 0.3, *, rng: Seed = None) -> tuple[Rankings, Rankings]:
    """Hold out a random share of each agent's items, rounded up.

    An agent with three or more items gives up at least two, so that there is a pair to predict, and
    keeps at least one. An agent with fewer gives up none.

    Returns
    -------
    kept, held_out : Rankings
        Both have all the labels of `rankings`.
    """
    share = within("share", share, low=0, high=1, ends="()")
    return _hold_out(rankings, _counts(rankings.lengths, share), rng)


def validation_split(rankings: Rankings, share: float, rng: Seed) -> tuple[Rankings, Rankings]:
    """Hold out about `share` of the observations, from agents that can keep two items.

    Where rankings are so short that a pair is more than that, only some agents give one up.
    """
    rng = generator(rng)
    counts = _counts(rankings.lengths, share) * (rankings.lengths >= 2 * _PAIR)
    allowed = _SLACK * share * rankings.size
    asked = rng.random(len(counts)) * counts.sum() < allowed
    return _hold_out(rankings, counts * asked, rng)


def _counts(lengths: np.ndarray, share: float) -> np.ndarray:
    wanted = np.ceil(share * lengths - _ROUNDING)
    return np.where(lengths > _PAIR, np.clip(wanted, _PAIR, lengths - 1), 0)


def _hold_out(rankings: Rankings, counts: np.ndarray, rng: Seed) -> tuple[Rankings, Rankings]:
    rows = rankings.rows
    places = np.arange(rankings.size) - rankings.indptr[rows]
    held = np.empty(rankings.size, bool)
    held[_shuffled(rankings, rng)] = places < counts[rows]
    return rankings.keep(~held), rankings.keep(held)


def _shuffled(rankings: Rankings, rng: Seed) -> np.ndarray:
    """Return a permutation of the entries that shuffles each agent's among themselves."""
    jitter = generator(rng).random(rankings.size) / 2  # too little to reach the next agent
    return np.argsort(rankings.rows + jitter)


def scramble(rankings: Rankings, *, rng: Seed = None) -> Rankings:
    """Shuffle each agent's answers among its items: a control that keeps only ties and gaps."""
    return replace(rankings, indices=rankings.indices[_shuffled(rankings, rng)])
