import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.experiments import decided_within_forecast, difference_covered, pooled_rule, revenue_covered, simulate
from ranker.stats.ab import posterior, sequential
from ranker.stats.ab.tally import Tally


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def plain_totals(tally):
    return Tally.of(tally.visitors.sum(axis=0), tally.conversions.sum(axis=0))


@pytest.mark.parametrize("hard", [False, True], ids=["even split", "Thompson and drift"])
def test_identical_variants_checked_daily_are_rarely_given_a_winner(rng, hard):
    def false_winners(runs, **options):
        outcomes = [simulate([0.04, 0.04], rng, thompson=hard, drifting=hard, **options) for _ in range(runs)]
        assert sum(outcome.split_alarm for outcome in outcomes) <= 1
        return np.mean([outcome.winner is not None for outcome in outcomes])

    assert false_winners(100) <= 0.05
    assert false_winners(30, rule=pooled_rule) > 0.2


def test_the_better_variant_is_named_and_thompson_allocation_loses_under_half_as_much(rng):
    even, thompson = ([simulate([0.04, 0.05], rng, thompson=each) for _ in range(50)] for each in (False, True))
    assert np.mean([outcome.winner == 1 for outcome in even]) >= 0.9
    assert not any(outcome.winner == 0 for outcome in even + thompson)
    assert sum(outcome.lost for outcome in thompson) <= 0.5 * sum(outcome.lost for outcome in even)


def test_a_variant_that_had_the_traffic_in_a_good_week_gains_nothing_by_it():
    visitors = np.array([[9_000, 1_000], [1_000, 9_000]])
    tally = Tally.of(visitors, visitors * [[0.02], [0.06]], visitors)
    alpha, beta = posterior.rate_posterior(tally)
    assert alpha / (alpha + beta) == pytest.approx([0.04, 0.04], abs=0.001)
    assert sequential.winner(tally) is None
    assert sequential.winner(plain_totals(tally)) == 1


def test_with_one_split_the_posterior_is_the_textbook_beta():
    tally = Tally.of([[90, 10], [180, 20]], [[9, 2], [11, 3]], [0.9, 0.1])
    alpha, beta = posterior.rate_posterior(tally, np.array([[1.0, 1.0], [2.0, 20.0]]))
    assert (*alpha, *beta) == pytest.approx((21, 7, 251, 45))


def test_chance_of_best_and_expected_loss_match_a_case_worked_by_hand(rng):
    # Beta(1, 1) against Beta(2, 1): the second is higher two times in three, and the higher of the two averages 3/4.
    result = posterior.Comparison.of(rng.beta([1, 2], [1, 1], (200_000, 2)))
    assert result.p_best == pytest.approx([1 / 3, 2 / 3], abs=0.005)
    assert result.expected_loss == pytest.approx([3 / 4 - 1 / 2, 3 / 4 - 2 / 3], abs=0.003)
    assert result.values[0].interval == pytest.approx((0.025, 0.975), abs=0.003)


def test_intervals_cover_at_their_stated_rate_while_the_split_and_the_rate_move(rng):
    shares = np.linspace([0.9, 0.1], [0.1, 0.9], 10)
    rates = np.linspace(0.02, 0.06, 10)[:, None] + [0, 0.01]
    visitors = [rng.multinomial(2_000, shares) for _ in range(400)]
    tallies = [Tally.of(each, rng.binomial(each, rates), shares) for each in visitors]
    assert 0.92 <= np.mean([difference_covered(tally, 0.01, rng) for tally in tallies]) <= 0.98
    assert np.mean([difference_covered(plain_totals(tally), 0.01, rng) for tally in tallies[:50]]) < 0.5


def test_revenue_intervals_cover_at_their_stated_rate(rng):
    level, difference = np.mean([revenue_covered(2_000, rng) for _ in range(400)], axis=0)
    assert 0.92 <= level <= 0.98
    assert 0.92 <= difference <= 0.98


def test_revenue_waits_for_a_few_buyers(rng):
    few = Tally(*np.array([[0.5, 0.5], [99, 99], [2, 20], [80, 900], [3_400, 50_000]])[:, None])
    assert posterior.revenue_draws(few, np.full((10, 2), 0.1), rng) is None


def test_the_forecast_of_visitors_is_enough_about_half_the_time_or_a_little_more(rng):
    decided = [each for each in (decided_within_forecast(rng) for _ in range(150)) if each is not None]
    assert 0.4 <= np.mean(decided) <= 0.8


def test_a_winner_must_beat_every_other_variant():
    assert sequential.winner(Tally.of([10_000] * 3, [300, 500, 505])) is None
    assert sequential.winner(Tally.of([10_000] * 3, [300, 500, 700])) == 2


def test_variants_are_called_alike_only_after_very_many_visitors():
    assert not sequential.all_alike(Tally.of([10_000] * 2, [400, 400]))
    assert sequential.all_alike(Tally.of([500_000] * 2, [20_000, 20_050]))


def test_a_split_is_judged_against_the_shares_planned_for_each_period():
    visitors = [[5_020, 4_980], [1_030, 8_970]]
    assert not sequential.split_is_broken(Tally.of(visitors, np.zeros((2, 2)), [[0.5, 0.5], [0.1, 0.9]]))
    assert sequential.split_is_broken(Tally.of(visitors, np.zeros((2, 2))))
    assert sequential.split_is_broken(Tally.of([25_000, 23_750], [0, 0]))


def test_thompson_shares_are_the_chances_of_being_best_above_a_floor(rng):
    close = Tally.of([1_000, 1_000], [40, 45])
    chance = posterior.chance_of_best(rng.beta(*posterior.rate_posterior(close), (50_000, 2)))
    assert posterior.thompson_shares(close, None, rng) == pytest.approx(chance, abs=0.03)
    assert posterior.thompson_shares(Tally.of([1_000] * 2, [10, 90]), None, rng) == pytest.approx([0.1, 0.9])


@st.composite
def tallies(draw):
    shape = (draw(st.integers(1, 3)), draw(st.integers(2, 4)))

    def grid(values):
        return np.reshape(draw(st.lists(values, min_size=math.prod(shape), max_size=math.prod(shape))), shape)

    visitors = grid(st.integers(0, 5) | st.integers(0, 10**9))
    return Tally.of(visitors, np.floor(visitors * grid(st.floats(0, 1))), grid(st.integers(1, 1_000)))


@given(tallies())
def test_any_counts_give_finite_answers(tally):
    rng = np.random.default_rng(0)
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        assert (np.array(posterior.rate_posterior(tally)) >= 1).all()
        shares = posterior.thompson_shares(tally, None, rng)
        needed = sequential.visitors_needed(tally, rng)
        winner = sequential.winner(tally)
    assert shares.sum() == pytest.approx(1)
    assert shares.min() >= 0.2 / tally.variants - 1e-9
    assert needed is None or 0 < needed < np.inf
    assert winner is None or tally.conversions[:, winner].any()
