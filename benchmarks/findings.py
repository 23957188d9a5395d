"""How often the report misses what was planted in a class, and how often it finds what was not.

Run ``python benchmarks/findings.py``. It prints the tables of docs/report.md.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

import rankknn_lite as rk
from rankknn_lite.evaluation import findings

ITEMS = 10
FIRST_SEED = 10_000  # the thresholds were chosen on seeds below 100
STRONG = 2.0  # a camp's taste, in standard deviations of a person's own noise
WEAK = 1.0

Rng = np.random.Generator
Maker = Callable[[Rng], np.ndarray]


def camps(sizes: Sequence[int], strength: float, rng: Rng) -> np.ndarray:
    """Give each camp a random taste, and each person their own noise on top."""
    tastes = strength * rng.normal(size=(len(sizes), ITEMS))
    return np.repeat(tastes, sizes, axis=0) + rng.normal(size=(sum(sizes), ITEMS))


def blends(count: int, strength: float, rng: Rng) -> np.ndarray:
    """Spread people evenly between two random tastes."""
    shares = rng.random((count, 1))
    first, second = strength * rng.normal(size=(2, ITEMS))
    return shares * first + (1 - shares) * second + rng.normal(size=(count, ITEMS))


def paper(count: int, temperature: float, rng: Rng) -> np.ndarray:
    """Draw the paper's model, in which people stand anywhere on a line."""
    return -rk.simulate(count, ITEMS, temperature=temperature, rng=rng).rankings.to_matrix()


def with_gaps(make: Maker, rng: Rng) -> np.ndarray:
    """Blank 30% of the answers."""
    scores = make(rng)
    return np.where(rng.random(scores.shape) < 0.3, np.nan, scores)


def as_stars(make: Maker, rng: Rng) -> np.ndarray:
    """Round the answers to five levels."""
    return np.digitize(make(rng), [-2, -0.7, 0.7, 2])


def top_three(make: Maker, rng: Rng) -> np.ndarray:
    """Tie all but each person's best three at the bottom."""
    scores = make(rng)
    return np.maximum(scores, np.sort(scores, axis=1)[:, [-4]])


def with_outliers(make: Maker, count: int, contrary: bool, rng: Rng) -> np.ndarray:
    """Let the last people answer against the rest, or at random."""
    scores = make(rng)
    scores[-count:] = -scores[-count:] if contrary else rng.normal(size=(count, ITEMS))
    return scores


ONE = partial(camps, [25], STRONG)
TWO = partial(camps, [13, 12], STRONG)
# Each class, with the number of camps and of people apart that were planted in it.
CLASSES: dict[str, tuple[Maker, int, int]] = {
    "Noise, 25 people": (partial(camps, [25], 0), 0, 0),
    "Noise, 8": (partial(camps, [8], 0), 0, 0),
    "One opinion, 25": (ONE, 0, 0),
    "One opinion, 300": (partial(camps, [300], STRONG), 0, 0),
    "One opinion, 25, with gaps": (partial(with_gaps, ONE), 0, 0),
    "One opinion, 25, stars": (partial(as_stars, ONE), 0, 0),
    "One opinion, 100, top three": (partial(top_three, partial(camps, [100], WEAK)), 0, 0),
    "One opinion, 24, and a contrarian": (partial(with_outliers, ONE, 1, True), 0, 1),
    "One opinion, 23, and two contrarians": (partial(with_outliers, ONE, 2, True), 0, 2),
    "One opinion, 24, and one at random": (partial(with_outliers, ONE, 1, False), 0, 1),
    "A range between two tastes, 25": (partial(blends, 25, 2 * STRONG), 0, 0),
    "A range between two tastes, 100": (partial(blends, 100, 2 * STRONG), 0, 0),
    "A faint range, 25": (partial(blends, 25, STRONG), 0, 0),
    "The paper's line, T = 0.1, 25": (partial(paper, 25, 0.1), 0, 0),
    "The paper's line, T = 0.1, 100": (partial(paper, 100, 0.1), 0, 0),
    "The paper's line, T = 0.5, 25": (partial(paper, 25, 0.5), 0, 0),
    "Two camps, 13 and 12": (TWO, 2, 0),
    "Two weak camps, 13 and 12": (partial(camps, [13, 12], WEAK), 2, 0),
    "Two weak camps, 30 and 30": (partial(camps, [30, 30], WEAK), 2, 0),
    "Two camps, 4 and 4": (partial(camps, [4, 4], STRONG), 2, 0),
    "Two camps, 21 and 4": (partial(camps, [21, 4], STRONG), 2, 0),
    "Two camps, 290 and 10": (partial(camps, [290, 10], STRONG), 2, 0),
    "Two camps, with gaps": (partial(with_gaps, TWO), 2, 0),
    "Two camps, stars": (partial(as_stars, TWO), 2, 0),
    "Two camps, top three": (partial(top_three, TWO), 2, 0),
    "Three camps of 8": (partial(camps, [8] * 3, STRONG), 3, 0),
    "Three weak camps of 8": (partial(camps, [8] * 3, WEAK), 3, 0),
    "Five camps of 20": (partial(camps, [20] * 5, STRONG), 5, 0),
}


