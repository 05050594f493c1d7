"""Orders and refunds that a shop's own server reports. Each call is stored whole or not at all."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from ninja.errors import HttpError

from ranker.conf import conf
from ranker.headless.ids import read_key
from ranker.headless.schemas import Order, OrderLine, Refund
from ranker.models import Item, Sale
from ranker.stats.types import DAY
from ranker.tracking import sales
from ranker.tracking.visit import visitor_number


@transaction.atomic
def store_order(order: Order) -> int:
    refuse_repeats("line_id", (line.line_id for line in order.lines))
    visitor = visitor_number(order.visitor) if order.visitor else None
    at = _placed_at(order)
    keys = _keys_by_sku([line.sku for line in order.lines if line.sku])
    # In one order, so that two copies of a call cannot each wait for a line that the other holds.
    for line in sorted(order.lines, key=lambda line: line.line_id):
        try:
            line_id = _line_id(order.order_id, line.line_id)
            sales.store_sale(visitor, line_id, _product(line, keys), line.units, line.revenue, order.order_id, at)
        except ValueError as error:
            raise HttpError(422, f"Line {line.line_id}: {error}.") from None
    return len(order.lines)


@transaction.atomic
def store_refund(refund: Refund) -> int:
    if refund.lines:
        refuse_repeats("line_id", (line.line_id for line in refund.lines))
        amounts = {_line_id(refund.order_id, line.line_id): line.amount for line in refund.lines}
    else:
        lines = Sale.objects.filter(line_id__startswith=_line_id(refund.order_id, ""), order_id=refund.order_id)
        amounts = dict.fromkeys(lines.values_list("line_id", flat=True))
        if not amounts:
            raise HttpError(404, f"Order {refund.order_id} has not arrived. Send it first, or list the refund's lines.")
    try:
        for line_id in sorted(amounts):
            sales.store_refund(line_id, refund.refund_id, amounts[line_id])
    except ValueError as error:
        raise HttpError(422, f"{error}.") from None
    return len(amounts)


def refuse_repeats(field: str, values: Iterable[str]) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise HttpError(422, f"The {field} {value!r} is given {count} times. Each must be different.")


def _line_id(order_id: str, line_id: str) -> str:
    """Different for every order and line, whatever they hold, and from the ids that a Django checkout gives."""
    return f"api:{len(order_id)}:{order_id}:{line_id}"


def _placed_at(order: Order) -> float:
    now = time.time()
    at = order.placed_at.timestamp() if order.placed_at else now
    days = conf().retention_days
    if not now - days * DAY <= at <= now + DAY:
        raise HttpError(422, f"placed_at must be within the last {days} days. Import older sales as history.")
    return min(at, now)


def _keys_by_sku(skus: list[str]) -> dict[str, list[Any]]:
    """A deleted product answers to its SKU until another takes it."""
    present, removed = defaultdict(list), {}
    for sku, key, gone in Item.objects.filter(sku__in=skus).order_by("id").values_list("sku", "product_id", "removed"):
        if gone:
            removed[sku] = [key]
        else:
            present[sku].append(key)
    return removed | present


def _product(line: OrderLine, keys: dict[str, list[Any]]) -> Any:
    if (line.sku is None) == (line.product is None):
        raise ValueError("give either sku or product")
    if line.sku is None:
        return read_key(line.product or "")
    found = keys.get(line.sku, [])
    if not found:
        raise ValueError(f"no product has the SKU {line.sku!r}; for a variant, give its parent's")
    if len(found) > 1:
        raise ValueError(f"{len(found)} products have the SKU {line.sku!r}; name one by its id, as product")
    return found[0]
