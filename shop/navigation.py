"""What surrounds every page: the category menu and the demo's label."""

import heapq
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from django.db import Error

from ranker import api
from shop.models import Product

MENU_SIZE = 8
# About what fits on one line of a laptop's screen, counting each gap as three.
MENU_CHARACTERS = 90


class Navigation(NamedTuple):
    menu: tuple[str, ...]
    simulated: bool


_latest: tuple[Mapping[str, int] | None, Navigation] = (None, Navigation((), False))


def navigation() -> Navigation:
    """The largest categories by name. Worked out again only when the ranker's counts change."""
    global _latest
    counts = api.categories()
    if _latest[0] is not counts:
        largest = heapq.nsmallest(MENU_SIZE, counts, key=lambda name: (-counts[name], name))
        while len(largest) > 1 and sum(len(name) + 3 for name in largest) > MENU_CHARACTERS:
            largest.pop()
        simulated = _latest[1].simulated
        # Listings outlive the database.
        with suppress(Error):
            simulated = Product.objects.holds_demo()
        _latest = counts, Navigation(tuple(sorted(largest, key=str.casefold)), simulated)
    return _latest[1]
