import pytest

from shop.demo.products import create_products
from shop.models import Order, Product
from tests.helpers import catch_up, make_products
from tests.shop.customers import DETAILS

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def check_out(tab):
    tab.get_by_role("link", name="Checkout").click()
    tab.get_by_label("Full name").fill(DETAILS["name"])
    tab.get_by_label("Email").fill(DETAILS["email"])
    tab.get_by_label("Delivery address").fill(DETAILS["address"])
    tab.get_by_role("button", name="Place order").click()
    tab.wait_for_url("**/orders/*/")


def test_a_shopper_without_javascript_can_buy_and_back_does_not_order_again(new_tab, live_server, shirt):
    tab = new_tab(java_script_enabled=False)
    tab.goto(live_server.url)
    tab.get_by_role("link", name="Shirt").click()
    tab.get_by_label("M $25.00").check()
    tab.get_by_role("button", name="Add to basket").click()
    tab.get_by_label("Quantity of Shirt – M").fill("3")
    with tab.expect_navigation():
        tab.get_by_role("button", name="Update").click()
    check_out(tab)
    assert "3 × Shirt – M" in tab.inner_text("main")
    tab.go_back()
    assert "Your basket is empty" in tab.inner_text("main")
    assert Order.objects.get().total == 75


def test_awkward_text_fits_a_small_phone_and_nothing_loads_from_elsewhere(new_tab, live_server):
    for number, name in enumerate(["W" * 255, "قميص قطني بأكمام طويلة " * 10]):
        make_products(2, start=2 * number, name=name, brand=name, category=name, price=1234567, image="/broken.png")
    tab, requested = new_tab(viewport={"width": 320, "height": 640}), []
    tab.on("request", lambda request: requested.append(request.url))

    def fits():
        tab.wait_for_load_state()
        return tab.evaluate("document.documentElement.scrollWidth") == 320

    for path in ["/", "/categories/", f"/category/{'W' * 255}/", "/missing/", Product.objects.first().url]:
        tab.goto(live_server.url + path)
        assert fits(), path
    tab.get_by_role("button", name="Add to basket").click()
    tab.wait_for_url("**/basket/")
    assert fits()
    tab.goto(live_server.url + "/checkout/")
    assert fits()
    tab.goto(live_server.url + "/basket/")
    check_out(tab)
    assert fits()
    assert all(url.startswith(live_server.url) for url in requested)


def test_every_demo_picture_on_the_homepage_is_drawn(tab, live_server):
    create_products(48)
    catch_up()
    tab.goto(live_server.url)
    load = "images => Promise.all(images.map(image => (image.loading = 'eager', image.decode().then(() => true))))"
    assert tab.eval_on_selector_all("[data-product] img", load) == [True] * 48
