"""Holding preferences out."""

from dataclasses import replace

import numpy as np

from rankknn_lite._support.checks import Seed, generator, within
from rankknn_lite.rankings import Rankings


def split(rankings: Rankings, share: float = 0.3, *, rng: Seed = None) -> tuple[Rankings, Rankings]:
    """Hold out a random share of each agent's items, rounded up.

    An agent with three or more items gives up at least two, so that there is a pair to predict, and
    keeps at least one. An agent with fewer gives up none.

    Returns
    -------
    kept, held_out : Rankings
        Both have all the labels of `rankings`.
    """
    share = within("share", share, 0, 1, "()")
    return _hold_out(rankings, _counts(rankings.lengths, share), rng)


def validation_split(rankings: Rankings, share: float, rng: Seed) -> tuple[Rankings, Rankings]:
    """Hold out about `share` of the observations, from agents that can keep two items.

    Where rankings are so short that a pair is more than that, only some agents give one up.
    """
    rng = generator(rng)
    counts = _counts(rankings.lengths, share) * (rankings.lengths > 3)
    asked = rng.random(len(counts)) * counts.sum() < 1.25 * share * rankings.size
    return _hold_out(rankings, counts * asked, rng)


def _counts(lengths: np.ndarray, share: float) -> np.ndarray:
    return np.where(lengths < 3, 0, np.clip(np.ceil(share * lengths - 1e-9), 2, lengths - 1))


def _hold_out(rankings: Rankings, counts: np.ndarray, rng: Seed) -> tuple[Rankings, Rankings]:
    rows, held = rankings.rows, np.empty(rankings.size, bool)
    held[_shuffled(rankings, rng)] = np.arange(rankings.size) - rankings.indptr[rows] < counts[rows]
    return rankings.keep(~held), rankings.keep(held)


def _shuffled(rankings: Rankings, rng: Seed) -> np.ndarray:
    """Return a permutation of the entries that shuffles each agent's among themselves."""
    return np.argsort(rankings.rows + generator(rng).random(rankings.size) / 2)


def scramble(rankings: Rankings, *, rng: Seed = None) -> Rankings:
    """Shuffle each agent's answers among its items: a control that keeps only ties and gaps."""
    return replace(rankings, indices=rankings.indices[_shuffled(rankings, rng)])
