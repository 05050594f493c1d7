"""What a headless front end calls: /rank, /grid and /events."""

import json
import secrets
import time
from urllib.parse import urlencode

import pytest
from django.db import OperationalError, connection
from django.test import Client, RequestFactory
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ranker.experiments import lifecycle
from ranker.headless import endpoints
from ranker.headless.schemas import RankedPage
from ranker.models import Experiment, LeftOut, PageView, Participant, RankingSettings, Rule
from ranker.serving.live import live
from ranker.tracking import limits
from shop.models import Product
from tests.helpers import BROWSER, catch_up, figures_of, forget, item, make_products, refreshed

pytestmark = pytest.mark.django_db
FRONT = "https://shop.example.com"


class FrontEnd:
    def __init__(self, **headers):
        self.id = secrets.token_hex(16)
        self.client = Client(enforce_csrf_checks=True, headers={"user-agent": BROWSER} | headers)

    def get(self, path="rank", **query):
        return self.client.get(f"/api/{path}", {"visitor": self.id} | query)

    def rank(self, **query):
        response = self.get(**query)
        assert response.status_code == 200, response.content
        page = response.json()
        assert RankedPage.model_validate(page, strict=True).model_dump() == page
        return page

    def post(self, *events):
        return self.client.post("/api/events", json.dumps({"visitor": self.id, "events": events}), "text/plain")

    def send(self, *events):
        return [each["reason"] or each["status"] for each in self.post(*events).json()["results"]]


def skus(page):
    return [product["sku"] for product in page["products"]]


def refuse_all(request):
    return False


def broken(*args, **kwargs):
    raise OperationalError("the database is away")


def test_a_product_comes_with_what_a_card_needs_and_never_its_cost():
    name = 'Mug "大" \\ </script>'
    (product,) = make_products(1, name=name, cost="3.21", image="/m.jpg")
    response = FrontEnd().get()
    assert response.json()["products"] == [
        {"id": str(product.pk), "sku": "P0000", "name": name, "price": 10, "category": "Shoes", "brand": "North"}
        | {"image": "/m.jpg", "url": product.url}
    ]
    assert "private" in response["Cache-Control"] and not response.cookies


def test_a_warm_process_ranks_with_no_sql(django_assert_num_queries):
    make_products(60)
    front = FrontEnd()
    front.rank()
    live._due = time.monotonic() + 60
    with django_assert_num_queries(0):
        assert len(skus(front.rank(cursor=front.rank()["next_cursor"]))) == 12
        assert skus(front.rank(sku="P0003")) == ["P0003"]


@pytest.mark.parametrize("visitor", ["", "a" * 32])
def test_cursors_walk_every_product_once_while_products_change(visitor):
    make_products(50)
    front = FrontEnd()
    first = page = front.rank(size=7, visitor=visitor)
    seen = skus(page)
    assert skus(front.rank(size=7, cursor=first["cursor"])) == seen
    hidden, cheaper = sorted({f"P{number:04}" for number in range(50)} - set(seen))[:2]
    Rule.objects.create(kind="hide", item=item(hidden))
    Product.objects.filter(sku=cheaper).update(price="0.99")
    catch_up()
    prices = {}
    while page["next_cursor"]:
        page = front.rank(size=7, visitor=visitor, cursor=page["next_cursor"])
        assert page["first_slot"] == len(seen)
        seen += skus(page)
        prices |= {product["sku"]: product["price"] for product in page["products"]}
    assert len(seen) == len(set(seen)) == 49 and hidden not in seen and prices[cheaper] == 0.99
    assert front.rank(cursor="stale")["restarted"]


def test_a_listing_can_be_a_category_or_given_products():
    products = make_products(12)
    front = FrontEnd()
    assert sorted(skus(front.rank(category=" hats"))) == ["P0001", "P0005", "P0009"]
    assert sorted(skus(front.rank(sku=["P0002", "none"], product=[products[4].pk, "x"]))) == ["P0002", "P0004"]
    assert skus(front.rank(sku="none")) == skus(front.rank(category="none")) == []


def test_a_product_answers_only_to_the_sku_that_it_has_now():
    make_products(2)
    front = FrontEnd()
    front.rank()
    Product.objects.filter(sku="P0000").update(sku="NEW")
    catch_up()
    assert (skus(front.rank(sku="P0000")), skus(front.rank(sku="NEW"))) == ([], ["NEW"])


