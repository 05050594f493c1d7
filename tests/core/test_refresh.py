"""The refresh beside real concurrent writers, in separate processes."""

import multiprocessing
import os
import signal
import time

import numpy as np
import pytest
from django.core.management import call_command
from django.db import connection, connections, transaction
from django.http import HttpResponse
from django.test import RequestFactory

from ranker import api
from ranker.catalogue.sync import sync
from ranker.figures import Figures
from ranker.learning import fold_views
from ranker.learning.refresh import refresh
from ranker.middleware import EndcapMiddleware
from ranker.models import Arrival, DailyCount, Head, Learning, PageView, Sale, StoredSnapshot
from ranker.stats.types import DAY
from ranker.tracking.slate import sign_slate
from shop.models import Product
from tests.helpers import Shopper, figures_of, make_products, refreshed, use_textbook

committing = pytest.mark.django_db(transaction=True)
pytestmark = pytest.mark.django_db


def start(*jobs):
    def alone(job):
        # Once a browser test has started its event loop, `close_all` misses the connection that a fork would use.
        connection.connection = None
        job()

    connections.close_all()
    processes = [multiprocessing.get_context("fork").Process(target=alone, args=[job]) for job in jobs]
    for process in processes:
        process.start()
    return processes


def finish(processes):
    for process in processes:
        process.join(120)
    return [process.exitcode for process in processes]


def visits(count, sku="P0000"):
    shopper = Shopper()
    for _ in range(count):
        shopper.client.cookies.clear()
        shopper.see(sku)


@committing
def test_eight_writers_beside_refreshes_lose_nothing():
    use_textbook()
    make_products(1)
    Product.objects.create(sku="NEW", name="New", price=1)
    writers = start(*[lambda: visits(500, "NEW")] * 8)
    while any(writer.is_alive() for writer in writers):
        refresh()
        time.sleep(0.5)
    assert finish(writers) == [0] * 8
    refresh()
    assert figures_of("NEW")["views"] == 4_000


@committing
def test_one_line_sent_five_at_once_is_one_sale(shopper):
    make_products(1)
    shopper.see("P0000")
    assert finish(start(*[lambda: [shopper.buy("P0000", line_id="same") for _ in range(2)]] * 5)) == [0] * 5
    refresh()
    assert (figures_of("P0000")["sales"], figures_of("P0000")["units"]) == (1, 1)


@committing
def test_refreshes_at_once_equal_one(monkeypatch):
    make_products(1)
    visits(120)
    monkeypatch.setattr(fold_views, "BATCH", 7)
    assert finish(start(refresh, refresh, refresh)) == [0] * 3
    assert figures_of("P0000")["views"] == DailyCount.objects.get().views == 120


@committing
@pytest.mark.parametrize("step", ["ranker.learning.ledger.Ledger.write", "ranker.models.StoredFigures.save"])
def test_a_killed_refresh_leaves_the_last_snapshot_and_loses_nothing(monkeypatch, step):
    make_products(1)
    last = refresh().snapshot
    visits(10)
    with monkeypatch.context() as patch:
        patch.setattr(step, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL))
        assert finish(start(refresh)) == [-signal.SIGKILL]
    assert Head.read().snapshot == StoredSnapshot.objects.latest("id").id == last
    refresh()
    assert figures_of("P0000")["views"] == 10


@committing
def test_a_lower_id_that_commits_late_counts_once():
    make_products(1)
    written, folded = multiprocessing.Event(), multiprocessing.Event()

    def slow_writer():
        with transaction.atomic():
            visits(1)
            written.set()
            # SQLite has one writer at a time, so there the others wait for this one.
            folded.wait(30 if connection.vendor == "postgresql" else 0.3)

    slow = start(slow_writer)
    assert written.wait(30)
    visits(1)
    refresh()
    folded.set()
    assert finish(slow) == [0]
    refresh()
    refresh()
    assert figures_of("P0000")["views"] == 2


def test_a_beacon_during_the_fold_is_kept_for_the_next(shopper, monkeypatch):
    make_products(2)
    page = shopper.see("P0000")
    mark = fold_views._mark
    with monkeypatch.context() as patch:
        patch.setattr(fold_views, "_mark", lambda *args: (shopper.report(page, ["P0001"]), mark(*args)))
        refresh()
    assert list(Figures.load().views) == [1, 0]
    refresh()
    assert list(Figures.load().views) == [1, 1]


def test_the_command_runs_the_refresh(shopper, capsys):
    make_products(1)
    shopper.see("P0000")
    call_command("refresh_ranking")
    assert figures_of("P0000")["views"] == 1
    assert "1 products" in capsys.readouterr().out


def test_the_textbook_window_forgets_older_days():
    make_products(1)
    use_textbook(window_days=3)
    visits(4)
    for days, beta in [(2, 998 + 4), (3, 998)]:
        Head.objects.update(refreshed_at=None)
        refresh(time.time() + days * DAY)
        assert (figures_of("P0000")["beta"], figures_of("P0000")["views"]) == (beta, 4)


