"""The Oscar guide, word for word, on a stock django-oscar project with Endcap installed from its wheel."""

import re

import pytest

from tests.hosts.guides import ranking

pytestmark = [pytest.mark.slow, pytest.mark.browser]

# What Oscar's own instructions have every new project set, with guest checkout allowed.
SETTINGS = """
import oscar
from oscar.defaults import *

INSTALLED_APPS = [*oscar.INSTALLED_APPS, "sorl.thumbnail"]
SITE_ID = 1
MIDDLEWARE += ["oscar.apps.basket.middleware.BasketMiddleware"]
TEMPLATES[0]["OPTIONS"]["context_processors"] += [
    "oscar.apps.search.context_processors.search_form",
    "oscar.apps.checkout.context_processors.checkout",
    "oscar.apps.communication.notifications.context_processors.notifications",
    "oscar.core.context_processors.metadata",
]
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}
DATABASES["default"]["ATOMIC_REQUESTS"] = True
MEDIA_ROOT, MEDIA_URL = BASE_DIR / "media", "/media/"
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
OSCAR_ALLOW_ANON_CHECKOUT = True
OSCAR_INITIAL_ORDER_STATUS = OSCAR_INITIAL_LINE_STATUS = "Pending"
OSCAR_ORDER_STATUS_PIPELINE = {"Pending": ("Cancelled",), "Cancelled": ()}
"""
URLS = """
from django.apps import apps
from django.conf import settings
from django.conf.urls.static import static
from django.urls import include

urlpatterns += [path("i18n/", include("django.conf.urls.i18n"))]
urlpatterns += [path("", include(apps.get_app_config("oscar").urls[0]))]
urlpatterns += static(settings.MEDIA_URL, document_root=settings.MEDIA_ROOT)
"""
STOCK = """
from django.contrib.auth.models import User
from oscar.apps.address.models import Country
from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.test.factories import create_product

User.objects.create_superuser("boss", "boss@example.com", "boss")
Country.objects.create(iso_3166_1_a2="GB", printable_name="United Kingdom", is_shipping_country=True)
for number in range(7):
    create_product(upc=f"B{number}", title=f"Book {number}", price=5 + number, num_in_stock=9)
create_product(title="Sold out", price=5, num_in_stock=0)
create_product(title="Private", price=5, num_in_stock=9, is_public=False)
shirt = create_product(upc="SHIRT", title="Shirt", structure="parent")
shirt.categories.add(create_from_breadcrumbs("Clothes"))
create_product(title="Shirt, large", parent=shirt, structure="child", price=20, num_in_stock=1)
"""
CANCEL = """
from oscar.apps.order.models import Order

order = Order.objects.get()
order.set_status("Cancelled")
order.lines.get().stockrecord.cancel_allocation(1)
"""
LEARN = "python manage.py refresh_ranking && python manage.py export_ranking"


def titles(tab):
    return tab.locator("[data-endcap-cards] h3").all_inner_texts()


def check_out(tab, address):
    tab.goto(f"{address}/checkout/")
    tab.fill("#id_username", "guest@example.com")
    tab.click("form.card [type=submit]")
    for field, text in {"first_name": "A", "last_name": "Guest", "line1": "1 Road", "line4": "Town"}.items():
        tab.fill(f"#id_{field}", text)
    tab.fill("#id_postcode", "N1 1AA")
    tab.click("#new_shipping_address button[type=submit]")
    tab.click("#view_preview")
    tab.click("#place-order")
    tab.wait_for_url("**/thank-you/")


def test_oscar_is_ranked_credits_the_parent_takes_back_a_cancellation_and_edits_priors(reader, new_tab):
    reader.shell(
        "python3 -m venv .venv && . .venv/bin/activate\n"
        'pip install "django-oscar[sorl-thumbnail]==4.2.*" "django<6"\n'
        "django-admin startproject mysite ."
    )
    reader.edit("Add to the end of", reader.folder / "mysite/settings.py", SETTINGS)
    reader.edit("Add to the end of", reader.folder / "mysite/urls.py", URLS)
    reader.shell("python manage.py migrate")
    reader.python(STOCK)

    def browse(address):
        tab, other = new_tab(viewport={"width": 1280, "height": 1400}), new_tab()
        orders = set()
        for _ in range(3):
            other.goto(address)
            orders.add(tuple(titles(other)))
        assert len(orders) > 1
        assert {frozenset(order) for order in orders} == {frozenset({"Shirt", *(f"Book {n}" for n in range(7))})}
        other.close()

        with tab.expect_response("**/endcap/beacon"):
            tab.goto(address)
        tab.screenshot(path=reader.folder / "homepage.png")
        tab.click("h3 >> text=Shirt")
        tab.click("text=Shirt, large")
        tab.click("#add_to_basket_form [type=submit]")
        tab.wait_for_selector(".alert-success")
        check_out(tab, address)

        # A card's own form works, so its CSRF token is this visitor's. The last shirt is sold, so it has no card.
        tab.wait_for_timeout(1_100)
        tab.goto(address)
        assert len(titles(tab)) == 7 and "Shirt" not in titles(tab)
        tab.locator("[data-endcap-cards] button").first.click()
        tab.wait_for_selector(".alert-success")

    reader.follow("oscar.md", browse)

    rows = ranking(reader.shell(LEARN))
    shirt = rows["Shirt"]
    assert [shirt[name] for name in ("sku", "category", "sales", "revenue")] == ["SHIRT", "Clothes", "1", "20.00"]
    assert "Shirt, large" not in rows

    reader.python(CANCEL)
    with reader.serving() as address:
        tab = new_tab()
        tab.goto(f"{address}/admin/catalogue/product/")
        tab.fill("#id_username", "boss")
        tab.fill("#id_password", "boss")
        tab.click("[type=submit]")
        tab.click("a:text-is('Book 3')")
        tab.fill("#id_prior_rate", "300")
        tab.fill("#id_prior_worth", "100000")
        tab.click("[name=_save]")
        tab.wait_for_selector(".messagelist .success")
        tab.goto(f"{address}/admin/ranker/")
        for link in set(re.findall(r'href="(/admin/ranker/[^"]+)"', tab.content())):
            assert tab.goto(address + link).status == 200, link

        rows = ranking(reader.shell(LEARN))
        assert [rows["Shirt"][name] for name in ("views", "sales", "units")] == [shirt["views"], "0", "0"]
        tab.goto(address)
        assert titles(tab)[0] == "Book 3" and "Shirt" in titles(tab)
    reader.shell("python manage.py makemigrations ranker --check")
