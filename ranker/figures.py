"""The numbers that people are shown, as of the last refresh."""

import logging
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ranker import arrays
from ranker.learning.inputs import read_products, read_totals
from ranker.models import Item, RankingSettings, StoredFigures
from ranker.stats import textbook
from ranker.stats.types import Floats, Ints, Posterior

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Figures:
    """Indexed by item id, apart from `attention`. See `Counts` and `Posterior` for their meanings."""

    attention: Floats
    views: Floats
    clicks: Floats
    sales: Floats
    units: Floats
    revenue: Floats
    alpha: Floats
    beta: Floats
    prior_alpha: Floats
    prior_beta: Floats
    learned_rate: Floats
    own_views: Floats
    own_sales: Floats

    @classmethod
    def of(cls, counts: dict[str, Floats], posterior: Posterior) -> "Figures":
        return cls(**{each.name: (counts | vars(posterior))[each.name] for each in fields(cls)})

    @classmethod
    def load(cls) -> "Figures":
        """Covers every item. One that no refresh has seen yet has its counts and prior under the textbook formula."""
        stored: dict[str, Any] = {}
        if data := StoredFigures.read().data:
            try:
                stored = arrays.unpack(data)
            except arrays.Unreadable as error:
                log.error("The stored figures are damaged, until the next refresh: %s", error)
        known = len(stored.get("alpha", ()))
        if stored and not Item.objects.filter(id__gte=known).exists():
            return cls(**stored)
        products, settings = read_products(), RankingSettings.read()
        counts = read_totals(len(products.price))
        default_prior = (settings.default_rate, settings.default_worth)
        fresh = vars(cls.of(counts, textbook.fit(counts["views"], counts["sales"], products, default_prior)))
        return cls(**fresh | {name: np.concatenate([old, fresh[name][len(old) :]]) for name, old in stored.items()})

    def pack(self) -> bytes:
        return arrays.pack(vars(self))

    @property
    def impossible(self) -> Ints:
        """The items whose counts cannot be true, which only an edit to the tables can cause."""
        return np.flatnonzero((self.sales > self.views) | (self.clicks > self.views) | (self.sales < 0))
