"""Judging whether gaps run between the parts of a group, or it is one range of tastes."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from rankknn_lite.evaluation.findings.tastes import beats_shuffles, center

Border = Literal["sharp", "loose", "none"]


class _Rule(NamedTuple):
    """What makes a border; see `_Gap` for the two measures."""

    border: Border
    separation: float  # at least
    between: float  # at most
    stretch_level: float | None  # at which the parts must not look stretched, if that matters


# The first rule that is met decides. An even spread that is cut in two has a separation of √12,
# about 3.5, and a sixth of its people between. Rankings crowd at the ends of a range, so its
# halves can lie further apart than that, but then they are stretched.
_RULES = [
    _Rule("sharp", separation=10, between=0.01, stretch_level=None),  # nobody is near the border
    _Rule("sharp", separation=5, between=0.06, stretch_level=0.02),  # one of a class may be
    _Rule("loose", separation=7, between=1 / 12, stretch_level=None),  # parties, with moderates
    _Rule("loose", separation=3.5, between=1 / 6, stretch_level=0.1),  # noise blurs the border
]
_FEWEST_SWAPS = 1.25  # parts that differ by one swap of neighbouring places hold one opinion
_LEAST_DIFFERENCE = 0.4  # of a ranking's length as a vector; less is about 8% of the pairs
_TINY = 1e-12  # keeps a division by zero away


class _Gap(NamedTuple):
    """How two parts lie along the line through their centres."""

    separation: float  # the distance between them, in standard deviations within them
    between: float  # the share of their people who stand over a third of the way across


def judge(parts: Sequence[np.ndarray], rng: np.random.Generator) -> Border:
    """Say how clearly the two least separated of `parts`, which are tables of tastes, differ."""
    pairs = list(combinations(parts, 2))
    if not all(_differ_enough(first, second) for first, second in pairs):
        return "none"
    gaps = [_gap(first, second) for first, second in pairs]
    separation = min(gap.separation for gap in gaps)
    between = max(gap.between for gap in gaps)
    for rule in _RULES:
        if separation < rule.separation or between > rule.between:
            continue
        if rule.stretch_level is None or not _stretched(parts, rule.stretch_level, rng):
            return rule.border
    return "none"


def _differ_enough(first: np.ndarray, second: np.ndarray) -> bool:
    """Say whether two parts differ by enough to matter, however sharply they do."""
    difference = np.linalg.norm(center(first) - center(second))
    both = np.vstack([first, second])
    length = np.sqrt(np.nansum(both**2, axis=1).mean())
    widest_step = np.median(np.nanmax(np.diff(np.sort(both, axis=1), axis=1), axis=1))
    one_swap = np.sqrt(2) * widest_step
    return difference >= max(_FEWEST_SWAPS * one_swap, _LEAST_DIFFERENCE * length)


def _gap(first: np.ndarray, second: np.ndarray) -> _Gap:
    means = []
    variances = []
    strays = []
    for own, other in [(first, second), (second, first)]:
        places, weights = _way_across(own, other)
        mean = np.average(places, weights=weights)
        variance = np.average((places - mean) ** 2, weights=weights)
        means.append(mean)
        variances.append(variance * len(own) / (len(own) - 1))
        strays.append(np.average(places > 1 / 3, weights=weights))
    separation = (1 - sum(means)) / np.sqrt(np.mean(variances) + _TINY)
    return _Gap(separation=separation, between=float(np.mean(strays)))


def _way_across(own: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Place each person between their own part's centre, at 0, and the other's, at 1.

    A person is left out of their own centre, or any division would look like a gap. Their weight
    is how much of the line their items cover.
    """
    ranked = np.isfinite(own)
    companions = np.maximum(ranked.sum(axis=0) - ranked, 1)
    starts = (np.nansum(own, axis=0) - np.nan_to_num(own)) / companions
    lines = center(other) - starts
    weights = (ranked * lines**2).sum(axis=1) + _TINY
    return np.nansum((own - starts) * lines, axis=1) / weights, weights


def _stretched(parts: Sequence[np.ndarray], level: float, rng: np.random.Generator) -> bool:
    """Test whether the parts reach out toward each other, as the pieces of one range do."""
    centers = np.array([center(part) for part in parts])
    lines = np.linalg.svd(centers - centers.mean(axis=0), full_matrices=False).Vh[: len(parts) - 1]

    def share_along_lines(differences: np.ndarray) -> float:
        return ((differences @ lines.T) ** 2).sum() / ((differences**2).sum() + _TINY)

    return beats_shuffles(share_along_lines, parts, level, rng)
