"""A fixed list of products with fixed odds, so that one seed gives one order on every server."""

import threading
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ranker.catalogue.labels import Target
from ranker.serving.rules import Rules
from ranker.serving.snapshot import Snapshot
from ranker.stats.keyed import KeyedSampler
from ranker.stats.sampler import Sampler
from ranker.stats.types import Floats, Ints

# "ranked", "bestsellers", "own", or item ids to show first, with the bestsellers after them.
Order = str | tuple[int, ...]


class Sorter(Protocol):
    def top(self, seed: int, count: int) -> Ints: ...


class Fixed:
    """An order with no chance in it: by each key in turn, lowest first."""

    def __init__(self, *keys: Floats) -> None:
        self.order = np.lexsort(keys[::-1])

    def top(self, seed: int, count: int) -> Ints:
        return self.order[:count]


class Deck:
    """The items of one listing. Each tier is sorted by itself, and comes wholly before the next."""

    def __init__(self, tiers: Sequence[tuple[Ints, Sorter]]) -> None:
        self.tiers = tiers
        self.size = sum(len(items) for items, _ in tiers)

    def top(self, seed: int, count: int) -> Ints:
        """The first `count` item ids of the seed's order."""
        found: list[Ints] = []
        for items, sorter in self.tiers:
            if count <= len(items) and not found:
                return items[sorter.top(seed, count)]
            if count > 0:
                found.append(items[sorter.top(seed, count)])
            count -= len(items)
            seed ^= 1
        return np.concatenate(found) if found else np.zeros(0, np.int64)


class Edition:
    def __init__(self, snapshot: Snapshot, rules: Rules) -> None:
        self.snapshot = snapshot
        self.listed = snapshot.on_sale & ~rules.hidden(snapshot.category, snapshot.brand)
        self.factors = rules.factors(snapshot.category, snapshot.brand)
        self._decks: dict[tuple[Order, Target | None], Deck] = {}
        self._building = threading.Lock()

    def deck(self, order: Order, group: Target | None = None) -> Deck:
        return self._decks.get((order, group)) or self._build(order, group)

    def take_over(self, before: "Edition") -> None:
        """Builds the homepage's decks while `before` is still being served, then frees what its links seldom need."""
        decks = before._decks.copy()
        for order, group in decks:
            if group is None:
                self.deck(order)
        before._decks = {key: deck for key, deck in decks.items() if key == ("ranked", None)}

    def _build(self, order: Order, group: Target | None) -> Deck:
        with self._building:
            deck = self._decks.get((order, group))
            deck = deck or self._tiers(order, self.listed_in(group, np.arange(len(self.listed))), keyed=False)
            # Any text can be asked for as a category, so only real ones may take up memory.
            if deck.size:
                self._decks[order, group] = deck
        return deck

    def deck_of(self, order: Order, items: Ints) -> Deck:
        """A deck of any items, in which two items keep their order whichever others are there."""
        return self._tiers(order, items, keyed=True)

    def listed_in(self, group: Target | None, items: Ints) -> Ints:
        items = items[items < len(self.listed)]
        if group:
            items = items[group.select(self.snapshot.category[items], self.snapshot.brand[items])]
        return items[self.listed[items]]

    def _tiers(self, order: Order, items: Ints, keyed: bool) -> Deck:
        buried = self.factors[items] == 0
        return Deck([(tier, self._sorter(order, tier, keyed)) for tier in (items[~buried], items[buried]) if len(tier)])

    def _sorter(self, order: Order, items: Ints, keyed: bool) -> Sorter:
        snapshot = self.snapshot
        factors = np.where(self.factors[items] > 0, self.factors[items], 1.0)
        if order == "ranked":
            odds = snapshot.alpha[items], snapshot.beta[items], snapshot.value[items] * factors
            return KeyedSampler(items, *odds) if keyed else Sampler(*odds)
        own = snapshot.position[items]
        if order == "own":
            return Fixed(own)
        sold = -snapshot.sold[items] * factors
        if order == "bestsellers":
            return Fixed(sold, own)
        place = {item: index for index, item in enumerate(order)}
        return Fixed(np.array([place.get(item, np.inf) for item in items.tolist()]), sold, own)
