import json

import numpy as np
import pytest

import rankknn_lite as rk
from rankknn_lite.evaluation import cross_tuning

SENATE_CLAIMS = ["drift", "without noise", "without taste", "anchors"]
CHEAPER = {"[0.25, 0.5, 1]": "[0.5]", "[12, 25, 50, 90]": "[12, 90]"}


@pytest.fixture
def verdicts(lesson):
    def run(rankings, replace=(), **parameters):
        """Run the lesson with other rankings, called X, in place of its four data sets."""
        data = {"def shape_of": f"data = {{'X': {rankings}}}\ndef shape_of"}
        return lesson("08", replace=data | CHEAPER | dict(replace), **parameters)

    return run


def break_methods(monkeypatch, broken):
    """Give some methods random distances when they predict."""

    def at_random(rankings):
        return np.random.default_rng(0).random((len(rankings), len(rankings)))

    def fit(rankings, method, **options):
        if method in broken:
            return rk.fit(rankings, at_random)
        return rk.fit(rankings, method, **options)

    monkeypatch.setattr(cross_tuning, "fit", fit)


def test_the_drift_is_found_where_it_is_and_random_rivals_lose(verdicts, monkeypatch):
    break_methods(monkeypatch, ["kt", "cosine"])
    found = verdicts("rk.simulate(100, 200, temperature=0.5, rng=0).rankings", splits=3)
    assert [found[f"Senate: {claim}"] for claim in SENATE_CLAIMS] == ["holds"] * 4
    assert found["X: drift test"] == found["X: accuracy"] == "holds"


def test_nothing_holds_without_noise_or_taste(verdicts):
    replace = {
        "from_scores(seen)": "from_scores(without_noise(seen))",
        "= datasets.personality()": "= holdout.scramble(datasets.personality(), rng=0)",
    }
    shuffled = "holdout.scramble(sample(datasets.gss_spending(), 200), rng=0)"
    found = verdicts(shuffled, replace)
    for claim in ["Senate: without noise", "SPI: length", "X: accuracy"]:
        assert found[claim] != "holds", claim
    assert found["X: drift test"] == "inconclusive"


def test_random_anchors_lose_and_the_noiseless_senate_keeps_its_tallies(verdicts, monkeypatch):
    break_methods(monkeypatch, ["anchor"])
    checks = """
positions_before = positions(votes)
tidy = without_noise(votes)
assert tidy.isna().equals(votes.isna())
assert tidy.sum().equals(votes.sum())
for _, call in tidy.items():
    yeas = positions_before[call == 1]
    nays = positions_before[call == -1]
    assert yeas.empty or nays.empty or yeas.min() >= nays.max() or nays.min() >= yeas.max()
report.finish()
"""
    rankings = "rk.simulate(60, 40, temperature=0.2, rng=0).rankings"
    shuffled_anchors = 'neighbours(holdout.scramble(real, rng=0), "anchor"'
    replace = {"report.finish()": checks, 'neighbours(real, "anchor"': shuffled_anchors}
    found = verdicts(rankings, replace, splits=3)
    assert found["Senate: anchors"] == found["X: accuracy"] == "does not hold"


def test_it_takes_netflix_files(lesson, tmp_path):
    rng = np.random.default_rng(0)
    folder = tmp_path / "training_set"
    folder.mkdir()
    for movie in range(1, 41):
        lines = [f"{user},{rng.integers(1, 6)},2005-01-01" for user in rng.permutation(90)[:60]]
        (folder / f"mv_{movie:07}.txt").write_text("\n".join([f"{movie}:", *lines]))
    out = tmp_path / "out"
    found = lesson("08", replace=CHEAPER, path=str(folder), min_ratings=20, figure_dir=str(out))
    assert {"Your ratings: drift test", "Your ratings: accuracy"} <= found.keys()
    assert not any(name.startswith(("GSS", "MovieLens")) for name in found)
    record = json.loads((out / "08-real-data.json").read_text())
    assert sum(name.startswith("mv_") for name in record["data"]) == 40


@pytest.mark.parametrize(
    "bad", [{"senator": "Nelson"}, {"splits": 1}, {"max_agents": 5}, {"sample_size": 3000}]
)
def test_an_unusable_parameter_is_named(bad, lesson):
    with pytest.raises(AssertionError, match=next(iter(bad))):
        lesson("08", **bad)
