import os
import time
from datetime import timedelta

import numpy as np
import pytest
from django.db import connection
from django.http import HttpResponse
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from django.views.decorators.cache import cache_page

from ranker import api
from ranker.figures import Figures
from ranker.learning.refresh import refresh
from ranker.models import Item, PageView, Prior, RankingSettings, Rule, StoredSnapshot, Total
from ranker.serving import cursor, live
from ranker.serving.snapshot import Snapshot
from shop.catalogue import ShopCatalogue
from shop.models import Product
from tests.helpers import Shopper, catch_up, forget, item, make_products, refreshed, use_textbook

pytestmark = pytest.mark.django_db


def rank(**listing):
    return api.rank(RequestFactory().get("/"), **listing)


def skus(page):
    return [product.sku for product in page.products]


def walk(shopper, url="/", between=lambda number: None):
    found = []
    for number in range(100):
        page = shopper.open(url)
        found += page.skus
        if not (url := page.next):
            return found
        between(number)
    raise AssertionError("the pages never end")


def rule(kind, sku=None, **fields):
    made = Rule.objects.create(kind=kind, item=sku and item(sku), **fields)
    catch_up()
    return made


def stock(sku, units):
    Product.objects.filter(sku=sku).update(stock=units)
    catch_up()


def test_every_render_draws_48_cards_afresh_without_sql(shopper):
    make_products(200)
    refreshed()
    first = shopper.open()
    live.live._due = float("inf")
    with CaptureQueriesContext(connection) as queries:
        second = shopper.open()
        shopper.open(second.next)
    assert len(queries) == 0
    assert len(set(first.skus)) == len(set(second.skus)) == 48
    assert first.skus != second.skus


def test_the_version_check_is_one_query():
    make_products(5)
    rank()
    live.live._due = 0.0
    with CaptureQueriesContext(connection) as queries:
        rank()
    assert len([query for query in queries if "SAVEPOINT" not in query["sql"]]) == 1


def test_forked_workers_draw_different_orders():
    make_products(200)
    refreshed()
    rank()
    live.live._due = float("inf")
    orders = set()
    for _ in range(4):
        read, write = os.pipe()
        if not (child := os.fork()):
            os.write(write, repr(rank().keys).encode())
            os._exit(0)
        os.close(write)
        orders.add(os.read(read, 10_000))
        os.close(read)
        os.waitpid(child, 0)
    assert len(orders) == 4


@pytest.mark.parametrize("model", ["textbook", "default"])
def test_impossible_counts_are_reported_and_every_page_works(shopper, model):
    make_products(3)
    RankingSettings(model=model).save()
    for place, (views, sales) in enumerate([(8, 10), (0, 1), (0, 0)]):
        Total.objects.create(item_id=place, views=views, sales=sales)
    assert refreshed().impossible == ["P0000", "P0001"]
    figures = Figures.load()
    assert np.isfinite([figures.alpha, figures.beta]).all() and min(*figures.alpha, *figures.beta) > 0
    assert len(shopper.open().skus) == 3


@pytest.mark.parametrize("servers", ["one server", "a new server for each page"])
def test_a_walk_shows_each_product_once_through_every_kind_of_change(shopper, servers):
    make_products(1_003)
    refreshed()
    gone = set()

    def change(number):
        sku = f"P{number * 37:04}"
        if number % 4 == 0:
            Prior.objects.create(item=item(sku), rate=0.5, worth=1e4)
        elif number % 4 == 1:
            gone.add(sku)
            stock(sku, 0)
        elif number % 4 == 2:
            rule("boost", category="Hats", factor=number)
            rule("pin", sku, slot=number)
        else:
            Product.objects.filter(sku=sku).update(category="Moved")
            make_products(1, start=2_000 + number)
        if number % 3:
            refreshed()
        if servers != "one server":
            forget()

    found = walk(shopper, between=change)
    assert len(found) == len(set(found))
    assert set(found) | gone == {f"P{number:04}" for number in range(1_003)}


