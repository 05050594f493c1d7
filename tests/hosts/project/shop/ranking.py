from ranker import api
from shop.models import Ware


class Wares(api.Catalogue):
    card_template = "card.html"

    def products(self):
        return Ware.objects.filter(parent=None)

    def describe(self, product):
        return api.Facts(sku=product.title, name=product.title, price=5, on_sale=product.listed)

    def parent(self, obj):
        return obj.parent or obj
