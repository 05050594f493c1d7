"""The few functions that a host calls. None of them lets a fault in the ranker break a page or a checkout."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from ranker.catalogue.host import Catalogue, Facts, key_of
from ranker.catalogue.sync import sync_on_commit
from ranker.conf import MAX_PAGE_SIZE, conf
from ranker.db import savepoint
from ranker.experiments import hooks
from ranker.experiments.assignment import Choice
from ranker.serving import rank as ranking
from ranker.serving.fallback import unranked
from ranker.serving.live import NotReady, live
from ranker.serving.page import Page
from ranker.tracking import sales
from ranker.tracking.limits import client_address
from ranker.tracking.screening import is_staff
from ranker.tracking.visit import COOKIE, SCRIPT_COOKIE, valid_id, visit_of, visitor_number

__all__ = [
    "Catalogue",
    "Choice",
    "Facts",
    "Page",
    "banner",
    "beat_schedule",
    "categories",
    "choose_variant",
    "client_address",
    "erase_visitor",
    "rank",
    "record_goal",
    "record_refund",
    "record_sale",
    "script_tag",
    "sync_products",
    "visitor_id",
]

log = logging.getLogger(__name__)

# A request (Django's, or REST framework's wrapper of it), or the id that `visitor_id` gave for it, or None for nobody.
Visitor = HttpRequest | str | None


def rank(
    request: HttpRequest,
    *,
    category: str | None = None,
    within: Iterable[Any] | None = None,
    cursor: str | None = None,
    size: int | None = None,
) -> Page:
    """A page of the products on sale: all of them, one category, or those `within` a queryset, list or keys.

    Without a `cursor` it is a fresh draw. If the ranker fails, it is the shop's own order, untracked.
    """
    size = conf().page_size if size is None else size
    if not 1 <= size <= MAX_PAGE_SIZE:
        raise ValueError(f"A page holds 1 to {MAX_PAGE_SIZE} products, not {size}.")
    listing = ranking.Listing(size, category, None if within is None else _keys(within))
    try:
        return ranking.rank(visit_of(request), listing, cursor)
    except Exception:
        log.exception("Ranking failed, so the page is in the shop's own order")
        return unranked(request, listing, cursor)


def categories() -> Mapping[str, int]:
    """How many products each category shows, from memory. The same object until it changes."""
    try:
        return live.current(time.time()).categories
    except NotReady:
        return {}


def banner(request: HttpRequest) -> SafeString:
    """The visitor's banner from a running experiment, or nothing."""
    try:
        return SafeString(hooks.banner(visit_of(request), live.current(time.time()).plan.experiments).html)
    except Exception:
        log.exception("The banner is left out")
        return SafeString("")


def choose_variant(request: HttpRequest, key: str) -> Choice:
    """The visitor's variant of an experiment. Branch on its `name`, and put its `marker` where they will see it.

    Outside a running experiment it is the kept winner or else the first variant, and "" for an unknown key.
    """
    try:
        return hooks.choose(visit_of(request), live.current(time.time()).plan.experiments, key)
    except Exception:
        log.exception("No variant could be chosen")
        return Choice()


def record_goal(visitor: Visitor, name: str) -> bool:
    """Says that the visitor did something, such as "sign-up", that an experiment may have as its goal."""
    now = time.time()
    return _guarded(lambda: hooks.record_goal(_number(visitor), name, live.current(now).plan.experiments, now))


def script_tag() -> SafeString:
    return format_html(
        '<script defer src="{}" data-endcap-url="{}"></script>', static("ranker/track.js"), reverse("endcap:beacon")
    )


def visitor_id(request: HttpRequest) -> str | None:
    """To keep with an order that is confirmed later, by a payment webhook say. None for staff, or without consent."""
    return None if is_staff(request) else visit_of(request).id


def record_sale(
    visitor: Visitor,
    *,
    line_id: object,
    product: Any,
    units: int = 1,
    revenue: Decimal | float = 0,
    order_id: object = "",
) -> bool:
    """Stores one order line, once however often it is called. Call it inside the order's transaction.

    `product` is a product, a variant or a key, and `revenue` is for the whole line. A fault is logged, and gives False.
    It raises only if the order's own transaction is lost, as when the database goes away. Staff orders are left out.
    """

    def store() -> None:
        if isinstance(visitor, str | None) or not is_staff(visitor):
            sales.store_sale(_number(visitor), line_id, product, units, revenue, order_id, time.time())

    return _guarded(store)


def record_refund(*, line_id: object, refund_id: object = None, amount: Decimal | float | None = None) -> bool:
    """Takes back `amount` of a line, or all of it, once. An `amount` needs a `refund_id`. It may precede the sale."""
    return _guarded(lambda: sales.store_refund(line_id, refund_id, amount))


def sync_products(products: Iterable[Any]) -> None:
    """Tells the ranker of products, or keys, that changed without `save()`. It reads them when the change commits."""
    sync_on_commit(_keys(products))


def erase_visitor(visitor: Visitor) -> None:
    """Removes every row about a visitor and, given their request, their cookies. The anonymous totals stay."""
    # Imported late, so that a web process loads the model's code only if it needs it.
    from ranker.learning.retention import erase

    # The cookies themselves, since someone who asks for this has often withdrawn consent already.
    ids = [visitor] if isinstance(visitor, str | None) else map(visitor.COOKIES.get, (COOKIE, SCRIPT_COOKIE))
    for cookie in filter(None, map(valid_id, ids)):
        erase(visitor_number(cookie))
    if not isinstance(visitor, str | None):
        visit_of(visitor).forget()


def beat_schedule() -> dict[str, dict[str, Any]]:
    """Add this to Celery's `beat_schedule`. A run that waits too long is dropped, as the next does its work."""
    seconds = conf().refresh_seconds
    return {"endcap-refresh": {"task": "endcap.refresh", "schedule": seconds, "options": {"expires": seconds * 2}}}


def _keys(products: Iterable[Any]) -> list[Any]:
    if isinstance(products, QuerySet) and not products.query.values_select:
        return list(products.values_list("pk", flat=True))
    keys = []
    for product in products:
        # What cannot be a key names no product, like any other unknown key.
        with suppress(ValidationError):
            keys.append(key_of(product))
    return keys


def _number(visitor: Visitor) -> int | None:
    cookie = valid_id(visitor) if isinstance(visitor, str | None) else visitor_id(visitor)
    return visitor_number(cookie) if cookie else None


def _guarded(write: Callable[[], object]) -> bool:
    try:
        with savepoint():
            write()
    except Exception:
        # With the connection lost, Django would roll the order back in silence, and the shopper be thanked for it.
        if (database := transaction.get_connection()).in_atomic_block and database.needs_rollback:
            raise
        log.exception("The ranker could not store this; the shop's own work goes on")
        return False
    return True
