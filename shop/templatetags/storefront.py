from django import template
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from ranker.money import money
from shop.basket import units_in_basket
from shop.navigation import navigation

register = template.Library()
register.filter(money)
register.simple_tag(navigation)


@register.simple_tag
def shop_name() -> str:
    return settings.SHOP_NAME


@register.simple_tag
def basket_badge(request: HttpRequest | str) -> SafeString:
    """The number beside the basket link. Some error pages have no request, which a template passes as ""."""
    units = units_in_basket(request) if isinstance(request, HttpRequest) else 0
    return mark_safe(f'<span class="badge">{units}</span>' if units else "")


@register.filter
def category_url(name: str) -> str:
    # Spacing does not tell categories apart. A path cannot hold a line break, and browsers drop a bare "..".
    plain = " ".join(name.split())
    return reverse("category", args=[plain if plain.strip(".") else f"{plain} "])
