import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ranker.stats import model
from ranker.stats.evidence import Evidence
from ranker.stats.sampler import Sampler
from ranker.stats.tally import Tally
from ranker.stats.types import DAY, Products, Successes, Views

START = 1.8e9
LATER = START + 8 * DAY  # every purchase has arrived


def show(evidence, product, clicked, sold, *, slot=0, at=START, on_category=False, delay=60.0):
    """One page view for each card."""
    count = len(product)
    at = np.broadcast_to(at, count)
    slot, on_category = np.broadcast_to(slot, count), np.broadcast_to(on_category, count)
    views = Views(at, np.full(count, np.nan), on_category, np.arange(count), product, slot, clicked)
    evidence.add_views(views, evidence.weigh(views))
    evidence.add_successes(Successes(product[sold], at[sold], (at + delay)[sold], clicked[sold]))
    return evidence


def counted(views, clicks, sales, evidence=None, **how):
    views, clicks, sales = (np.array(each, int) for each in np.broadcast_arrays(views, clicks, sales))
    product = np.repeat(np.arange(len(views)), views)
    turn = np.arange(len(product)) - (np.cumsum(views) - views)[product]
    return show(evidence or Evidence(), product, turn < clicks[product], turn < sales[product], **how)


def shop(size=300, views=1_500, seed=0):
    """Views, clicks and sales of products whose rates differ."""
    rng = np.random.default_rng(seed)
    clicks = rng.binomial(views, 0.04 * rng.lognormal(-0.12, 0.5, size))
    return np.full(size, views), clicks, rng.binomial(clicks, 0.05 * rng.lognormal(-0.18, 0.6, size))


def fit(evidence, size, now=LATER, **known):
    return model.fit(evidence, Products.plain(size, **known), now, value=np.ones(size))


def mean(posterior):
    return posterior.alpha / (posterior.alpha + posterior.beta)


def drawn_mean(posterior):
    return posterior.draw_alpha / (posterior.draw_alpha + posterior.draw_beta)


def typed(size, rate, worth):
    """A prior for product 0."""
    first = np.arange(size) == 0
    return {"prior_rate": np.where(first, rate, np.nan), "prior_worth": np.where(first, worth, np.nan)}


def first_pages(posterior, count=300):
    sampler = Sampler(posterior.draw_alpha, posterior.draw_beta, np.ones(len(posterior.alpha)))
    return np.array([sampler.top(seed, 48) for seed in range(count)])


def test_with_no_data_every_estimate_is_its_prior():
    posterior = fit(Evidence(), 3, **typed(3, 0.01, 500))
    np.testing.assert_allclose([posterior.alpha, posterior.beta], [[5, 2, 2], [495, 998, 998]])


@pytest.mark.parametrize("days", [8, 3_000])
def test_an_unseen_product_keeps_its_typed_prior_in_a_busy_shop_for_ever(days):
    views, clicks, sales = shop()
    views[0] = clicks[0] = sales[0] = 0
    posterior = fit(counted(views, clicks, sales), 300, START + days * DAY, **typed(300, 0.01, 500))
    np.testing.assert_allclose([posterior.alpha[0], posterior.beta[0]], [5, 495], rtol=1e-6)
    assert posterior.learned_rate[0] < 0.003


@pytest.mark.parametrize(
    ("rate", "worth", "sold"),
    [(0.002, 2_000, 12), (0.01, 2_000, 4), (0.004, 10_000, 20), (0.005, 200, 0), (0.05, 50, 0)],
)
def test_a_prior_worth_n_views_weighs_as_much_as_n_views(rate, worth, sold):
    views, clicks, sales = shop()
    views[0], clicks[0], sales[0] = worth, 0.04 * worth, sold
    estimate = mean(fit(counted(views, clicks, sales), 300, **typed(300, rate, worth)))[0]
    assert (estimate - rate) / (sold / worth - rate) == pytest.approx(0.5, abs=0.12)


