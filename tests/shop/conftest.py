from decimal import Decimal

import pytest

from shop.models import Product, Variant
from tests.helpers import catch_up
from tests.shop.customers import Customer


@pytest.fixture
def customer():
    return Customer()


@pytest.fixture
def mug(db):
    product = Product.objects.create(sku="MUG", name="Mug", price=Decimal("12.50"), stock=5, category="Kitchen")
    catch_up()
    return product


@pytest.fixture
def shirt(db):
    product = Product.objects.create(sku="SHIRT", name="Shirt", price=1, stock=0, category="Clothes")
    for name, price, stock in [("S", 20, 2), ("M", 25, None), ("L", 5, 0)]:
        Variant.objects.create(product=product, name=name, sku=f"SHIRT-{name}", price=price, stock=stock)
    catch_up()
    return product
