"""System checks. Each says what is wrong with a host's settings, and how to mend it. None reads the database."""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import fields
from difflib import get_close_matches
from ipaddress import ip_network
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core import checks
from django.core.checks import CheckMessage, Error, Warning
from django.core.exceptions import ImproperlyConfigured
from django.db import connection, router
from django.db.models import QuerySet
from django.template import TemplateDoesNotExist, TemplateSyntaxError
from django.template.loader import get_template
from django.urls import NoReverseMatch, Resolver404, resolve, reverse
from django.urls.base import get_script_prefix
from django.utils.module_loading import import_string

from ranker.catalogue.host import Catalogue, catalogue, product_model
from ranker.conf import MAX_PAGE_SIZE, Conf, conf
from ranker.middleware import EndcapMiddleware
from ranker.models import Item

Problems = Iterator[CheckMessage]

MIDDLEWARE = "ranker.middleware.EndcapMiddleware"
# ENDCAP_HOME is the folder of Endcap's own storefront.
KNOWN = [f"ENDCAP_{field.name.upper()}" for field in fields(Conf)] + ["ENDCAP_HOME"]
# name -> (least, most, whether it must be whole)
RANGES = {
    "page_size": (1, MAX_PAGE_SIZE, True),
    "refresh_seconds": (0.1, 86_400, False),
    "attribution_days": (0.001, 365, False),
    "retention_days": (1, 3_650, True),
    "cookie_days": (1, 400, True),  # browsers keep a cookie no longer
    "new_visitors_per_hour": (1, 10**9, True),
}
ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[a-z0-9.\[\]:_-]+(?<!:80)(?<!:443)")
TEMPLATE_CODE = re.compile(r"{[{%].*?[%}]}")
PER_VISITOR = re.compile(r"""(?<![\w."'/-])(csrf_token|request|user|perms|LANGUAGE_CODE)\b(?!=)""")


def check_host(**_: Any) -> list[CheckMessage]:
    separate = (_names, _numbers, _lists, _consent, _middleware, _urls, _static, _database)
    found = [problem for check in separate for problem in check()]
    # Each of these needs the one before it to be right.
    stages: list[Callable[[], Problems]] = [_product_model, _catalogue, _products, _card]
    return found + next(filter(None, (list(stage()) for stage in stages)), [])


def register() -> None:
    checks.register(check_host, "endcap")


def _product_model() -> Problems:
    label = conf().product_model
    example = 'Set ENDCAP_PRODUCT_MODEL = "app_label.Model", such as "catalogue.Product", before you first migrate.'
    if not label:
        yield Error("ENDCAP_PRODUCT_MODEL is not set.", example, id="ranker.E001")
        return
    try:
        model = product_model()
    except (AttributeError, LookupError, ValueError):
        labels = [model._meta.label for model in apps.get_models() if model._meta.app_label != "ranker"]
        hint = _suggestion(str(label), labels) + example
        yield Error(f"ENDCAP_PRODUCT_MODEL is {label!r}, which is not an installed model.", hint, id="ranker.E002")
        return
    if router.db_for_write(model) != "default" or router.db_for_write(Item) != "default":
        hint = 'Make DATABASE_ROUTERS send the app "ranker" and the product model to "default".'
        yield Error("Endcap's tables and the products must be in the default database.", hint, id="ranker.E003")


def _catalogue() -> Problems:
    path = conf().catalogue
    hint = (
        "Subclass ranker.api.Catalogue, give it a describe(self, product) method that returns ranker.api.Facts, "
        'and set ENDCAP_CATALOGUE = "myapp.ranking.MyCatalogue".'
    )
    if not path:
        yield Error("ENDCAP_CATALOGUE is not set.", hint, id="ranker.E004")
        return
    try:
        usable = isinstance(catalogue(), Catalogue)
    except (AttributeError, ImportError, TypeError) as error:
        yield Error(f"ENDCAP_CATALOGUE is {path!r}, which cannot be used: {error}", hint, id="ranker.E005")
        return
    if not usable:
        yield Error(f"ENDCAP_CATALOGUE is {path!r}, which is not a Catalogue.", hint, id="ranker.E005")


