"""The paper's distance-based random preference model."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import expit, ndtr

from rankknn_lite._support.blocks import spans
from rankknn_lite._support.checks import Seed, fits_in_memory, generator, one_of, whole, within
from rankknn_lite._support.progress import progress
from rankknn_lite.rankings import Rankings, offsets

Noise: TypeAlias = str | Callable[[np.ndarray, np.random.Generator], np.ndarray]
_GUMBEL_SD = np.pi / np.sqrt(6)


@dataclass(frozen=True, eq=False, repr=False)
class Population:
    """Simulated rankings, and the hidden positions behind them.

    If you build one yourself, leave `temperature` out unless the last three attributes describe
    how the rankings were drawn. Nothing is then computed from the true probabilities.

    Attributes
    ----------
    agents : numpy.ndarray
        The agents' positions, of shape (n, d), in the order of the rankings' agents.
    items : numpy.ndarray
        The items' positions, of shape (m, d).
    rankings : Rankings
        From `simulate`, they are labelled 0..n-1 and 0..m-1.
    c : float
        Half the side of the cube.
    temperature : float, array_like or None
        The scale of the noise, if it is known.
    distribution : str
        How the positions were drawn.
    noise : str or callable
        As in `rank_items`.
    log_theta : callable
        As in `rank_items`.
    """

    agents: np.ndarray
    items: np.ndarray
    rankings: Rankings
    c: float = 1.0
    temperature: Any = None
    distribution: str = "uniform"
    noise: Noise = "gumbel"
    log_theta: Callable[[np.ndarray], np.ndarray] = np.negative

    def __post_init__(self) -> None:
        for name, count in zip(("agents", "items"), self.rankings.shape, strict=True):
            object.__setattr__(self, name, as_positions(name, getattr(self, name)))
            if len(getattr(self, name)) != count:
                raise ValueError(f"{name} must give a position for each of the {count:,} {name}")

    @property
    def follows_paper(self) -> bool:
        """Whether the rankings are known to have the paper's θ and noise, at one temperature."""
        one_temperature = self.temperature is not None and np.ndim(self.temperature) == 0
        return one_temperature and self.noise == "gumbel" and self.log_theta is np.negative

    def probabilities(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Return each agent's true P(a ≻ b) for two arrays of items' columns; NaN if unknown."""
        if self.temperature is None or callable(self.noise):
            return np.full((len(self.agents), len(a)), np.nan)
        utility = self.log_theta(cdist(self.agents, self.items))
        scale = np.maximum(np.reshape(self.temperature, (-1, 1)), 1e-300)
        lead = (utility[:, a] - utility[:, b]) / scale
        return expit(lead) if self.noise == "gumbel" else ndtr(lead / (_GUMBEL_SD * np.sqrt(2)))

    def __repr__(self) -> str:
        return f"Population in {self.agents.shape[1]} dimension(s). {self.rankings!r}"


def simulate(
    n: int = 500,
    m: int = 2000,
    d: int = 1,
    p: float = 1.0,
    c: float = 1.0,
    temperature: Any = 1.0,
    *,
    distribution: str = "uniform",
    noise: Noise = "gumbel",
    log_theta: Callable[[np.ndarray], np.ndarray] = np.negative,
    rng: Seed = None,
) -> Population:
    """Draw positions, and rank the items by Plackett-Luce with θ = exp(-distance).

    Parameters
    ----------
    n : int
        Number of agents.
    m : int
        Number of items.
    d : int
        Dimension of the cube [-c, c]^d that holds the positions.
    p : float
        Probability that an agent observes an item, in (0, 1].
    c : float
        Half the side of the cube.
    temperature : float or array_like
        Scale of the noise (ours): 1 is the paper's model, and 0 has no noise.
    distribution : {"uniform", "near-uniform"}
        Our near-uniform density rises linearly along each axis, to three times its lowest value.
    noise : {"gumbel", "gaussian"} or callable
        As in `rank_items`.
    log_theta : callable
        As in `rank_items`.
    rng : int or numpy.random.Generator, optional
        Source of randomness.

    Returns
    -------
    Population
        The rankings, and the positions behind them.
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
    rankings = rank_items(
        agents, items, p=p, temperature=temperature, noise=noise, log_theta=log_theta, rng=rng
    )
    return Population(agents, items, rankings, c, temperature, distribution, noise, log_theta)


def rank_items(
    agents: Any,
    items: Any,
    *,
    p: float = 1.0,
    temperature: Any = 1.0,
    noise: Noise = "gumbel",
    log_theta: Callable[[np.ndarray], np.ndarray] = np.negative,
    rng: Seed = None,
) -> Rankings:
    """Let agents at given positions rank items by ``log_theta(distance) + temperature * noise``.

    Parameters
    ----------
    agents : array_like
        Positions, of shape (n, d), or flat on a line.
    items : array_like
        Positions, of shape (m, d), or flat on a line.
    p : float
        Probability that an agent observes an item.
    temperature : float or array_like
        Scale of the noise, for all agents or for each.
    noise : {"gumbel", "gaussian"} or callable
        Gaussian noise has the Gumbel's variance. A function ``noise(utility, rng)`` takes an
        agents x items array of mean utilities, a block of agents at a time, and a generator. It
        returns the noisy utilities, such as ``utility + rng.laplace(size=utility.shape)``.
    log_theta : callable
        Mean utility as a function of distance. The default is the paper's.
    rng : int or numpy.random.Generator, optional
        Source of randomness.

    Returns
    -------
    Rankings
        Labelled 0..n-1 and 0..m-1.
    """
    agents, items = as_positions("agents", agents), as_positions("items", items)
    n, m, rng = len(agents), len(items), generator(rng)
    if np.shape(temperature) not in ((), (1,), (n,)):
        raise ValueError(f"temperature must be one number, or one for each of the {n:,} agents")
    scales = np.broadcast_to(within("temperature", temperature, 0), n)[:, None]
    if not callable(noise):
        one_of("noise", noise, ["gumbel", "gaussian"])
    elif (scales != 1).any():
        raise ValueError("temperature must stay at 1 with a noise function, which sets the scale")

    def utilities(span: slice) -> np.ndarray:
        distances = cdist(agents[span], items)
        mean = _utilities("log_theta(distance)", log_theta(distances), distances.shape)
        if callable(noise):
            return _utilities("noise(utility, rng)", noise(mean, rng), mean.shape)
        if noise == "gumbel":
            return mean - scales[span] * np.log(rng.standard_exponential(mean.shape))
        return mean + scales[span] * rng.normal(0, _GUMBEL_SD, mean.shape)

    return rank_by_utility(map(utilities, progress(spans(n, 1e6 / m), "simulating")), p, rng)


def _utilities(source: str, values: Any, shape: tuple[int, ...]) -> np.ndarray:
    """Check what a user's function returned."""
    if np.shape(values) != shape or not np.isfinite(values).all():
        raise ValueError(
            f"{source} must return finite numbers of shape {shape}, got shape {np.shape(values)}"
        )
    return np.asarray(values, float)


def rank_by_utility(blocks: Iterable[np.ndarray], p: float, rng: np.random.Generator) -> Rankings:
    """Sort each row of some agents x items blocks, keeping each item with probability `p`."""
    p = within("p", p, 0, 1, "(]")
    indices, levels, lengths = [], [], []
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
    indptr = offsets(np.concatenate(lengths))
    labels = pd.RangeIndex(len(indptr) - 1), pd.RangeIndex(utility.shape[1])
    return Rankings(*labels, indptr, np.concatenate(indices), np.concatenate(levels))


def as_positions(name: str, positions: Any) -> np.ndarray:
    """Return positions as an (n, d) array; a flat list lies on a line."""
    array = np.asarray(positions, dtype=float)
    if array.ndim not in (1, 2) or array.size == 0 or not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite numbers of shape (n,) or (n, d)")
    return array.reshape(len(array), -1)


def labelled_positions(positions: Any, agents: pd.Index) -> pd.DataFrame:
    """Index positions by agent: a pandas object by its own labels, anything else by row."""
    if isinstance(positions, pd.Series | pd.DataFrame):
        if len(missing := agents.difference(positions.index, sort=False)):
            raise ValueError(f"positions must give one for each agent, and lacks {missing[0]!r}")
        positions = positions.loc[agents]
    if np.shape(positions)[:1] != (len(agents),):
        raise ValueError(f"positions must give one position for each of the {len(agents):,} agents")
    return pd.DataFrame(as_positions("positions", positions), agents)
