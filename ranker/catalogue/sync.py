"""Keeps each Item equal to the host's product, and tells the web processes which ones changed."""

import logging
import math
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.db import DatabaseError, InterfaceError, transaction
from django.db.models import Model

from ranker.catalogue.host import catalogue, key_of, product_model, render_shared_cards
from ranker.catalogue.labels import label_code
from ranker.db import AfterCommit, chunks, replace_rows, taking_turns
from ranker.models import Arrival, Head, Item

log = logging.getLogger(__name__)

CHUNK = 1_000  # products written under one lock
QUICK_RECONCILE = 0.5  # seconds; a catalogue that takes less is reconciled on every refresh
RECONCILE_REST = 25  # a larger one rests this many times as long as it took


class Copy(NamedTuple):
    """The columns of an Item that come from the host."""

    sku: str
    name: str
    category: str
    brand: str
    price: float | None
    cost: float | None
    image: str
    url: str
    on_sale: bool
    removed: bool
    card: str


class Change(NamedTuple):
    key: Any
    item: int | None
    old: Copy | None
    new: Copy


def sync(keys: Sequence[Any]) -> int:
    """Returns how many items changed."""
    changed = 0
    for chunk in taking_turns(chunks(keys, CHUNK)):
        with transaction.atomic():
            # Reading under the lock keeps a slow sync from writing over a newer one.
            head = Head.lock()
            if changes := _compare(chunk):
                _write(head, changes)
                changed += len(changes)
    return changed


_after_commit = AfterCommit(sync)


def sync_on_commit(products: Iterable[Any]) -> None:
    _after_commit.add(key_of(product) for product in products)


def product_changed(instance: Model, raw: bool = False, **_: Any) -> None:
    """Receives saves and deletions. The product itself is included, in case it has just become a variant."""
    if raw:
        return
    try:
        related = [instance, catalogue().parent(instance)]
    except Exception:
        log.exception("Could not find the product that %r belongs to; the next reconcile will", instance)
        related = [instance]
    sync_on_commit(each for each in related if isinstance(each, product_model()._meta.concrete_model or Model))


def reconcile() -> int:
    """Compares the whole catalogue, for changes that sent no signal. Returns how many items changed."""
    started = time.time()
    keys = catalogue().products().prefetch_related(None).order_by("pk").values_list("pk", flat=True)
    known = dict.fromkeys(Item.objects.filter(removed=False).values_list("product_id", flat=True))
    # The first comparison takes no lock, so a quiet catalogue blocks nobody.
    stale = [change.key for chunk in chunks(list(known), CHUNK) for change in _compare(chunk)]
    took = time.time() - started
    changed = sync(stale + [key for key in dict.fromkeys(keys) if key not in known])
    with transaction.atomic():
        Head.lock()
        Head.objects.update(reconciled_at=time.time(), reconcile_seconds=took)
    return changed


def reconcile_if_due() -> None:
    head = Head.read()
    rested = time.time() - (head.reconciled_at or 0)
    if head.reconcile_seconds < QUICK_RECONCILE or rested > RECONCILE_REST * head.reconcile_seconds:
        reconcile()


def _compare(keys: Sequence[Any]) -> list[Change]:
    rows = Item.objects.filter(product_id__in=keys).values_list("product_id", "id", *Copy._fields)
    items = {key: (item, Copy(*columns)) for key, item, *columns in rows}
    products = {product.pk: product for product in catalogue().products().filter(pk__in=keys).order_by()}
    copies = _copies(list(products.values()))
    changes = []
    for key in keys:
        item, old = items.get(key, (None, None))
        # With no copy, the product is gone or cannot be described: either way it must not be shown.
        new = copies.get(key) or (old and old._replace(on_sale=False, removed=key not in products, card=""))
        if new and new != old:
            changes.append(Change(key, item, old, new))
    return changes


def _copies(products: list[Any]) -> dict[Any, Copy]:
    host = catalogue()
    try:
        cards = render_shared_cards(products) if host.shared_cards else [""] * len(products)
        return {product.pk: _copy(product, card) for product, card in zip(products, cards, strict=True)}
    except (DatabaseError, InterfaceError):
        raise
    except Exception:
        if len(products) == 1:
            log.exception("Product %s is left out, because describing it or rendering its card failed", products[0].pk)
            return {}
    # One faulty product must not hold back the others.
    return {key: copy for product in products for key, copy in _copies([product]).items()}


def _copy(product: Any, card: str) -> Copy:
    facts = catalogue().describe(product)
    return Copy(
        sku=_text(facts.sku) or str(product.pk),
        name=_text(facts.name),
        category=_text(facts.category),
        brand=_text(facts.brand),
        price=_amount(facts.price),
        cost=_amount(facts.cost),
        image=_text(facts.image),
        url=_text(facts.url),
        on_sale=bool(facts.on_sale),
        removed=False,
        card=card,
    )


def _text(value: object) -> str:
    return "" if value is None else str(value).strip()


def _amount(value: Any) -> float | None:
    return float(value) if value is not None and 0 <= float(value) < math.inf else None


def _write(head: Head, changes: list[Change]) -> None:
    head.catalogue += 1
    next_id = Item.next_id()
    product_field, database = Item._meta.get_field("product"), transaction.get_connection()
    items, arrivals = [], []
    for key, item, old, new in changes:
        if item is None:
            item, next_id = next_id, next_id + 1
        items.append((item, product_field.get_db_prep_save(key, database), head.catalogue, *new))
        if new.on_sale and not (old and old.on_sale and (old.category, old.brand) == (new.category, new.brand)):
            head.arrival += 1
            arrivals.append((head.arrival, item, label_code(new.category), label_code(new.brand)))
    replace_rows(Item, ("id", "product_id", "version", *Copy._fields), items)
    replace_rows(Arrival, ("id", "item_id", "category", "brand"), arrivals)
    head.save(update_fields=["catalogue", "arrival"])
