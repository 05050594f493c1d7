"""Placing, cancelling and refunding orders. Each is one transaction, which includes what the ranker records."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest

from ranker import api
from shop.basket import Basket, Line, quote_of, total_of
from shop.models import Order, OrderLine, Product, Refund, Variant


class OrderError(Exception):
    """Nothing was written. Carries a sentence for the shopper or for staff."""


def lock_stock(product_ids: Iterable[int]) -> None:
    """Hold products, and with them their variants, until the transaction ends.

    Taking them in one order rules out deadlocks. On SQLite the transaction itself is the lock.
    """
    list(Product.objects.filter(pk__in=product_ids).order_by("pk").select_for_update(no_key=True).values_list("pk"))


@transaction.atomic
def place_order(request: HttpRequest, basket: Basket, quote: str, details: Mapping[str, str]) -> Order:
    """Order the basket as it was quoted. The same basket, sent again, gives the same order."""
    lock_stock(basket.product_ids)
    if placed := Order.objects.filter(basket_key=basket.key).first():
        return placed
    lines = basket.lines()
    if not lines or any(line.problem for line in lines):
        raise OrderError("Something in your basket is no longer available, so your order was not placed.")
    if quote != quote_of(lines):
        raise OrderError("Your basket or its prices have changed. Check the new total, then place your order.")
    order = Order.objects.create(
        basket_key=basket.key, owner=basket.owner, currency=settings.ENDCAP_CURRENCY, total=total_of(lines), **details
    )
    for line in lines:
        _sell(request, order, line)
    return order


def _sell(request: HttpRequest, order: Order, line: Line) -> None:
    assert line.product is not None
    stocked = line.stocked
    if stocked.stock is not None:
        rows = Variant.objects.all() if line.variant else Product.objects.all()
        rows.filter(pk=stocked.pk).update(stock=F("stock") - line.units)
        if stocked.stock == line.units:
            api.sync_products([line.product.pk])
    sold = order.lines.create(
        product=line.product,
        variant=line.variant,
        sku=stocked.sku or line.product.sku,
        name=line.name,
        price=line.price,
        units=line.units,
    )
    api.record_sale(
        request, line_id=sold.pk, product=line.product, units=sold.units, revenue=sold.total, order_id=order.pk
    )


@transaction.atomic
def cancel_order(order: Order, staff: Any) -> None:
    """Put the goods back in stock and write off whatever was not yet refunded."""
    _leave_placed(order, Order.Status.CANCELLED)
    lines = list(order.lines.all())
    product_ids = {line.product_id for line in lines if line.product_id}
    lock_stock(product_ids)
    for line in lines:
        # Stock that is not counted is NULL, and stays so.
        restocked = F("stock") + line.units
        if line.variant_id:
            Variant.objects.filter(pk=line.variant_id).update(stock=restocked)
        elif line.product_id:
            Product.objects.filter(pk=line.product_id, variants=None).update(stock=restocked)
        if line.refundable or not line.total:
            _refund(line, line.refundable, staff)
    api.sync_products(product_ids)


def deliver_order(order: Order) -> None:
    _leave_placed(order, Order.Status.DELIVERED)


def _leave_placed(order: Order, status: Order.Status) -> None:
    if not Order.objects.filter(pk=order.pk, status=Order.Status.PLACED).update(status=status):
        order.refresh_from_db()
        raise OrderError(f"{order} is already {order.status}.")


@transaction.atomic
def refund_order(order: Order, amounts: Mapping[int, Decimal], refunded_before: Decimal, staff: Any) -> None:
    """Refund an amount for each line id. `refunded_before` is the total that staff saw, so a repeat is refused."""
    order = Order.objects.select_for_update().get(pk=order.pk)
    if order.refunded != refunded_before:
        raise OrderError("This order has had a refund since you opened the page. Nothing more was refunded.")
    for line in order.lines.filter(pk__in=amounts):
        if not 0 < amounts[line.pk] <= line.refundable:
            raise OrderError(f"A refund of {line} must be above 0 and at most {line.refundable}.")
        _refund(line, amounts[line.pk], staff)


def _refund(line: OrderLine, amount: Decimal, staff: Any) -> None:
    partial = amount < line.refundable
    refund = Refund.objects.create(line=line, amount=amount, made_by=staff)
    api.record_refund(line_id=line.pk, refund_id=refund.pk, amount=amount if partial else None)