def test_a_walk_with_pins_and_burials_shows_each_product_once(shopper):
    make_products(150)
    rule("pin", "P0007", slot=3)
    rule("pin", brand="west", slot=1)
    rule("bury", category="Hats")
    found = walk(shopper)
    assert sorted(found) == [f"P{number:04}" for number in range(150)]
    assert found[2] == "P0007" and int(found[0][1:]) % 3 == 2
    assert all(int(sku[1:]) % 4 == 1 for sku in found[-37:])


def test_a_category_is_ranked_and_paginated_by_itself():
    make_products(300)
    first = rank(category="hats")
    second = rank(category="hats", cursor=first.next_cursor)
    assert sorted(skus(first) + skus(second)) == [f"P{number:04}" for number in range(1, 300, 4)]
    assert (second.first_slot, second.next_cursor) == (48, None)
    assert rank(category="Shoes", cursor=first.next_cursor).restarted
    assert api.categories() == {"Bags": 75, "Coats": 75, "Hats": 75, "Shoes": 75}


def test_the_same_link_gives_the_same_cards_and_no_new_views(shopper):
    make_products(200)
    link = shopper.open(shopper.open().next).next
    pages = []
    for _ in range(2):
        pages.append(shopper.open(link))
        shopper.report(pages[-1], pages[-1].skus[:4])
        refreshed()
    assert pages[0].skus == pages[1].skus
    assert Figures.load().views.sum() == 4
    assert PageView.objects.get().first_slot == 96


def test_an_expired_or_pruned_link_restarts_politely(monkeypatch):
    make_products(100)
    refreshed()
    link = rank().next_cursor
    assert not rank(cursor=link).restarted
    with monkeypatch.context() as patch:
        patch.setattr(cursor, "LIFETIME", 0)
        assert (rank(cursor=link).restarted, rank(cursor=link).first_slot) == (True, 0)
    refreshed()
    StoredSnapshot.objects.filter(id=1).delete()
    forget()
    assert rank(cursor=link).restarted


def test_a_link_from_a_server_that_is_ahead_works():
    make_products(100)
    rank()
    behind = live.live.state
    refreshed()
    first = rank()
    live.live.state, live.live._due = behind, float("inf")
    second = rank(cursor=first.next_cursor)
    assert not second.restarted and not set(first.keys) & set(second.keys)


def test_no_shared_cache_may_keep_a_ranked_page(shopper):
    make_products(60)
    for page in (shopper.open(), shopper.open(), Shopper(**{"sec-gpc": "1"}).open()):
        assert "private" in page.response["Cache-Control"]
    view = cache_page(60)(lambda request: HttpResponse(api.rank(request).token))
    assert len({view(RequestFactory().get("/")).content for _ in range(3)}) == 3


def test_a_new_product_appears_and_a_sold_out_one_goes_without_a_refresh(shopper, django_capture_on_commit_callbacks):
    make_products(5)
    refreshed()
    shopper.open()
    with django_capture_on_commit_callbacks(execute=True):
        Product.objects.create(sku="NEW", name="New", price=1)
        Product.objects.get(sku="P0001").delete()
        Product.objects.filter(sku="P0002").update(stock=0)
        api.sync_products(Product.objects.filter(sku="P0002"))
    time.sleep(live.CHECK_SECONDS)
    assert sorted(shopper.open().skus) == ["NEW", "P0000", "P0003", "P0004"]


def test_one_change_reads_one_item(shopper):
    make_products(100)
    shopper.open()
    before = live.live.state
    Product.objects.filter(sku="P0001").update(price=999)
    catch_up()
    shopper.open()
    after = live.live.state
    assert [old is new for old, new in zip(before.shelf.cards, after.shelf.cards, strict=True)].count(False) == 1
    assert after.edition is before.edition


@pytest.mark.parametrize("model", ["textbook", "default"])
def test_a_strong_prior_leads_after_one_refresh(shopper, model):
    make_products(300)
    RankingSettings(model=model).save()
    Prior.objects.create(category="hats", rate=0.1, worth=1e5)
    Prior.objects.create(item=item("P0123"), rate=0.3, worth=1e5)
    Prior.objects.create(item=item("P0001"), rate=1e-5, worth=1e6)
    refreshed()
    first, *others = shopper.open().skus
    assert first == "P0123"
    assert all(int(sku[1:]) % 4 == 1 and sku != "P0001" for sku in others)


