"""Django REST framework gives its views a wrapper, which passes on reads to the request but keeps writes."""

import pytest
from django.http import JsonResponse
from django.urls import include, path
from django.views.decorators.cache import cache_page

from ranker import api
from ranker.models import PageView, Sale
from tests.helpers import Shopper, figures_of, make_products, refreshed

pytestmark = [pytest.mark.django_db, pytest.mark.urls(__name__)]


class Wrapper:
    def __init__(self, request):
        self._request = request

    def __getattr__(self, name):
        return getattr(self._request, name)


@cache_page(600)
def ranked(request):
    return JsonResponse({"token": api.rank(Wrapper(request)).token})


def buy(request, key):
    return JsonResponse({"stored": api.record_sale(Wrapper(request), line_id=1, product=key)})


def erase(request):
    api.erase_visitor(Wrapper(request))
    return JsonResponse({})


urlpatterns = [path("ranked", ranked), path("buy/<key>", buy), path("erase", erase), path("", include("shop.urls"))]


def test_a_ranked_answer_is_private_and_its_token_counts(shopper):
    make_products(1)
    response = shopper.client.get("/ranked")
    assert response["Cache-Control"] == "private, no-cache"
    assert Shopper().client.get("/ranked").json() != response.json()
    assert shopper.send({"token": response.json()["token"], "seen": [0]}).status_code == 200


def test_a_sale_is_stored_and_credited(shopper):
    (product,) = make_products(1)
    shopper.see("P0000")
    assert shopper.client.post(f"/buy/{product.pk}").json() == {"stored": True}
    refreshed()
    assert figures_of("P0000")["sales"] == 1


def test_a_staff_order_is_left_out(admin_client):
    (product,) = make_products(1)
    assert admin_client.post(f"/buy/{product.pk}").json() == {"stored": True}
    assert not Sale.objects.exists()


@pytest.mark.parametrize("cookie", ["endcap", "endcap_visitor"])
def test_erasing_removes_the_rows_of_each_cookie_that_it_deletes(shopper, client, cookie):
    make_products(1)
    shopper.see("P0000")
    client.cookies[cookie] = shopper.id
    assert client.post("/erase").cookies[cookie]["max-age"] == 0
    assert not PageView.objects.exists()
