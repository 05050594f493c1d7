from xml.etree import ElementTree

import pytest

from shop.demo.kinds import kinds
from shop.demo.products import create_products
from shop.models import Product

pytestmark = pytest.mark.django_db


def test_demo_products_are_valid_on_sale_and_all_different():
    create_products(1200)
    products = list(Product.objects.with_options())
    assert len({product.name for product in products}) == len({product.image for product in products}) == 1200
    for product in products:
        product.clean_fields()
        assert product.simulated and product.offer.available and 0 < product.cost < product.price


def test_every_kind_has_a_well_formed_picture_and_nothing_else_has(client):
    for kind in kinds():
        assert ElementTree.fromstring(client.get(f"/demo-pictures/{kind}/sage/dotted.svg").content).tag.endswith("svg")
    assert client.get("/demo-pictures/mug/sage/unknown.svg").status_code == 404
