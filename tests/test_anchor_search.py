"""Anchor-kNN computes few of its distances, and must find what computing them all would."""

import numpy as np
import oracles
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rankknn_lite as rk
from rankknn_lite import neighbors
from rankknn_lite._kernels import bounds, search
from rankknn_lite._kernels.anchor import Profiles, anchor_pairs
from rankknn_lite._support import blocks
from rankknn_lite.neighbors import AnchorMetric, Query, nearest

ROUNDING = 1e-6  # distances have six decimals


@pytest.fixture
def computed(monkeypatch):
    """Use the bounds however small the data, and list how many distances each call computes."""
    counts = []

    def counting(a, b, wanted):
        counts.append(wanted.sum())
        return anchor_pairs(a, b, wanted)

    monkeypatch.setattr(search, "anchor_pairs", counting)
    monkeypatch.setattr(search, "_FEWEST_AGENTS", 1)
    monkeypatch.setattr(search, "_FEWEST_PAIRS", 1)
    return counts


def survey(n, m, p, stars, seed):
    """Return the ranks of people with tastes, with twins, dropouts and blank rows among them."""
    rng = np.random.default_rng(seed)
    table = rk.simulate(n, m, p=p, temperature=0.2, rng=seed).rankings.to_matrix()
    if stars:
        table = np.ceil(table / 3)
    if p < 1:
        table[rng.choice(n, n // 10), 3:] = np.nan
        table[rng.choice(n, 2)] = np.nan
    table[rng.choice(n, n // 5)] = table[rng.choice(n, 3)][np.arange(n // 5) % 3]
    return table


def by_definition(table, agent, anchors, features, shrink):
    """Return an agent's distances to everyone in `table`; the paper has no weights."""
    features = np.where(np.isin(np.arange(len(table)), anchors), features, np.nan)
    if not shrink:
        return np.array([rk.paper.anchor_distance(features, agent, j) for j in range(len(table))])
    gaps = abs(features - features[agent])
    gaps[:, agent] = np.nan
    np.fill_diagonal(gaps, np.nan)
    overlaps = oracles.overlaps(table)
    trust = overlaps / (overlaps + neighbors.HALF_TRUST)
    weights = trust * trust[agent] * ~np.isnan(gaps)
    with np.errstate(invalid="ignore"):
        return np.nansum(weights * gaps, axis=1) / weights.sum(axis=1)


@settings(max_examples=30)
@given(
    p=st.sampled_from([1, 0.8, 0.35]),
    stars=st.booleans(),
    shrink=st.booleans(),
    sampled=st.booleans(),
    asked=st.sampled_from(["everyone", "some", "newcomers"]),
    memory=st.sampled_from([(10**6, 10**6), (1000, 10**6), (1000, 0)]),
    k=st.sampled_from([1, 3, 6]),
    seed=st.integers(0, 999),
)
def test_pruned_neighbours_are_the_papers(
    p, stars, shrink, sampled, asked, memory, k, seed, computed, monkeypatch
):
    monkeypatch.setattr(blocks, "BLOCK_CELLS", memory[0])
    monkeypatch.setattr(neighbors, "_KEPT_FEATURES", memory[1])
    n = 45
    table = survey(n + 5, 14, p, stars, seed)
    people = rk.Rankings.from_scores(-table)
    agents = {"everyone": np.arange(n), "some": np.arange(n)[::-4], "newcomers": n + np.arange(5)}
    agents = agents[asked]
    anchors = np.arange(0, n, 2 if sampled else 1)
    metric = AnchorMetric(people.take(slice(n)), shrink, anchors=anchors)
    query = Query(people.take(agents), np.where(agents < n, agents, -1))
    computed.clear()
    rows, distances = nearest(metric, query, n, k)
    pruned = sum(computed)

    computed.clear()
    all_rows, all_distances = nearest(metric, query, n, k=n)
    assert pruned < sum(computed)
    np.testing.assert_array_equal(rows, all_rows[:, :k])
    np.testing.assert_array_equal(distances, all_distances[:, :k])

    features = oracles.kendall_matrix(table)
    for slot in range(0, len(agents), 1 + len(agents) // 6):
        agent = agents[slot]
        truth = by_definition(table, agent, anchors, features, shrink)[:n]
        expected = rk.paper.nearest(truth, agent, k)
        found = rows[slot][rows[slot] >= 0]
        np.testing.assert_allclose(truth[found], truth[expected], atol=2 * ROUNDING)
        np.testing.assert_allclose(distances[slot, : len(found)], truth[found], atol=ROUNDING)
        order = list(zip(distances[slot], found, strict=False))
        assert order == sorted(order)


@pytest.mark.parametrize("p", [1, 0.6])
def test_pruned_neighbours_are_algorithm_2_with_ties_by_label(p, computed):
    table = survey(24, 12, p, stars=False, seed=1)
    found = rk.fit(rk.Rankings.from_scores(-table), "anchor", shrink=False).neighbor_rows(5)
    assert sum(computed) < 24 * 23 / 2
    features = np.array([[rk.paper.kendall(a, b) for b in table] for a in table])
    for agent in range(24):
        distances = np.array([rk.paper.anchor_distance(features, agent, j) for j in range(24)])
        expected = rk.paper.nearest(distances.round(6), agent, 5)  # or twins differ by 1e-16
        assert found[agent][found[agent] >= 0].tolist() == expected.tolist()


@pytest.mark.parametrize(("p", "share"), [(1, 0.1), (0.7, 0.15), (0.25, 0.5)])
def test_most_distances_are_never_computed(p, share, monkeypatch, computed):
    n = 1100  # more than a chunk of anchors, and than a tile of agents
    rankings = rk.simulate(n, 40, p=p, temperature=0.3, rng=0).rankings
    metric = AnchorMetric(rankings, shrink=True)
    rows, distances = nearest(metric, Query(rankings, np.arange(n)), n, k=5)
    assert sum(computed) < share * n * n / 2
    some = np.arange(0, n, 20)
    table = metric(Query(rankings.take(some), some))
    for agent, everyone in zip(some, table, strict=True):
        expected = rk.paper.nearest(everyone, agent, 5)
        assert rows[agent, : len(expected)].tolist() == expected.tolist()
        assert distances[agent, : len(expected)].tolist() == everyone[expected].tolist()


@pytest.mark.parametrize("cells", [10**6, 2000])
def test_bounds_that_mislead_cost_only_time(cells, computed, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_CELLS", cells)
    rankings = rk.Rankings.from_scores(survey(90, 14, p=0.8, stars=True, seed=0))
    expected = rk.fit(rankings, "anchor").neighbor_rows(89)[:, :4]
    close_bounds = bounds.Sketches.bounds
    rng = np.random.default_rng(0)

    def loose_bounds(self, others):
        table = close_bounds(self, others)
        return table - np.float32(0.1) * (rng.random(table.shape) < 0.3)

    monkeypatch.setattr(bounds.Sketches, "bounds", loose_bounds)
    np.testing.assert_array_equal(rk.fit(rankings, "anchor").neighbor_rows(4), expected)


@given(
    anchors=st.sampled_from([1, 3, 40, 256, 257, 1024, 1030, 2100]),
    spread=st.sampled_from([0, 1e-4, 0.1, 1]),
    weights=st.sampled_from([(1,), (0.5, 0.6), (0.07, 0.2, 1), (0, 0, 0.1, 1)]),
    outliers=st.booleans(),
    seed=st.integers(0, 999),
)
def test_a_bound_never_exceeds_its_distance(anchors, spread, weights, outliers, seed):
    rng = np.random.default_rng(seed)
    shape = 20, anchors
    features = 0.5 + spread * (rng.random(shape) - 0.5)
    features[10:] = features[:10] + spread * 0.003  # less apart than a step of the rounding
    if outliers:
        features[:2] = rng.integers(2, size=(2, anchors))
    profiles = Profiles.blank(rng.integers(-1, anchors, 20), anchors, alike=False)
    profiles.put(0, 0, features, rng.integers(len(weights), size=shape), np.float32(weights))
    own = np.arange(anchors) == profiles.own[:, None]
    v = profiles.weights[:, :anchors] * ~own
    both = v[:, None].astype(float) * v
    with np.errstate(invalid="ignore"):
        truth = (both * abs(features[:, None] - features)).sum(axis=2) / both.sum(axis=2)
    for mine in (profiles, profiles.part(slice(7))):
        lower = bounds.Sketches(mine).bounds(profiles)
        expected = truth[: len(mine)]
        assert ((lower < expected - ROUNDING) | np.isnan(expected)).all()


def test_neighbours_do_not_depend_on_the_thread_count(monkeypatch):
    rankings = rk.simulate(400, 20, p=0.4, rng=0).rankings
    tables = []
    for threads in ("1", "3"):
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        tables.append(rk.fit(rankings, "anchor").neighbors())
    assert tables[0].equals(tables[1])


@given(
    table=oracles.tables,
    k=st.integers(1, 10),
    newcomers=st.booleans(),
)
def test_any_metric_gets_the_papers_rule(table, k, newcomers):
    count, n = table.shape
    own = np.full(count, -1) if newcomers else np.arange(count) % n
    rows, distances = nearest(lambda query: table, Query(None, own), n, k)
    for agent in range(count):
        expected = rk.paper.nearest(table[agent], own[agent], k)
        assert rows[agent].tolist() == [*expected, *[-1] * (min(k, n) - len(expected))]
        assert distances[agent, : len(expected)].tolist() == table[agent, expected].tolist()
        assert np.isnan(distances[agent, len(expected) :]).all()
