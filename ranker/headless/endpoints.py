"""The API's operations, from which ninja makes the schema."""

import logging
from collections.abc import Callable
from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI, Path, Query
from ninja.decorators import decorate_view
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.security import HttpBearer

from ranker import api
from ranker.headless import experiments, listings, orders, products, schemas
from ranker.headless.events import store_events
from ranker.models import ApiKey
from ranker.serving.live import NotReady
from ranker.tracking.beacon import MAX_BYTES
from ranker.tracking.refusals import Refused

log = logging.getLogger(__name__)

MAX_ERRORS = 10  # named in one refusal
HTML = {"responses": {200: {"description": "OK", "content": {"text/html": {"schema": {"type": "string"}}}}}}


class ServerKey(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> ApiKey | None:
        return ApiKey.objects.authenticate(token.strip())


# No docs page: ninja's loads its scripts from a CDN.
ninja = NinjaAPI(title="Endcap", version="1", openapi_url=None, docs_url=None, auth=ServerKey())


def _answers(success: Any, *errors: int) -> dict[int, Any]:
    return {200: success} | dict.fromkeys((400, 422, 503, *errors), schemas.Error)


def _small_body(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    def limited(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH", "")
        if str(length).isdecimal() and int(length) > MAX_BYTES:
            return _error(413, f"A batch of events may hold {MAX_BYTES:,} bytes.")
        return view(request)

    return limited


@ninja.get("/rank", auth=None, operation_id="rank", response=_answers(schemas.RankedPage))
def rank(request: HttpRequest, query: Query[schemas.ListingQuery]) -> HttpResponse:
    """A page of the products on sale. Without a cursor it is a fresh draw. It stores nothing."""
    return listings.as_json(request, query)


@ninja.get("/grid", auth=None, operation_id="grid", response=_answers(None), openapi_extra=HTML)
def grid(request: HttpRequest, query: Query[schemas.ListingQuery]) -> HttpResponse:
    """The same page as the shop's own cards, for a cached page to fetch and insert."""
    return listings.as_html(request, query)


@ninja.get("/variant", auth=None, operation_id="variant", response=_answers(schemas.ChosenVariant))
def variant(request: HttpRequest, query: Query[schemas.VariantQuery]) -> schemas.ChosenVariant:
    """The visitor's variant of an experiment. It stores nothing."""
    return experiments.variant(request, query)


@ninja.get("/banner", auth=None, operation_id="banner", response=_answers(schemas.ChosenBanner))
def banner(request: HttpRequest, query: Query[schemas.VisitorQuery]) -> schemas.ChosenBanner:
    """The visitor's banner, from a running experiment or a kept winner. It stores nothing."""
    return experiments.banner(request, query)


@ninja.post("/events", auth=None, operation_id="events", response=_answers(schemas.Outcomes, 413, 429))
@decorate_view(_small_body)
def events(request: HttpRequest, batch: schemas.Events) -> schemas.Outcomes:
    """What a visitor saw and did. Reports of one page merge, so their number and order do not matter."""
    return schemas.Outcomes(results=store_events(request, batch))


@ninja.post("/goals", operation_id="goals", response=_answers(schemas.GoalOutcome, 401, 413))
def record_goal(request: HttpRequest, goal: schemas.Goal) -> schemas.GoalOutcome:
    """Says that a visitor has just done something. They convert once, however often it is sent."""
    return schemas.GoalOutcome(stored=experiments.store_goal(goal))


@ninja.post("/orders", operation_id="orders", response=_answers(schemas.Recorded, 401, 413))
def record_order(request: HttpRequest, order: schemas.Order) -> schemas.Recorded:
    """Stores each line once, however often it is sent."""
    return schemas.Recorded(lines=orders.store_order(order))


@ninja.post("/refunds", operation_id="refunds", response=_answers(schemas.Recorded, 401, 404, 413))
def record_refund(request: HttpRequest, refund: schemas.Refund) -> schemas.Recorded:
    """Takes back an order or some of its lines, once for each `refund_id`."""
    return schemas.Recorded(lines=orders.store_refund(refund))


@ninja.post("/products", operation_id="products", response=_answers(schemas.Saved, 401, 409, 413))
def save_products(request: HttpRequest, changes: schemas.ProductChanges) -> schemas.Saved:
    """Adds and updates products by SKU, for a shop whose catalogue lives elsewhere."""
    return schemas.Saved(ids=products.save_products(changes.products))


@ninja.post("/products/sync", operation_id="sync", response=_answers(schemas.Resynced, 401, 413))
def sync_products(request: HttpRequest, resync: schemas.Resync) -> schemas.Resynced:
    """Reads products again from the shop's own tables, after a change that Django did not see."""
    return schemas.Resynced(changed=products.resync(resync.products))


@ninja.delete("/visitors/{visitor}", operation_id="erase", response=_answers(schemas.Erased, 401, 404))
def erase_visitor(request: HttpRequest, visitor: Path[schemas.VisitorId]) -> schemas.Erased:
    """Removes every row about a visitor. The anonymous totals stay."""
    api.erase_visitor(visitor)
    return schemas.Erased(erased=visitor)


def openapi(request: HttpRequest) -> HttpResponse:
    """The paths are those at which the host included the API."""
    return JsonResponse(ninja.get_openapi_schema(path_prefix=request.path.removesuffix("openapi.json")))


def _error(status: int, message: str, **headers: str) -> HttpResponse:
    return JsonResponse({"error": message}, status=status, headers=headers)


def _invalid(request: HttpRequest, error: Any) -> HttpResponse:
    # Ninja's location starts with "body" and the name of the view's argument.
    places = (each["loc"][2:] if each["loc"][0] == "body" else each["loc"][-1:] for each in error.errors)
    problems = [
        f"{'.'.join(map(str, place)) or 'body'}: {each['msg']}."
        for place, each in zip(places, error.errors, strict=True)
    ]
    more = len(problems) - MAX_ERRORS
    return _error(422, " ".join(problems[:MAX_ERRORS]) + (f" And {more:,} more." if more > 0 else ""))


def _unavailable(request: HttpRequest, error: Any) -> HttpResponse:
    log.warning("%s could not use the database: %r", request.path, error)
    return _error(503, "The database is not available. Send it again.", **{"Retry-After": "5"})


def _no_key(request: HttpRequest, error: Any) -> HttpResponse:
    message = "Send a key that has not been revoked, as Authorization: Bearer KEY."
    return _error(401, message, **{"WWW-Authenticate": "Bearer"})


HANDLERS: dict[type[Exception], Callable[[HttpRequest, Any], HttpResponse]] = {
    ValidationError: _invalid,
    AuthenticationError: _no_key,
    HttpError: lambda request, error: _error(error.status_code, str(error)),
    Refused: lambda request, error: _error(error.status, str(error), **{"Retry-After": "60"}),
    RequestDataTooBig: lambda request, error: _error(413, "The body is over DATA_UPLOAD_MAX_MEMORY_SIZE. Split it."),
    TooManyFieldsSent: lambda request, error: _error(400, "The address has too many parameters."),
    DatabaseError: _unavailable,
    InterfaceError: _unavailable,
    NotReady: _unavailable,
}
for _kind, _handler in HANDLERS.items():
    ninja.add_exception_handler(_kind, _handler)
