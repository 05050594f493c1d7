"""A ranked page as JSON or as HTML, from memory."""

from collections.abc import Callable
from typing import Any
from urllib.parse import unquote_plus

import pydantic
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.template.loader import render_to_string

from ranker import api
from ranker.headless import visitors
from ranker.headless.schemas import ListingQuery
from ranker.headless.tiles import keys_of_skus, tiles_of
from ranker.serving.live import NotReady

View = Callable[..., HttpResponseBase]
LISTS = ("product", "sku")


def as_json(request: HttpRequest, query: ListingQuery) -> HttpResponse:
    """A `RankedPage`, joined by hand. Tokens, cursors and memos are URL-safe, so they need no escaping."""
    page, memo = _rank(request, query)
    products = b",".join(tiles_of(page))
    rest = (
        f'],"token":{_quoted(page.token)},"exposure":{_quoted(page.exposure)},"cursor":{_quoted(page.cursor)},'
        f'"next_cursor":{_quoted(page.next_cursor)},"first_slot":{page.first_slot},'
        f'"restarted":{"true" if page.restarted else "false"},"memo":{_quoted(memo)}}}'
    )
    return HttpResponse(b"".join((b'{"products":[', products, rest.encode())), "application/json")


def as_html(request: HttpRequest, query: ListingQuery) -> HttpResponse:
    page, memo = _rank(request, query)
    context = {"page": page, "memo": memo, "query": QueryDict(), "fragment": True}
    return HttpResponse(render_to_string("ranker/grid.html", context), headers={"X-Robots-Tag": "noindex"})


def shortcut(answer: Callable[[HttpRequest, ListingQuery], HttpResponse], ninja_view: View) -> View:
    """Answers a valid GET without ninja's machinery, which costs more than the ranking. Ninja words any refusal."""

    def view(request: HttpRequest) -> HttpResponseBase:
        text = request.META.get("QUERY_STRING", "")
        if request.method != "GET" or not text.isascii():
            return ninja_view(request)
        try:
            return answer(request, _read_query(text))
        except (pydantic.ValidationError, NotReady, DatabaseError, InterfaceError):
            return ninja_view(request)

    return view


def _read_query(text: str) -> ListingQuery:
    values: dict[str, Any] = {}
    for pair in text.split("&"):
        name, _, value = pair.partition("=")
        if "%" in pair or "+" in pair:
            name, value = unquote_plus(name), unquote_plus(value)
        if name in LISTS:
            values.setdefault(name, []).append(value)
        else:
            values[name] = value
    return ListingQuery.model_validate(values)


def _rank(request: HttpRequest, query: ListingQuery) -> tuple[api.Page, str]:
    visit = visitors.receive(request, query.visitor, query.memo)
    within = [*keys_of_skus(query.sku), *query.product] if query.sku else query.product or None
    page = api.rank(request, category=query.category or None, within=within, cursor=query.cursor, size=query.size)
    return page, visitors.take_memo(visit, query.visitor)


def _quoted(text: str | None) -> str:
    return f'"{text}"' if text else "null"