def test_a_sold_out_pin_gives_up_its_slot_until_restocked(shopper):
    make_products(100)
    stock("P0009", 0)
    refreshed()
    rule("pin", "P0009", slot=2)
    page = shopper.open().skus
    assert len(page) == 48 and "P0009" not in page
    stock("P0009", 3)
    assert shopper.open().skus[1] == "P0009"
    rule("hide", "P0009")
    assert "P0009" not in walk(shopper)


def test_a_hidden_product_leaves_open_pagination(shopper):
    make_products(100)
    link = shopper.open().next
    coming = shopper.open(link).skus
    rule("hide", coming[0])
    assert shopper.open(link).skus[:47] == coming[1:]


def test_a_rule_starts_and_ends_on_schedule_with_no_task(monkeypatch):
    make_products(3)
    now = timezone.now()
    rule("hide", "P0000", starts=now + timedelta(hours=1), ends=now + timedelta(hours=2))
    for hours, shown in [(0.9, 3), (1.1, 2), (2.1, 3)]:
        monkeypatch.setattr(time, "time", lambda hours=hours: now.timestamp() + hours * 3_600)
        assert len(rank().keys) == shown


def test_bestseller_and_observe_only_orders_are_fixed_and_tracked(shopper, settings):
    make_products(4)
    shopper.see("P0002")
    shopper.buy("P0002", units=3)
    shopper.buy("P0003")
    use_textbook(order="bestsellers")
    refreshed()
    assert shopper.open().skus == ["P0002", "P0003", "P0000", "P0001"]
    settings.ENDCAP_OBSERVE_ONLY = True
    assert shopper.see("P0000").skus == ["P0000", "P0001", "P0002", "P0003"]
    assert skus(rank(within=list(Product.objects.order_by("-sku")))) == ["P0003", "P0002", "P0001", "P0000"]


def test_a_failing_ranker_leaves_the_shops_own_order_and_its_hides(shopper, monkeypatch):
    make_products(60)
    rule("hide", "P0001")
    stock("P0002", 0)
    monkeypatch.setattr("ranker.serving.rank.fill", lambda *_: 1 / 0)
    assert walk(shopper) == ["P0000", *(f"P{number:04}" for number in range(3, 60))]


def test_a_damaged_snapshot_gives_way_to_the_one_before(shopper):
    make_products(60)
    Prior.objects.create(item=item("P0042"), rate=0.5, worth=1e5)
    refresh()
    newest = StoredSnapshot.objects.get(id=refresh().snapshot)
    newest.data = bytes(newest.data)[:400] + b"damage" + bytes(newest.data)[406:]
    newest.save()
    assert shopper.open().skus[0] == "P0042"
    assert live.live.state.snapshot.id == newest.id - 1
    assert Snapshot.load(refreshed().snapshot).alpha.shape == (60,)


def test_one_faulty_product_does_not_hold_back_the_others(shopper, monkeypatch):
    describe = ShopCatalogue.describe
    faulty = lambda self, product: 1 / 0 if product.sku == "P0001" else describe(self, product)  # noqa: E731
    monkeypatch.setattr("shop.catalogue.ShopCatalogue.describe", faulty)
    make_products(3)
    assert sorted(shopper.open().skus) == ["P0000", "P0002"]
    assert list(Item.objects.values_list("id", flat=True).order_by("id")) == [0, 1]


@pytest.mark.parametrize("broken", ["shop.catalogue.ShopCatalogue.describe", "ranker.catalogue.host.render_cards"])
def test_a_fault_in_every_card_leaves_the_shop_as_it_was(shopper, monkeypatch, caplog, broken):
    make_products(5)
    monkeypatch.setattr(broken, lambda *_: 1 / 0)
    refreshed()
    assert len(shopper.open().skus) == 5
    assert "failed for 5 products" in caplog.text
