from typing import Any

from django.conf import settings
from django.db import models

# With the setting missing or misspelt the app still loads, so that a system check can say what is wrong.
_named = getattr(settings, "ENDCAP_PRODUCT_MODEL", "")
PRODUCT_MODEL = _named if isinstance(_named, str) and _named.count(".") == 1 else "ranker.Item"


class Item(models.Model):
    """The ranker's copy of one of the host's products. It outlives the product, as its counts do."""

    # Numbered from 0 without gaps, so that an id is also the item's place in every array.
    id = models.IntegerField(primary_key=True)
    product: Any = models.OneToOneField(
        PRODUCT_MODEL, models.DO_NOTHING, db_constraint=False, related_name="endcap_item"
    )
    sku = models.TextField("SKU", db_index=True)
    name = models.TextField()
    category = models.TextField(blank=True)
    brand = models.TextField(blank=True)
    price = models.FloatField(null=True)
    cost = models.FloatField(null=True)
    image = models.TextField(blank=True)
    url = models.TextField(blank=True)
    on_sale = models.BooleanField()
    removed = models.BooleanField(default=False)
    card = models.TextField(blank=True)  # its HTML, when the host's cards are the same for everyone
    version = models.BigIntegerField(db_index=True)  # Head.catalogue when it last changed

    class Meta:
        verbose_name = "product"
        verbose_name_plural = "ranking list"
        default_permissions = ("view",)

    def __str__(self) -> str:
        return f"{self.name} ({self.sku})"

    @classmethod
    def next_id(cls) -> int:
        """Also the number of items, without counting them."""
        return cls.objects.aggregate(last=models.Max("id", default=-1))["last"] + 1


class Arrival(models.Model):
    """An item came on sale or changed its labels.

    A snapshot plus the arrivals up to a given id is the same list of products on every server, whatever has
    happened since. That lets a new product appear without Celery and without disturbing open pagination.
    """

    id = models.BigIntegerField(primary_key=True)
    item = models.ForeignKey(Item, models.CASCADE, db_index=False, related_name="+")
    category = models.BigIntegerField()  # label codes
    brand = models.BigIntegerField()

    class Meta:
        default_permissions = ()
