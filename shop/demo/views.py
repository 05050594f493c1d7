from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from shop.demo.kinds import COLOURS, PATTERNS, kinds


@require_safe
@cache_control(public=True, max_age=24 * 3600)
def picture(request: HttpRequest, kind: str, colour: str, pattern: str) -> HttpResponse:
    """A demo product's illustration. The address says all there is to draw, so no file is stored."""
    if kind not in kinds() or colour not in COLOURS or pattern not in PATTERNS:
        raise Http404
    context = {"drawing": kinds()[kind].drawing, "colour": COLOURS[colour], "pattern": pattern}
    return HttpResponse(render_to_string("shop/demo_picture.svg", context), content_type="image/svg+xml")
