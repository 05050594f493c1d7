import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import betaincinv

from ranker.stats import standing
from ranker.stats.surprise import contradiction, trend


@given(st.permutations(range(12)), st.dictionaries(st.integers(0, 5), st.integers(0, 11), max_size=6))
def test_pins_take_their_slots_and_the_rest_keep_their_order(order, wanted):
    pins = {slot: item for item, slot in {item: slot for slot, item in wanted.items()}.items()}
    expected = [item for item in order if item not in pins.values()][: 6 - len(pins)]
    for slot in sorted(pins):
        expected.insert(slot, pins[slot])
    row = [pins.get(slot, -1) for slot in range(6)]
    assert standing.fill_pages(np.array([order[:6]]), np.array([row])).tolist() == [expected]


def test_likely_places_match_sorting_whole_draws():
    rng = np.random.default_rng(0)
    alpha, beta = rng.uniform(1, 30, 60), np.full(60, 3_000.0)
    weight = np.append(np.full(5, -1.0), rng.uniform(0.5, 2, 55))
    pins = np.array([[-1, 9, -1, -1, 2, -1]])

    def scores(count, weight=weight):
        return standing.weighted(rng.beta(alpha, beta, (count, 60)), weight)

    orders = standing.fill_pages(
        np.argsort(-scores(4_000)), np.pad(pins, ((0, 0), (0, 54)), constant_values=-1).repeat(4_000, 0)
    )
    true = np.quantile(np.argsort(orders), [0.1, 0.5, 0.9], axis=0)
    field = standing.Field(scores(200), pins)

    def error(own):
        return np.abs(np.quantile(field.places(np.arange(60), own.T), [0.1, 0.5, 0.9], axis=1) - true).max()

    assert error(scores(4_000)) <= 2
    assert error(scores(4_000, np.abs(weight))) > 10  # forgetting the buries shows
    usual = field.usual_places(standing.weighted(standing.beta_median(alpha, beta), weight))
    assert np.abs(usual - true[1]).max() <= 2
    assert (usual[9], usual[2]) == (1, 4)


@given(st.floats(0.5, 1e5), st.floats(1, 1e7))
def test_the_quick_median_is_near_the_exact_one(alpha, beta):
    assert standing.beta_median(np.array(alpha), np.array(beta)) == pytest.approx(
        betaincinv(alpha, beta, 0.5), rel=0.11
    )


def test_a_pins_effect_is_the_difference_worked_by_hand():
    alpha = np.array([1e4, 5e3, 1e3])
    before, after, attention = np.array([[0, 1]]), np.array([[2, 0]]), np.array([1.5, 0.5])
    effect = standing.effect(before, after, attention, alpha, 1e6 - alpha, np.ones(3), np.random.default_rng(0))
    assert effect.mean == pytest.approx((1.5 * 0.001 + 0.5 * 0.01) - (1.5 * 0.01 + 0.5 * 0.005))
    assert effect.share == pytest.approx(-0.011 / 0.0175)
    spread = np.sqrt(np.array([1, 0.25, 2.25]) @ alpha) / 1e6
    assert effect.high - effect.low == pytest.approx(2 * 1.96 * spread, rel=0.1)


def test_a_slot_explores_when_a_plain_sort_would_not_show_its_product():
    pages, pins = np.array([[5, 0, 1, 2], [5, 3, 0, 4]]), np.array([[5, -1, -1, -1]] * 2)
    assert standing.split_page(pages, pins, -np.arange(6.0)) == (0.5, 0.25, 0.25)


def test_true_priors_are_seldom_called_contradicted_and_wrong_ones_are():
    rng = np.random.default_rng(1)
    rate, worth, views = np.full(20_000, 0.004), np.full(20_000, 2_000.0), rng.integers(0, 30_000, 20_000)
    sales = rng.binomial(views, rng.beta(rate * worth, (1 - rate) * worth))
    assert (contradiction(rate, worth, views, sales) != 0).mean() < 0.005
    assert (contradiction(10 * rate, worth, views, sales) == -1).mean() > 0.95
    assert not contradiction(rate * np.nan, worth, views, sales).any()


def test_a_fall_that_every_product_shares_makes_no_fallers():
    rng = np.random.default_rng(2)
    views = np.full((2, 300), 10_000.0)
    rates = np.array([[0.006], [0.003]]).repeat(300, 1)
    rates[1, :2] = 0.012, 0.0002
    rising, luck = trend(views, rng.binomial(10_000, rates).astype(float))
    assert np.flatnonzero(luck < 0.1 / 300).tolist() == [0, 1]
    assert rising[:2].tolist() == [True, False]
