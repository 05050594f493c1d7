"""What surrounds every page: the category menu and the demo's label. Both come from memory."""

import heapq
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from django.db import Error

from ranker import api
from shop.models import Product

MENU_SIZE = 8


class Navigation(NamedTuple):
    menu: tuple[str, ...]
    simulated: bool


_latest: tuple[Mapping[str, int] | None, Navigation] = (None, Navigation((), False))


def navigation() -> Navigation:
    """The largest categories by name. Worked out again only when the ranker's counts change."""
    global _latest
    counts = api.categories()
    if _latest[0] is not counts:
        largest = heapq.nsmallest(MENU_SIZE, filter(None, counts), key=lambda name: (-counts[name], name))
        menu = tuple(sorted(largest, key=str.casefold))
        try:
            _latest = counts, Navigation(menu, is_demo())
        except Error:
            # Listings outlive the database.
            return Navigation(menu, False)
    return _latest[1]


@cache
def is_demo() -> bool:
    return Product.objects.filter(simulated=True).exists()
