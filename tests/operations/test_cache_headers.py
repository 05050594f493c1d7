import pytest

from tests.helpers import make_products
from tests.shop.customers import Customer


@pytest.mark.django_db
def test_no_page_with_a_basket_in_its_header_may_be_kept_by_a_cdn():
    (product,) = make_products(1)
    customer = Customer()
    order = customer.buy(product)
    customer.add(product)
    for path in ("/", "/category/Shoes/", "/categories/", product.url, "/basket/", "/checkout/", order):
        assert "private" in customer.client.get(path).headers.get("Cache-Control", ""), path
