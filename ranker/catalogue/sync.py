"""Keeps each Item equal to the host's product, and tells the web processes which ones changed."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from django.db import DatabaseError, InterfaceError, transaction
from django.db.models import Model

from ranker.catalogue.host import catalogue, key_of, product_model, render_shared_cards
from ranker.catalogue.labels import label_code
from ranker.db import AfterCommit, chunks, replace_rows, taking_turns
from ranker.models import Arrival, Head, Item

log = logging.getLogger(__name__)
T = TypeVar("T")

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
    host = catalogue()
    cards = _each(list(products.values()), render_shared_cards, "Rendering the card") if host.shared_cards else None
    copies = _each(list(products.values()), lambda some: [_copy(product) for product in some], "Describing")
    changes = []
    for key in keys:
        item, old = items.get(key, (None, None))
        new = copies.get(key)
        if new and cards is not None:
            # A broken template must not empty the shop, so the last good card stays.
            card = cards.get(key) or (old and old.card)
            new = new._replace(card=card) if card else None
        # A fault in describing every product is not about any of them, and leaves them as they were.
        if old and not new and (copies or key not in products or len(products) == 1):
            new = old._replace(on_sale=False, removed=key not in products, card="")
        if new and new != old:
            changes.append(Change(key, item, old, new))
    return changes


def _each(products: list[Any], work: Callable[[list[Any]], list[T]], doing: str) -> dict[Any, T]:
    """Results by key. One faulty product does not hold back the others."""
    results: dict[Any, T] = {}
    faults, waiting = [], [products]
    while waiting:
        some = waiting.pop()
        try:
            results.update(zip((product.pk for product in some), work(some), strict=True))
        except (DatabaseError, InterfaceError):
            raise
        except Exception as error:
            if len(some) > 1:
                waiting += ([product] for product in some)
            elif some:
                faults.append((some[0].pk, error))
    if faults:
        log.error("%s failed for %s products, such as %s", doing, len(faults), faults[0][0], exc_info=faults[0][1])
    return results


def _copy(product: Any) -> Copy:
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
        card="",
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
