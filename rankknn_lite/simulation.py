"""The paper's distance-based random preference model."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from rankknn_lite._checks import Seed, fits_in_memory, generator, one_of, whole, within
from rankknn_lite._kernels.runtime import spans
from rankknn_lite._progress import progress
from rankknn_lite.rankings import Rankings


@dataclass(frozen=True, eq=False, repr=False)
class Population:
    """Simulated rankings, and the hidden positions behind them.

    Attributes
    ----------
    agents, items : numpy.ndarray
        Positions, of shapes (n, d) and (m, d).
    rankings : Rankings
        Labelled 0..n-1 and 0..m-1.
    c, temperature, distribution
        As given to `simulate`.
    """

    agents: np.ndarray
    items: np.ndarray
    rankings: Rankings
    c: float = 1.0
    temperature: float = 1.0
    distribution: str = "uniform"

    def __repr__(self) -> str:
        return f"Population in {self.agents.shape[1]} dimension(s). {self.rankings!r}"


def simulate(
    n: int = 500,
    m: int = 2000,
    d: int = 1,
    p: float = 1.0,
    c: float = 1.0,
    temperature: float = 1.0,
    *,
    distribution: str = "uniform",
    rng: Seed = None,
) -> Population:
    """Draw positions, and rank the items by Plackett-Luce with θ = exp(-distance).

    Parameters
    ----------
    n, m : int
        Numbers of agents and items.
    d : int
        Dimension of the cube [-c, c]^d that holds the positions.
    p : float
        Probability that an agent observes an item, in (0, 1].
    c : float
        Half the side of the cube.
    temperature : float
        Scale of the Gumbel noise (ours): 1 is the paper's model, and 0 has no noise.
    distribution : {"uniform", "near-uniform"}
        Our near-uniform density rises linearly along each axis, to three times its lowest value.
    rng : int or numpy.random.Generator, optional
        Source of randomness.
    """
    n, m, d = whole("n", n, 1), whole("m", m, 1), whole("d", d, 1)
    p, c = within("p", p, 0, 1, "(]"), within("c", c, 0, ends="()")
    one_of("distribution", distribution, ["uniform", "near-uniform"])
    size = 20.0 * n * m * p + 24.0 * (n + m) * d
    fits_in_memory(f"{n:,} agents ranking {m:,} items", size, "lower n, m or p")
    rng = generator(rng)
    quantiles = rng.random((n + m, d))
    if distribution == "near-uniform":
        quantiles = (np.sqrt(1 + 8 * quantiles) - 1) / 2  # inverts the CDF (u + u²) / 2
    agents, items = np.split(c * (2 * quantiles - 1), [n])
    rankings = rank_items(agents, items, p=p, temperature=temperature, rng=rng)
    return Population(agents, items, rankings, c, temperature, distribution)


def rank_items(
    agents: Any,
    items: Any,
    *,
    p: float = 1.0,
    temperature: Any = 1.0,
    noise: str = "gumbel",
    log_theta: Callable[[np.ndarray], np.ndarray] = np.negative,
    rng: Seed = None,
) -> Rankings:
    """Let agents at given positions rank items by ``log_theta(distance) + temperature * noise``.

    Parameters
    ----------
    agents, items : array_like
        Positions, of shapes (n, d) and (m, d), or flat on a line.
    p : float
        Probability that an agent observes an item.
    temperature : float or array_like
        Scale of the noise, for all agents or for each.
    noise : {"gumbel", "gaussian"}
        Gaussian noise has the Gumbel's variance.
    log_theta : callable
        Mean utility as a function of distance. The default is the paper's.
    rng : int or numpy.random.Generator, optional
        Source of randomness.
    """
    agents, items = as_positions("agents", agents), as_positions("items", items)
    one_of("noise", noise, ["gumbel", "gaussian"])
    n, m = len(agents), len(items)
    scales = np.broadcast_to(within("temperature", temperature, 0), n)[:, None]
    rng = generator(rng)

    def utilities(span: slice) -> np.ndarray:
        mean = log_theta(cdist(agents[span], items))
        if noise == "gumbel":
            return mean - scales[span] * np.log(rng.standard_exponential(mean.shape))
        return mean + scales[span] * rng.normal(0, np.pi / np.sqrt(6), mean.shape)

    return rank_by_utility(map(utilities, progress(spans(n, 1e6 / m), "simulating")), p, rng)


def rank_by_utility(blocks: Iterable[np.ndarray], p: float, rng: np.random.Generator) -> Rankings:
    """Sort each row of some agents x items blocks, keeping each item with probability `p`."""
    p = within("p", p, 0, 1, "(]")
    indices, levels, lengths = [], [], [np.zeros(1, np.int64)]
    for utility in blocks:
        cost = -utility if p == 1 else np.where(rng.random(utility.shape) < p, -utility, np.inf)
        order = np.argsort(cost, axis=1)
        cost = np.take_along_axis(cost, order, axis=1)
        observed = np.isfinite(cost)
        level = np.zeros(cost.shape, np.int32)  # without noise, equally distant items tie
        np.cumsum(cost[:, 1:] != cost[:, :-1], axis=1, out=level[:, 1:])
        indices.append(order[observed].astype(np.int32))
        levels.append(level[observed])
        lengths.append(observed.sum(axis=1))
    indptr = np.cumsum(np.concatenate(lengths))
    labels = pd.RangeIndex(len(indptr) - 1), pd.RangeIndex(utility.shape[1])
    return Rankings(*labels, indptr, np.concatenate(indices), np.concatenate(levels))


def as_positions(name: str, positions: Any) -> np.ndarray:
    """Return positions as an (n, d) array; a flat list lies on a line."""
    array = np.asarray(positions, dtype=float)
    if array.ndim not in (1, 2) or array.size == 0 or not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite numbers of shape (n,) or (n, d)")
    return array.reshape(len(array), -1)
