"""The catalogue as it is now, in one process's memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ranker.catalogue.labels import NO_LABEL, label_code
from ranker.models import Item
from ranker.stats.types import Bools, Ints


@dataclass(frozen=True)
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
        rows = list(changed.values_list("id", "version", "product_id", "on_sale", "category", "brand", "card"))
        if not rows:
            return self
        added = max(0, max(row[0] for row in rows) + 1 - len(self.keys))
        keys, cards = self.keys + [None] * added, self.cards + [b""] * added
        on_sale = np.pad(self.on_sale, (0, added))
        category, brand = np.pad(self.category, (0, added)), np.pad(self.brand, (0, added))
        version = self.version
        codes: dict[str, int] = {}
        # Popping frees each row's text as its bytes are made, which halves the peak on a first load.
        while rows:
            item, item_version, key, selling, category_name, brand_name, card = rows.pop()
            for name in (category_name, brand_name):
                if name not in codes:
                    codes[name] = label_code(name)
            keys[item], cards[item], on_sale[item] = key, card.encode(), selling
            category[item], brand[item] = codes[category_name], codes[brand_name]
            self.item_of[key] = item
            self.names[codes[category_name]] = category_name
            version = max(version, item_version)
        return Shelf(version, keys, cards, on_sale, category, brand, self.item_of, self.names)

    def categories(self, shown: Bools) -> Mapping[str, int]:
        codes, counts = np.unique(self.category[shown], return_counts=True)
        sizes = zip(codes.tolist(), counts.tolist(), strict=True)
        return dict(sorted((self.names[code], count) for code, count in sizes if code != NO_LABEL))
