from decimal import Decimal

import pytest
from django.contrib.auth.models import User
from django.db import transaction

from ranker import api
from ranker.figures import Figures
from ranker.learning.page_views import DAILY_CAP
from ranker.models import DailyTotal, LeftOut, PageView, Sale
from shop.models import Product, Variant
from tests.helpers import Shopper, catch_up, figures_of, make_products, refreshed, use_textbook

pytestmark = pytest.mark.django_db
CUBOT = "Mozilla/5.0 (Linux; Android 10; CUBOT X30) AppleWebKit/537.36 Chrome/120.0 Mobile Safari/537.36"
CRAWLERS = [
    "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
    "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.0; +https://openai.com/gptbot)",
    "Mozilla/5.0 (Linux; Android 5.0) AppleWebKit/537.36 Mobile Safari/537.36 (compatible; Bytespider)",
]


@pytest.fixture(autouse=True)
def shop(db):
    use_textbook()
    make_products(20)


def counts(sku, *names):
    refreshed()
    figures = figures_of(sku)
    return tuple(figures[name] for name in names or ("views", "clicks", "sales"))


def all_views():
    refreshed()
    return Figures.load().views.sum()


def test_a_get_records_nothing(shopper):
    assert len(shopper.open().skus) == 20
    assert not PageView.objects.exists()
    assert all_views() == 0


def test_eight_cards_on_screen_record_exactly_eight(shopper):
    page = shopper.open()
    shopper.report(page, page.skus[:8])
    assert all_views() == 8
    assert [figures_of(sku)["views"] for sku in page.skus] == [1] * 8 + [0] * 12


def test_a_sale_gives_the_textbook_posterior(shopper):
    shopper.see("P0001", "P0002", click=True)
    shopper.buy("P0001", units=5, revenue=50)
    assert counts("P0001", "alpha", "beta", "sales", "units", "revenue") == (3, 998, 1, 5, 50)
    assert counts("P0002", "alpha", "beta", "clicks") == (2, 999, 1)


def test_a_click_implies_a_view(shopper):
    shopper.report(shopper.open(), clicked=["P0003"])
    assert counts("P0003") == (1, 1, 0)


def test_reports_of_one_page_merge_across_folds(shopper):
    page = shopper.open()
    for _ in range(2):
        shopper.report(page, ["P0001"], seconds=2)
        refreshed()
        shopper.report(page, ["P0002"], ["P0001"], seconds=9)
        refreshed()
    shopper.report(page, ["P0001"], seconds=400)
    assert (counts("P0001"), counts("P0002")) == ((1, 1, 0), (1, 0, 0))
    assert PageView.objects.get().seconds == 9
    assert DailyTotal.objects.values_list("visits", "page_views", "views", "clicks").get() == (1, 1, 2, 1)


@pytest.mark.parametrize("user_agent", CRAWLERS)
def test_a_crawler_gets_the_page_and_adds_nothing(user_agent):
    assert len(Shopper(user_agent).see("P0001", click=True).skus) == 20
    assert all_views() == 0
    assert LeftOut.objects.values_list("reason", "beacons").get() == ("crawler", 1)


def test_a_cubot_phone_is_a_person():
    Shopper(CUBOT).see("P0001")
    assert all_views() == 1


def test_a_prefetched_page_adds_nothing():
    Shopper(**{"sec-purpose": "prefetch;prerender"}).see("P0001")
    assert all_views() == 0


def test_staff_add_no_views_and_no_sales(shopper):
    shopper.see("P0001")
    shopper.client.force_login(User.objects.create(username="staff", is_staff=True))
    request = shopper.see("P0001", "P0002", click=True).response.wsgi_request
    api.record_sale(request, line_id=1, product=Product.objects.get(sku="P0001"))
    assert counts("P0001", "views", "clicks", "sales", "units") == (1, 0, 0, 0)
    assert all_views() == 1


def test_clients_without_cookies_change_nothing(shopper):
    for _ in range(500):
        page = shopper.open()
        shopper.client.cookies.clear()
        assert shopper.report(page, ["P0001"]).status_code == 403
    assert all_views() == 0


def test_one_line_sent_ten_times_is_one_sale(shopper):
    shopper.see("P0001")
    for _ in range(10):
        shopper.buy("P0001", line_id="line")
        refreshed()
    assert counts("P0001", "sales", "units") == (1, 1)


def test_a_rolled_back_checkout_is_no_sale(shopper):
    shopper.see("P0001")
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        shopper.buy("P0001")
        raise ZeroDivisionError
    assert counts("P0001", "sales", "units") == (0, 0)


