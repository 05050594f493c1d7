"""Each wrong setting is reported once, with how to mend it."""

import pytest
from django.db import connection
from django.http import HttpResponse
from django.urls import include, path, re_path

from ranker import api
from ranker.checks import check_host
from shop.catalogue import ShopCatalogue
from shop.models import Order, Product


class Undescribed(api.Catalogue):
    pass


class Urls:
    def __init__(self, *patterns):
        self.urlpatterns = patterns


class Elsewhere:
    def db_for_write(self, model, **hints):
        return "other" if model is Product else None


def templates(**sources):
    loaders = [("django.template.loaders.locmem.Loader", sources), "django.template.loaders.app_directories.Loader"]
    return [{"BACKEND": "django.template.backends.django.DjangoTemplates", "OPTIONS": {"loaders": loaders}}]


def assert_reports(code, words):
    (problem,) = check_host()
    assert problem.id == f"ranker.{code}" and problem.hint and words in f"{problem.msg} {problem.hint}"


def test_the_storefront_passes_without_touching_the_database():
    assert check_host() == []


@pytest.mark.parametrize(
    ("name", "value", "code", "words"),
    [
        ("ENDCAP_PRODUCT_MODEL", "", "E001", "app_label.Model"),
        ("ENDCAP_PRODUCT_MODEL", "shop.Prodct", "E002", 'Did you mean "shop.Product"?'),
        ("ENDCAP_PRODUCT_MODEL", "shop.models.Product", "E002", 'Did you mean "shop.Product"?'),
        ("ENDCAP_PRODUCT_MODEL", Product, "E002", "app_label.Model"),
        ("DATABASE_ROUTERS", [Elsewhere()], "E003", "DATABASE_ROUTERS"),
        ("ENDCAP_CATALOGUE", "", "E004", "Subclass ranker.api.Catalogue"),
        ("ENDCAP_CATALOGUE", "shop.nowhere.Catalogue", "E005", "shop.nowhere"),
        ("ENDCAP_CATALOGUE", f"{__name__}.Undescribed", "E005", "abstract"),
        ("ENDCAP_CATALOGUE", "builtins.dict", "E005", "not a Catalogue"),
        ("ENDCAP_CATALOGUE", ShopCatalogue, "E005", "myapp.ranking.MyCatalogue"),
        ("TEMPLATES", [], "E008", "APP_DIRS"),
        ("TEMPLATES", templates(**{"shop/card.html": "{% nonsense %}"}), "E009", "nonsense"),
        ("TEMPLATES", templates(**{"shop/card.html": "<li>{% csrf_token %}</li>"}), "W010", "shared_cards = False"),
        ("TEMPLATES", templates(**{"shop/card.html": "{{ request.currency }}"}), "W010", "uses request"),
        ("MIDDLEWARE", ["django.middleware.common.CommonMiddleware"], "E011", "ranker.middleware.EndcapMiddleware"),
        ("ROOT_URLCONF", Urls(), "E012", 'include("ranker.urls")'),
        ("ROOT_URLCONF", Urls(re_path("", HttpResponse), path("", include("ranker.urls"))), "E013", "above"),
        ("STATIC_URL", None, "E014", "STATIC_URL ="),
        ("ENDCAP_CONSENT", "shop.nowhere", "E015", "True or False"),
        ("ENDCAP_CONSENT", "string.digits", "E015", "not a function"),
        ("ENDCAP_CONSENT", True, "E015", "True or False"),
        ("ENDCAP_CATALOG", "x", "W016", 'Did you mean "ENDCAP_CATALOGUE"?'),
        ("ENDCAP_FLAVOUR", "x", "W016", "ENDCAP_PAGE_SIZE"),
        ("ENDCAP_PAGE_SIZE", 64, "E017", "whole number from 1 to 63"),
        ("ENDCAP_PAGE_SIZE", "24", "E017", "without quotes"),
        ("ENDCAP_REFRESH_SECONDS", float("nan"), "E017", "ENDCAP_REFRESH_SECONDS"),
        ("ENDCAP_OBSERVE_ONLY", "False", "E017", "True or False"),
        ("ENDCAP_RETENTION_DAYS", 2, "E018", "Raise ENDCAP_RETENTION_DAYS"),
        ("ENDCAP_COOKIE_DAYS", 1, "E018", "Raise ENDCAP_COOKIE_DAYS"),
        ("ENDCAP_CORS_ORIGINS", "https://shop.example.com", "E019", "a list"),
        ("ENDCAP_CORS_ORIGINS", ["https://shop.example.com/"], "E019", "no path"),
        ("ENDCAP_CORS_ORIGINS", ["http://localhost:3000", "*"], "E019", "'*'"),
        ("ENDCAP_TRUSTED_PROXIES", ["10.0.0.0/8", "proxy"], "E019", "'proxy'"),
    ],
)
def test_a_wrong_setting_says_how_to_mend_it(settings, name, value, code, words):
    setattr(settings, name, value)
    assert_reports(code, words)


@pytest.mark.parametrize(
    ("name", "value", "code", "words"),
    [
        ("products", lambda self: [], "E006", "queryset of shop.Product"),
        ("products", lambda self: Order.objects.all(), "E006", "queryset of shop.Product"),
        ("products", lambda self: Product.objects.all()[:9], "E006", "unsliced"),
        ("products", lambda self: Product.objects.filter(live=True), "E006", "'live'"),
        ("related_models", ["shop.Varient"], "E007", 'Did you mean "shop.Variant"?'),
        ("related_models", "shop.Variant", "E007", "related_models = ["),
        ("card_template", "nowhere.html", "E009", "nowhere.html"),
    ],
)
def test_a_wrong_catalogue_says_how_to_mend_it(monkeypatch, name, value, code, words):
    monkeypatch.setattr(ShopCatalogue, name, value)
    assert_reports(code, words)


def test_what_only_looks_wrong_passes(db, monkeypatch, settings):
    card = "<li>For the user, on request: {{ product.user }} {% url 'request-quote' %}</li>"
    settings.TEMPLATES = templates(**{"shop/card.html": card})
    monkeypatch.setattr(ShopCatalogue, "products", lambda self: Product.objects.filter(pk=Order.objects.get().pk))
    assert check_host() == []


@pytest.mark.parametrize(
    ("vendor", "code", "words"), [("mysql", "E020", "PostgreSQL"), ("sqlite", "W021", "IMMEDIATE")]
)
def test_an_unfit_database_is_reported(monkeypatch, vendor, code, words):
    monkeypatch.setattr(connection, "vendor", vendor)
    monkeypatch.setitem(connection.settings_dict, "OPTIONS", {})
    assert_reports(code, words)
