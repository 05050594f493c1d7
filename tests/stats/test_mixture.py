import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ranker.stats import mixture
from ranker.stats.mixture import BINS, Groups, fit_groups, histogram

ONE_GROUP = {
    "lognormal": lambda rng, n: rng.lognormal(3, 1, n),
    "wide": lambda rng, n: rng.lognormal(2, 1.5, n),
    "exponential": lambda rng, n: rng.exponential(30, n),
    "skewed": lambda rng, n: 30 * rng.weibull(0.6, n),
    "heavy tails": lambda rng, n: np.exp(3 + 0.7 * rng.standard_t(3, n)),
    "power law": lambda rng, n: 3 * (1 + rng.pareto(1, n)),
    "rounded down": lambda rng, n: np.floor(rng.lognormal(1.6, 1, n)),
    "cut off at a second": lambda rng, n: (times := rng.lognormal(1.5, 1.3, n))[times > 1],
    "all the same": lambda rng, n: np.full(n, 5.0),
}


def two_groups(rng, n, share=0.7):
    return np.where(rng.random(n) < share, rng.lognormal(3.8, 1, n), rng.lognormal(0.7, 0.8, n))


@pytest.mark.parametrize("share", [0.3, 0.7, 0.9])
def test_two_groups_are_found_as_they_were_made(share):
    groups = fit_groups(histogram(two_groups(np.random.default_rng(0), 50_000, share)))
    assert groups.share == pytest.approx(share, abs=0.01)
    assert (groups.mu_real, groups.sigma_real) == pytest.approx((3.8, 1), abs=0.05)
    assert (groups.mu_accidental, groups.sigma_accidental) == pytest.approx((0.7, 0.8), abs=0.05)


@pytest.mark.parametrize("shape", ONE_GROUP)
def test_one_group_of_any_shape_is_not_split(shape):
    rng = np.random.default_rng(1)
    samples = [ONE_GROUP[shape](rng, n) for n in [100] * 30 + [2_000, 200_000]]
    split = [fit_groups(histogram(times), whole=mixture.in_whole_seconds(times)) is not None for times in samples]
    assert sum(split) <= 2
    assert not any(split[-2:])


def test_without_its_safeguards_the_fit_does_split_a_skewed_group(monkeypatch):
    monkeypatch.setattr(mixture, "MIN_SEPARATION", 0)
    assert fit_groups(histogram(ONE_GROUP["skewed"](np.random.default_rng(1), 2_000)), min_gain=-50)


def test_two_groups_that_both_stay_long_are_not_accidental():
    assert fit_groups(histogram(30 * two_groups(np.random.default_rng(2), 5_000))) is None


def test_a_faded_histogram_fits_as_the_whole_one_does():
    counts = histogram(two_groups(np.random.default_rng(3), 20_000))
    assert fit_groups(0.37 * counts).share == pytest.approx(fit_groups(counts).share, abs=0.005)


@pytest.mark.parametrize("clock", [np.round, np.floor])
def test_a_clock_of_whole_seconds_gives_nearly_the_same_share(clock):
    times = clock(two_groups(np.random.default_rng(4), 50_000))
    assert fit_groups(histogram(times), whole=True).share == pytest.approx(0.7, abs=0.02)


def test_zero_is_accidental_and_missing_and_nine_hours_are_not():
    zero, missing, nine_hours = Groups(0.7, 3.8, 0.5, 0.7, 1.5).chance_bona_fide([0, np.nan, 9 * 3600])
    assert zero < 0.01
    assert missing == 1
    assert nine_hours > 0.95


@given(st.floats(0.02, 0.98), st.floats(2, 8), st.floats(0.25, 3), st.floats(-2, 2), st.floats(0.25, 3))
def test_staying_longer_never_counts_against_a_visitor(share, mu_real, sigma_real, mu_quick, sigma_quick):
    chance = Groups(share, mu_real, sigma_real, mu_quick, sigma_quick).chance_bona_fide(np.geomspace(0.01, 1e5, 200))
    assert (np.diff(chance) >= 0).all()
    assert 0 <= chance[0] <= chance[-1] <= 1


@given(st.lists(st.floats() | st.integers(0, 100)))
def test_a_histogram_counts_every_known_time_once(times):
    counts = histogram(times)
    assert counts.shape == (BINS,)
    assert counts.sum() == pytest.approx(sum(time >= 0 for time in times))


@given(st.dictionaries(st.integers(0, BINS - 1), st.floats(0, 1e9), max_size=8))
def test_any_histogram_gives_sound_groups_or_none(cells):
    counts = np.zeros(BINS)
    counts[list(cells)] = list(cells.values())
    groups = fit_groups(counts)
    assert groups is None or (0 < groups.share < 1 and groups.mu_accidental < groups.mu_real)
