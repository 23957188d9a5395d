"""Measure the latent method's neighbours and predictions. docs/latent.md holds the results."""

import argparse
import importlib.util
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from latent_peers import myfm_scores
from workloads import chosen_parts, ratings

import rankknn_lite as rk
from rankknn_lite import evaluation, experiments, holdout


def show(title: str, table: pd.DataFrame | pd.Series) -> None:
    """Print one result."""
    print(f"\n{title}\n{table.round(4).to_string()}", flush=True)


def floor() -> None:
    """Measure the neighbours' error on a line, in multiples of the floor."""
    for m, p in [(200, 1), (2000, 1), (2000, 0.3)]:
        methods, options = ["floor", "latent", "anchor"], {"latent": {"d": 1}}
        runs = experiments.sweep(
            experiments.neighbor_trial, {}, seeds=10, m=m, p=p, methods=methods, options=options
        )
        runs["ratio"] = runs["neighbor_error"] / runs.groupby("seed")["neighbor_error"].transform(
            "first"
        )
        show(f"m = {m}, p = {p}", experiments.summarize(runs, ["method"], "ratio"))


def dimensions() -> None:
    """Compare with anchors when nothing is given, also under a θ of the squared distance."""

    def squared(distance: np.ndarray) -> np.ndarray:
        return -(distance**2)

    for grid in ({"d": [1, 2, 5, 10]}, {"log_theta": [squared]}):
        runs = experiments.sweep(experiments.neighbor_trial, grid, methods=["latent", "anchor"])
        show("error", runs.pivot_table("neighbor_error", list(grid), "method"))
        show("lead", experiments.advantage(runs, "neighbor_error", "latent", "anchor", list(grid)))


def people() -> None:
    """Judge real people's 20 neighbours by a left-right placement that no method has seen."""
    surveys = {"GSS": (rk.datasets.gss_spending(), rk.datasets.gss_polviews())}
    if ARGS.anes:
        surveys["ANES"] = rk.read(ARGS.anes[0], better="higher"), rk.read_positions(ARGS.anes[1])
    for name, (survey, places) in surveys.items():
        rows, answered = [], np.flatnonzero(survey.depths > 1)
        for seed in range(10):
            sample = survey.take(np.random.default_rng([seed, 1]).permutation(answered)[:1500])
            centre = places.reindex(sample.agents).mean()
            for method in ("latent", "anchor", "kt"):
                found = rk.fit(sample, method).neighbors(20)
                own, theirs = found["agent"].map(places), found["neighbor"].map(places)
                drift = (abs(theirs - centre) - abs(own - centre)).mean()
                hub = found["neighbor"].value_counts().max()
                rows.append((seed, method, abs(theirs - own).mean(), drift, hub))
        runs = pd.DataFrame(rows, columns=["seed", "method", "gap", "drift", "hub"])
        show(name, runs.groupby("method").agg({"gap": "mean", "drift": "mean", "hub": "max"}))
        show("lead in gap", experiments.advantage(runs.assign(k=20), "gap", "latent", "anchor"))