def test_clicks_move_a_typed_prior_in_proportion_and_a_firm_one_less():
    def moved(clicked, worth=None):
        views, clicks, sales = shop()
        views[0], clicks[0], sales[0] = 50, clicked, 0
        posterior = fit(counted(views, clicks, sales), 300, **(typed(300, 0.02, worth) if worth else {}))
        return mean(posterior)[0] / (0.02 * worth / (worth + 50) if worth else posterior.learned_rate[0])

    assert moved(0) - 0.05 < moved(0, 200) < moved(0, 20_000) < 1
    assert 1 < moved(8, 20_000) < 1.05 < moved(8, 200) < moved(8) + 0.3


@pytest.mark.parametrize("size", [1, 300])
def test_a_prior_weighs_the_same_in_a_shop_whose_sales_come_without_clicks(size):
    views, _, sales = shop(size)
    views[0], sales[0] = 5_000, 40
    estimate = mean(fit(counted(views, 0, sales), size, **typed(size, 0.002, 5_000)))[0]
    assert estimate == pytest.approx(0.005, rel=0.08)


@pytest.mark.parametrize("clicked", [True, False])
@pytest.mark.parametrize("views", [0, 300])
def test_one_sale_adds_about_one_to_alpha_and_raises_the_estimate(clicked, views):
    rng = np.random.default_rng(7)
    known = {"category": rng.integers(12, size=1_281), "brand": rng.integers(40, size=1_281)}
    known["price"] = rng.lognormal(3, 1, 1_281)
    evidence = counted(*shop(1_281, views))
    before, seen = fit(evidence, 1_281, **known), np.arange(6, 26)
    show(evidence, seen, (seen == 24) & clicked, seen == 24, slot=seen, at=LATER - 100)
    after = fit(evidence, 1_281, **known)
    assert after.alpha[24] - before.alpha[24] == pytest.approx(1, abs=0.2)
    assert mean(after)[24] > 1.1 * mean(before)[24]
    assert mean(after)[24] / mean(before)[24] > 1.1 * mean(after)[100] / mean(before)[100]
    assert after.alpha[100] == pytest.approx(before.alpha[100], abs=0.2)


def test_enough_evidence_overrules_a_wrong_prior():
    views, clicks, sales = shop()
    views[0], clicks[0], sales[0] = 200_000, 4_000, 100
    assert mean(fit(counted(views, clicks, sales), 300, **typed(300, 0.05, 500)))[0] < 0.0008


def test_a_strong_prior_takes_the_top_slot_at_once():
    views, clicks, sales = shop()
    views[0] = clicks[0] = sales[0] = 0
    assert (first_pages(fit(counted(views, clicks, sales), 300, **typed(300, 0.05, 10_000)))[:, 0] == 0).all()


@pytest.mark.parametrize("trait", ["category", "brand", "price"])
def test_an_unseen_product_starts_like_similar_ones(trait):
    kind = np.arange(200) % 2
    views = np.where(np.arange(200) < 2, 0, 1_000)
    evidence = counted(views, views * 0.04, views * np.where(kind, 0.008, 0.002))
    rates = mean(fit(evidence, 200, **{trait: 50 - 40.0 * kind if trait == "price" else kind * 10**15}))
    np.testing.assert_allclose(rates[:2], [0.002, 0.008], rtol=0.15)


def test_the_pooled_prior_finds_the_mean_and_spread_of_the_rates():
    rng = np.random.default_rng(1)
    views = rng.integers(50, 1_500, 1_500)
    sales = rng.binomial(views, rng.beta(1.5, 300, 1_500))
    posterior = fit(counted(views, 0, sales), 1_500)
    assert posterior.learned_rate.mean() == pytest.approx(1.5 / 301.5, rel=0.1)
    assert posterior.prior_alpha.mean() == pytest.approx(1.5, rel=0.3)