@pytest.mark.parametrize(
    ("query", "cause"),
    [({"size": 64}, "size"), ({"size": "many"}, "size"), ({"visitor": "me"}, "visitor"), ({"sku": ["A"] * 201}, "sku")],
)
def test_a_wrong_parameter_is_named(query, cause):
    response = FrontEnd().get(**query)
    assert response.status_code == 422 and response.json()["error"].startswith(f"{cause}: ")


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["size", "category", "sku", "product", "visitor", "other"]),
            st.sampled_from(["", "2", "3 ", "99", "hats", "Ha ts", "P0001", "P0002", "a&b=c", "é", "\0"]),
        ),
        max_size=4,
    )
)
def test_the_shortcut_answers_as_ninja_would(pairs):
    if not Product.objects.exists():
        RankingSettings(order="own").save()
        make_products(8)
    address = f"/api/rank?{urlencode(pairs)}"
    (slow,) = (each.callback for each in endpoints.ninja.urls[0] if each.name == "rank")
    answers = [json.loads(each.content) for each in (Client().get(address), slow(RequestFactory().get(address)))]
    assert answers[0].get("products") == answers[1].get("products") and answers[0].get("error") == answers[1].get(
        "error"
    )


@pytest.mark.parametrize("direct", [False, True])
def test_the_optional_middleware_skips_the_resolver_and_changes_no_answer(settings, direct):
    middleware = "ranker.headless.middleware.RankMiddleware"
    settings.MIDDLEWARE = [each for each in settings.MIDDLEWARE if each != middleware] + [middleware] * direct
    settings.ENDCAP_CORS_ORIGINS = [FRONT]
    make_products(2)
    front = FrontEnd(origin=FRONT)
    response = front.get(visitor="cookie")
    assert (response.wsgi_request.resolver_match is None) == direct
    assert len(response.json()["products"]) == 2 and "endcap" in response.cookies
    assert "private" in response["Cache-Control"] and response["Access-Control-Allow-Origin"] == FRONT
    assert (front.get(size=0).status_code, front.client.post("/api/rank").status_code) == (422, 405)


def test_events_count_once_and_a_bad_one_spoils_no_other():
    make_products(5)
    front = FrontEnd()
    page, others = front.rank(), FrontEnd().rank()
    good = {"token": page["token"], "seen": [0, 1], "clicked": [1], "seconds": 12}
    batch = [{"token": others["token"], "seen": [0]}, 7, {"token": page["token"], "seen": [5]}, good]
    for _ in range(3):
        assert front.send(*batch) == ["bad_token", "malformed", "malformed", "stored"]
    refreshed()
    counts = [(figures_of(sku)["views"], figures_of(sku)["clicks"]) for sku in skus(page)]
    assert counts == [(1, 0), (1, 1), (0, 0), (0, 0), (0, 0)]


def test_batches_past_the_limits_are_refused_whole(monkeypatch):
    make_products(1)
    front = FrontEnd()
    event = {"token": front.rank()["token"], "seen": [0]}
    assert "at most 50" in front.post(*[event] * 51).json()["error"]
    assert front.post(event | {"padding": "x" * 70_000}).status_code == 413
    assert front.client.post("/api/events", "[" * 50_000, "text/plain").status_code == 400
    monkeypatch.setattr(limits, "VISITOR_BURST", 0)
    assert front.post(event).status_code == 429
    assert not PageView.objects.exists()


def test_a_crawler_gets_products_and_counts_for_nothing():
    make_products(3)
    bot = FrontEnd(**{"user-agent": "Mozilla/5.0 (compatible; Googlebot/2.1)"})
    assert bot.send({"token": bot.rank()["token"], "seen": [0]}) == ["crawler"]
    assert not PageView.objects.exists()


