import io
import json
import time

import pytest
from django.core.management import call_command
from django.test import Client

from ranker.clock import date_of
from ranker.learning import fold, fold_views
from ranker.merchandising import health
from ranker.models import Head, LeftOut, Sale, StoredSnapshot, Total
from ranker.tracking.refusals import tally
from tests.helpers import Shopper, make_products, refreshed
from tests.operations.outage import database_down

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def healthy_shop(db, shopper):
    make_products(3)
    shopper.see("P0000", click=True)
    shopper.buy("P0000")
    refreshed()


def status(*arguments):
    out = io.StringIO()
    try:
        call_command("ranking_status", *arguments, stdout=out)
    except SystemExit as stop:
        return stop.code, out.getvalue()
    return 0, out.getvalue()


def problems():
    code, text = status("--json")
    return code, [problem["name"] for problem in json.loads(text)["problems"]]


def test_a_healthy_shop_gives_age_backlog_and_rejections(shopper):
    Head.objects.update(refreshed_at=time.time() - 100)
    shopper.see("P0001")
    shopper.see("P0001")
    shopper.buy("P0001")
    for refused in (Shopper("Googlebot/2.1"), shopper, shopper):
        tally.due = 0
        refused.send({"token": "forged"})

    code, text = status("--json")
    found = json.loads(text)
    assert (code, found["status"], found["snapshot"], found["page_views"]) == (0, "ok", 1, 1)
    assert 100 <= found["snapshot_age_seconds"] < 300
    assert found["backlog"] == {"page_views": 2, "sales": 1, "refunds": 0, "exposures": 0, "goals": 0}
    assert found["rejections"] == dict.fromkeys(LeftOut.Reason.values, 0) | {"crawler": 1, "bad_token": 2}
    lines = status()[1].splitlines()
    assert lines[::2] == ["OK", "Backlog:    page_views 2, sales 1", "Rejections: crawler 1, bad_token 2"]


@pytest.mark.parametrize("age", [250, 310, None])
def test_it_is_stale_when_the_dashboard_says_so(age):
    Head.objects.update(refreshed_at=age and time.time() - age)
    stale = age != 250
    assert [alarm.name for alarm in health.alarms(Head.read())] == ["stale"] * stale
    assert problems() == ((2, ["stale"]) if stale else (0, []))


def test_a_damaged_snapshot_is_critical_until_the_next_refresh():
    StoredSnapshot.objects.update(data=b"damaged")
    assert problems() == (2, ["damaged"])
    refreshed()
    assert problems() == (0, [])


def test_a_backlog_is_critical_when_refreshes_do_not_clear_it(monkeypatch, shopper):
    shopper.buy("P0000")
    Sale.objects.filter(pending=True).update(at=time.time() - 3_600)
    assert problems() == (2, ["backlog"])
    refreshed()
    monkeypatch.setattr(fold, "MAX_BATCHES", 1)
    monkeypatch.setattr(fold_views, "BATCH", 1)
    for expected in ((0, []), (2, ["backlog"])):
        shopper.see("P0001")
        assert problems() == expected


@pytest.mark.parametrize(
    ("reason", "beacons", "expected"),
    [("bad_token", 100, (1, ["rejections"])), ("bad_token", 99, (0, [])), ("crawler", 10**6, (0, []))],
)
def test_only_common_rejections_that_point_to_a_mistake_are_a_warning(reason, beacons, expected):
    LeftOut.objects.create(day=date_of(time.time()), reason=reason, beacons=beacons)
    assert problems() == expected


def test_the_worst_problem_sets_the_exit_status():
    Total.objects.update(sales=10)
    refreshed()
    assert problems() == (1, ["impossible"])
    Head.objects.update(refreshed_at=1)
    assert problems() == (2, ["stale", "impossible"])


def test_a_database_that_is_down_is_one_line():
    with database_down():
        assert status() == (2, "CRITICAL: The database cannot be read: the database is down\n")


def test_a_probe_needs_no_database_once_a_ranking_is_loaded(settings, django_assert_num_queries):
    settings.SECURE_SSL_REDIRECT = True
    probe = Client(headers={"host": "10.1.2.3:8000"})
    assert probe.get("/endcap/health").status_code == 200
    with django_assert_num_queries(0), database_down():
        answer = probe.get("/endcap/health")
    assert (answer.status_code, answer["Cache-Control"], len(answer.cookies)) == (200, "no-store", 0)


def test_a_host_without_the_middleware_still_has_the_endpoint(settings, client):
    settings.MIDDLEWARE = [name for name in settings.MIDDLEWARE if "Health" not in name]
    assert client.get("/endcap/health").content == b"ok\n"
