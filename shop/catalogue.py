"""How the ranker sees this shop's products."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Model, QuerySet

from ranker import api
from shop.models import Product, Variant


class ShopCatalogue(api.Catalogue):
    card_template = "shop/card.html"
    shared_cards = True
    related_models = ["shop.Variant"]

    def products(self) -> QuerySet[Product]:
        return Product.objects.with_options().defer("description")

    def describe(self, product: Product) -> api.Facts:
        offer = product.offer
        return api.Facts(
            sku=product.sku,
            name=product.name,
            price=offer.price,
            on_sale=offer.available,
            category=product.category,
            brand=product.brand,
            cost=product.cost,
            image=product.picture,
            url=product.url,
        )

    def parent(self, obj: Model) -> Model:
        return obj.product if isinstance(obj, Variant) else obj

    def save_products(self, changes: Sequence[Mapping[str, Any]]) -> list[int]:
        # Imported late, so that a web process loads the importer only if it is used.
        from shop.importing.remote import save_products

        return save_products(changes)
