"""What a refresh publishes for the web processes to draw from."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ranker import arrays
from ranker.catalogue.labels import NO_LABEL
from ranker.models import Arrival, RankingSettings, StoredSnapshot
from ranker.stats.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Snapshot:
    id: int
    arrival: int  # the last one included
    newcomer: Floats  # alpha, beta and value for an item added since
    # Indexed by item id.
    alpha: Floats
    beta: Floats
    value: Floats  # what a sale is worth under the objective
    on_sale: Bools
    category: Ints
    brand: Ints
    sold: Floats  # units, for the bestseller order
    position: Floats  # in the shop's own order

    @classmethod
    def empty(cls) -> "Snapshot":
        """Stands in before the first refresh, when every item is an arrival."""
        settings = RankingSettings.read()
        rate, worth = settings.default_rate, settings.default_worth
        floats, ints = np.zeros(0), np.zeros(0, np.int64)
        newcomer = np.array([rate * worth, (1 - rate) * worth, 1.0])
        return cls(0, 0, newcomer, floats, floats, floats, np.zeros(0, bool), ints, ints, floats, floats)

    @classmethod
    def load(cls, snapshot_id: int) -> "Snapshot":
        """Raises `StoredSnapshot.DoesNotExist` or `arrays.Unreadable`."""
        if not snapshot_id:
            return cls.empty()
        stored = StoredSnapshot.objects.get(id=snapshot_id)
        try:
            snapshot = cls(stored.id, stored.arrival, **arrays.unpack(stored.data))
        except TypeError as error:
            raise arrays.Unreadable(str(error)) from error
        snapshot.check()
        return snapshot

    def check(self) -> None:
        """NumPy would draw NaN from a bad parameter without complaint."""
        for values in (self.newcomer, self.alpha, self.beta, self.value):
            if not (np.isfinite(values) & (values > 0)).all():
                raise arrays.Unreadable("a parameter is not finite and positive")

    def pack(self) -> bytes:
        return arrays.pack({each.name: getattr(self, each.name) for each in fields(self)[2:]})

    def with_arrivals(self, last: int) -> "Snapshot":
        """Adds the items that came on sale, or changed their labels, up to the given arrival."""
        if last <= self.arrival:
            return self
        since = Arrival.objects.filter(id__gt=self.arrival, id__lte=last).order_by("-id")
        rows = np.array(since.values_list("item_id", "category", "brand"), dtype=np.int64).reshape(-1, 3)
        if len(rows) != last - self.arrival:
            raise StoredSnapshot.DoesNotExist("its arrivals were pruned")
        items, newest = np.unique(rows[:, 0], return_index=True)
        added = max(0, int(items[-1]) + 1 - len(self.alpha))

        def longer(values: Any, fill: Any) -> Any:
            return np.concatenate([values, np.full(added, fill, values.dtype)])

        on_sale = longer(self.on_sale, False)
        category, brand = longer(self.category, NO_LABEL), longer(self.brand, NO_LABEL)
        # A product that sold out and came back since the snapshot never left it, and needs no new edition.
        if (on_sale[items] & (category[items] == rows[newest, 1]) & (brand[items] == rows[newest, 2])).all():
            return self
        on_sale[items], category[items], brand[items] = True, rows[newest, 1], rows[newest, 2]
        alpha, beta, value = map(longer, (self.alpha, self.beta, self.value), self.newcomer)
        sold, position = longer(self.sold, 0), longer(self.position, np.inf)
        return Snapshot(self.id, last, self.newcomer, alpha, beta, value, on_sale, category, brand, sold, position)
