"""Which product a row means."""

from typing import Literal

from ranker.models import Item
from ranker.tables import Row, quoted

SHARED = -1


class ItemIndex:
    """The shop's products by SKU or by name, neither of which every host keeps unique."""

    def __init__(self, field: Literal["sku", "name"] = "sku") -> None:
        self.field = field
        self.ids: dict[str, int] = {}
        for text, item in Item.objects.filter(removed=False).values_list(field, "id").iterator(10_000):
            self.ids[text] = SHARED if text in self.ids else item

    def find(self, row: Row, text: str) -> int | None:
        item = self.ids.get(text)
        if item == SHARED:
            row.reject(self.field, f"Several products go by {quoted(text)}, so the row could mean any of them.")
        return item
