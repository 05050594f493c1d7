"""Fills one page's slots. Precedence: hidden, unavailable, pinned, then the weighted draw."""

from itertools import compress
from typing import NamedTuple

from ranker.catalogue.labels import PRODUCT, Target
from ranker.serving.edition import Deck, Edition, Order
from ranker.serving.rules import Rules
from ranker.stats.types import Bools

# Drawn beyond what the page needs, so that a few sell-outs do not cost a second draw.
SPARE = 4
PIN_SEED = 0x9E3779B97F4A7C15


class Taken(NamedTuple):
    items: list[int]
    offset: int | None  # where the next page goes on in the draw; None at the end


def take(deck: Deck, seed: int, offset: int, size: int, shown: Bools, skip: tuple[int, ...]) -> Taken:
    """The next `size` items of the seed's order that may be shown now."""
    wanted = size + 1 + len(skip) + SPARE
    while True:
        drawn = deck.top(seed, offset + wanted)[offset:]
        # As lists, since at this length a NumPy call costs more than a loop.
        order = drawn.tolist()
        items = list(compress(order, shown[drawn].tolist()))
        for item in skip:
            if item in items:
                items.remove(item)
        if len(items) > size:
            return Taken(items[:size], offset + order.index(items[size - 1]) + 1 if size else offset)
        if offset + wanted >= deck.size:
            return Taken(items, None)
        wanted *= 4


def choose_pins(rules: Rules, edition: Edition, order: Order, seed: int, size: int, shown: Bools) -> dict[int, int]:
    """The item for each pinned slot. A pin with nothing to show leaves its slot to the draw."""
    pins: dict[int, int] = {}
    for slot, target in rules.pins:
        if slot < size and slot not in pins:
            item = _pinned_item(target, edition, order, seed ^ PIN_SEED, shown, tuple(pins.values()))
            if item is not None:
                pins[slot] = item
    return pins


def _pinned_item(
    target: Target, edition: Edition, order: Order, seed: int, shown: Bools, taken: tuple[int, ...]
) -> int | None:
    if target.level == PRODUCT:
        item = target.code
        return item if item < len(shown) and shown[item] and item not in taken else None
    # A category's or brand's slot goes to the winner of a draw among its products.
    return next(iter(take(edition.deck(order, target), seed, 0, 1, shown, taken).items), None)