def test_a_view_has_at_most_one_success(shopper):
    shopper.see("P0001", click=True)
    first = shopper.buy("P0001")
    shopper.buy("P0001")
    assert counts("P0001", "sales", "units") == (1, 2)
    api.record_refund(line_id=first)
    assert counts("P0001", "sales", "units") == (1, 1)


def test_a_sale_without_a_view_is_stored_but_is_no_success(shopper):
    shopper.see("P0002")
    shopper.buy("P0001")
    assert counts("P0001", "views", "sales", "units") == (0, 0, 1)


def test_a_beacon_that_arrives_after_its_order_still_matches(shopper):
    page = shopper.open()
    shopper.buy("P0001")
    assert counts("P0001") == (0, 0, 0)
    shopper.report(page, clicked=["P0001"])
    assert counts("P0001") == (1, 1, 1)


def test_a_sale_goes_to_the_last_click_before_the_last_view(shopper):
    shopper.see("P0001", click=True)
    shopper.see("P0001", click=True)
    shopper.see("P0001")
    shopper.buy("P0001")
    refreshed()
    assert Sale.objects.get().view == PageView.objects.order_by("at")[1].id


@pytest.mark.parametrize(("days", "sales"), [(6.9, 1), (7.1, 0), (-0.1, 0)])
def test_a_view_earns_a_sale_only_within_the_window(shopper, days, sales):
    shopper.see("P0001", click=True)
    shopper.buy("P0001")
    PageView.objects.update(at=Sale.objects.get().at - days * 86_400)
    assert counts("P0001") == (1, 1, sales)


@pytest.mark.parametrize("when", ["early", "before the fold", "after the fold"])
@pytest.mark.parametrize(
    ("amounts", "left"), [([None], (0, 0, 0)), (["4"], (1, 2, 6)), (["4", "6"], (0, 0, 0)), (["4", None], (0, 0, 0))]
)
def test_refunds_end_the_same_whether_early_or_repeated(shopper, when, amounts, left):
    def refund():
        for number, amount in [*enumerate(amounts)] * 2:
            assert api.record_refund(line_id="line", refund_id=number, amount=amount and Decimal(amount))
            if when != "before the fold":
                refreshed()

    shopper.see("P0001", click=True)
    if when == "early":
        refund()
    shopper.buy("P0001", units=2, revenue=10, line_id="line")
    if when == "after the fold":
        assert counts("P0001") == (1, 1, 1)
    refund()
    assert counts("P0001", "views", "sales", "units", "revenue") == (1, *left)


def test_four_variants_selling_five_each_are_one_card_with_twenty_sales():
    product = Product.objects.get(sku="P0001")
    variants = [Variant.objects.create(product=product, sku=size, name=size, price=5, stock=1) for size in "SMLX"]
    for number in range(20):
        shopper = Shopper()
        shopper.see("P0001")
        assert api.record_sale(shopper.id, line_id=number, product=variants[number % 4])
    assert counts("P0001") == (20, 0, 20)
    for variant in variants:
        assert "P0001" in Shopper().open().skus
        Variant.objects.filter(pk=variant.pk).update(stock=0)
        catch_up()
    assert "P0001" not in Shopper().open().skus


def test_one_visitor_moves_a_product_by_no_more_than_the_cap(shopper):
    for number in range(40):
        shopper.see("P0001", click=number >= 20)
        shopper.buy("P0001")
        if number % 7 == 0:
            refreshed()
    assert counts("P0001") == (DAILY_CAP,) * 3
    assert DailyTotal.objects.values_list("visits", "page_views").get() == (1, 40)


@pytest.mark.parametrize(
    "fault", [{"units": 0}, {"revenue": float("nan")}, {"revenue": -1}, {"line_id": ""}, {"product": 10**6}]
)
def test_a_senseless_sale_is_logged_and_leaves_the_order_alone(fault, caplog):
    with transaction.atomic():
        assert not api.record_sale(None, **{"line_id": 1, "product": Product.objects.first()} | fault)
        assert Product.objects.count() == 20
    assert "could not store" in caplog.text
    assert not Sale.objects.exists()


def test_a_partial_refund_needs_its_own_id_and_never_blocks_a_cancellation(shopper):
    shopper.open()
    line = shopper.buy("P0001", revenue=100)
    assert not api.record_refund(line_id=line, amount=10)
    assert api.record_refund(line_id=line, refund_id="all", amount=10) and api.record_refund(line_id=line)
    assert counts("P0001", "units", "revenue") == (0, 0)
