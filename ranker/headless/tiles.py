"""Each product as ready-made JSON. Only a process that serves `/rank` spends the memory."""

import logging
import threading
import time
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import DatabaseError, InterfaceError
from pydantic_core import to_json

from ranker.catalogue.host import catalogue
from ranker.db import savepoint
from ranker.models import Item
from ranker.serving.live import RETRY_SECONDS, live
from ranker.serving.page import Page
from ranker.serving.shelf import Shelf

log = logging.getLogger(__name__)

# Never `cost`: anyone may read these.
FIELDS = ("sku", "name", "price", "category", "brand", "image", "url")


class Tiles:
    """Follows one line of shelves, reading only the items that changed. Readers take no lock."""

    def __init__(self, shelf: Shelf) -> None:
        self.line = shelf.item_of  # shared by a shelf's successors, and new when the database is
        self.version = 0
        self.json: dict[Any, bytes] = {}
        self.keys_by_sku: dict[str, Any] = {}
        self.skus: dict[Any, str] = {}
        self._retry = 0.0
        self._lock = threading.Lock()

    def follow(self, shelf: Shelf) -> None:
        # While one thread reads, the others serve what there is, if there is anything.
        if time.monotonic() < self._retry or not self._lock.acquire(blocking=not self.version):
            return
        try:
            if shelf.version > self.version:
                with savepoint():
                    self._read(shelf)
        except (DatabaseError, InterfaceError) as error:
            log.warning("Serving the products as they were, because reading their changes failed: %r", error)
            self._retry = time.monotonic() + RETRY_SECONDS
        finally:
            self._lock.release()

    def _read(self, shelf: Shelf) -> None:
        changed = Item.objects.filter(version__gt=self.version, on_sale=True).order_by("version")
        for key, *values in changed.values_list("product_id", *FIELDS).iterator():
            self.json[key] = _tile(key, values)
            self.skus[key], self.keys_by_sku[values[0]] = values[0], key
        self.version = shelf.version


_tiles = Tiles(Shelf())


def current(shelf: Shelf) -> Tiles:
    global _tiles
    tiles = _tiles
    if tiles.line is not shelf.item_of:
        tiles = _tiles = Tiles(shelf)
    if shelf.version > tiles.version:
        tiles.follow(shelf)
    return tiles


def tiles_of(page: Page) -> list[bytes]:
    """One for each of the page's keys, since events name products by place."""
    if state := live.state:
        known = current(state.shelf).json
        try:
            return list(map(known.__getitem__, page.keys))
        except KeyError:
            pass  # the ranker's tables cannot be read, or this product arrived a moment ago
    described = {product.pk: _described(product) for product in page.products}
    if len(described) < len(page.keys):
        page.token = ""
    return list(described.values())


def keys_of_skus(skus: Iterable[str]) -> list[Any]:
    """Unknown SKUs are left out, and so are former ones."""
    tiles = current(live.current(time.time()).shelf)
    return [key for sku in skus if tiles.skus.get(key := tiles.keys_by_sku.get(sku)) == sku]


def _described(product: Any) -> bytes:
    facts = catalogue().describe(product)
    price = None if facts.price is None else float(facts.price)
    return _tile(product.pk, [price if name == "price" else str(getattr(facts, name) or "") for name in FIELDS])


def _tile(key: Any, values: Sequence[Any]) -> bytes:
    return to_json({"id": str(key), **dict(zip(FIELDS, values, strict=True))})
