from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponseBase

from ranker.conf import conf
from ranker.stats.types import DAY


class EndcapMiddleware:
    """Sets the visitor's cookies, and keeps a ranked page out of shared caches. Other responses pass untouched."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        visit = getattr(request, "endcap_visit", None)
        if visit is None or not visit.personal:
            return response
        # Unlike no-store, this lets Back show the page that the shopper left.
        if "no-store" not in response.headers.get("Cache-Control", ""):
            response.headers["Cache-Control"] = "private, no-cache"
        # `set_cookie` would also format an Expires date, which no browser in use needs.
        flags: dict[str, Any] = {"path": "/", "httponly": True, "samesite": "Lax", "secure": request.is_secure()}
        seconds = int(conf().cookie_days * DAY)
        for name, value in visit.cookies.items():
            flags["max-age"] = seconds if value else 0
            response.cookies[name] = value
            response.cookies[name].update(flags)
        return response
