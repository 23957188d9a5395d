"""The fitted models that users hold, and `fit`, which makes them."""

import warnings
from functools import partial
from typing import Any

import numpy as np

from rankknn_lite._checks import Seed, generator, one_of, whole, within
from rankknn_lite.models.base import Model
from rankknn_lite.models.latent import LatentModel
from rankknn_lite.models.voting import PopularityModel, VotingModel
from rankknn_lite.neighbors import AnchorMetric, CosineMetric, KendallMetric, PositionMetric
from rankknn_lite.rankings import Rankings, label_order, require_rankings
from rankknn_lite.simulation import as_positions

DEFAULT_METHOD = "latent"
_COMMON = ("k", "shrink", "validation_share")
OPTIONS: dict[str, tuple[str, ...]] = {
    "latent": (*_COMMON, "d", "penalty", "bias_penalty", "max_iter"),
    "anchor": (*_COMMON, "anchors"),
    "kt": _COMMON,
    "cosine": _COMMON,
    "popularity": _COMMON,
    "oracle": (*_COMMON, "positions"),
}


def fit(
    rankings: Rankings,
    method: str = DEFAULT_METHOD,
    *,
    k: int | None = None,
    shrink: bool = True,
    anchors: int | None = None,
    d: int | None = None,
    penalty: float | None = None,
    bias_penalty: float | None = None,
    max_iter: int | None = None,
    positions: Any = None,
    validation_share: float = 0.2,
    rng: Seed = 0,
) -> Model:
    """Fit a method to rankings.

    Parameters
    ----------
    rankings : Rankings
        The training data.
    method : {"latent", "anchor", "kt", "cosine", "popularity", "oracle"}
        "kt" and "anchor" are the paper's Algorithms 1 and 2, and "cosine" is its baseline.
        "latent" fits the paper's model. "popularity" gives everyone the same order. "oracle" uses
        true `positions`.
    k : int, optional
        How many neighbours vote. If omitted, it is chosen on a validation split when first needed.
    shrink : bool
        Trust a distance less when few items stand behind it. False gives the paper's distances; on
        complete rankings, both give the same neighbours.
    anchors : int, optional
        For "anchor": use this many sampled anchors in place of all agents.
    d, penalty, bias_penalty : optional
        For "latent": the dimension, and the precisions of the Gaussian penalties on positions and
        item biases. Those omitted are chosen on a validation split.
    max_iter : int, optional
        For "latent": warn if the fit has not converged after this many steps (default 2,000).
    positions : array_like, optional
        For "oracle": one position per agent.
    validation_share : float
        The share of the observations held out to choose settings. The final fit uses all.
    rng : int or numpy.random.Generator
        Draws the validation split and the anchors.

    Examples
    --------
    >>> orders = {"u": ["a", "b", "c"], "v": ["a", "b", "c", "d"], "w": ["d", "c", "b", "a"]}
    >>> model = fit(Rankings.from_orders(orders), method="kt", k=1)
    >>> model.neighbors(agents=["u"])[["neighbor", "kendall", "overlap"]]
      neighbor  kendall  overlap
    0        v      0.0        3
    """
    require_rankings(rankings)
    one_of("method", method, OPTIONS)
    one_of("shrink", shrink, [True, False])
    if rankings.size == 0:
        raise ValueError("rankings must hold at least one observation")
    integers = {"k": k, "anchors": anchors, "d": d, "max_iter": max_iter}
    penalties = {"penalty": penalty, "bias_penalty": bias_penalty}
    for name, value in (integers | penalties | {"positions": positions}).items():
        if value is not None and name not in OPTIONS[method]:
            owner = next(other for other, names in OPTIONS.items() if name in names)
            raise ValueError(f"{name} applies to method {owner!r}, not to {method!r}")
    for name, value in integers.items():
        if value is not None:
            whole(name, value, 3 if name == "anchors" else 1)
    for name, value in penalties.items():
        if value is not None:
            within(name, value, 0, ends="()")

    n, rng = len(rankings), generator(rng)
    validation = within("validation_share", validation_share, 0, 1, "()"), int(rng.integers(2**32))
    if method == "popularity":
        return PopularityModel(rankings, method, None)
    if method == "latent":
        given = {name: value for name, value in ({"d": d} | penalties).items() if value is not None}
        return LatentModel(rankings, k, shrink, given, max_iter or 2000, validation)

    metric: Any
    if method == "oracle":
        if positions is None or len(positions) != n:
            raise ValueError(f"positions must give one position for each of the {n:,} agents")
        known = as_positions("positions", positions)[label_order(rankings.agents)]
        metric = partial(PositionMetric, positions=known)
    elif method == "anchor":
        if anchors is None and n > 10_000:
            advice = "anchors=512 (--anchors 512) is far faster"
            warnings.warn(f"exact anchors are slow for {n:,} agents; {advice}", stacklevel=2)
        rows = np.sort(rng.permutation(n)[:anchors])
        metric = partial(AnchorMetric, shrink=shrink, anchor_rows=rows)
    else:
        metric = partial(KendallMetric if method == "kt" else CosineMetric, shrink=shrink)
    return VotingModel(rankings, method, k, metric, validation)
