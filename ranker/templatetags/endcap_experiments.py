from django import template
from django.template import RequestContext

from ranker import api
from ranker.templatetags.endcap import request_for_one_visitor

register = template.Library()


@register.simple_tag(takes_context=True)
def endcap_banner(context: RequestContext) -> str:
    """The visitor's banner, or nothing. The page also needs `{% endcap_script %}`."""
    return api.banner(request_for_one_visitor(context))


@register.simple_tag(takes_context=True)
def choose_variant(context: RequestContext, key: str) -> api.Choice:
    """`{% choose_variant "checkout" as variant %}`, then branch on `variant.name` and print `variant.marker`."""
    return api.choose_variant(request_for_one_visitor(context), key)
