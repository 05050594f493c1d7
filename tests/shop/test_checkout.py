import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from django.db import connection
from django.test import Client
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ranker.models import Sale
from ranker.tracking import sales
from shop import orders
from shop.basket import MAX_LINES, MAX_UNITS
from shop.models import Order, Product
from tests.helpers import Shopper, figures_of, item, make_products, refreshed
from tests.shop.customers import Customer, hidden_fields

pytestmark = pytest.mark.django_db


def stock_of(stocked):
    stocked.refresh_from_db()
    return stocked.stock


def at_once(jobs):
    start = threading.Barrier(len(jobs))

    def run(job):
        start.wait()
        try:
            return job[0].submit(job[1])
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def test_an_order_is_stored_takes_stock_and_empties_the_basket(customer, mug, shirt):
    small, medium, _ = shirt.options
    customer.add(mug, 2)
    customer.add(shirt, 1, small)
    url = customer.buy(shirt, 3, medium)
    order = Order.objects.get()
    assert order.total == Decimal("120.00")
    assert list(order.lines.values_list("sku", "units")) == [("MUG", 2), ("SHIRT-S", 1), ("SHIRT-M", 3)]
    assert [stock_of(each) for each in (mug, small, medium)] == [3, 1, None]
    assert "$120.00" in customer.client.get(url).text
    assert "Your basket is empty" in customer.client.get("/basket/").text


def test_a_variant_sale_is_a_success_for_the_card_that_was_clicked(shirt):
    shopper = Shopper()
    shopper.see("SHIRT", click=True)
    Customer(shopper.client).buy(shirt, 2, shirt.options[0])
    refreshed()
    figures = figures_of("SHIRT")
    assert (figures["sales"], figures["units"], figures["revenue"]) == (1, 2, 40)


