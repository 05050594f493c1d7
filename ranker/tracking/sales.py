"""Stores order lines and refunds. The refresh works out which views earned them."""

import math
from decimal import Decimal, InvalidOperation
from typing import Any

from django.db.models import Model

from ranker.catalogue.host import catalogue, key_of, product_model
from ranker.catalogue.sync import sync
from ranker.clock import day_of
from ranker.models import Item, Refund, Sale

MAX_AMOUNT = Decimal("1e14")
MAX_UNITS = 1_000_000_000
MAX_ID_LENGTH = 200


def store_sale(
    visitor: int | None, line_id: Any, product: Any, units: int, revenue: Any, order_id: Any, at: float
) -> None:
    """A line that is already stored is left as it is. Raises ValueError for one that makes no sense."""
    if not 0 < units <= MAX_UNITS:
        raise ValueError(f"units must be from 1 to {MAX_UNITS:,}, not {units!r}")
    sale = Sale(line_id=_id("line_id", line_id), visitor=visitor, at=at, day=day_of(at), units=math.ceil(units))
    sale.order_id = _id("order_id", order_id) if order_id else ""
    sale.revenue, sale.item_id = _amount("revenue", revenue), _item(product)
    Sale.objects.bulk_create([sale], ignore_conflicts=True)


def store_refund(line_id: Any, refund_id: Any, amount: Any) -> None:
    if refund_id is None and amount is not None:
        raise ValueError("a partial refund needs a refund_id, to tell it from a repeat")
    refund = Refund(line_id=_id("line_id", line_id), refund_id="" if refund_id is None else _id("refund_id", refund_id))
    refund.amount = None if amount is None else _amount("amount", amount)
    Refund.objects.bulk_create([refund], ignore_conflicts=True)


def _item(product: Any) -> int:
    """The card that stands for a product, a variant or the key of either."""
    if not isinstance(product, Model):
        # A deleted product keeps its item, so its key alone is enough.
        product = product_model()._default_manager.filter(pk=key_of(product)).first() or product
    key = key_of(catalogue().parent(product) if isinstance(product, Model) else product)
    found = Item.objects.filter(product_id=key).values_list("id", flat=True)
    item = found.first()
    if item is None:
        sync([key])
        item = found.first()
    if item is None:
        raise ValueError(f"the catalogue has no product {key!r}")
    return item


def _id(name: str, value: Any) -> str:
    text = "" if value is None else str(value)
    if not 0 < len(text) <= MAX_ID_LENGTH or not text.isprintable():
        raise ValueError(f"{name} must be 1 to {MAX_ID_LENGTH} printable characters")
    return text


def _amount(name: str, value: Any) -> Decimal:
    try:
        amount = Decimal(str(value))
        if 0 <= amount < MAX_AMOUNT:
            return round(amount, 3)
    except InvalidOperation:
        pass
    raise ValueError(f"{name} must be an amount of money, 0 or more, not {value!r}")
