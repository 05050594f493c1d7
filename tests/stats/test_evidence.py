import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ranker.stats import model, periods
from ranker.stats.evidence import Evidence
from ranker.stats.types import DAY, Products, Successes, Views

START = 1.8e9
SIZE, CARDS = 30, 6


def traffic(count=3_000, accidental=0.3, click_factor=1.0, days=40, seed=0):
    """Columns with a row for each page view, and which of them were accidental."""
    rng = np.random.default_rng(seed)
    stray = rng.random(count) < accidental
    clicked = rng.random((count, CARDS)) < np.where(stray, 0.02, 0.08)[:, None]
    seconds = rng.lognormal(np.where(stray, 0.3, 3.5), 0.6)
    seconds[clicked.any(axis=1) & ~stray] *= click_factor
    at = START + np.sort(rng.uniform(0, days * DAY, count))
    return (at, seconds, rng.integers(SIZE, size=(count, CARDS)), clicked), stray


def views_of(columns, rows=slice(None)):
    at, seconds, product, clicked = (column[rows] for column in columns)
    view, slot = np.divmod(np.arange(product.size), CARDS)
    return Views(at, seconds, np.zeros(len(at), bool), view, product.ravel(), 20 * slot, clicked.ravel())


def add(evidence, columns, rows=slice(None), sign=1, weigh=False):
    views = views_of(columns, rows)
    evidence.add_views(views, evidence.weigh(views) if weigh else np.full(len(views.at), 0.7), sign)
    sold = views.clicked & (views.slot < 40)
    at = views.at[views.view[sold]]
    evidence.add_successes(Successes(views.product[sold], at, at + 900, views.slot[sold] == 0), sign)
    return evidence


def betas(evidence):
    posterior = model.fit(evidence, Products.plain(SIZE), START + 40 * DAY, value=np.ones(SIZE))
    return np.array([posterior.alpha, posterior.beta])


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.permutations(range(8)))
def test_batches_may_come_in_any_order(order):
    columns, _ = traffic(800)
    evidence = Evidence()
    for part in order:
        add(evidence, columns, np.s_[100 * part : 100 * part + 100])
        add(evidence, columns, np.s_[:0])
    np.testing.assert_allclose(betas(evidence), betas(add(Evidence(), columns)), rtol=1e-4)


def test_small_batches_learn_about_what_large_ones_do():
    columns, _ = traffic(6_000)
    rates = []
    for step in (10, 300):
        evidence = Evidence()
        for first in range(0, 6_000, step):
            add(evidence, columns, np.s_[first : first + step], weigh=True)
        rates.append(betas(evidence)[0] / betas(evidence).sum(axis=0))
    np.testing.assert_allclose(*rates, rtol=0.03)


def test_what_is_taken_back_leaves_no_trace_even_after_periods_merge():
    columns, _ = traffic()
    evidence = add(add(Evidence(), columns, np.s_[:1_000]), columns, np.s_[1_000:])
    add(evidence, columns, np.s_[:1_000], sign=-1)
    np.testing.assert_allclose(betas(evidence), betas(add(Evidence(), columns, np.s_[1_000:])), rtol=1e-3)


@pytest.mark.parametrize("count", [0, 500])
def test_evidence_survives_a_round_trip_without_pickle(count):
    evidence, file = add(Evidence(), traffic(count)[0]), io.BytesIO()
    np.savez(file, allow_pickle=False, **evidence.to_arrays())
    file.seek(0)
    copy, more = Evidence.from_arrays(np.load(file)), traffic(seed=1)[0]
    np.testing.assert_array_equal(betas(add(copy, more, weigh=True)), betas(add(evidence, more, weigh=True)))


def test_size_follows_the_catalogue_and_not_the_history():
    def size(evidence):
        return sum(array.nbytes for array in evidence.to_arrays().values())

    short, long = add(Evidence(), traffic(100, days=1)[0]), add(Evidence(), traffic(days=3_000)[0])
    assert size(short) == size(long) <= size(Evidence()) + 400 * SIZE


@settings(derandomize=True)
@given(st.floats(-1e9, 4e9), st.floats(0, 1e8), st.floats(0, 1e8))
def test_an_event_stays_in_its_own_period_as_time_moves_on(at, wait, wait_more):
    totals = np.zeros(periods.PERIODS)
    totals[periods.period_of(at, at + wait)] = 1
    periods.merge(totals, at + wait, at + wait + wait_more)
    assert totals[periods.period_of(at, at + wait + wait_more)] == 1


@pytest.mark.parametrize("click_factor", [0.1, 1, 3])
def test_accidental_visits_are_weighted_down_whether_a_click_shortens_or_lengthens_a_stay(click_factor):
    columns, stray = traffic(click_factor=click_factor)
    weights = add(Evidence(), columns).weigh(views_of(columns))
    assert weights[stray].mean() < 0.15
    assert weights[~stray & columns[3].any(axis=1)].mean() > 0.95 < weights[~stray].mean()


def test_a_shop_that_opens_with_a_flood_of_accidental_visits_weights_down_the_very_first():
    columns, stray = traffic(accidental=0.8)
    weights = Evidence().weigh(views_of(columns))
    assert weights[stray].mean() < 0.05 and weights[~stray].mean() > 0.95
    assert (Evidence().weigh(views_of(traffic(accidental=0)[0])) == 1).all()


@pytest.mark.parametrize("click_factor", [0.05, 3])
def test_a_shop_with_no_accidental_visitors_loses_nothing(click_factor):
    columns, _ = traffic(accidental=0, click_factor=click_factor)
    assert (add(Evidence(), columns).weigh(views_of(columns)) == 1).all()


def test_zero_is_accidental_but_unknown_and_nine_hours_are_not():
    columns, _ = traffic()
    columns[1][:3], columns[3][:3] = [0, np.nan, 9 * 3_600], False
    assert add(Evidence(), columns).weigh(views_of(columns, np.s_[:3])) == pytest.approx([0, 1, 1], abs=0.02)


def test_an_event_without_a_time_is_refused():
    columns, _ = traffic(3)
    columns[0][1] = np.nan
    with pytest.raises(ValueError, match="finite number of seconds"):
        add(Evidence(), columns)
