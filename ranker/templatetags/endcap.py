from collections.abc import Iterable
from typing import Any

from django import template
from django.template import RequestContext

from ranker import api

register = template.Library()


@register.simple_tag(takes_context=True)
def rank(
    context: RequestContext, category: str | None = None, within: Iterable[Any] | None = None, size: int | None = None
) -> api.Page:
    """`{% rank as page %}`, for a template that lays out its own list."""
    request = context.request
    return api.rank(request, category=category, within=within, cursor=request.GET.get("cursor"), size=size)


@register.inclusion_tag("ranker/grid.html", takes_context=True)
def ranked_products(context: RequestContext, css_class: str = "", **listing: Any) -> dict[str, Any]:
    """The cards, a link to the next page and the tracking script."""
    page = rank(context, **listing)
    return {"page": page, "css_class": css_class, "request": context.request}


@register.simple_tag
def endcap_script() -> str:
    return api.script_tag()
