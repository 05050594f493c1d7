from collections.abc import Iterable
from traceback import walk_stack
from typing import Any
from urllib.parse import urlencode

from django import template
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest
from django.templatetags.cache import CacheNode
from django.urls import NoReverseMatch, reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from ranker import api
from ranker.catalogue.host import key_of
from ranker.conf import MAX_WITHIN

register = template.Library()


@register.simple_tag(takes_context=True)
def rank(
    context: template.Context,
    category: object = None,
    within: Iterable[Any] | None = None,
    size: int | str | None = None,
    more: bool = True,
) -> api.Page:
    """`{% rank as page %}`, for a template that lays out its own list. With `more=False` it has one page only."""
    request = request_for_one_visitor(context)
    cursor = request.GET.get("cursor") if more else None
    name = str(category) if category else None
    page = api.rank(request, category=name, within=within, cursor=cursor, size=int(size) if size else None)
    if not more:
        # The address has room for one cursor, which belongs to the page's main list.
        page.cursor, page.next_cursor = "", None
    return page


@register.inclusion_tag("ranker/grid.html", takes_context=True)
def ranked_products(context: template.Context, css_class: str = "", **listing: Any) -> dict[str, Any]:
    """The cards, a link to the next page and the tracking script."""
    page = rank(context, **listing)
    return {"page": page, "css_class": css_class, "query": page.request.GET}


@register.simple_tag
def fetched_products(
    category: object = None,
    within: Iterable[Any] | None = None,
    size: int | str | None = None,
    more: bool = True,
    css_class: str = "",
) -> str:
    """A place that the browser fills with the visitor's own cards, so that the page around it can be cached."""
    keys = [] if within is None else [key_of(product) for product in within]
    if within is not None and not keys:
        return ""
    if len(keys) > MAX_WITHIN:
        raise ValueError(f"A fetched list can be within {MAX_WITHIN} products, not {len(keys):,}. Use a category.")
    try:
        url = reverse("endcap-api:grid")
    except NoReverseMatch:
        message = '{% fetched_products %} needs path("api/", include("ranker.headless.urls")) in urlpatterns.'
        raise ImproperlyConfigured(message) from None
    query = {"category": str(category or ""), "size": size, "product": keys}
    return format_html(
        '<div data-endcap-grid="{}?{}" data-endcap-class="{}"{}></div>{}',
        url,
        urlencode({name: value for name, value in query.items() if value}, doseq=True),
        css_class,
        SafeString("" if more else ' data-endcap-more="false"'),
        api.script_tag(),
    )


@register.simple_tag
def endcap_script() -> str:
    return api.script_tag()


def request_for_one_visitor(context: template.Context) -> HttpRequest:
    """Refuses to render inside `{% cache %}`, which would give the first visitor's cards and tokens to everyone."""
    # Through an include or a parent template, only the call stack shows it.
    if any(frame.f_code is CacheNode.render.__code__ for frame, _ in walk_stack(None)):
        raise template.TemplateSyntaxError(
            "Endcap's tags are for one visitor. Move this out of {% cache %}, or use {% fetched_products %}."
        )
    request = getattr(context, "request", None) or context.get("request")
    if request is None:
        raise ImproperlyConfigured("This tag needs the request: use render(request, ...), not render_to_string.")
    return request
