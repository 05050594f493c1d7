"""Visitors, conversions and revenue, each counted once."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from django.db import connection

from ranker import api
from ranker.experiments import assignment, fold, periods, refresh
from ranker.experiments.analysis import Analysis, Verdict
from ranker.models import GoalEvent, Participant
from ranker.stats.mixture import BINS, bin_of
from ranker.stats.types import DAY
from tests.experiments.support import (
    NAMED,
    add_visitors,
    banner_on,
    create,
    exposures,
    look,
    totals,
)
from tests.helpers import Shopper, refreshed

pytestmark = pytest.mark.usefixtures("products")


def test_a_visitor_counts_once_and_only_after_seeing_it(shopper):
    experiment = create()
    shopper.open()
    assert totals(experiment) == (0, 0, 0)
    for _ in range(3):
        look(shopper)
        assert totals(experiment) == (1, 0, 0)


def test_crawlers_and_staff_are_not_counted(admin_user):
    experiment, staff = create(), Shopper()
    staff.client.force_login(admin_user)
    look(staff)
    look(Shopper("Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"))
    assert totals(experiment) == (0, 0, 0)


def test_another_visitors_token_or_an_old_one_is_refused(shopper, monkeypatch):
    experiment, other = create(), Shopper()
    other.open()
    (token,) = exposures(shopper.open())
    assert other.send({"exposure": token}).status_code == 403
    assert shopper.send({"exposure": shopper.client.cookies[assignment.COOKIE].value}).status_code == 403
    later = time.time() + 2 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert shopper.send({"exposure": token}).status_code == 410
    assert totals(experiment) == (0, 0, 0)


def test_purchases_count_once_net_of_refunds_and_only_after_the_first_sight(shopper, monkeypatch):
    experiment = create()
    shopper.open()
    with monkeypatch.context() as patch:
        earlier = time.time() - 60
        patch.setattr(time, "time", lambda: earlier)
        shopper.buy("P0001", revenue=500)
    look(shopper)
    assert totals(experiment) == (1, 0, 0)
    first, second = shopper.buy("P0001", revenue=30), shopper.buy("P0002", revenue=12.5)
    assert totals(experiment) == (1, 1, 42.5)
    api.record_refund(line_id=first, refund_id="part", amount=10)
    api.record_refund(line_id=second)
    assert totals(experiment) == (1, 1, 20)
    assert periods.study_of(experiment).tally.revenue_squares.sum() == 400
    api.record_refund(line_id=first)
    assert totals(experiment) == (1, 0, 0)


def test_a_report_that_arrives_after_the_order_still_matches(shopper):
    experiment = create()
    (token,) = exposures(shopper.open())
    shopper.buy("P0001")
    assert totals(experiment) == (0, 0, 0)
    shopper.send({"exposure": token})
    assert totals(experiment) == (1, 1, 10)


def test_a_visitors_time_is_the_longest_report_of_their_first_page(shopper):
    experiment = create()
    first, second = (exposures(shopper.open())[0] for _ in range(2))
    steps = [(second, 500, 500), (first, None, np.nan), (first, 0, 0), (first, 32_400, 32_400), (first, 3, 32_400)]
    for token, seconds, expected in [*steps, (second, 900, 32_400)]:
        shopper.send({"exposure": token, "seconds": seconds})
        refreshed()
        times = periods.study_of(experiment, with_times=True).times.sum(axis=(0, 1))
        assert times.tolist() == np.bincount([bin_of(expected)], minlength=BINS + 1).tolist()


def test_a_named_goal_counts_once_however_it_is_spelled_and_a_purchase_does_not(shopper):
    experiment, buyer = create(goal="sign-up"), Shopper()
    look(shopper)
    look(buyer)
    buyer.buy("P0001")
    assert api.record_goal(buyer.id, "something else")
    assert totals(experiment) == (2, 0, 0)
    assert not GoalEvent.objects.exists()
    for name in ("Sign up", "sign_up"):
        assert api.record_goal(shopper.id, name)
        assert totals(experiment) == (2, 1, 0)


def test_a_window_forgets_old_days_and_a_winner_that_has_faded_is_withheld():
    experiment, now = create(window_days=3), time.time()
    add_visitors(experiment, (9_000, 900), (9_000, 300))
    refreshed(now + 2 * DAY)
    add_visitors(experiment, (1_000, 30), (1_000, 60))
    assert Analysis(periods.study_of(experiment, now + 4 * DAY)).winner == 0
    later = Analysis(periods.study_of(experiment, now + 6 * DAY))
    assert later.means == pytest.approx([31 / 1_002, 61 / 1_002])
    assert later.verdict is Verdict.CHANGED


def test_erasing_a_visitor_removes_their_rows_and_keeps_the_totals(shopper):
    experiment = create()
    create("named", NAMED, goal="sign-up")
    look(shopper)
    shopper.buy("P0001")
    api.record_goal(shopper.id, "sign-up")
    api.erase_visitor(shopper.id)
    assert not Participant.objects.exists()
    assert not GoalEvent.objects.exists()
    assert totals(experiment) == (1, 1, 10)


def test_a_visitor_who_returns_after_their_row_is_pruned_keeps_their_variant_and_is_not_counted_again(
    shopper, monkeypatch
):
    experiment = create()
    banner = banner_on(look(shopper))
    shopper.buy("P0001")
    later = time.time() + 32 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert totals(experiment) == (1, 1, 10)
    assert not Participant.objects.exists()
    assert banner_on(look(shopper)) == banner
    assert totals(experiment) == (1, 1, 10)


def test_a_fold_that_dies_half_way_loses_and_doubles_nothing(monkeypatch):
    experiment = create()
    for _ in range(5):
        look(Shopper())
    monkeypatch.setattr(fold, "BATCH", 2)
    with monkeypatch.context() as patch:
        patch.setattr(fold, "execute_rows", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            fold.fold()
    assert totals(experiment) == (5, 0, 0)


@pytest.mark.django_db(transaction=True)
def test_reports_and_refreshes_at_once_count_each_visitor_once():
    experiment = create()

    def visit(_):
        try:
            shopper = Shopper()
            look(shopper, 2)
            refresh.refresh(time.time())
            look(shopper, 9)
            shopper.buy("P0001")
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(visit, range(24)))
    assert totals(experiment) == (24, 24, 240)