def test_clicks_count_before_any_sale_but_clickbait_sinks():
    views, clicks, sales = shop()
    views[:3], clicks[:3], sales[:3] = [150, 150, 5_000], [15, 1, 750], 0
    rates = mean(fit(counted(views, clicks, sales), 300))
    assert rates[0] > 2 * rates[1]
    assert rates[2] < np.median(rates)


def test_successes_without_clicks_give_the_observed_rate():
    assert mean(fit(counted([5_000, 5_000], [0, 20], [100, 100]), 2)) == pytest.approx([0.02, 0.02], rel=0.1)


def test_slots_and_category_pages_are_told_from_the_products_in_them():
    rng = np.random.default_rng(2)
    click = np.sort(0.08 * rng.lognormal(0, 0.4, 60))[::-1]
    product = rng.integers(60, size=400_000)
    slot = np.where(rng.random(len(product)) < 0.4, product, rng.integers(60, size=len(product)))  # best first
    on_category = rng.random(len(product)) < np.where(product % 2, 0.8, 0.1)
    curve = 1 / np.log2(2 + np.arange(60))
    clicked = rng.random(len(product)) < click[product] * curve[slot] * np.where(on_category, 2, 1)
    sold = clicked & (rng.random(len(product)) < 0.3)
    posterior = fit(show(Evidence(), product, clicked, sold, slot=slot, on_category=on_category), 60)
    np.testing.assert_allclose(posterior.attention, curve[:48] / curve[:48].mean(), rtol=0.15)
    error = np.log(mean(posterior) / (0.3 * click * curve[:48].mean()))
    assert max(abs(error[part].mean()) for part in (np.s_[:10], np.s_[-10:], np.s_[::2], np.s_[1::2])) < 0.08


def test_recent_views_are_not_blamed_for_purchases_still_to_come():
    rng = np.random.default_rng(3)
    product = rng.integers(40, size=300_000)
    at = LATER - DAY * rng.random(len(product)) * np.where(product < 10, 1, 20)
    clicked, delay = rng.random(len(product)) < 0.1, rng.uniform(0, 3 * DAY, len(product))
    sold = clicked & (rng.random(len(product)) < 0.2) & (at + delay < LATER)
    assert sold[product < 10].mean() < 0.005
    rates = mean(fit(show(Evidence(), product, clicked, sold, at=at, delay=delay), 40))
    assert [rates[:10].mean(), rates[10:].mean()] == pytest.approx([0.02, 0.02], rel=0.15)


def test_forgetting_is_quick_only_where_tastes_change():
    def after_half_a_year(change):
        rng, evidence, log_rate = np.random.default_rng(4), Evidence(), np.zeros(40)
        for day in range(0, 180, 4):
            log_rate += change * rng.standard_normal(40)
            clicks = rng.poisson(20 * np.exp(log_rate))
            counted(500, clicks, rng.binomial(clicks, 0.1), evidence, at=START + day * DAY)
        return Tally.read(evidence, 40, START + 180 * DAY, 7 * DAY).speed

    assert after_half_a_year(0) < 2e-4
    assert 0.4 < after_half_a_year(0.1) / (0.1**2 / 4) < 2.5


def test_an_unlucky_product_gets_another_chance_in_time():
    views, clicks, sales = shop()
    clicks[0], sales[0] = 5, 0
    evidence = counted(views, clicks, sales)
    soon, years_on = fit(evidence, 300), fit(evidence, 300, START + 1_500 * DAY)
    assert mean(years_on)[0] > 2 * mean(soon)[0]


def test_newcomers_get_a_real_trial_and_a_minority_of_the_first_page():
    views, clicks, sales = shop(size=1_000, views=2_000)
    posterior = fit(counted(views, clicks, sales), 1_030)
    pages = first_pages(posterior)
    assert 1 < (pages >= 1_000).sum(axis=1).mean() < 12
    assert np.isin(np.arange(1_000, 1_030), pages).all()
    assert posterior.newcomer == pytest.approx((posterior.draw_alpha[-1], posterior.draw_beta[-1]))


