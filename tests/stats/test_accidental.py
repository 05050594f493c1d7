import numpy as np
import pytest
from scipy import stats

from benchmarks.mixture import visitors
from ranker.stats.ab import accidental, hmc
from ranker.stats.mixture import BINS, Groups


def fitted(variant, converted, seconds, model="per-variant"):
    counts = accidental.count(variant, converted, seconds, 2)
    return accidental.fit(counts, accidental.find_groups(counts), model, np.random.default_rng(0))


@pytest.mark.parametrize("model", accidental.MODELS)
def test_the_gradient_is_the_slope_of_the_density(model):
    counts = accidental.count(*visitors(300, np.random.default_rng(0)), 2)
    counts[..., BINS] = 7
    posterior = accidental._Posterior(counts, model)
    point = posterior.start(Groups(0.6, 3.5, 1.2, 1.0, 0.7))
    nudges = 1e-6 * np.eye(len(point))
    slope = (posterior.density(point + nudges)[0] - posterior.density(point - nudges)[0]) / 2e-6
    assert posterior.density(point[None])[1][0] == pytest.approx(slope, abs=1e-4)


def test_the_sampler_draws_from_a_known_skewed_density():
    shapes = np.array([2.0, 5.0, 40.0])

    def log_gamma(points):
        return (shapes * points - np.exp(points)).sum(axis=1), shapes - np.exp(points)

    draws, convergence = hmc.sample(log_gamma, np.zeros(3), np.exp, np.random.default_rng(0))
    assert convergence.ok
    for column, shape in zip(draws[::7].T, shapes, strict=True):
        assert stats.kstest(column, stats.gamma(shape).cdf).pvalue > 0.001
        assert stats.kstest(column, stats.gamma(shape * 1.2).cdf).pvalue < 0.001


def test_diagnostics_see_slow_chains_and_chains_that_disagree():
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((400, 20, 1))
    slow = noise.copy()
    for step in range(1, 400):
        slow[step] = 0.8 * slow[step - 1] + 0.6 * noise[step]
    assert hmc.diagnose(noise).ok
    assert hmc.diagnose(slow).effective_draws == pytest.approx(8_000 * 0.2 / 1.8, rel=0.25)
    assert not hmc.diagnose(noise + (np.arange(20) < 5)[:, None] * 3).ok
    assert not hmc.diagnose(0 * noise).ok


@pytest.mark.parametrize(
    ("model", "shares", "accidental_rate"),
    [("shared", (0.7, 0.7), 0), ("per-variant", (0.9, 0.55), 0), ("accidental-buyers", (0.9, 0.55), 0.1)],
)
def test_each_model_recovers_what_made_the_data(model, shares, accidental_rate):
    fit, convergence = fitted(*visitors(100_000, np.random.default_rng(1), shares, (0.3, 0.5), accidental_rate), model)
    assert convergence.effective_draws >= 1_000
    assert fit.shares.mean(axis=0) == pytest.approx(shares, abs=0.01)
    assert fit.rates.draws.mean(axis=0) == pytest.approx((0.3, 0.5), abs=0.01)
    assert fit.mu.mean(axis=0) == pytest.approx((3.8, 0.8), abs=0.03)
    assert (fit.accidental_rate.mean() if accidental_rate else 0) == pytest.approx(accidental_rate, abs=0.01)


def test_missing_times_are_unknown_and_not_accidental():
    variant, converted, seconds = visitors(40_000, np.random.default_rng(2), (0.7, 0.7), (0.3, 0.5))
    seconds[::2] = np.nan
    fit, _ = fitted(variant, converted, seconds)
    assert fit.shares.mean(axis=0) == pytest.approx((0.7, 0.7), abs=0.02)
    assert fit.rates.draws.mean(axis=0) == pytest.approx((0.3, 0.5), abs=0.02)


def test_a_buyer_is_never_dropped_whatever_their_time():
    # Two narrow groups far apart, so that only the odd buyers are in doubt.
    rng = np.random.default_rng(3)
    stays = np.tile(np.arange(100) < 50, 2)
    variant, converted = np.repeat([0, 1], 100), np.zeros(200, bool)
    seconds = rng.lognormal(np.where(stays, 4, 0), 0.3)
    odd = np.repeat([0, np.nan, 9 * 3600], 2)
    fit, _ = fitted(np.append(variant, [1] * 6), np.append(converted, [True] * 6), np.append(seconds, odd))
    assert fit.rates.values[1].mean == pytest.approx((6 + 1) / (56 + 2), abs=0.005)


def test_a_group_recorded_as_zero_seconds_is_fitted():
    variant, converted, seconds = visitors(3_000, np.random.default_rng(4), (0.7, 0.7), (0.3, 0.5))
    seconds[~converted & (seconds < 5)] = 0
    fit, _ = fitted(variant, converted, seconds)
    assert fit.shares.mean() == pytest.approx(0.75, abs=0.04)


def test_a_fit_that_does_not_converge_gives_no_figures(monkeypatch):
    monkeypatch.setattr(hmc, "_MAX_ROUNDS", 1)
    monkeypatch.setattr(hmc, "_ROUND", 8)
    fit, convergence = fitted(*visitors(2_000, np.random.default_rng(5)))
    assert fit is None
    assert not convergence.ok


def test_long_stays_that_convert_more_do_not_make_one_group_two():
    rng = np.random.default_rng(6)
    found = 0
    for size in [100] * 40 + [20_000]:
        seconds = rng.lognormal(3, 1.2, size)
        converted = rng.random(size) < seconds / (seconds + 30)
        found += accidental.find_groups(accidental.count(rng.integers(2, size=size), converted, seconds, 2)) is not None
    assert found <= 2
