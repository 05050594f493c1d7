"""Orders in admin: staff mark them delivered, cancel them and refund them."""

from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path

from ranker.money import money
from shop.models import Order, OrderLine
from shop.orders import OrderError, cancel_order, deliver_order, refund_order


class RefundForm(forms.Form):
    refunded_before = forms.DecimalField(widget=forms.HiddenInput)

    def __init__(self, order: Order, data: Any) -> None:
        super().__init__(data, initial={"refunded_before": order.refunded})
        self.lines = [line for line in order.lines.all() if line.refundable]
        for line in self.lines:
            self.fields[f"line_{line.pk}"] = forms.DecimalField(
                label=str(line),
                help_text=f"Up to {money(line.refundable, order.currency)}.",
                required=False,
                min_value=0,
                max_value=line.refundable,
                decimal_places=2,
            )

    def amounts(self) -> dict[int, Decimal]:
        if "everything" in self.data:
            return {line.pk: line.refundable for line in self.lines}
        return {line.pk: amount for line in self.lines if (amount := self.cleaned_data.get(f"line_{line.pk}"))}

    def clean(self) -> None:
        if not self.errors and not self.amounts():
            raise forms.ValidationError("Enter an amount to refund." if self.lines else "Nothing is left to refund.")


class LineInline(admin.TabularInline):
    model = OrderLine
    fields = readonly_fields = ("name", "sku", "price", "units", "total", "refunded")

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_add_permission = has_delete_permission = has_change_permission


@admin.register(Order)
class OrderAdmin(admin.ModelAdmin):
    inlines = [LineInline]
    list_display = ["reference", "status", "shown_total", "name", "placed_at", "shown_refunds"]
    list_filter = ["status", "placed_at"]
    search_fields = ["reference", "name", "email"]
    actions = ["deliver"]
    readonly_fields = ("placed_at", "status", "shown_total", "shown_refunds")
    fieldsets = [(None, {"fields": readonly_fields}), ("Delivery", {"fields": ["name", "email", "phone", "address"]})]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Order]:
        return super().get_queryset(request).prefetch_related("lines__refunds")

    # Orders come from checkout, and are cancelled rather than deleted, so stock and sales stay true.
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_delete_permission = has_add_permission

    def save_model(self, request: HttpRequest, obj: Order, form: forms.ModelForm, change: bool) -> None:
        # Writing the whole row could undo a cancellation made at the same moment.
        obj.save(update_fields=form.changed_data)

    @admin.display(description="Total", ordering="total")
    def shown_total(self, order: Order) -> str:
        return money(order.total, order.currency)

    @admin.display(description="Refunded")
    def shown_refunds(self, order: Order) -> str:
        return money(order.refunded, order.currency) if order.refunded else self.get_empty_value_display()

    @admin.action(description="Mark selected orders as delivered", permissions=["change"])
    def deliver(self, request: HttpRequest, orders: QuerySet[Order]) -> None:
        for order in orders:
            try:
                deliver_order(order)
            except OrderError as refusal:
                messages.warning(request, str(refusal))
            else:
                self._done(request, order, "Marked as delivered.")

    def get_urls(self) -> list[URLPattern]:
        return [
            path("<int:pk>/cancel/", self.admin_site.admin_view(self.cancel_view), name="shop_order_cancel"),
            path("<int:pk>/refund/", self.admin_site.admin_view(self.refund_view), name="shop_order_refund"),
            *super().get_urls(),
        ]

    def cancel_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        order = self._changeable(request, pk)
        if request.method != "POST":
            return self._page(request, "cancel", order)
        try:
            cancel_order(order, request.user)
        except OrderError as refusal:
            messages.error(request, str(refusal))
        else:
            self._done(request, order, "Cancelled, and its products are back in stock.")
        return redirect("admin:shop_order_change", pk)

    def refund_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        order = self._changeable(request, pk)
        form = RefundForm(order, request.POST or None)
        if not form.is_valid():
            return self._page(request, "refund", order, form=form)
        amounts = form.amounts()
        try:
            refund_order(order, amounts, form.cleaned_data["refunded_before"], request.user)
        except OrderError as refusal:
            messages.error(request, str(refusal))
        else:
            self._done(request, order, f"Refunded {money(sum(amounts.values(), Decimal(0)), order.currency)}.")
        return redirect("admin:shop_order_change", pk)

    def _changeable(self, request: HttpRequest, pk: int) -> Order:
        if not self.has_change_permission(request):
            raise PermissionDenied
        return get_object_or_404(self.get_queryset(request), pk=pk)

    def _page(self, request: HttpRequest, action: str, order: Order, **extra: Any) -> HttpResponse:
        context = {"title": f"{action.capitalize()} order {order.reference}", "opts": self.opts, "order": order}
        return render(
            request, f"admin/shop/order/{action}.html", self.admin_site.each_context(request) | context | extra
        )

    def _done(self, request: HttpRequest, order: Order, what: str) -> None:
        self.log_change(request, order, what)
        messages.success(request, f"{order}: {what}")
