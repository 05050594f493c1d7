"""What a shop's own server calls with its key, and the keys themselves."""

import io
import re
from datetime import timedelta
from decimal import Decimal

import pytest
from django.contrib.auth.models import Permission, User
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ranker import api
from ranker.models import ApiKey, Item, PageView, Refund, Sale
from ranker.serving.live import live
from shop.catalogue import ShopCatalogue
from shop.models import Product, Variant
from tests.helpers import catch_up, figures_of, make_products, refreshed
from tests.hosts.test_api import FrontEnd, skus

pytestmark = pytest.mark.django_db
LINES = [{"line_id": 1, "sku": "P0000", "units": 2, "revenue": "20.00"}, {"line_id": 2, "sku": "P0001", "revenue": 11}]


@pytest.fixture
def front():
    """A visitor who has seen all three products."""
    make_products(3)
    front = FrontEnd()
    front.send({"token": front.rank()["token"], "seen": [0, 1, 2], "seconds": 30})
    return front


def outcome(sku):
    refreshed()
    return tuple(figures_of(sku)[name] for name in ("views", "sales", "units", "revenue"))


def command(*arguments):
    return call_command(*arguments, stdout=(out := io.StringIO())) or out.getvalue().strip()


def status_with(secret):
    headers = {"authorization": f"Bearer {secret}"}
    return Client().post("/api/products/sync", {}, "application/json", headers=headers).status_code


def test_an_order_sent_three_times_is_one_order_and_credits_the_view(server, front):
    for _ in range(3):
        assert server("orders", order_id=1001, visitor=front.id, lines=LINES).json() == {"lines": 2}
    assert (outcome("P0000"), outcome("P0001")) == ((1, 1, 2, 20), (1, 1, 1, 11))


def test_line_ids_need_only_be_unique_within_their_order(server, front):
    api.record_sale(None, line_id=1, product=Product.objects.first())
    for order_id, line_id in [("A", "1"), ("B", "1"), ("A:1", "2"), ("A", "1:2")]:
        server("orders", order_id=order_id, lines=[LINES[0] | {"line_id": line_id}])
    assert outcome("P0000") == (1, 0, 9, 80)
    assert server("refunds", order_id="A", refund_id="r").json() == {"lines": 2}
    assert outcome("P0000") == (1, 0, 5, 40)


def test_refunds_end_the_same_when_early_or_repeated(server, front):
    part = {"order_id": "A", "refund_id": "r1", "lines": [{"line_id": 1, "amount": 5}]}
    assert server("refunds", **part).status_code == 200
    assert server("refunds", order_id="A", refund_id="r2").status_code == 404
    server("orders", order_id="A", visitor=front.id, lines=LINES)
    server("refunds", **part)
    assert outcome("P0000") == (1, 1, 2, 15)
    server("refunds", order_id="A", refund_id="r2")
    assert outcome("P0000") == outcome("P0001") == (1, 0, 0, 0)


def test_an_order_sent_late_is_judged_by_when_it_was_placed(server, front):
    before_the_view = (timezone.now() - timedelta(hours=1)).isoformat()
    server("orders", order_id="A", visitor=front.id, placed_at=before_the_view, lines=LINES)
    assert outcome("P0000") == (1, 0, 2, 20)
    assert "placed_at" in server("orders", order_id="B", placed_at="1970-01-02T00:00:00Z", lines=LINES).json()["error"]


