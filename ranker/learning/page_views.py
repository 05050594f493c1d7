"""Stored page views as arrays."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import QuerySet

from ranker.models import PageView
from ranker.stats.types import Bools, Floats, Ints, Views

# One visitor adds at most this many views, clicks and sales to one product in a day.
DAILY_CAP = 5
KINDS: dict[Any, type] = {Ints: np.int64, Floats: np.float64, Bools: np.bool_}


@dataclass(frozen=True)
class Cards:
    """The cards that a set of bit masks picks out."""

    view: Ints
    place: Ints
    item: Ints
    clicked: Bools


@dataclass(frozen=True)
class PageViews:
    """Named as the table's columns, with NaN for null."""

    id: Ints
    visitor: Ints
    at: Floats
    day: Ints
    on_category: Bools
    first_slot: Ints
    seen: Ints
    clicked: Ints
    seconds: Floats
    revision: Ints
    pending: Bools
    counted_seen: Ints
    counted_clicked: Ints
    counted_seconds: Floats
    counted_weight: Floats
    starts: Ints  # where each view's slate begins in `items`
    items: Ints

    @classmethod
    def read(cls, views: QuerySet[PageView]) -> "PageViews":
        kinds = {each.name: KINDS[each.type] for each in fields(cls)[:-2]}
        # Past the ORM, whose per-value conversions would take most of the fold's time.
        with connection.cursor() as cursor:
            cursor.execute(*views.values_list(*kinds, "slate").query.sql_with_params())
            *columns, slates = list(zip(*cursor.fetchall(), strict=True)) or [()] * (len(kinds) + 1)
        arrays: dict[str, Any] = {name: np.array(each, kinds[name]) for name, each in zip(kinds, columns, strict=True)}
        sizes = np.array([len(slate) // 4 for slate in slates], np.int64)
        return cls(**arrays, starts=sizes.cumsum() - sizes, items=np.frombuffer(b"".join(slates), "<u4").astype(int))

    def cards(self, seen: Ints, clicked: Ints) -> Cards:
        view, place = _bits(seen).nonzero()
        return Cards(view, place, self.items[self.starts[view] + place], (clicked[view] >> place & 1).astype(bool))

    def countable(self, known_items: int) -> tuple[Ints, Ints]:
        """`seen` and `clicked`, less the cards that must not count."""
        dropped = self._beyond_cap()
        if self.items.max(initial=-1) >= known_items:
            # A page left open while a backup was restored can name items that the database no longer has.
            cards = self.cards(self.seen, self.clicked)
            dropped |= self._masks(cards, np.flatnonzero(cards.item >= known_items))
        return self.seen & ~dropped, self.clicked & ~dropped

    def _beyond_cap(self) -> Ints:
        """Clicked cards stay first, then the earliest."""
        _, group, sizes = np.unique(self.visitor_days(), return_inverse=True, return_counts=True)
        cards = self.cards(np.where(sizes[group] > DAILY_CAP, self.seen, 0), self.clicked)
        same = group[cards.view] * (int(self.items.max(initial=0)) + 1) + cards.item
        order = np.lexsort((self.id[cards.view], self.at[cards.view], ~cards.clicked, same))
        same = same[order]
        return self._masks(cards, order[DAILY_CAP:][same[DAILY_CAP:] == same[:-DAILY_CAP]])

    def _masks(self, cards: Cards, chosen: Ints) -> Ints:
        masks = np.zeros_like(self.seen)
        np.bitwise_or.at(masks, cards.view[chosen], 1 << cards.place[chosen])
        return masks

    def visitor_days(self) -> Ints:
        """A number that is equal for the views of one visitor on one day."""
        return np.unique(self.visitor, return_inverse=True)[1] * 10_000_000 + self.day

    def for_model(self, cards: Cards, seconds: Floats) -> tuple[Ints, Views]:
        """The views that have any of these cards: their places here, and the model's form of them."""
        has_cards = np.bincount(cards.view, minlength=len(self.id)) > 0
        rows, view = has_cards.nonzero()[0], (has_cards.cumsum() - 1)[cards.view]
        slot = self.first_slot[cards.view] + cards.place
        return rows, Views(self.at[rows], seconds[rows], self.on_category[rows], view, cards.item, slot, cards.clicked)


def _bits(masks: Ints) -> Bools:
    return np.unpackbits(masks.astype("<i8").view(np.uint8).reshape(-1, 8), axis=1, bitorder="little").view(bool)
