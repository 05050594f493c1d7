"""The homepage and category pages.

These are the shop's hot path, so a request runs no SQL and no template. The page around the cards is rendered
once for each category and menu, and cut at its gaps. A request only fills the gaps.
"""

import secrets
from collections.abc import Iterable
from functools import lru_cache

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from ranker import api
from shop.navigation import Navigation, navigation
from shop.templatetags.storefront import basket_badge

GAPS = ("badge", "banner", "attributes", "cards", "place", "cursor")


@require_safe
def listing(request: HttpRequest, category: str | None = None) -> HttpResponse:
    # With no categories known, the ranker may be failing, and its fallback decides.
    if category is not None and (known := api.categories()) and category not in known:
        category = _proper_spelling(category, known)
    cursor = request.GET.get("cursor") if request.META.get("QUERY_STRING") else None
    page = api.rank(request, category=category, cursor=cursor)
    if category is not None and not page.keys and not page.first_slot:
        raise Http404
    later = page.first_slot > 0
    start, rest = _shell(category, navigation(), later, page.restarted, bool(page.keys), bool(page.next_cursor))
    fillings = {
        "badge": basket_badge(request).encode(),
        "banner": b"" if category or later else api.banner(request).encode(),
        "attributes": page.attributes.encode(),
        "cards": page.card_bytes,
        "place": f"{page.first_slot + 1:,}–{page.first_slot + len(page.keys):,}".encode() if later else b"",
        "cursor": (page.next_cursor or "").encode(),
    }
    parts = [start]
    for gap, text in rest:
        parts += fillings[gap], text
    return HttpResponse(b"".join(parts))


def _proper_spelling(category: str, known: Iterable[str]) -> str:
    """The ranker treats "Shoes" and "shoes " as one category, and knows it by one of them."""
    words = category.casefold().split()
    for name in known:
        if name.casefold().split() == words:
            return name
    raise Http404


@lru_cache(maxsize=1024)
def _shell(
    category: str | None, nav: Navigation, later: bool, restarted: bool, cards: bool, more: bool
) -> tuple[bytes, list[tuple[str, bytes]]]:
    """The page up to its first gap, then each gap's name with the text that follows it."""
    # No category's name can contain a mark that is made up here.
    mark = secrets.token_hex(16)
    context = {
        "gap": {name: f"{mark}{name}{mark}" for name in GAPS},
        "script": api.script_tag(),
        "nav": nav,
        "category": category,
        "later": later,
        "restarted": restarted,
        "cards": cards,
        "more": more,
    }
    start, *rest = render_to_string("shop/listing.html", context).split(mark)
    return start.encode(), [(gap, text.encode()) for gap, text in zip(rest[::2], rest[1::2], strict=True)]


@require_safe
@cache_control(private=True, no_cache=True)  # its header shows the visitor's basket
def categories(request: HttpRequest) -> HttpResponse:
    counts = sorted(api.categories().items(), key=lambda row: row[0].casefold())
    return render(request, "shop/categories.html", {"counts": counts})
