"""The bundled data sets, whose terms are in data/README.md, and subsets of large ones."""

import numpy as np
import pandas as pd

from rankknn_lite._support.checks import Seed, generator, whole
from rankknn_lite._support.home import HOME
from rankknn_lite.rankings import Rankings
from rankknn_lite.readers import read, read_positions

DATA = HOME / "data"


def movielens(min_ratings: int = 10) -> Rankings:
    """Load 671 people's ratings of the films, by title, that have at least `min_ratings`.

    For research only; cite Harper and Konstan (2015).
    """
    ratings = pd.read_csv(DATA / "movielens-ratings.csv.gz")
    films = pd.read_csv(DATA / "movielens-titles.csv.gz", index_col="movieId", dtype={"year": str})
    titles = (films["title"] + " (" + films["year"] + ")").fillna("untitled")
    titles[titles.duplicated(keep=False)] += " #" + titles.index.to_series().astype(str)
    counts = ratings.groupby("movieId")["rating"].transform("size")
    ratings = ratings[counts >= whole("min_ratings", min_ratings, 0)]
    return read(ratings.assign(movieId=ratings["movieId"].map(titles)))


def gss_spending() -> Rankings:
    """Load 2,348 Americans' views on 18 kinds of public spending; higher means "spend more"."""
    return read(DATA / "gss-spending.csv.gz", better="higher")


def gss_polviews() -> pd.Series:
    """Load the same respondents' own placement, from 1 (liberal) to 7 (conservative)."""
    return read_positions(DATA / "gss-polviews.csv.gz")


def busiest(
    rankings: Rankings,
    items: int = 2000,
    agents: int = 4000,
    min_ratings: int = 100,
    *,
    rng: Seed = 0,
) -> Rankings:
    """Keep the most rated items, and a sample of the agents that rated enough of them.

    The defaults are the Netflix subset of Katz-Samuels and Scott (2018).
    """
    top = np.argsort(-rankings.item_counts, kind="stable")[: whole("items", items, 2)]
    counts = np.bincount(rankings.rows[np.isin(rankings.indices, top)], minlength=len(rankings))
    active = np.flatnonzero(counts >= whole("min_ratings", min_ratings, 0))
    if len(active) < 3:
        raise ValueError(f"min_ratings of {min_ratings} leaves {len(active)} agents; lower it")
    rows = np.sort(generator(rng).permutation(active)[: whole("agents", agents, 3)])
    return rankings.take(rows).with_items(rankings.items[np.sort(top)])