def _products() -> Problems:
    host, model = catalogue(), product_model()
    try:
        # Building a queryset runs no SQL, but a host's method might.
        with connection.execute_wrapper(_no_sql):
            products = host.products()
    except _NeedsDatabase:
        products = model._default_manager.all()
    except Exception as error:
        products = error  # type: ignore[assignment]
    if not isinstance(products, QuerySet) or not issubclass(products.model, model) or products.query.is_sliced:
        hint = f"Return an unsliced queryset of {model._meta.label}, such as {model.__name__}.objects.all()."
        what = repr(products) if isinstance(products, Exception) else "something else"
        yield Error(f"The catalogue's products() must give a queryset, and gave {what}.", hint, id="ranker.E006")
    labels = [each._meta.label for each in apps.get_models()]
    for label in [host.related_models] if isinstance(host.related_models, str) else host.related_models:
        if isinstance(host.related_models, str) or str(label).lower() not in map(str.lower, labels):
            hint = _suggestion(str(label), labels) + 'Write related_models = ["app_label.Model"].'
            yield Error(f"The catalogue's related_models cannot use {label!r}.", hint, id="ranker.E007")


class _NeedsDatabase(Exception):
    pass


def _no_sql(*_: Any) -> None:
    raise _NeedsDatabase


def _card() -> Problems:
    host = catalogue()
    name = host.card_template
    try:
        get_template("ranker/grid.html")
    except TemplateDoesNotExist:
        hint = 'Set "APP_DIRS": True for DjangoTemplates in TEMPLATES, or add the app_directories loader.'
        yield Error("Endcap's own templates cannot be found.", hint, id="ranker.E008")
        return
    try:
        template: Any = get_template(name)
    except (TemplateDoesNotExist, TemplateSyntaxError) as error:
        hint = "Make that template render `product` as one element, or change the catalogue's card_template."
        yield Error(f"The card template {name!r} cannot be loaded: {error!r}", hint, id="ranker.E009")
        return
    code = " ".join(TEMPLATE_CODE.findall(getattr(template.template, "source", "")))
    if host.shared_cards and (found := PER_VISITOR.search(code)):
        message = f"The card template {name!r} uses {found[1]}, but shared cards are rendered once, for no visitor."
        yield Warning(message, "Set shared_cards = False on the catalogue, or take it out.", id="ranker.W010")


def _middleware() -> Problems:
    for path in settings.MIDDLEWARE:
        try:
            if issubclass(import_string(path), EndcapMiddleware):
                return
        except (ImportError, TypeError):
            continue  # a function, or a mistake that Django itself reports
    message = "Endcap's middleware is missing, so visitors get no id and a shared cache could keep a ranked page."
    yield Error(message, f'Add "{MIDDLEWARE}" to the end of MIDDLEWARE.', id="ranker.E011")


def _urls() -> Problems:
    if not getattr(settings, "ROOT_URLCONF", None):
        return
    line = 'path("", include("ranker.urls"))'
    try:
        url = reverse("endcap:beacon")
    except NoReverseMatch:
        hint = f"Add {line} to urlpatterns in {settings.ROOT_URLCONF}, outside any namespace."
        yield Error("Endcap's URLs are not included, so no view can be counted.", hint, id="ranker.E012")
        return
    try:
        taken = resolve("/" + url.removeprefix(get_script_prefix())).view_name != "endcap:beacon"
    except Resolver404:
        return  # under a language prefix that is not active here
    if taken:
        hint = f"Move {line} above the pattern that catches everything."
        yield Error(f"Another view answers at {url}, so no view can be counted.", hint, id="ranker.E013")


def _static() -> Problems:
    if not settings.STATIC_URL:
        hint = 'Set STATIC_URL = "static/", and serve the apps\' static files there.'
        yield Error("STATIC_URL is not set, so the tracking script has no address.", hint, id="ranker.E014")


def _consent() -> Problems:
    path = conf().consent
    try:
        if path and not callable(import_string(path)):
            raise ImportError("it is not a function")
    except (AttributeError, ImportError) as error:
        hint = 'Name a function from a request to True or False: ENDCAP_CONSENT = "myapp.consent.may_track".'
        yield Error(f"ENDCAP_CONSENT is {path!r}, which cannot be used: {error}", hint, id="ranker.E015")


