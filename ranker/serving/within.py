"""Ranks a host's own list of products, which may differ from one page to the next."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ranker.catalogue.labels import Target
from ranker.serving.cursor import Cursor
from ranker.serving.draw import Taken, take
from ranker.serving.edition import Deck, Edition, Fixed, Order
from ranker.serving.live import State
from ranker.stats.types import Ints

NOBODY = -1


def take_within(
    state: State, edition: Edition, order: Order, group: Target | None, keys: list[Any], cursor: Cursor, size: int
) -> tuple[Taken, int]:
    """A page, and the item that the next one follows, or NOBODY if the next goes by its offset."""
    given = _items(state, keys)
    shown = np.zeros_like(state.shown)
    shown[given] = state.shown[given]
    listed = edition.listed_in(group, given)
    # Finding a page of a short list in the draw of the whole catalogue would take longer than drawing the list.
    short = cursor.after != NOBODY if cursor.slot else len(listed) ** 2 < size * len(edition.listed)
    if not short and order != "own":
        return take(edition.deck(order, group), cursor.seed, cursor.offset, size, shown, ()), NOBODY

    if order == "own":
        ordered = listed[np.argsort(edition.factors[listed] == 0, kind="stable")]
    else:
        # Each item's draw is its own, so the last one shown has a place even if it has left the list.
        items = np.union1d(listed, [cursor.after]) if cursor.slot else np.sort(listed)
        ordered = edition.deck_of(order, items).top(cursor.seed, len(items))
    places = np.flatnonzero(ordered == cursor.after)
    offset = int(places[0]) + 1 if len(places) else max(0, cursor.offset - 1)
    taken = take(Deck([(ordered, Fixed(np.zeros(len(ordered))))]), cursor.seed, offset, size, shown, ())
    return taken, taken.items[-1] if taken.items else NOBODY


def _items(state: State, keys: Iterable[Any]) -> Ints:
    known = len(state.shown)
    items = (state.shelf.item_of.get(key, known) for key in dict.fromkeys(keys))
    return np.array([item for item in items if item < known], dtype=np.int64)
