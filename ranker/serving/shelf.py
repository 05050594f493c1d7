"""The catalogue as it is now, in one process's memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ranker.catalogue.labels import NO_LABEL, label_code
from ranker.models import Item
from ranker.stats.types import Bools, Ints


@dataclass(frozen=True, eq=False)
class Shelf:
    """Indexed by item id. Never changed in place, so that threads need no lock to read it."""

    version: int = 0
    keys: list[Any] = field(default_factory=list)
    cards: list[bytes] = field(default_factory=list)
    on_sale: Bools = field(default_factory=lambda: np.zeros(0, bool))
    category: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    brand: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    # These two only gain entries, so later shelves share them.
    item_of: dict[Any, int] = field(default_factory=dict)
    names: dict[int, str] = field(default_factory=dict)

    def updated(self) -> "Shelf":
        """Reads just the items that changed since this shelf was read."""
        changed = Item.objects.filter(version__gt=self.version)
        keys, cards, version = self.keys.copy(), self.cards.copy(), self.version
        on_sale, category, brand = self.on_sale.copy(), self.category.copy(), self.brand.copy()
        # In chunks, since the memory that a first load of every row at once would take is never given back.
        rows = changed.values_list("id", "version", "product_id", "on_sale", "category", "brand", "card").iterator()
        for item, item_version, key, selling, category_name, brand_name, card in rows:
            if item >= len(keys):
                keys += [None] * (item + 1 - len(keys))
                cards += [b""] * (item + 1 - len(cards))
            if item >= len(on_sale):
                on_sale = np.pad(on_sale, (0, item + 1))
                category, brand = np.pad(category, (0, item + 1)), np.pad(brand, (0, item + 1))
            keys[item], cards[item], on_sale[item] = key, card.encode(), selling
            code = category[item] = label_code(category_name)
            brand[item] = label_code(brand_name)
            self.item_of[key], self.names[code] = item, category_name
            version = max(version, item_version)
        size = len(keys)
        return Shelf(version, keys, cards, on_sale[:size], category[:size], brand[:size], self.item_of, self.names)

    def categories(self, shown: Bools) -> Mapping[str, int]:
        codes, counts = np.unique(self.category[shown], return_counts=True)
        sizes = zip(codes.tolist(), counts.tolist(), strict=True)
        return dict(sorted((self.names[code], count) for code, count in sizes if code != NO_LABEL))
