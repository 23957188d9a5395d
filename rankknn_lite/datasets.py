"""The bundled data sets, whose terms are in data/README.md, and subsets of large ones."""

import numpy as np
import pandas as pd

from rankknn_lite._support.checks import Seed, generator, whole
from rankknn_lite._support.home import HOME
from rankknn_lite.rankings import Rankings

DATA = HOME / "data"
_FEWEST_AGENTS = 3  # two to compare, and one to be their anchor


def senate() -> Rankings:
    """Load 101 US senators' votes on the 645 roll calls of 2005 and 2006.

    A senator ranks every yea above every nay, and is labelled like "Nelson (D-NE)". Compiled by
    Keith Poole and Jeff Lewis.
    """
    return _rankings(pd.read_csv(DATA / "senate.csv.gz", index_col="senator"))


def personality() -> Rankings:
    """Load how well 135 statements describe each of 4,000 people, on six levels.

    This is the SAPA Personality Inventory (SPI); cite Condon (2017).
    """
    return _rankings(pd.read_csv(DATA / "personality.csv.gz", index_col="person"))


def retest() -> tuple[Rankings, Rankings]:
    """Load the same people's answers to 57 questions, given twice, some weeks apart.

    This is the Eysenck Personality Inventory (EPI), from William Revelle's laboratory. A person
    ranks every yes above every no.

    Returns
    -------
    first, second : Rankings
        The two sittings, with the same agents and items in the same order.
    """
    answers = pd.read_csv(DATA / "retest.csv.gz", index_col=["sitting", "person"])
    return _rankings(answers.loc[1]), _rankings(answers.loc[2])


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
    if ratings.empty:
        raise ValueError(f"min_ratings of {min_ratings} leaves no films; lower it")
    table = ratings.pivot(index="userId", columns="movieId", values="rating")
    return _rankings(table.rename(columns=titles))


def gss_spending() -> Rankings:
    """Load 2,348 Americans' views on 18 kinds of public spending; higher means "spend more"."""
    return _rankings(_survey("gss-spending.csv.gz"))


def gss_polviews() -> pd.Series:
    """Load the same respondents' own placement, from 1 (liberal) to 7 (conservative)."""
    return _survey("gss-polviews.csv.gz")["polviews"].dropna()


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
    if len(active) < _FEWEST_AGENTS:
        raise ValueError(f"min_ratings of {min_ratings} leaves {len(active)} agents; lower it")
    size = whole("agents", agents, _FEWEST_AGENTS)
    rows = np.sort(generator(rng).permutation(active)[:size])
    return rankings.take(rows).with_items(rankings.items[np.sort(top)])


def _survey(name: str) -> pd.DataFrame:
    """Read a file of the GSS. Its ids are text, as they are when `read` opens the same file."""
    return pd.read_csv(DATA / name, index_col="id", dtype={"id": str}).rename_axis(None)


def _rankings(scores: pd.DataFrame) -> Rankings:
    """Rank each row of a table, with agents and items in the order of their labels."""
    return Rankings.from_scores(scores.rename_axis(index=None, columns=None)).sorted()
