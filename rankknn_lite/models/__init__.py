"""The fitted models that users hold, and `fit`, which makes them."""

import warnings
from functools import partial
from typing import Any

import numpy as np

from rankknn_lite import neighbors
from rankknn_lite._support.checks import Seed, generator, one_of, whole, within
from rankknn_lite.methods import DEFAULT_METHOD, METHODS, Method, name_of, options_of
from rankknn_lite.models.base import Model
from rankknn_lite.models.latent import LatentModel
from rankknn_lite.models.voting import PopularityModel, VotingModel
from rankknn_lite.rankings import Rankings, require_rankings
from rankknn_lite.simulation import labelled_positions

_MANY_ANCHORS = 10_000  # beyond this, exact anchor distances take minutes


def fit(
    rankings: Rankings,
    method: Method = DEFAULT_METHOD,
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
    method : {"latent", "anchor", "kt", "cosine", "popularity", "oracle"} or callable
        "kt" and "anchor" are the paper's Algorithms 1 and 2, and "cosine" is its baseline.
        "latent" finds neighbours on a fitted map, and predicts with a factor model. "popularity"
        gives everyone the same order. "oracle" uses true `positions`. Your own method is a function
        that takes `Rankings` and returns an (n, n) array of distances, in the order of the agents
        that it is given, with NaN where undefined.
    k : int, optional
        How many neighbours vote. If omitted, it is chosen on a validation split when first needed.
        "latent" predicts without votes, so there it sets only how many neighbours are reported.
    shrink : bool
        Trust a distance less when few items stand behind it. False gives the paper's distances; on
        complete rankings, both give the same neighbours.
    anchors : int, optional
        For "anchor": use this many sampled anchors in place of all agents.
    d : int, optional
        For "latent": the dimension of the map. If omitted, it is chosen from the data.
    penalty : float, optional
        For "latent": the precision of the Gaussian penalty on positions. Chosen likewise.
    bias_penalty : float, optional
        For "latent": the same for the items' biases.
    max_iter : int, optional
        For "latent": warn if the fit has not converged after this many steps (default 2,000).
    positions : array_like, pandas.Series or pandas.DataFrame, optional
        For "oracle": one position per agent. A pandas object is matched by label.
    validation_share : float
        The share of the observations held out to choose `k`. The final fit uses all.
    rng : int or numpy.random.Generator
        Draws the validation split and the anchors. "latent" needs neither.

    Returns
    -------
    Model
        Answers for neighbours, completed rankings and probabilities.

    Examples
    --------
    >>> orders = {"u": ["a", "b", "c"], "v": ["a", "b", "c", "d"], "w": ["d", "c", "b", "a"]}
    >>> model = fit(Rankings.from_orders(orders), method="kt", k=1)
    >>> model.neighbors(agents=["u"])[["neighbor", "kendall", "overlap"]]
      neighbor  kendall  overlap
    0        v      0.0        3
    """
    require_rankings(rankings)
    allowed = options_of(method)
    one_of("shrink", shrink, [True, False])
    if rankings.size == 0:
        raise ValueError("rankings must hold at least one observation")
    integers = {"k": k, "anchors": anchors, "d": d, "max_iter": max_iter}
    penalties = {"penalty": penalty, "bias_penalty": bias_penalty}
    for name, value in (integers | penalties | {"positions": positions}).items():
        if value is not None and name not in allowed:
            owner = next(other for other, entry in METHODS.items() if name in entry.options)
            raise ValueError(f"{name} applies to method {owner!r}, not to {name_of(method)!r}")
    for name, value in integers.items():
        if value is not None:
            whole(name, value, 3 if name == "anchors" else 1)
    for name, value in penalties.items():
        if value is not None:
            within(name, value, 0, ends="()")

    n, rng = len(rankings), generator(rng)
    validation = within("validation_share", validation_share, 0, 1, "()"), int(rng.integers(2**32))
    if method == "popularity":
        return PopularityModel(rankings, "popularity", None)
    if method == "latent":
        given = {name: value for name, value in ({"d": d} | penalties).items() if value is not None}
        return LatentModel(rankings, k, shrink, given, max_iter or 2000)

    if callable(method):
        metric = partial(neighbors.FunctionMetric, function=method)
    else:
        metric = partial(getattr(neighbors, METHODS[method].metric), shrink=shrink)
    if method == "oracle":
        metric = partial(metric, positions=labelled_positions(positions, rankings.agents))
    if anchors is not None:
        metric = partial(metric, anchors=np.sort(rng.permutation(n)[:anchors]))
    elif method == "anchor" and n > _MANY_ANCHORS:
        advice = "anchors=512 (--anchors 512) is far faster"
        warnings.warn(f"exact anchors are slow for {n:,} agents; {advice}", stacklevel=2)
    return VotingModel(rankings, name_of(method), k, metric, validation)