def _names() -> Problems:
    for name in dir(settings):
        if name.startswith("ENDCAP_") and name not in KNOWN:
            hint = _suggestion(name, KNOWN, cutoff=0.75) or f"Remove it. The settings are {', '.join(KNOWN[:-1])}."
            yield Warning(f"{name} is not one of Endcap's settings, so it does nothing.", hint, id="ranker.W016")


def _numbers() -> Problems:
    wrong = False
    for name, (least, most, whole) in RANGES.items():
        value = getattr(conf(), name)
        if type(value) not in ((int,) if whole else (int, float)) or not least <= value <= most:
            wrong = True
            hint = f"Set it to a {'whole ' * whole}number from {least:,} to {most:,}, without quotes."
            yield Error(f"ENDCAP_{name.upper()} is {value!r}.", hint, id="ranker.E017")
    if not isinstance(conf().observe_only, bool):
        hint = "Set it to True or False, without quotes."
        yield Error(f"ENDCAP_OBSERVE_ONLY is {conf().observe_only!r}.", hint, id="ranker.E017")
    if wrong:
        return
    for name, loss in (("retention_days", "views would be deleted"), ("cookie_days", "visitors would be forgotten")):
        if getattr(conf(), name) < conf().attribution_days:
            setting = f"ENDCAP_{name.upper()}"
            message = f"{setting} is under ENDCAP_ATTRIBUTION_DAYS, so {loss} while they can still earn a sale."
            hint = f"Raise {setting} to {conf().attribution_days:g} or more, or shorten ENDCAP_ATTRIBUTION_DAYS."
            yield Error(message, hint, id="ranker.E018")


def _lists() -> Problems:
    origin = 'origins as browsers send them, in lower case with no path and no *: ["https://shop.example.com"]'
    lists: list[tuple[str, Callable[[str], object], str]] = [
        ("cors_origins", ORIGIN.fullmatch, origin),
        ("trusted_proxies", _is_network, 'addresses or networks: ["10.0.0.0/8"]'),
    ]
    for name, valid, wanted in lists:
        values = getattr(conf(), name)
        is_list = isinstance(values, list | tuple | set)
        for value in values if is_list else [values]:
            if not (is_list and isinstance(value, str) and valid(value)):
                yield Error(
                    f"ENDCAP_{name.upper()} cannot use {value!r}.", f"Give a list of {wanted}.", id="ranker.E019"
                )


def _is_network(text: str) -> bool:
    try:
        ip_network(text)
    except ValueError:
        return False
    return True


def _database() -> Problems:
    if connection.vendor not in ("postgresql", "sqlite"):
        hint = 'Use PostgreSQL or SQLite as DATABASES["default"]: Endcap counts with their kind of upsert.'
        yield Error(f"Endcap does not run on {connection.display_name}.", hint, id="ranker.E020")
    elif connection.vendor == "sqlite":
        mode = connection.settings_dict["OPTIONS"].get("transaction_mode") or ""
        if mode.upper() not in ("IMMEDIATE", "EXCLUSIVE"):
            message = 'SQLite may answer "database is locked" when a checkout meets a page view or a refresh.'
            hint = 'Set DATABASES["default"]["OPTIONS"] = {"transaction_mode": "IMMEDIATE", "timeout": 20}.'
            yield Warning(message, hint, id="ranker.W021")


def refuse_shadowing() -> None:
    """Endcap's storefront is also called `shop`. It comes last on the path, but beats a folder with no __init__.py.

    Raised while models load, because the storefront would crash on a host's settings before any check could run.
    """
    if not any(Path(app.path).parts[-2:] == ("endcap_storefront", "shop") for app in apps.get_app_configs()):
        return
    for folder in (Path(entry, "shop") for entry in sys.path):
        if folder.parent.name != "endcap_storefront" and any(folder.glob("*.py")):
            hint = f"Give it an __init__.py, and keep {folder.parent.resolve()} at the front of sys.path."
            raise ImproperlyConfigured(f"Endcap's own storefront was loaded in place of {folder.resolve()}. {hint}")


def _suggestion(wrong: str, choices: list[str], cutoff: float = 0.6) -> str:
    return "".join(f'Did you mean "{match}"? ' for match in get_close_matches(wrong, choices, n=1, cutoff=cutoff))