@pytest.mark.parametrize("how", ["retention", "erasure"])
def test_forgetting_a_visitor_keeps_the_totals_and_a_refund_still_works(shopper, how):
    make_products(1)
    shopper.see("P0000", click=True)
    first, _ = shopper.buy("P0000"), shopper.buy("P0000")
    if how == "erasure":
        api.erase_visitor(shopper.id)
    else:
        refresh(time.time() + 29 * DAY)
        assert PageView.objects.exists()
        refresh(time.time() + 32 * DAY)
    assert not PageView.objects.exists()
    assert set(Sale.objects.values_list("visitor", "view")) == {(None, None)}
    refresh()
    assert [figures_of("P0000")[name] for name in ("views", "clicks", "sales", "units")] == [1, 1, 1, 2]
    api.record_refund(line_id=first)
    refresh()
    assert [figures_of("P0000")[name] for name in ("views", "clicks", "sales", "units")] == [1, 1, 0, 1]


def test_snapshots_go_when_no_link_can_name_them(shopper):
    make_products(3)
    for _ in range(3):
        refresh()
    assert StoredSnapshot.objects.count() == 3
    newest = refreshed(time.time() + 3_600).snapshot
    assert list(StoredSnapshot.objects.values_list("id", flat=True)) == [newest]
    assert not Arrival.objects.exists()
    assert len(shopper.open().skus) == 3


def test_damaged_evidence_is_rebuilt_from_the_page_views(shopper):
    make_products(5)
    visits(30)
    shopper.see("P0001", click=True)
    shopper.buy("P0001")
    now = time.time()
    refresh(now)
    whole = Figures.load()
    Learning.objects.update(evidence=b"damage", revision=99)
    refresh(now)
    np.testing.assert_allclose(Figures.load().alpha / Figures.load().beta, whole.alpha / whole.beta, rtol=0.1)
    assert whole.alpha[1] / whole.beta[1] > 1.2 * whole.alpha[0] / whole.beta[0]


def test_a_page_from_before_a_restore_cannot_block_the_fold(shopper):
    make_products(2)
    shopper.open()
    token = sign_slate(shopper.id, time.time(), 1, 0, False, [1, 5_000])
    assert shopper.send({"token": "forged"}, {"token": token, "seen": [0], "clicked": [1]}).status_code == 403
    refresh()
    connection.check_constraints()
    assert list(Figures.load().views) == [0, 1]


def test_retention_never_lets_a_second_order_earn_the_same_view(shopper, monkeypatch):
    make_products(2)
    began = time.time()
    shopper.see("P0000", click=True)
    shopper.buy("P0000")
    for days, act in [(3, lambda: shopper.buy("P0000")), (31, lambda: None), (32, lambda: shopper.see("P0001"))]:
        monkeypatch.setattr(time, "time", lambda days=days: began + days * DAY)
        act()
        refresh()
        assert figures_of("P0000")["sales"] == 1


def test_erasure_from_a_request_deletes_the_cookies(shopper):
    make_products(1)
    shopper.see("P0000")
    request = RequestFactory().get("/", headers={"cookie": f"endcap={shopper.id}; endcap_ab=x; other=y"})
    response = EndcapMiddleware(lambda request: api.erase_visitor(request) or HttpResponse())(request)
    assert {name: cookie["max-age"] for name, cookie in response.cookies.items()} == {"endcap": 0, "endcap_ab": 0}
    assert not PageView.objects.exists()


@pytest.mark.parametrize("step", ["ranker.learning.refresh.reconcile_if_due", "ranker.stats.model.fit"])
def test_a_failing_step_stops_neither_the_fold_nor_retention(shopper, monkeypatch, step):
    make_products(1)
    shopper.see("P0000")
    monkeypatch.setattr(step, lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        refresh(time.time() + 40 * DAY)
    assert DailyCount.objects.get().views == 1
    assert not PageView.objects.exists()


@committing
def test_a_catalogue_sync_in_progress_does_not_hold_up_a_sale(shopper):
    (product,) = make_products(1)
    synced, sold = multiprocessing.Event(), multiprocessing.Event()
    on_postgres = connection.vendor == "postgresql"

    def slow_sync():
        with transaction.atomic():
            Product.objects.update(price=99)
            assert sync([product.pk]) == 1
            synced.set()
            assert sold.wait(20 if on_postgres else 0.3) or not on_postgres

    slow = start(slow_sync)
    assert synced.wait(30)
    assert api.record_sale(None, line_id=1, product=product)
    sold.set()
    assert finish(slow) == [0]


@committing
def test_a_beacon_of_several_events_outwaits_a_fold_that_holds_one_of_its_rows(shopper):
    make_products(2)
    held, fresh = shopper.see("P0000"), shopper.open()
    locked = multiprocessing.Event()

    def slow_fold():
        with transaction.atomic():
            PageView.objects.update(pending=True)
            locked.set()
            time.sleep(1)

    slow = start(slow_fold)
    assert locked.wait(30)
    assert shopper.send(*({"token": page.token, "seen": [0, 1]} for page in (fresh, held))).status_code == 200
    assert finish(slow) == [0]
    refresh()
    assert list(Figures.load().views) == [2, 2]