@pytest.mark.parametrize("how", ["no id", "global privacy control", "consent hook"])
def test_without_consent_the_page_is_ranked_and_nothing_is_set_or_stored(how, settings):
    make_products(60)
    lifecycle.start_holdout()
    catch_up()
    front = FrontEnd()
    earlier = front.rank()
    if how == "no id":
        front.id = ""
    elif how == "consent hook":
        settings.ENDCAP_CONSENT = f"{__name__}.refuse_all"
    else:
        front.client.defaults["HTTP_SEC_GPC"] = "1"
    page = front.rank(memo=earlier["memo"])
    assert page["token"] is page["exposure"] is page["memo"] is None
    assert skus(page) != skus(front.rank())
    assert len({*skus(page), *skus(front.rank(cursor=page["next_cursor"]))}) == 60
    assert "data-endcap-token" not in front.get("grid").text
    events = {"token": earlier["token"], "seen": [0]}, {"exposure": earlier["exposure"]}
    assert front.send(*events) == ["no_consent"] * 2
    assert not front.client.cookies
    assert not any(model.objects.exists() for model in (PageView, Participant, LeftOut))


def test_the_memo_keeps_a_visitor_in_their_variant_when_the_shares_change():
    make_products(20)
    holdout = lifecycle.start_holdout("own", percent=99)
    catch_up()
    own = [f"P{number:04}" for number in range(20)]
    pages = {front: front.rank() for front in (FrontEnd() for _ in range(10))}
    held = {front: page for front, page in pages.items() if skus(page) == own}
    for variant, share in zip(holdout.variants.all(), (1, 999), strict=True):
        variant.share = share
        variant.save()
    lifecycle.edited(Experiment.objects.get())
    catch_up()
    assert held and all(skus(front.rank(memo=page["memo"])) == own for front, page in held.items())
    assert any(skus(front.rank()) != own for front in held)
    front, page = held.popitem()
    assert front.send({"exposure": page["exposure"]}) == ["stored"] and Participant.objects.get().variant == 0
    assert not front.client.cookies


def test_on_its_own_site_the_api_can_use_endcaps_cookie(shopper):
    make_products(3)
    page = shopper.client.get("/api/rank?visitor=cookie").json()
    body = {"visitor": "cookie", "events": [{"token": page["token"], "seen": [0]}]}
    assert shopper.client.post("/api/events", body, "application/json").json()["results"][0]["status"] == "stored"
    shopper.buy(skus(page)[0])
    refreshed()
    assert figures_of(skus(page)[0])["sales"] == 1


def test_with_the_database_away_rank_answers_from_memory_and_events_ask_to_be_sent_again():
    make_products(5)
    front = FrontEnd()
    front.rank()
    Product.objects.update(name="Renamed")
    catch_up()
    live.current(time.time())
    with connection.execute_wrapper(broken):
        page = front.rank()
        assert len(skus(page)) == 5
        assert front.post({"token": page["token"], "seen": [0]}).status_code == 503
        forget()
        assert front.get().status_code == 503


def test_when_ranking_fails_the_api_gives_the_shops_own_order_untracked(monkeypatch):
    make_products(3)
    front = FrontEnd()
    usual = sorted(front.rank()["products"], key=lambda product: product["sku"])
    forget()
    monkeypatch.setattr("ranker.serving.live._read", broken)
    page = front.rank()
    assert page["products"] == usual and page["token"] is None


def test_cors_is_closed_until_an_origin_is_listed(settings):
    def allowed(origin, path="rank", method="get"):
        response = getattr(Client(headers={"origin": origin}), method)(f"/api/{path}")
        assert "Access-Control-Allow-Credentials" not in response
        return response.get("Access-Control-Allow-Origin")

    assert allowed(FRONT) is allowed(FRONT, "events", "options") is None
    settings.ENDCAP_CORS_ORIGINS = [FRONT]
    assert allowed(FRONT) == allowed(FRONT, "grid") == allowed(FRONT, "events", "options") == FRONT
    assert allowed(FRONT, "rank?size=0") == FRONT
    assert {allowed(other) for other in ("null", f"{FRONT}.example.org", FRONT[:-1], "http://shop.example.com")} == {
        None
    }
    assert allowed(FRONT, "orders", "options") is allowed(FRONT, "orders", "post") is None
    assert "Origin" in Client().get("/api/rank")["Vary"]


def test_there_is_a_schema_and_no_page_that_loads_from_elsewhere(client):
    paths = client.get("/api/openapi.json").json()["paths"]
    keyed = {path for path, methods in paths.items() if all(each.get("security") for each in methods.values())}
    assert paths.keys() - keyed == {"/api/rank", "/api/grid", "/api/events", "/api/variant", "/api/banner"}
    assert keyed >= {"/api/orders", "/api/refunds", "/api/products", "/api/goals"}
    assert client.get("/api/docs").status_code == 404