def test_a_busier_shop_explores_more():
    def hope(views):
        posterior = fit(counted(*shop(100, views)), 101)
        return drawn_mean(posterior)[-1] / mean(posterior)[-1]

    assert hope(10_000) > 1.2 * hope(100) > 1.2


def test_an_untried_category_is_explored_harder_the_more_products_it_has():
    category = np.concatenate([np.arange(300) % 10, np.full(100, 10), [11]])
    posterior = fit(counted(*shop()), 401, category=category)
    hope = drawn_mean(posterior)
    assert mean(posterior)[300] == pytest.approx(mean(posterior)[400])
    assert hope[300] > 1.03 * hope[400]


def test_doubt_earns_a_trial_but_not_the_top_slot():
    views, clicks, sales = shop(views=5_000)
    views[0] = clicks[0] = sales[0] = 0
    posterior = fit(counted(views, clicks, sales), 300, **typed(300, 0.003, 100))
    hope = drawn_mean(posterior)
    assert np.sort(hope)[-48] < hope[0] < hope.max()


def test_imported_history_starts_a_shop_warm_without_setting_its_level():
    rng = np.random.default_rng(5)
    buy = 0.1 * rng.lognormal(0, 0.5, 200)
    posterior = fit(Evidence(), 200, page_views=np.full(200, 900.0), page_sales=rng.binomial(900, buy).astype(float))
    assert np.corrcoef(mean(posterior), buy)[0, 1] > 0.9
    assert mean(posterior).mean() == pytest.approx(0.002, rel=0.15)


def test_the_shops_own_traffic_overrules_misleading_history():
    views, clicks, sales = shop(views=5_000)
    history = {"page_views": np.full(300, 5_000.0), "page_sales": np.random.default_rng(6).gamma(2, 50, 300)}
    evidence = counted(views, clicks, sales)
    assert np.corrcoef(mean(fit(evidence, 300, **history)), mean(fit(evidence, 300)))[0, 1] > 0.98


COUNT = st.sampled_from([0, 1, 8, 10, 3_000])
ROW = st.tuples(
    *[COUNT] * 3,
    st.sampled_from([-1, 0, 2**62]),
    st.sampled_from([np.nan, 0, 1e-3, 20, 1e9]),
    st.sampled_from([np.nan, np.nan, 1e-9, 0.01, 0.999999]),
    st.sampled_from([1e-6, 2, 1e9]),
    *[st.sampled_from([0, 0, 5, 1e9])] * 2,
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    rows=st.lists(ROW, max_size=4),
    copies=st.sampled_from([1, 1, 30]),
    sign=st.sampled_from([1, 1, -1]),
    days=st.sampled_from([-1, 0, 9, 1e5]),
    default_prior=st.sampled_from([(0.002, 1_000), (0.5, 2), (1e-9, 1e-3), (0.999, 1e9)]),
)
def test_every_output_is_finite_and_positive_whatever_the_counts(rows, copies, sign, days, default_prior):
    views, clicks, sales, _, price, rate, worth, page_views, page_sales = np.array(rows * copies).reshape(-1, 9).T
    size, group = len(views), np.array([row[3] for row in rows * copies], np.int64)
    evidence = counted(views, clicks, 0)
    sold = np.repeat(np.arange(size), sales.astype(int))
    evidence.add_successes(Successes(sold, np.full(len(sold), START), np.full(len(sold), START), sold % 2 == 0), sign)
    products = Products(group, group[::-1], price, price, np.ones(size, bool), rate, worth, page_views, page_sales)
    posterior = model.fit(evidence, products, START + days * DAY, value=np.ones(size), default_prior=default_prior)
    for name, values in vars(posterior).items():
        assert np.isfinite(values).all(), name
        assert (np.array(values) >= 0).all() if name.startswith("own_") else (np.array(values) > 0).all(), name
    assert len(posterior.alpha) == size
