"""`path("api/", include("ranker.headless.urls"))`, under any prefix."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db.transaction import non_atomic_requests
from django.urls import URLPattern, path

from ranker.headless import endpoints, listings
from ranker.headless.cors import cross_origin


def _route(route: str, name: str, view: listings.View) -> URLPattern:
    """No view changes anything on the strength of a cookie alone, and each commits its own work."""
    view.csrf_exempt = True  # type: ignore[attr-defined]
    return path(route, non_atomic_requests(view), name=name)


def _keyed(route: str, name: str) -> URLPattern:
    """The key stands in for a login, in a shop that requires one."""
    return _route(route, name, login_not_required(_views[route]))


_views: dict[str, Any] = {str(each.pattern): each.callback for each in endpoints.ninja.urls[0]}

app_name = "endcap-api"
urlpatterns = [
    _route("rank", "rank", cross_origin(listings.shortcut(listings.as_json, _views["rank"]))),
    _route("events", "events", cross_origin(_views["events"])),
    _route("grid", "grid", cross_origin(listings.shortcut(listings.as_html, _views["grid"]))),
    _route("variant", "variant", cross_origin(_views["variant"])),
    _route("banner", "banner", cross_origin(_views["banner"])),
    _keyed("goals", "goals"),
    _keyed("orders", "orders"),
    _keyed("refunds", "refunds"),
    _keyed("products", "products"),
    _keyed("products/sync", "sync"),
    _keyed("visitors/<visitor>", "erase"),
    _route("openapi.json", "openapi", endpoints.openapi),
]
