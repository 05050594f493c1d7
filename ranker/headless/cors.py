"""Lets pages on the listed origins, and no others, read the public endpoints. Cookies are never allowed across."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import patch_vary_headers

from ranker.conf import conf

PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Content-Type",
    "Access-Control-Max-Age": "7200",
}


def cross_origin(inner: Callable[[HttpRequest], HttpResponseBase]) -> Callable[[HttpRequest], HttpResponseBase]:
    def view(request: HttpRequest) -> HttpResponseBase:
        origins = conf().cors_origins
        if not origins:
            return inner(request)
        origin = request.META.get("HTTP_ORIGIN", "")
        # A set, since `in` would match part of a setting that is one string by mistake.
        allowed = origin in set(origins)
        preflight = allowed and request.method == "OPTIONS"
        response = HttpResponse(status=204, headers=PREFLIGHT) if preflight else inner(request)
        if allowed:
            response.headers["Access-Control-Allow-Origin"] = origin
        patch_vary_headers(response, ["Origin"])
        return response

    return view
