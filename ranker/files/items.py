"""Which product a row means."""

from typing import Literal

from ranker.models import Item

SHARED = -1


def item_ids(field: Literal["sku", "name"]) -> dict[str, int]:
    """The shop's products by SKU or by name. Not every host keeps either unique, so some give `SHARED`."""
    ids: dict[str, int] = {}
    for text, item in Item.objects.filter(removed=False).values_list(field, "id").iterator(10_000):
        ids[text] = SHARED if text in ids else item
    return ids
