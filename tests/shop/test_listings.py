import re
from urllib.parse import quote

import pytest
from django.db import OperationalError, connection
from django.test import Client

from ranker.serving import rank as ranking
from ranker.serving.live import live
from shop.models import Product
from tests.helpers import catch_up, make_products

pytestmark = pytest.mark.django_db


def test_a_warm_listing_runs_no_sql_and_no_template(shopper, django_assert_num_queries):
    make_products(300)
    for url in ["/", "/category/Shoes/", shopper.open().next]:
        shopper.open(url)
        live._due = float("inf")
        with django_assert_num_queries(0):
            page = shopper.open(url)
        assert len(page.skus) == 48
        assert page.response.templates == []


def test_a_listing_lets_back_work_and_keeps_out_of_shared_caches(shopper):
    make_products(3)
    response = shopper.open().response
    assert response["Cache-Control"] == "private, no-cache"
    assert "Vary" not in response
    assert set(response.cookies) == {"endcap"}


def test_next_links_walk_a_whole_category_once(shopper):
    make_products(400)
    pages = [shopper.open("/category/Hats/")]
    while pages[-1].next:
        pages.append(shopper.open(pages[-1].next))
    skus = [sku for page in pages for sku in page.skus]
    assert sorted(skus) == [f"P{number:04}" for number in range(1, 400, 4)]
    assert "Products 97–100" in pages[-1].response.text


def test_a_bad_link_restarts_politely(shopper):
    make_products(3)
    page = shopper.open("/?cursor=<b>nonsense")
    assert len(page.skus) == 3
    assert "That link has expired" in page.response.text
    assert "That link has expired" not in shopper.open().response.text


def test_an_empty_shop_says_so(shopper):
    assert "Nothing on the shelves yet" in shopper.open().response.text
    assert "No categories yet" in shopper.open("/categories/").response.text


@pytest.mark.parametrize("name", ["Tea / Coffee", "50% off?", "أحذية", "<b>&</b>", "a#b", "{{ gap }}", "..", "a\nb"])
def test_any_category_name_has_a_page_that_its_link_reaches(shopper, name):
    make_products(2, category=name)
    make_products(2, start=2, category="Other")
    links = re.findall(r'href="(/category/[^"]*)"', shopper.open("/categories/").response.text)
    (link,) = {link.replace("&amp;", "&") for link in links} - {"/category/Other/"}
    assert "/../" not in link
    page = shopper.open(link)
    assert sorted(page.skus) == ["P0000", "P0001"]
    assert "<b>&</b>" not in page.response.text


def test_another_spelling_of_a_category_leads_to_it_and_an_unknown_one_is_not_found(client):
    make_products(4)
    assert ">Shoes</h1>" in client.get("/category/shoes/").text
    missing = client.get(f"/category/{quote('no such')}/")
    assert missing.status_code == 404
    assert "We cannot find that page" in missing.text


def test_the_menu_holds_the_largest_categories_and_follows_the_catalogue(shopper):
    for number in range(12):
        make_products(number + 1, start=number * 20, category=f"Aisle {number:02}")
    assert re.findall(r">Aisle (\d+)<", shopper.open().response.text) == [f"{number:02}" for number in range(4, 12)]
    make_products(30, start=500, category="Brand new")
    assert "Brand new" in shopper.open().response.text
    assert "Aisle 00" in shopper.open("/categories/").response.text


def test_a_product_with_variants_is_one_card_at_its_lowest_price_in_stock(shopper, shirt):
    page = shopper.open()
    assert page.skus == ["SHIRT"]
    assert "From $20.00" in page.response.text
    shirt.variants.update(stock=0)
    catch_up()
    assert shopper.open().skus == []
    assert "Sold out" in shopper.open(shirt.url).response.text


def test_an_unpublished_product_has_no_card_and_no_page(shopper, mug):
    Product.objects.update(published=False)
    catch_up()
    assert shopper.open().skus == []
    assert shopper.client.get(mug.url).status_code == 404


def test_markup_and_script_addresses_stay_inert(customer):
    text = '"><script>alert(1)</script>'
    (product,) = make_products(1, sku=text, name=text, brand=text, description=text, image="javascript:alert(1)")
    customer.add(product)
    pages = [customer.client.get(url) for url in ["/", product.url, "/basket/", "/checkout/"]]
    pages.append(customer.client.get(customer.submit(customer.open_checkout() | {"address": text}).url))
    for page in pages:
        assert "&lt;script&gt;" in page.text
        assert "<script>" not in page.text
        assert "javascript:" not in page.text


def test_each_visitor_sees_their_own_basket_count(customer, mug):
    customer.add(mug, 3)
    assert '<span class="badge">3</span>' in customer.client.get("/").text
    assert "badge" not in Client().get("/").text


def test_only_a_simulated_shop_is_labelled_simulated(shopper):
    make_products(1)
    assert "simulated" not in shopper.open().response.text
    (product,) = make_products(1, start=1, simulated=True)
    assert all("simulated" in shopper.open(url).response.text for url in ["/", product.url, "/basket/"])


def test_listings_work_while_the_ranker_fails(shopper, monkeypatch):
    make_products(60)
    monkeypatch.setattr(ranking, "rank", lambda *args: 1 / 0)
    assert len(shopper.open(shopper.open().next).skus) == 12
    assert len(shopper.open("/category/Hats/").skus) == 15


def test_without_a_database_listings_work_and_other_pages_apologise(mug):
    def refuse(*args):
        raise OperationalError("down")

    client = Client(raise_request_exception=False)
    client.get("/")
    with connection.execute_wrapper(refuse):
        assert 'data-product="MUG"' in client.get("/category/Kitchen/").text
        failed = client.get(mug.url)
    assert failed.status_code == 500
    assert "Something went wrong on our side" in failed.text
