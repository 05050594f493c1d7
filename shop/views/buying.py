"""From a product's page to the order's."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.http import require_http_methods, require_safe

from shop.basket import MAX_UNITS, Basket, BasketError, Line, quote_of, total_of
from shop.forms import AddForm, CheckoutForm, QuantityForm, first_error
from shop.models import Order, Product
from shop.orders import OrderError, place_order

RECENT_ORDERS = 5
page_with_form = require_http_methods(["GET", "HEAD", "POST"])


@page_with_form
@cache_control(private=True, no_cache=True)
def product(request: HttpRequest, pk: int) -> HttpResponse:
    product = get_object_or_404(Product, pk=pk, published=True)
    error = ""
    if request.method == "POST":
        form, basket = AddForm(product, request.POST), Basket.of(request)
        try:
            if not form.is_valid():
                raise BasketError(first_error(form))
            basket.add(product, form.cleaned_data["variant"], form.cleaned_data["quantity"])
        except BasketError as refusal:
            error = str(refusal)
        else:
            return basket.save(redirect("basket"))
    in_stock = [variant for variant in product.options if variant.in_stock]
    chosen = next((v for v in in_stock if str(v.pk) == request.POST.get("variant")), next(iter(in_stock), None))
    context = {"product": product, "chosen": chosen, "error": error, "max_units": MAX_UNITS}
    return render(request, "shop/product.html", context)


@page_with_form
@never_cache
def basket(request: HttpRequest) -> HttpResponse:
    basket = Basket.of(request)
    if request.method == "POST":
        form = QuantityForm(request.POST)
        if not form.is_valid():
            return _basket_page(request, basket, first_error(form))
        basket.set_units(form.cleaned_data["item"], form.cleaned_data["quantity"])
        return basket.save(redirect("basket"))
    return _basket_page(request, basket)


@page_with_form
@never_cache
def checkout(request: HttpRequest) -> HttpResponse:
    basket, form, error = Basket.of(request), CheckoutForm(), ""
    if request.method == "POST":
        sent_before = Order.objects.filter(owner=basket.owner, basket_key=_posted_key(request)).first()
        if sent_before:
            return _show_order(sent_before, basket)
        form = CheckoutForm(request.POST)
        if basket.entries and form.is_valid():
            try:
                order = place_order(request, basket, request.POST.get("quote", ""), form.cleaned_data)
            except OrderError as refusal:
                error = str(refusal)
            else:
                return _show_order(order, basket)
    lines = basket.lines()
    summary = _summary(lines)
    if not lines or summary["blocked"]:
        return _basket_page(request, basket, error) if error else redirect("basket")
    context = {"form": form, "error": error, "key": basket.key, "quote": quote_of(lines)}
    return render(request, "shop/checkout.html", summary | context)


@require_safe
@never_cache
def order(request: HttpRequest, reference: str) -> HttpResponse:
    own_orders = Order.objects.filter(owner=Basket.of(request).owner).prefetch_related("lines__refunds")
    return render(request, "shop/order.html", {"order": get_object_or_404(own_orders, reference=reference)})


def _basket_page(request: HttpRequest, basket: Basket, error: str = "") -> HttpResponse:
    orders = Order.objects.filter(owner=basket.owner)[:RECENT_ORDERS]
    context = {"error": error, "orders": orders, "max_units": MAX_UNITS}
    return render(request, "shop/basket.html", _summary(basket.lines()) | context)


def _posted_key(request: HttpRequest) -> str:
    # PostgreSQL refuses to compare a string that holds a NUL.
    return request.POST.get("key", "").replace("\0", "")


def _show_order(order: Order, basket: Basket) -> HttpResponse:
    response = redirect("order", order.reference)
    # An old checkout page, sent again, must not empty the basket that was filled since.
    return Basket(owner=basket.owner).save(response) if order.basket_key == basket.key else response


def _summary(lines: list[Line]) -> dict[str, Any]:
    return {"lines": lines, "total": total_of(lines), "blocked": any(line.problem for line in lines)}
