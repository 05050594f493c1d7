"""What one web process does while its database is gone or stalled."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from unittest import mock

import pytest
from django.db import Error, OperationalError, connection
from django.utils import timezone

from ranker.models import Rule
from ranker.serving import live as live_module
from ranker.serving.live import live
from ranker.tracking import beacon, sales, turns
from shop.models import Order
from tests.helpers import Shopper, catch_up, item, make_products, refreshed
from tests.operations.outage import database_down
from tests.shop.customers import Customer


@contextmanager
def stalled(monkeypatch, owner, name, calls):
    """Runs each call in a thread, and keeps it inside the named function until the block ends."""
    inside, over = threading.Semaphore(0), threading.Event()

    def stall(*_):
        inside.release()
        over.wait()
        raise OperationalError("the database never answered")

    with monkeypatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setattr(owner, name, stall)
        try:
            for call in calls:
                pool.submit(call)
                assert inside.acquire(timeout=60)
            yield
        finally:
            over.set()


@pytest.mark.django_db(transaction=True)
def test_a_checkout_that_loses_its_connection_in_the_ranker_is_not_confirmed(monkeypatch):
    (product,) = make_products(1)
    customer = Customer()
    customer.add(product)
    form = customer.open_checkout()
    with monkeypatch.context() as patch, pytest.raises(Error):
        patch.setattr(sales, "store_sale", lambda *_: connection.connection.close())
        customer.submit(form)
    assert not Order.objects.exists()
    assert customer.submit(form).url == f"/orders/{Order.objects.get().reference}/"


@pytest.mark.django_db
def test_beacons_give_up_their_threads_while_the_database_stalls(monkeypatch, shopper):
    make_products(3)
    page = shopper.open()
    monkeypatch.setattr(turns, "PATIENCE", 0.05)
    with stalled(monkeypatch, beacon, "execute_all", [lambda: shopper.report(page, ["P0000"])] * turns.WRITERS):
        assert shopper.report(page, ["P0000"]).status_code == 503
        assert Shopper("Googlebot/2.1").send().status_code == 200
    assert shopper.report(page, ["P0000"]).status_code == 200


@pytest.mark.django_db
def test_pages_do_not_queue_behind_a_check_that_hangs(monkeypatch, shopper):
    make_products(3)
    shopper.open()
    live._due, live._lock = 0.0, mock.Mock(wraps=live._lock)
    with stalled(monkeypatch, live_module, "_read", [lambda: live.current(time.time())]):
        time.sleep(live_module.WAIT_SECONDS)
        assert len(shopper.open().skus) == 3
        assert live._lock.acquire.call_args == mock.call(timeout=0)


@pytest.mark.django_db(transaction=True)
def test_a_scheduled_rule_starts_while_the_database_is_down(monkeypatch, shopper):
    make_products(3)
    refreshed()
    make_products(1, start=3)
    Rule.objects.create(kind="hide", item=item("P0000"), starts=timezone.now() + timedelta(hours=1))
    catch_up()
    assert len(shopper.open().skus) == 4
    later = time.time() + 3_601
    monkeypatch.setattr(time, "time", lambda: later)
    with database_down():
        assert sorted(shopper.open().skus) == ["P0001", "P0002", "P0003"]