def test_selling_the_last_unit_takes_the_card_off_sale(customer, mug, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        customer.buy(mug, 5)
    assert not item("MUG").on_sale


def test_a_repeat_shows_the_same_order_with_or_without_the_first_answer(customer, mug):
    customer.add(mug, 5)
    form, unanswered = customer.open_checkout(), customer.twin()
    urls = {customer.submit(form).url, customer.submit(form).url, unanswered.submit(form).url}
    assert urls == {f"/orders/{Order.objects.get().reference}/"}
    assert (stock_of(mug), Sale.objects.count()) == (0, 1)


def test_an_old_checkout_page_neither_orders_nor_empties_a_new_basket(customer, mug):
    customer.add(mug)
    form = customer.open_checkout()
    first = customer.submit(form).url
    customer.add(mug)
    assert customer.submit(form).url == first
    assert customer.submit(customer.open_checkout()).url != first
    assert stock_of(mug) == 3


@pytest.mark.django_db(transaction=True)
def test_one_basket_sent_six_times_at_once_is_one_order(customer, mug):
    customer.add(mug)
    form = customer.open_checkout()
    answers = at_once([(customer.twin(), form) for _ in range(6)])
    assert {answer.url for answer in answers} == {f"/orders/{Order.objects.get().reference}/"}
    assert (stock_of(mug), Sale.objects.count()) == (4, 1)


@pytest.mark.django_db(transaction=True)
def test_ten_customers_at_once_cannot_oversell_or_deadlock(mug, shirt):
    small, jobs = shirt.options[0], []
    for number in range(10):
        customer = Customer()
        for product, variant in [(mug, None), (shirt, small)][:: 1 if number % 2 else -1]:
            customer.add(product, 1, variant)
        jobs.append((customer, customer.open_checkout()))
    refused = [answer for answer in at_once(jobs) if answer.status_code == 200]
    assert (Order.objects.count(), len(refused), stock_of(small), stock_of(mug)) == (2, 8, 0, 3)
    assert all("your order was not placed" in answer.text for answer in refused)


def test_a_price_change_is_shown_and_must_be_accepted(customer, mug):
    customer.add(mug)
    form = customer.open_checkout()
    Product.objects.update(price=15)
    again = customer.submit(form)
    assert not Order.objects.exists()
    assert "changed from $12.50 to $15.00" in again.text
    assert "1 Test Street" in again.text
    assert "changed from $12.50 to $15.00" in customer.client.get("/basket/").text
    customer.submit(form | hidden_fields(again))
    assert Order.objects.get().total == 15


def test_what_another_tab_added_is_not_ordered_unseen(customer, mug):
    customer.add(mug)
    form = customer.open_checkout()
    customer.add(mug)
    assert "Check the new total" in customer.submit(form).text
    assert not Order.objects.exists()


@pytest.mark.parametrize(
    "withdraw",
    [
        lambda mug: mug.delete(),
        lambda mug: Product.objects.update(published=False),
        lambda mug: Product.objects.update(stock=1),
        lambda mug: mug.variants.create(name="Large", price=1),
    ],
)
def test_what_can_no_longer_be_bought_stops_the_order_until_it_is_removed(customer, mug, withdraw):
    item = str(mug.pk)
    customer.add(mug, 2)
    form = customer.open_checkout()
    withdraw(mug)
    assert "to continue" in customer.submit(form).text
    assert not Order.objects.exists()
    assert "Your basket is empty" in customer.client.post("/basket/", {"item": item, "quantity": 0}, follow=True).text


def test_a_failure_in_mid_checkout_leaves_nothing(customer, mug, shirt, monkeypatch):
    customer.add(mug)
    customer.add(shirt, 1, shirt.options[0])
    sell = orders._sell
    monkeypatch.setattr(orders, "_sell", lambda *args: 1 / 0 if args[2].variant else sell(*args))
    with pytest.raises(ZeroDivisionError):
        customer.submit(customer.open_checkout())
    assert (Order.objects.count(), Sale.objects.count(), stock_of(mug)) == (0, 0, 5)


def test_a_ranker_fault_does_not_stop_an_order(customer, mug, monkeypatch):
    monkeypatch.setattr(sales, "store_sale", lambda *args: connection.cursor().execute("SELECT * FROM missing"))
    customer.buy(mug)
    assert Order.objects.get().lines.count() == 1


def test_only_the_browser_that_ordered_can_read_an_order(customer, mug):
    customer.add(mug)
    form = customer.open_checkout()
    url = customer.submit(form).url
    other = Customer()
    other.buy(mug)
    assert [client.get(url).status_code for client in (customer.client, other.client, Client())] == [200, 404, 404]
    assert other.submit(form).url == "/basket/"
    assert url not in other.client.get("/basket/").text
    assert "no-store" in customer.client.get(url)["Cache-Control"]


def test_missing_details_are_named_and_nothing_is_ordered(customer, mug):
    customer.add(mug)
    page = customer.submit(customer.open_checkout() | {"email": "nope", "address": " "})
    assert "Enter a valid email address" in page.text
    assert "Enter the address to deliver to" in page.text
    assert not Order.objects.exists()


def test_the_basket_refuses_what_cannot_be_sold(customer, mug, shirt):
    customer.add(mug, 4)
    assert "only 5 left, and your basket already has 4" in customer.add(mug, 2).text
    assert "Enter a quantity" in customer.add(mug, -1).text
    assert "Choose one of the options" in customer.add(shirt).text
    assert "sold out" in customer.add(shirt, 1, shirt.options[2]).text
    assert '<span class="badge">4</span>' in customer.client.get("/").text


def test_the_largest_basket_fits_in_a_cookie_and_can_be_ordered(customer):
    *products, extra = make_products(MAX_LINES + 1, price=Decimal("9999999999.99"))
    for product in products:
        customer.add(product, MAX_UNITS)
    assert f"holds {MAX_LINES} different products" in customer.add(extra).text
    assert len(customer.client.cookies["basket"].OutputString()) < 4096
    assert customer.client.get(customer.submit(customer.open_checkout()).url).status_code == 200
    assert Order.objects.get().lines.count() == MAX_LINES


def test_a_form_without_its_csrf_token_is_refused_kindly(mug):
    response = Client(enforce_csrf_checks=True).post(mug.url)
    assert response.status_code == 403
    assert "That page has expired" in response.text


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(junk=st.text() | st.sampled_from(["\0", "9" * 5000, "-1", "1e3", "a:b:c"]))
def test_junk_in_any_field_or_cookie_is_never_an_error_or_an_order(mug, junk):
    customer = Customer()
    customer.add(mug)
    data = dict.fromkeys(["item", "quantity", "variant", "key", "quote", "name", "email", "address"], junk)
    for url in [mug.url, "/checkout/", "/basket/"]:
        assert customer.client.post(url, data).status_code in (200, 302)
    cookie = b"basket=" + junk.encode()
    assert "Your basket is empty" in Client().get("/basket/", HTTP_COOKIE=cookie.decode("latin-1")).text
    assert not Order.objects.exists()
