from datetime import timedelta
from decimal import Decimal

import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client
from django.utils import timezone

from shop.admin import logins
from shop.models import LoginAttempt, Order, Refund
from tests.helpers import Shopper, figures_of, item, make_products, refreshed
from tests.shop.customers import Customer

pytestmark = pytest.mark.django_db


@pytest.fixture
def order(mug):
    """Two mugs for $25, bought after a click."""
    shopper = Shopper()
    shopper.see("MUG", click=True)
    Customer(shopper.client).buy(mug, 2)
    return Order.objects.get()


def staff_with(*permissions):
    user = User.objects.create_user("staff", is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
    client = Client()
    client.force_login(user)
    return client


def act(client, order, action, **data):
    return client.post(f"/admin/shop/order/{order.pk}/{action}/", data, follow=True)


def counted():
    refreshed()
    figures = figures_of("MUG")
    return figures["clicks"], figures["sales"], figures["revenue"]


def test_cancelling_restocks_once_and_takes_the_sale_back(admin_client, order, mug):
    assert counted() == (1, 1, 25)
    assert "back in stock" in act(admin_client, order, "cancel").text
    assert "already cancelled" in act(admin_client, order, "cancel").text
    mug.refresh_from_db()
    assert mug.stock == 5
    assert counted() == (1, 0, 0)


def test_cancelling_puts_a_sold_out_variant_back_on_sale(
    admin_client, customer, shirt, django_capture_on_commit_callbacks
):
    shirt.variants.filter(name="M").delete()
    with django_capture_on_commit_callbacks(execute=True):
        customer.buy(shirt, 2, shirt.variants.get(name="S"))
    assert not item("SHIRT").on_sale
    with django_capture_on_commit_callbacks(execute=True):
        act(admin_client, Order.objects.get(), "cancel")
    assert item("SHIRT").on_sale
    assert shirt.variants.get(name="S").stock == 2


def test_an_order_outlives_its_product_and_can_still_be_cancelled(admin_client, order, mug):
    admin_client.post(f"/admin/shop/product/{mug.pk}/delete/", {"post": "yes"})
    assert order.lines.get().product is None
    assert "Cancelled" in act(admin_client, order, "cancel").text


def test_a_partial_refund_lowers_revenue_once_and_the_rest_removes_the_sale(admin_client, order, mug):
    part = {f"line_{order.lines.get().pk}": "10", "refunded_before": "0"}
    act(admin_client, order, "refund", **part)
    assert "Nothing more was refunded" in act(admin_client, order, "refund", **part).text
    assert counted() == (1, 1, 15)
    act(admin_client, order, "refund", everything="yes", refunded_before="10.00")
    assert counted() == (1, 0, 0)
    mug.refresh_from_db()
    assert (order.refunded, mug.stock) == (Decimal(25), 3)


@pytest.mark.parametrize("amount", ["25.01", "-1", "0", "NaN", "1.005", ""])
def test_an_impossible_refund_is_a_form_error(admin_client, order, amount):
    page = act(admin_client, order, "refund", refunded_before="0", **{f"line_{order.lines.get().pk}": amount})
    assert "errorlist" in page.text
    assert not Refund.objects.exists()


def test_a_delivered_order_cannot_be_cancelled(admin_client, order):
    admin_client.post("/admin/shop/order/", {"action": "deliver", "_selected_action": order.pk})
    assert "already delivered" in act(admin_client, order, "cancel").text


def test_viewing_orders_gives_no_right_to_cancel_or_refund(order):
    client = staff_with("view_order")
    assert "Mug" in client.get(f"/admin/shop/order/{order.pk}/change/").text
    assert [act(client, order, action).status_code for action in ("cancel", "refund")] == [403, 403]


def form_data(response):
    """What a browser would send from a change page that was left as it is."""
    forms = [response.context["adminform"].form]
    for inline in response.context["inline_admin_formsets"]:
        forms += [inline.formset.management_form, *inline.formset.forms]
    fields = [field for form in forms for field in form if field.value() not in (None, False) or field.value() == 0]
    data = {field.html_name: field.value() for field in fields if field.value() is not False}
    return data | {field.html_initial_name: field.value() for field in fields if field.field.show_hidden_initial}


def test_saving_a_page_opened_before_a_sale_keeps_the_sale(customer, mug, shirt):
    client, small = staff_with("change_product"), shirt.options[0]
    for product, variant, left in [(mug, None, 4), (shirt, small, 1)]:
        url = f"/admin/shop/product/{product.pk}/change/"
        data = form_data(client.get(url))
        customer.buy(product, 1, variant)
        assert client.post(url, data | {"name": "Renamed", "variants-0-price": 21}).status_code == 302
        stocked = variant or product
        stocked.refresh_from_db()
        assert stocked.stock == left
    assert small.price == 21


def test_staff_can_set_stock_but_not_a_script_as_the_picture(admin_client, mug):
    url = f"/admin/shop/product/{mug.pk}/change/"
    data = form_data(admin_client.get(url)) | {"stock": 9}
    assert "starts with https://" in admin_client.post(url, data | {"image": "javascript:alert(1)"}).text
    admin_client.post(url, data)
    mug.refresh_from_db()
    assert mug.stock == 9


def test_unpublishing_in_bulk_reaches_the_ranker(admin_client, mug, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        admin_client.post(
            "/admin/shop/product/?published__exact=1", {"action": "unpublish", "_selected_action": mug.pk}
        )
    assert not item("MUG").on_sale


def test_the_product_list_offers_to_show_all_only_when_it_is_filtered(admin_client, mug, shirt):
    assert "small quiet" not in admin_client.get("/admin/shop/product/").text
    assert "2 total" in admin_client.get("/admin/shop/product/?q=MUG").text


def test_the_product_list_runs_no_query_per_row(admin_client, django_assert_max_num_queries):
    make_products(50)
    with django_assert_max_num_queries(25):
        assert "Product 49" in admin_client.get("/admin/shop/product/").text


def log_in(password, username="admin", address="203.0.113.1"):
    return Client(REMOTE_ADDR=address).post("/admin/login/", {"username": username, "password": password})


def test_guessing_locks_one_address_out_of_an_account_for_a_while(admin_user):
    for _ in range(logins.PER_ACCOUNT_AND_ADDRESS):
        assert "correct username and password" in log_in("wrong").text
    assert "Too many failed logins" in log_in("password").text
    assert log_in("password", address="203.0.113.2").status_code == 302
    LoginAttempt.objects.update(at=timezone.now() - timedelta(minutes=logins.WINDOW_MINUTES + 1))
    assert log_in("password").status_code == 302
    assert not LoginAttempt.objects.exists()


def test_guessing_across_accounts_or_addresses_is_limited_too(admin_user, monkeypatch):
    monkeypatch.setattr(logins, "PER_ADDRESS", 3)
    monkeypatch.setattr(logins, "PER_ACCOUNT", 3)
    for number in range(3):
        log_in("wrong", username=f"user{number}")
        log_in("wrong", address=f"198.51.100.{number}")
    assert "Too many" in log_in("wrong", username="another").text
    assert "Too many" in log_in("wrong", address="198.51.100.99").text
