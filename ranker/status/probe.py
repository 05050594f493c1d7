"""Tells a load balancer whether this process can serve a ranked page.

It stays "ok" while the database or Celery is down. Every process would fail such a check at once, and the load
balancer would take down a homepage that still works.
"""

import time
from collections.abc import Callable

from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from ranker.serving.live import NotReady, live

ROUTE = "endcap/health"


@transaction.non_atomic_requests
def health(request: HttpRequest) -> HttpResponse:
    try:
        # Only the first probe reads the database, so a slow one cannot make later probes time out.
        if live.state is None:
            live.current(time.time())
    except NotReady:
        return _answer("No ranking is loaded, because the database cannot be read.\n", 503)
    return _answer("ok\n", 200)


def _answer(text: str, status: int) -> HttpResponse:
    headers = {"Cache-Control": "no-store", "Content-Length": str(len(text))}
    return HttpResponse(text, "text/plain; charset=utf-8", status, headers=headers)


class HealthMiddleware:
    """Put it first. Probes come over plain HTTP with an IP address as Host, which Django would redirect or refuse."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response
        self.path = f"/{ROUTE}"

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        return health(request) if request.path_info == self.path else self.get_response(request)
