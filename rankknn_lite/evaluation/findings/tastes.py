"""Rankings as a table of numbers, and the control that a pattern in that table must beat."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rankknn_lite.rankings import Rankings

_MOST_ITEMS = 100  # the most ranked ones; camps that these do not show are not worth the wait
_SHUFFLES = 99  # with the real answers that makes a hundred
PATTERN_LEVEL = 0.02  # one group in fifty shows a pattern by chance
_ROUNDING = 1e-9


def taste_table(rankings: Rankings) -> pd.DataFrame:
    """Return people by items: ½ for a person's best, -½ for their worst, and NaN for a gap."""
    most_ranked = np.argsort(-rankings.item_counts, kind="stable")[:_MOST_ITEMS]
    most_ranked = most_ranked[rankings.item_counts[most_ranked] > 0]
    kept = rankings.with_items(rankings.items[np.sort(most_ranked)])
    kept = kept.take(kept.depths > 1)
    return pd.DataFrame(kept.dense(kept.standings) - 0.5, index=kept.agents, columns=kept.items)


def center(tastes: np.ndarray) -> np.ndarray:
    """Return each item's mean over the people who ranked it, and 0 if none did."""
    counts = np.isfinite(tastes).sum(axis=0)
    return np.nansum(tastes, axis=0) / np.maximum(counts, 1)


def deviations(tastes: np.ndarray) -> np.ndarray:
    """Return how each person differs from the mean, with 0 for a gap."""
    return np.where(np.isnan(tastes), 0, tastes - center(tastes))


def directions(tastes: np.ndarray, weights: Any = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """Return people's places along the principal directions, and those directions as rows.

    `weights` says how much each person counts in choosing the directions.
    """
    differences = deviations(tastes)
    axes = np.linalg.svd((differences.T * np.sqrt(weights)).T, full_matrices=False).Vh
    # The sign of a direction is arbitrary, and must not differ between machines.
    largest = np.abs(axes).round(9).argmax(axis=1)
    axes *= np.sign(axes[np.arange(len(axes)), largest])[:, None]
    return differences @ axes.T, axes


def shuffles(tastes: np.ndarray, rng: np.random.Generator, count: int) -> Iterator[np.ndarray]:
    """Deal each item's answers out anew among those who ranked it, and let everyone rank again.

    That keeps the common opinion and each person's gaps and ties. It destroys only the links
    between a person's answers. Shuffling within a person would destroy the common opinion too.
    """
    gaps = np.isnan(tastes)
    own_answers = np.sort(tastes, axis=1)  # NaN sorts last
    item_answers = np.sort(tastes, axis=0)
    for _ in range(count):
        lots = rng.random(tastes.shape) + gaps
        dealt = np.empty_like(tastes)
        np.put_along_axis(dealt, lots.argsort(axis=0), item_answers, axis=0)
        dealt += _ROUNDING * rng.random(tastes.shape)  # breaks ties at random
        shuffled = np.empty_like(tastes)
        np.put_along_axis(shuffled, dealt.argsort(axis=1), own_answers, axis=1)
        yield shuffled


def beats_shuffles(
    measure: Callable[[np.ndarray], float],
    parts: Sequence[np.ndarray],
    level: float,
    rng: np.random.Generator,
) -> bool:
    """Test whether a measure of the deviations within `parts` is larger than shuffles make it.

    Each part is shuffled by itself. `level` is how often chance alone may pass the test.
    """
    observed = measure(np.vstack([deviations(part) for part in parts]))
    as_large = 0
    for shuffled in zip(*(shuffles(part, rng, _SHUFFLES) for part in parts), strict=True):
        control = measure(np.vstack([deviations(part) for part in shuffled]))
        as_large += control >= observed - _ROUNDING
        if (as_large + 1) / (_SHUFFLES + 1) > level:
            return False
    return True


def has_pattern(parts: Sequence[np.ndarray], rng: np.random.Generator) -> bool:
    """Test whether, within `parts`, people differ along one direction more than by chance."""
    return beats_shuffles(_concentration, parts, PATTERN_LEVEL, rng)


def _concentration(differences: np.ndarray) -> float:
    """Return the leading direction's share of the variance."""
    covariance = differences.T @ differences
    return np.linalg.eigvalsh(covariance)[-1] / max(covariance.trace(), _ROUNDING)
