"""Comparing distances by their neighbours' votes, with little luck in the choice of k.

`held_out_scores` tests a model as users get it, which chooses k on a few validation items and now
and then chooses badly. That luck is larger than the differences between the paper's distances.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rankknn_lite._support.checks import Seed
from rankknn_lite._support.progress import progress
from rankknn_lite.evaluation.comparison import BASELINE
from rankknn_lite.evaluation.predictions import NothingToHoldOut, fit_arguments, train_test_splits
from rankknn_lite.holdout import agent_metrics
from rankknn_lite.methods import Method
from rankknn_lite.models import fit
from rankknn_lite.models.completion import borda
from rankknn_lite.models.voting import K_GRID
from rankknn_lite.rankings import Rankings, popularity


def cross_tuned_scores(
    rankings: Rankings,
    methods: Sequence[Method] = ("anchor", "kt", "cosine"),
    *,
    splits: int = 5,
    test_share: float = 0.3,
    rng: Seed = 0,
    **options: Any,
) -> pd.DataFrame:
    """Score each method's neighbours as voters, at the k that serves the other agents best.

    The agents are dealt into two halves. Each half gets the k that is most accurate on the hidden
    items of the other half, so nobody's hidden answers decide anything about their own score.

    Parameters
    ----------
    rankings : Rankings
        The data. A table of all its agents by all its items must fit in memory.
    methods : sequence of str or function
        As in `fit`. The popularity baseline is added.
    splits, test_share, rng, **options
        As in `evaluate`, but for the options that set or choose k.

    Returns
    -------
    pandas.DataFrame
        The metrics of each split, method and agent, as from `held_out_scores`.
    """
    for option in options.keys() & {"k", "validation_share"}:
        raise ValueError(f"{option} does not apply, because the other agents choose k")
    chosen = fit_arguments(rankings, methods, options)
    tables = []
    parts = train_test_splits(rankings, splits, test_share, len(rankings), rng)
    for number, (train, test, seed) in enumerate(progress(parts, "splits", splits)):
        if len(test) < 2:
            raise NothingToHoldOut("two agents must prefer something among their held-out items")
        in_first_half = np.random.default_rng(seed).permutation(len(test)) % 2 == 0
        grid = sorted({min(k, len(train) - 1) for k in K_GRID})
        prior = popularity(train)
        scored_rows = train.agents.get_indexer(test.agents)
        results = {}
        for name, arguments in chosen.items():
            voters = fit(train, rng=seed, **arguments).neighbor_rows(grid[-1])[scored_rows]
            at_each_k = [
                agent_metrics(test, scores[test.rows, test.indices])
                for scores, _ in borda(train, voters, prior, grid)
            ]
            results[name] = _tuned_on_each_other(at_each_k, in_first_half)
        results[BASELINE] = agent_metrics(test, prior[test.indices])
        for name, table in results.items():
            tables.append(table.reset_index().assign(split=number, method=name))
    return pd.concat(tables, ignore_index=True)


def _tuned_on_each_other(at_each_k: list[pd.DataFrame], in_first_half: np.ndarray) -> pd.DataFrame:
    """Take each half's rows from the table that is most accurate for the other half."""
    parts = []
    for half in (in_first_half, ~in_first_half):
        # Rounded, so that equal accuracies go to the smallest k on every machine.
        accuracy = [round(table.loc[~half, "accuracy"].mean(), 9) for table in at_each_k]
        parts.append(at_each_k[int(np.argmax(accuracy))][half])
    return pd.concat(parts)
