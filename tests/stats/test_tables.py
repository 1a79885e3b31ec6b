import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from newscoder.stats import domains
from newscoder.stats.prevalence import Items
from newscoder.stats.tables import Partition, Tabulator


def bursts(random, size, groups):
    """Groups differ widely, and a weak model sees a part of that."""
    group = random.integers(groups, size=size)
    has = random.random(size) < expit(random.normal(-1.5, 1, groups))[group]
    return group, has * 1.0, expit(has - 1.5 + random.normal(size=size))


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.booleans(), st.booleans())
def test_every_figure_lies_inside_its_interval_and_agrees_with_what_people_saw(seed, is_domain, is_weighted):
    random = np.random.default_rng(seed)
    group, has, chance = bursts(random, 300, 25)
    inside = random.random(300) < 0.6 if is_domain else np.ones(300)
    width = 3 if is_domain else 2
    outcomes = domains.columns(has, inside)[:, :width]
    predicted = domains.columns(chance, np.full(300, inside.mean()))[:, :width]
    known, weights = np.arange(300) < 20, np.where(np.arange(300) >= 220, 3.5, 0)
    items = Items(
        predicted, outcomes, known, weights, masses=random.lognormal(size=300) if is_weighted else None
    )
    partition = Partition(group, 25)
    table = Tabulator(items, (np.arange(300) % 3 == 0).astype(int), is_domain).table(partition, pool=True)
    assert table.pooled.any() and not np.isnan(table.counts).any()
    for (estimate, low, high), most in (
        (table.shares, 1),
        (table.counts, partition.totals(items.mass)[:, None]),
    ):
        ordered = (
            (low >= -1e-9) & (low <= estimate + 1e-9) & (estimate <= high + 1e-9) & (high <= most + 1e-6)
        )
        assert (ordered | np.isnan(estimate)).all()
    seen = partition.totals(items.mass * outcomes[:, 0] * (known | (weights > 0)))
    assert (table.counts[1, :, 0] >= seen - 1e-6).all()


def test_pooled_counts_follow_bursts_that_the_models_sums_flatten():
    random, slopes, covered = np.random.default_rng(0), [], []
    group, has, chance = bursts(random, 20_000, 100)
    partition = Partition(group, 100)
    true = partition.totals(has)
    for _ in range(15):
        weights = np.isin(np.arange(20_000), random.choice(20_000, 300, replace=False)) * 1.0
        items = Items(np.c_[chance, 1 - chance], np.c_[has, 1 - has], np.zeros(20_000, dtype=bool), weights)
        table = Tabulator(items, np.zeros(20_000, dtype=int), False).table(partition, pool=True)
        estimate, low, high = table.counts[:, table.pooled, 0]
        covered += ((low <= true[table.pooled]) & (true[table.pooled] <= high)).tolist()
        slopes.append(np.polyfit(true[table.pooled], estimate, 1)[0])
    assert np.mean(covered) > 0.92
    assert np.polyfit(true, partition.totals(chance), 1)[0] == pytest.approx(0.2, abs=0.1)
    assert np.mean(slopes) > 0.6