def draws(make: Maker, seeds: range) -> Iterator[tuple[findings.Group, findings.Camps]]:
    """Yield a new class for each seed, with its camps."""
    for seed in seeds:
        rankings = rk.Rankings.from_scores(make(np.random.default_rng(seed)))
        group = findings.gather(rankings)
        yield group, findings.find_camps(group)


def outcome(found: findings.Camps, planted: int) -> str:
    """Say in which column of the table a result counts."""
    count = len(found.favorites)
    if count == planted:
        return "right"
    if count < planted:
        return "too few"
    return f"too many, {found.border}"


def camp_table(seeds: range) -> None:
    """Print how often the number of camps, and the people apart, are as planted."""
    columns = ["right", "too few", "too many, loose", "too many, sharp"]
    columns += ["outlier missed", "wrongly apart"]
    print(f"| Class | {' | '.join(name.capitalize() for name in columns)} |")
    print("|---" * (len(columns) + 1) + "|")
    for name, (make, planted, outliers) in CLASSES.items():
        counts: Counter[str] = Counter()
        for group, found in draws(make, seeds):
            counts[outcome(found, planted)] += 1
            people = group.everyone.agents
            meant = set(people[len(people) - outliers :])
            counts["outlier missed"] += bool(meant - set(found.apart))
            counts["wrongly apart"] += bool(set(found.apart) - meant)
        print(f"| {name} | {' | '.join(str(counts[column]) for column in columns)} |", flush=True)


def with_twins(make: Maker, rng: Rng) -> np.ndarray:
    """Let the second person copy the first."""
    scores = make(rng)
    scores[1] = scores[0]
    return scores


def sentence_table(seeds: range) -> None:
    """Print how often the summary holds a phrase that it should, or should not."""
    noise = CLASSES["Noise, 25 people"][0]
    cases = [
        ("Noise", noise, "No common order"),
        ("Noise", noise, "No pair stands out"),
        ("Noise with twins", partial(with_twins, noise), "Most alike are #0 and #1"),
        ("Noise with twins", partial(with_twins, noise), "No pair stands out"),
        ("One opinion", ONE, "one group"),
    ]
    print("\n| Class of 25 | The summary says | Times |\n|---|---|---|")
    for name, make, phrase in cases:
        times = sum(phrase in " ".join(findings.summary(*drawn)) for drawn in draws(make, seeds))
        print(f"| {name} | “{phrase}” | {times} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    chosen = range(arguments.first_seed, arguments.first_seed + arguments.repeats)
    camp_table(chosen)
    sentence_table(chosen)
