"""The sampler's orders are distributed as if every product were drawn. Each check is also given a planted error."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from ranker.stats import sampler, sampler_band
from ranker.stats.sampler import Sampler

CHANCE = 1e-4  # of a correct sampler failing one check, on a new seed


def skewed(rng, size):
    views = rng.lognormal(7.5, 1.5, size) + 500
    return 0.3 + views * rng.lognormal(-6.2, 0.7, size), views, np.ones(size)


def weighted(rng, size):
    alpha, beta, _ = skewed(rng, size)
    return alpha, beta, rng.lognormal(0, 1, size)


def identical(rng, size):
    return np.full(size, 2.0), np.full(size, 998.0), np.ones(size)


def two_kinds(rng, size):
    return np.where(np.arange(size) % 2, 2.0, 8.0), np.where(np.arange(size) % 2, 998.0, 2992.0), np.ones(size)


def extreme(rng, size):
    """U-shaped, J-shaped and needle-like Betas, weighted so that all of them compete."""
    alpha, beta = 10 ** rng.uniform(-1.5, 4, size), 10 ** rng.uniform(-0.5, 11, size)
    return alpha, beta, (alpha + beta) / alpha * rng.lognormal(0, 0.2, size)


def tiny(rng, size):
    """About half of these draws round to zero."""
    return 10 ** rng.uniform(-4, -2, size), np.full(size, 50.0), rng.lognormal(0, 1, size)


def draw_every_product(parameters, draws, count):
    """Works in logarithms, where nothing rounds to zero."""
    alpha, beta, weight = parameters
    rng = np.random.default_rng(99)

    def log_gamma(shape):
        size = (draws, len(shape))
        return np.log(rng.standard_gamma(shape + 1, size)) - rng.standard_exponential(size) / shape

    return np.argsort(np.logaddexp(0, log_gamma(beta) - log_gamma(alpha)) - np.log(weight), axis=1)[:, :count]


def orders(parameters, draws, count):
    ours = Sampler(*parameters)
    return np.array([ours.top(seed, count) for seed in range(draws)])


def agreement(ours, theirs):
    """A p-value for each slot, and each run of eight slots, holding every product as often in one as in the other."""
    size, slots = max(ours.max(), theirs.max()) + 1, ours.shape[1]
    spans = [slice(at, at + 1) for at in range(slots)] + [slice(at, at + 8) for at in range(0, slots, 8)]
    p_values = []
    for span in spans:
        table = np.array([np.bincount(each[:, span].ravel(), minlength=size) for each in (ours, theirs)])
        rare = table.sum(axis=0) < 20
        table = np.column_stack([table[:, ~rare], table[:, rare].sum(axis=1) + 1])
        p_values.append(stats.chi2_contingency(table).pvalue)
    return min(p_values) * len(p_values)


def slot_agreement(kind, size, draws, count):
    parameters = kind(np.random.default_rng(1), size)
    return agreement(orders(parameters, draws, count), draw_every_product(parameters, draws, count))


@pytest.fixture
def narrow_bands(monkeypatch):
    """Makes a small catalogue thin its products and cross several bands, where errors are easiest to see."""
    monkeypatch.setattr(sampler, "USUAL_COUNT", 3)
    monkeypatch.setattr(sampler, "SAFETY", 0)
    monkeypatch.setattr(sampler, "BAND_GROWTH", 2)
    monkeypatch.setattr(sampler, "LAST_BAND_SHARE", 0.4)
    monkeypatch.setattr(sampler, "SHUFFLE_BATCH", 5)
    monkeypatch.setattr(sampler_band, "FEW", 1)
    monkeypatch.setattr(sampler_band, "MIN_TICKETS", 1)


def plant_no_redraw(monkeypatch):
    draw_below = Sampler._draw_below
    monkeypatch.setattr(
        Sampler, "_draw_below", lambda self, rng, ceiling, band, known: draw_below(self, rng, np.inf, band, known)
    )


def plant_mixed_up_later_band(monkeypatch):
    draw_below = Sampler._draw_below

    def mixed_up(self, rng, ceiling, band, known):
        ids, scores = draw_below(self, rng, ceiling, band, known)
        return ids, rng.permutation(scores)

    monkeypatch.setattr(Sampler, "_draw_below", mixed_up)


def after_building(monkeypatch, spoil):
    build = sampler_band.Thinned.__init__

    def spoiled(self, *arguments):
        build(self, *arguments)
        spoil(self)

    monkeypatch.setattr(sampler_band.Thinned, "__init__", spoiled)


def plant_thin_tail(monkeypatch):
    after_building(monkeypatch, lambda thinned: setattr(thinned, "_mean_points", 0.7 * thinned._mean_points))


def plant_accept_all(monkeypatch):
    after_building(monkeypatch, lambda thinned: thinned._rows[:, 3].fill(-np.inf))


def plant_ties_by_index(monkeypatch):
    monkeypatch.setattr(np, "lexsort", lambda keys: np.argsort(keys[-1], kind="stable"))


def plant_sorted_shuffle(monkeypatch):
    shuffled = sampler._shuffled
    monkeypatch.setattr(sampler, "_shuffled", lambda *arguments: np.sort(shuffled(*arguments)))


@pytest.mark.parametrize("kind", [skewed, weighted, identical, two_kinds, extreme, tiny])
def test_every_slot_of_a_full_order_matches_across_bands(kind, narrow_bands):
    assert slot_agreement(kind, size=40, draws=6_000, count=40) > CHANCE


@pytest.mark.parametrize("kind", [skewed, weighted, identical, two_kinds, extreme])
def test_the_first_two_pages_match_on_default_settings(kind):
    assert slot_agreement(kind, size=2_000, draws=2_000, count=96) > CHANCE


@pytest.mark.parametrize(
    ("plant", "kind"),
    [
        (plant_no_redraw, skewed),
        (plant_thin_tail, weighted),
        (plant_accept_all, extreme),
        (plant_ties_by_index, tiny),
        (plant_sorted_shuffle, identical),
    ],
)
def test_the_slot_check_catches_a_planted_error(plant, kind, narrow_bands, monkeypatch):
    plant(monkeypatch)
    assert slot_agreement(kind, size=40, draws=6_000, count=40) < CHANCE


@pytest.mark.parametrize("planted", [False, True])
def test_a_page_matches_when_hidden_products_make_the_first_band_fall_short(planted, monkeypatch):
    if planted:
        plant_mixed_up_later_band(monkeypatch)
    parameters = weighted(np.random.default_rng(2), 1_500)
    hidden = np.arange(1_500) % 2 == 0
    ours, pages, counts = Sampler(*parameters), [], []
    for seed in range(3_000):
        count = 48
        while len(page := (order := ours.top(seed, count))[~hidden[order]]) < 48:
            count *= 2
        pages.append(page[:48])
        counts.append(count)
    assert max(counts) > 96 and len(ours._bands) > 1
    shown = np.flatnonzero(~hidden)
    theirs = shown[draw_every_product([values[shown] for values in parameters], 3_000, 48)]
    assert (agreement(np.array(pages), theirs) < CHANCE) == planted


def chance_first_wins(alpha, beta, weight):
    def loses_to(quantile):
        rate = special.betaincinv(alpha[0], beta[0], quantile) * weight[0] / weight[1]
        return special.betainc(alpha[1], beta[1], min(rate, 1))

    return integrate.quad(loses_to, 0, 1, limit=200)[0]


def win_share_agreement(parameters, exact, draws=5_000):
    place = orders(parameters, draws, len(parameters[0])).argsort(axis=1)
    return stats.binomtest(int((place[:, 0] < place[:, 1]).sum()), draws, exact).pvalue


@pytest.mark.parametrize("planted", [False, True])
@pytest.mark.parametrize(
    "pair", [((2, 3), (20, 40), (1, 1)), ((40, 3), (9_000, 1_000), (1, 1.5)), ((0.5, 0.3), (0.5, 2), (1, 3))]
)
def test_win_shares_match_the_exact_chance(pair, planted):
    alpha, beta, weight = np.array(pair, dtype=float)
    drawn = (alpha * [1.3, 1] if planted else alpha, beta, weight)
    assert (win_share_agreement(drawn, chance_first_wins(alpha, beta, weight)) < CHANCE) == planted


@pytest.mark.parametrize("planted", [False, True])
def test_win_shares_match_when_one_rival_is_thinned(planted, narrow_bands, monkeypatch):
    if planted:
        plant_thin_tail(monkeypatch)
    parameters = two_kinds(None, 60)
    parameters[0][0], parameters[1][0] = 300, 80_000  # narrow, and near the second floor
    assert (win_share_agreement(parameters, chance_first_wins(*parameters)) < CHANCE) == planted


@pytest.mark.parametrize("planted", [False, True])
@pytest.mark.parametrize(
    ("alpha", "beta", "exact"),
    [((3e-9, 1e-9), (5, 5), 0.75), ((2, 2, 1), (1e-9, 1e-9, 9), 0.5), ((1e40, 1e40, 1), (1e40, 1e40, 9), 0.5)],
    ids=["both round to 0", "both round to 1", "both round to their mean"],
)
def test_ties_are_fair(alpha, beta, exact, planted, monkeypatch):
    if planted:
        plant_ties_by_index(monkeypatch)
    assert (win_share_agreement((alpha, beta, np.ones(len(alpha))), exact, draws=2_000) < CHANCE) == planted


@pytest.mark.parametrize("plant", [None, plant_thin_tail, plant_accept_all])
@pytest.mark.parametrize(("alpha", "beta", "share"), [(0.02, 30, 0.01), (2, 998, 0.3), (5, 0.4, 0.1), (4e4, 5e8, 0.1)])
def test_thinned_scores_have_the_betas_own_tail(alpha, beta, share, plant, monkeypatch):
    if plant:
        plant(monkeypatch)
    size, draws = 10_000, 300
    band = sampler_band.Band(7 * stats.beta.isf(share, alpha, beta), *np.outer([alpha, beta, 7.0], np.ones(size)))
    rng = np.random.default_rng(3)
    scores = np.concatenate([band.draw(rng)[1] for _ in range(draws)])
    counts, _ = np.histogram(scores, 7 * stats.beta.isf(np.linspace(share, 0, 21), alpha, beta))
    expected = size * draws * np.append(np.full(20, share / 20), 1 - share)
    p_value = stats.chisquare(np.append(counts, size * draws - len(scores)), expected).pvalue
    assert (p_value < CHANCE) == bool(plant)


@settings(max_examples=500, deadline=None, derandomize=True)
@given(st.floats(-8, 10), st.floats(-8, 10), st.floats(-200, -1e-9) | st.floats(-4, -1e-9))
def test_an_envelope_never_holds_less_than_the_true_tail(log_alpha, log_beta, log_floor):
    alpha, beta, floor = 10.0 ** np.array([[log_alpha], [log_beta], [log_floor]])
    with np.errstate(all="ignore"):
        _, mass = sampler_band.tail_envelope(floor[0], alpha, beta, np.ones(1))
    assert mass >= special.betaincc(alpha, beta, floor) * (1 - 1e-4) - 1e-290


@pytest.mark.parametrize("planted", [False, True])
@pytest.mark.parametrize(("alpha", "beta"), [(1.2, 30), (8, 3_992), (50, 1.5), (4e4, 5e8)])
def test_likely_products_scores_have_the_whole_beta(alpha, beta, planted, monkeypatch):
    if planted:
        plant_accept_all(monkeypatch)
    band = sampler_band.Band(7 * stats.beta.ppf(0.1, alpha, beta), *np.outer([alpha, beta, 7.0], np.ones(100)))
    rng = np.random.default_rng(4)
    scores = np.concatenate([band.draw(rng)[1] for _ in range(1_000)])
    assert (stats.kstest(scores / 7, stats.beta(alpha, beta).cdf).pvalue < CHANCE) == planted


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.floats(1e-6, 8.5), st.floats(1e-6, 8.5))
def test_a_bell_envelope_lies_above_the_density(log_alpha, log_beta):
    alpha, beta = 10.0 ** np.array([[log_alpha], [log_beta]])
    centre, scale, height = sampler_band.bell_envelope(alpha, beta)
    u = special.expit(np.linspace(-20, 20, 801))
    v = centre + scale * special.logit(u)
    log_density = beta * v - (alpha + beta) * np.logaddexp(0, v)
    assert (log_density <= height + np.log(u * (1 - u)) + 1e-5).all()
