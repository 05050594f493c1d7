"""Products and their variants in admin."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db import connection, transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import URLPattern
from django.utils.html import format_html

from ranker import api
from ranker.admin import RankingAdminMixin
from shop.importing.admin import import_url
from shop.models import Product, Variant
from shop.orders import lock_stock


class StockForm(forms.ModelForm):
    """Saving a page that was opened before a sale must not put the sold units back."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "stock" in self.fields:
            self.fields["stock"].show_hidden_initial = True

    def clean_stock(self) -> int | None:
        return self.cleaned_data["stock"] if "stock" in self.changed_data else self.instance.stock


class VariantInline(admin.TabularInline):
    model = Variant
    form = StockForm
    fields = ["name", "sku", "price", "stock"]
    extra = 0

    # Variants are part of their product, so its permissions apply.
    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("shop.view_product") or self.has_change_permission(request, obj)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("shop.change_product")

    has_add_permission = has_delete_permission = has_change_permission


@admin.register(Product)
class ProductAdmin(RankingAdminMixin, admin.ModelAdmin):
    form = StockForm
    inlines = [VariantInline]
    list_display = ["thumbnail", "name", "shown_price", "units", "published", "sku", "category"]
    list_display_links = ["name"]
    list_filter = ["published", "category"]
    search_fields = ["name", "sku", "brand"]
    actions = ["publish", "unpublish"]
    list_per_page = 50

    def get_fields(self, request: HttpRequest, obj: Product | None = None) -> Any:
        # Variants have their own price and stock, so editing the product's would do nothing.
        selling = ["cost"] if obj and obj.options else ["price", "stock", "cost"]
        return ["name", "sku", "published", *selling, "category", "brand", "image", "description"]

    def get_urls(self) -> list[URLPattern]:
        return [import_url(self.admin_site), *super().get_urls()]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Product]:
        return super().get_queryset(request).with_options()  # type: ignore[attr-defined]

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Product | None:
        product = super().get_object(request, object_id, from_field)
        if product and request.method == "POST" and connection.in_atomic_block:
            # No checkout may change the stock between reading it here and saving it.
            lock_stock([product.pk])
            product.refresh_from_db()
        return product

    @admin.display(description="Picture")
    def thumbnail(self, product: Product) -> str:
        image = '<img src="{}" alt="" width="40" height="40" loading="lazy" style="object-fit: contain">'
        return format_html(image, product.picture) if product.picture else ""

    @admin.display(description="Price", ordering="price")
    def shown_price(self, product: Product) -> str:
        return str(product.offer)

    @admin.display(description="Stock")
    def units(self, product: Product) -> int | str:
        counts = [variant.stock for variant in product.options] or [product.stock]
        return "Not counted" if None in counts else sum(filter(None, counts))

    @admin.action(description="Publish selected products", permissions=["change"])
    def publish(self, request: HttpRequest, products: QuerySet[Product]) -> None:
        self._set_published(request, products, True)

    @admin.action(description="Unpublish selected products", permissions=["change"])
    def unpublish(self, request: HttpRequest, products: QuerySet[Product]) -> None:
        self._set_published(request, products, False)

    @transaction.atomic
    def _set_published(self, request: HttpRequest, products: QuerySet[Product], published: bool) -> None:
        api.sync_products(list(products.values_list("pk", flat=True)))
        count = products.update(published=published)
        self.message_user(request, f"{count:,} {'published' if published else 'unpublished'}.")