def test_a_deleted_products_order_still_counts(server, front):
    Product.objects.filter(sku="P0000").delete()
    catch_up()
    assert server("orders", order_id="A", lines=LINES).status_code == 200


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"sku": "GIFT"}, "Line 3: no product has the SKU 'GIFT'"),
        ({"product": "abc"}, "Line 3: 'abc' is not a product's id"),
        ({"product": 10**30}, "is not a product's id"),
        ({"product": 10**9}, "Line 3: the catalogue has no product"),
        ({}, "Line 3: give either sku or product"),
        ({"sku": "P0002", "line_id": "1"}, "line_id '1' is given 2 times"),
        ({"sku": "P0002", "revenue": "NaN"}, "lines.2.revenue"),
        ({"sku": "P0002", "units": 0}, "lines.2.units"),
        ({"sku": "P0002", "quantity": 2}, "lines.2.quantity"),
        ({"sku": "P\0"}, "lines.2.sku"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_stored(server, front, line, cause):
    response = server("orders", order_id="A", lines=[*LINES, {"line_id": 3, "revenue": 1} | line])
    assert response.status_code == 422 and cause in response.json()["error"]
    assert not Sale.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_catalogue_that_lives_elsewhere_is_added_updated_and_withdrawn(server):
    def shown():
        live._due = 0
        return {each["sku"]: (each["name"], each["price"]) for each in FrontEnd().rank()["products"]}

    new = [{"sku": "007", "name": "Gun", "price": 9.5, "cost": "2"}, {"sku": " A1 ", "name": "Sauce", "price": "3"}]
    ids = server("products", products=new).json()["ids"]
    assert shown() == {"007": ("Gun", 9.5), "A1": ("Sauce", 3)}
    changes = [{"sku": "007", "price": 8}, {"sku": "A1", "on_sale": False}]
    assert (
        server("products", products=changes).json()["ids"] == server("products", products=changes).json()["ids"] == ids
    )
    assert shown() == {"007": ("Gun", 8)} and Product.objects.get(sku="007").cost == 2
    Product.objects.update(stock=0)
    server("products", products=[{"sku": "A1", "on_sale": True}])
    assert "A1" in shown()


@pytest.mark.parametrize(
    ("product", "cause"),
    [
        ({"sku": "NEW", "name": "No price"}, "needs a name and a price"),
        ({"sku": "GOOD ", "price": 2}, "given 2 times"),
        ({"sku": " "}, "products.1.sku"),
        ({"sku": "P0000", "price": "12,50"}, "products.1.price"),
        ({"sku": "P0000", "image": "javascript:alert(1)"}, "products.1.image"),
        ({"sku": "P0000", "price": 1}, "sold by variant"),
    ],
)
def test_a_bad_product_is_named_and_none_is_saved(server, product, cause):
    Variant.objects.create(product=make_products(1)[0], name="Large", price=Decimal(5))
    response = server("products", products=[{"sku": "GOOD", "name": "Good", "price": 1}, product])
    assert response.status_code == 422 and cause in response.json()["error"]
    assert Product.objects.count() == 1


TEXT = st.text(st.characters(), min_size=1, max_size=8) | st.integers() | st.sampled_from(["A", "x" * 90, "\ud800"])
MONEY = st.floats(0, 2e9) | st.decimals(0, 999_999_999).map(str) | st.sampled_from(["1e-999999", "-0", "1E+8"])


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(sku=TEXT, name=TEXT, reference=TEXT, price=MONEY, amount=MONEY)
def test_whatever_a_well_shaped_call_holds_it_is_stored_or_refused(server, sku, name, reference, price, amount):
    """Schemathesis seldom gets this far, as it cannot know that an order must name a product that exists."""
    saved = server("products", products=[{"sku": sku, "name": name, "price": price, "cost": amount}])
    assert saved.status_code in (200, 422)
    if saved.status_code == 200:
        line = {"line_id": reference, "product": saved.json()["ids"][0], "revenue": amount}
        before = Sale.objects.count()
        ordered = server("orders", order_id=f"{before}", lines=[line])
        assert (ordered.status_code, Sale.objects.count() - before) in ((200, 1), (422, 0))
        refund = {"order_id": reference, "refund_id": name, "lines": [{"line_id": reference, "amount": price}]}
        assert server("refunds", **refund).status_code in (200, 422)


def test_a_host_that_keeps_its_own_products_says_so(server, monkeypatch):
    monkeypatch.delattr(ShopCatalogue, "save_products")
    response = server("products", products=[{"sku": "A", "name": "A", "price": 1}])
    assert response.status_code == 409 and "save_products" in response.json()["error"]


def test_a_resync_picks_up_what_django_did_not_see(server):
    first, *_ = make_products(3)
    Product.objects.update(stock=0)
    assert server("products/sync", products=[first.pk, 10**9]).json() == {"changed": 1}
    assert server("products/sync", products=["x"]).status_code == 422
    assert server("products/sync").json() == {"changed": 2}
    assert not Item.objects.filter(on_sale=True).exists() and skus(FrontEnd().rank()) == []


def test_a_body_over_djangos_limit_is_refused_in_json(server, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 100
    response = server("orders", order_id="A", lines=LINES)
    assert response.status_code == 413 and "Split" in response.json()["error"]


def test_a_visitor_is_erased_over_the_api(server, front):
    assert server.client.delete(f"/api/visitors/{front.id}").status_code == 200
    assert not PageView.objects.exists() and outcome("P0000")[0] == 1


@pytest.mark.parametrize("authorization", ["", "Bearer ", "Bearer endcap_wrong", "Bearer é", "Basic YTpi"])
def test_without_a_key_even_a_superuser_is_refused(admin_client, front, authorization):
    ApiKey(name="Checkout").issue()
    headers = {"authorization": authorization}
    for path in ("orders", "refunds", "products", "products/sync"):
        body = {"order_id": "A", "lines": LINES}
        assert admin_client.post(f"/api/{path}", body, "application/json", headers=headers).status_code == 401
    assert admin_client.delete(f"/api/visitors/{front.id}", headers=headers).status_code == 401
    assert PageView.objects.exists() and not Sale.objects.exists() and not Refund.objects.exists()


def test_the_command_makes_a_key_that_is_not_stored_and_revokes_it():
    secret, twin = (command("api_key", "create", "Checkout") for _ in range(2))
    assert secret[-40:] not in str(list(ApiKey.objects.values())) + command("api_key", "list")
    assert status_with(ApiKey.objects.first().digest) == 401
    assert status_with(secret) == 200 and "last used" in command("api_key", "list")
    with pytest.raises(CommandError, match="2 working keys match"):
        command("api_key", "revoke", "Checkout")
    with pytest.raises(CommandError, match="blank"):
        command("api_key", "create", " ")
    command("api_key", "revoke", secret)
    assert (status_with(secret), status_with(twin)) == (401, 200)
    command("api_key", "revoke", "Checkout")
    assert status_with(twin) == 401


def test_admin_shows_a_new_key_once_and_revokes_it(admin_client):
    made = admin_client.post("/admin/ranker/apikey/add/", {"name": "Checkout"})
    secret = re.search(r"endcap_[0-9a-f]{64}", made.text)[0]
    assert "no-store" in made["Cache-Control"] and status_with(secret) == 200
    page = f"/admin/ranker/apikey/{ApiKey.objects.get().pk}/change/"
    admin_client.post(page, {"name": "Renamed"})
    assert status_with(secret) == 200
    assert secret not in admin_client.get(page).text + admin_client.get("/admin/ranker/apikey/").text

    revoke = {"action": "revoke", "_selected_action": [ApiKey.objects.get().pk]}
    viewer = User.objects.create(username="viewer", is_staff=True)
    viewer.user_permissions.add(Permission.objects.get(codename="view_apikey"))
    (onlooker := Client()).force_login(viewer)
    onlooker.post("/admin/ranker/apikey/", revoke)
    assert status_with(secret) == 200
    admin_client.post("/admin/ranker/apikey/", revoke)
    assert status_with(secret) == 401