def left_out() -> None:
    """See whether neighbours found from 70% of the items share a person's taste in the others."""
    data = {"GSS": rk.datasets.gss_spending(), "MovieLens": rk.datasets.movielens()}
    data |= {"ANES": rk.read(ARGS.anes[0], better="higher")} if ARGS.anes else {}
    data |= {path.name: rk.read(path) for path in ARGS.files}
    for name, rankings in data.items():
        rows, m = [], len(rankings.items)
        for seed in range(10):
            rng = np.random.default_rng([seed, 3])
            sample = rankings.take(rng.permutation(len(rankings))[:1500])
            hidden = (rng.permutation(m) < 0.3 * m)[sample.indices]
            unseen, k = sample.keep(hidden), max(min(len(sample) // 8, 20), 1)
            tastes = pd.DataFrame(unseen.dense(unseen.standings))
            tastes = (tastes - tastes.mean()).to_numpy()
            for method in ("latent", "anchor", "kt"):
                found = rk.fit(sample.keep(~hidden), method).neighbor_rows(k)
                theirs = np.nan_to_num(tastes)[found].mean(axis=1)
                judged = ~np.isnan(tastes) & (found >= 0).all(axis=1, keepdims=True)
                rows.append((method, np.corrcoef(tastes[judged], theirs[judged])[0, 1]))
        runs = pd.DataFrame(rows, columns=["method", "correlation"])
        show(name, experiments.summarize(runs, ["method"], "correlation"))


def twins() -> None:
    """Copy 50 users of MovieLens, and see whose lists the copies and everyone else are in."""
    table, rows = -rk.datasets.movielens().to_matrix(), []
    for seed in range(3):
        copied = np.random.default_rng(seed).permutation(len(table))[:50]
        found = rk.fit(rk.Rankings.from_scores(np.vstack([table, table[copied]]))).neighbor_rows(10)
        lists = np.bincount(found[found >= 0], minlength=len(found))
        rows.append(((found[len(table) :, 0] == copied).mean(), (lists == 0).mean(), lists.max()))
    show("twins", pd.DataFrame(rows, columns=["twin is nearest", "in no list", "largest hub"]))


def classes() -> None:
    """Look for what goes wrong in small data: reversals, luck, and misplaced confidence."""

    def chances(model: rk.Model) -> np.ndarray:
        agents, a, b = np.indices((*model.rankings.shape, model.rankings.shape[1]))
        return model.prob(agents.ravel(), a.ravel(), b.ravel()).reshape(a.shape)

    reversals, unchanged, losses = 0, [], []
    for seed in range(500):
        rng = np.random.default_rng([seed, 2])
        scores = rng.uniform(0.3, 1.5) * rng.normal(size=8) + rng.gumbel(size=(40, 8))
        scores[rng.random(scores.shape) < seed % 3 / 8] = np.nan
        clear = np.nanmean(np.sign(scores[:, :, None] - scores[:, None]), axis=0) >= 0.5
        rankings = rk.Rankings.from_scores(scores)
        reversals += (chances(rk.fit(rankings)).mean(axis=0)[clear] < 0.5).any()
        if seed < 20:
            first, second = (rk.fit(rankings, rng=other).neighbor_rows(1) for other in (0, 1))
            unchanged.append((first == second).mean())
            guess = chances(rk.fit(rk.Rankings.from_scores(rng.random((25, 10)))))
            losses.append(-np.log(guess[:, ~np.eye(10, dtype=bool)]).mean())
    unanimous = chances(rk.fit(rk.Rankings.from_scores(np.tile(-np.arange(8), (200, 1)))))
    results = {
        "classes of 500 in which a majority of 3 to 1 is reversed": reversals,
        "nearest neighbours unchanged by rng": np.mean(unchanged),
        "log loss on noise": np.mean(losses),
        "least probability under 200 unanimous voters": unanimous[:, *np.triu_indices(8, 1)].min(),
    }
    show("classes", pd.Series(results))


def held_out(name: str, rankings: rk.Rankings) -> None:
    """Print each method's accuracy, its paired gain over the latent method, and its CPU time."""
    methods: dict[str, Callable] = {
        "latent": lambda train, test: rk.fit(train).predict(test),
        "popularity": lambda train, test: rk.fit(train, "popularity").predict(test),
        "anchor": lambda train, test: rk.fit(train, "anchor", anchors=512).predict(test),
    }
    if len(rankings) > 5000:  # a search for neighbours would take most of the time
        del methods["anchor"]
    if importlib.util.find_spec("myfm"):
        methods["myFM"] = myfm_scores
    tables, seconds = {}, dict.fromkeys(methods, 0.0)
    splits = evaluation.train_test_splits(rankings, ARGS.splits, 0.3, len(rankings), 0)
    for split, (train, test, _) in enumerate(splits):
        for method, predict in methods.items():
            start = time.process_time()
            scores = predict(train, test)
            seconds[method] += (time.process_time() - start) / ARGS.splits
            tables[method, split] = holdout.agent_metrics(test, scores)
    table = evaluation.compare(pd.concat(tables, names=["method", "split"]).reset_index(), "latent")
    table = table.query("metric == 'accuracy'").set_index("method").assign(seconds=seconds)
    show(f"{name}. {rankings}", table[["mean", "gain", "gain_low", "gain_high", "seconds"]])


def sparse() -> None:
    """Measure held-out accuracy where agents rank few of the items."""
    held_out("MovieLens", rk.datasets.movielens())
    held_out("MovieLens, all films", rk.datasets.movielens(0))
    held_out("synthetic stars", ratings(2000, 1500, 80_000))
    held_out("synthetic stars without personal taste", ratings(2500, 800, 25_000, taste=0))
    held_out("the paper's model", rk.simulate(800, 600, 3, 0.05, 1, 0.3, rng=1).rankings)


def dense() -> None:
    """Measure held-out accuracy where agents rank most of the items."""
    held_out("GSS", rk.datasets.gss_spending())
    held_out("the paper's model", rk.simulate(400, 60, 3, temperature=0.5, rng=1).rankings)
    if ARGS.anes:
        held_out("ANES", rk.read(ARGS.anes[0], better="higher"))


def files() -> None:
    """Measure held-out accuracy on the files given."""
    for path in ARGS.files:
        held_out(path.name, rk.read(path))


if __name__ == "__main__":
    PARTS = [floor, dimensions, people, left_out, twins, classes, sparse, dense, files]
    parser = argparse.ArgumentParser(description=__doc__)
    names = ", ".join(part.__name__ for part in PARTS)
    parser.add_argument("parts", nargs="*", help=f"any of {names}; the default is all")
    parser.add_argument("--anes", nargs=2, type=Path, metavar=("THERMOMETERS", "PLACEMENT"))
    parser.add_argument("--files", nargs="+", type=Path, default=[], help="further rankings")
    parser.add_argument("--splits", type=int, default=5)
    ARGS = parser.parse_args()
    for part in chosen_parts(PARTS, ARGS.parts):
        part()
