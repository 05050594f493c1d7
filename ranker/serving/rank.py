"""Turns a request for a listing into a page, from memory."""

import logging
import secrets
import time
from typing import Any, NamedTuple

from django.core.exceptions import ObjectDoesNotExist
from django.db import DatabaseError, InterfaceError

from ranker import arrays
from ranker.catalogue.host import catalogue
from ranker.catalogue.labels import CATEGORY, Target, label_code
from ranker.experiments import hooks
from ranker.serving.cursor import Cursor
from ranker.serving.draw import choose_pins, take
from ranker.serving.edition import Edition, Order
from ranker.serving.live import State, live
from ranker.serving.page import Page
from ranker.serving.plan import Plan
from ranker.serving.within import take_within
from ranker.tracking.slate import sign_slate
from ranker.tracking.visit import Visit

log = logging.getLogger(__name__)

# A cursor names its order by place in this list, or by a negative number that an experiment chose.
ORDERS = ("ranked", "bestsellers", "own")


class Listing(NamedTuple):
    size: int
    category: str | None = None
    within: list[Any] | None = None  # product keys

    @property
    def narrowed(self) -> bool:
        return self.category is not None or self.within is not None

    @property
    def name(self) -> str:
        """What its cursors are signed for."""
        return "" if self.category is None else str(label_code(self.category))


class Filled(NamedTuple):
    items: list[int]
    next: Cursor | None


def rank(visit: Visit, listing: Listing, link: str | None) -> Page:
    now = time.time()
    visitor = visit.identify()
    state = live.current(now)
    name = listing.name
    cursor = Cursor.decode(link, name, now) if link else None
    filled, exposure = None, ""
    if cursor:
        if _is_ahead(cursor, state):
            state = live.current(now, check=True)
        filled = _resume(state, listing, cursor)
    fresh = filled is None
    if cursor is None or filled is None:
        order, exposure = hooks.order_for(visit, state.plan.experiments, ORDERS.index(state.plan.order))
        cursor = start(state, order, now)
        filled = fill(state, state.plan, state.edition, listing, cursor)
    items, shelf = filled.items, state.shelf
    return Page(
        visit.request,
        keys=[shelf.keys[item] for item in items],
        cursor=cursor.encode(name) if fresh else "",
        next_cursor=filled.next and filled.next.encode(name),
        first_slot=cursor.slot,
        restarted=fresh and bool(link),
        token=sign_slate(visitor, now, cursor.seed, cursor.slot, listing.narrowed, items) if visitor and items else "",
        exposure=exposure,
        shared_cards=[shelf.cards[item] for item in items] if catalogue().shared_cards else None,
    )


def start(state: State, order: int, at: float) -> Cursor:
    """A new draw. The seed comes from the system, so forked workers never share one."""
    listed = state.edition.snapshot
    return Cursor(secrets.randbits(64), at, state.head.epoch, listed.id, listed.arrival, state.plan.id, order)


def fill(state: State, plan: Plan, edition: Edition, listing: Listing, cursor: Cursor) -> Filled:
    """The draw comes from the cursor's edition, and what may be shown from the state as it is now."""
    order: Order = ORDERS[cursor.order] if cursor.order >= 0 else hooks.manual_order(plan.experiments, cursor.order)
    group = None if listing.category is None else Target(CATEGORY, label_code(listing.category))
    pins: dict[int, int] = {}
    if not cursor.slot and not listing.narrowed:
        pins = choose_pins(plan.rules_at(cursor.at), edition, order, cursor.seed, listing.size, state.shown)
    pinned, after = cursor.pinned or tuple(pins.values()), cursor.after
    if listing.within is None:
        deck = edition.deck(order, group)
        items, offset = take(deck, cursor.seed, cursor.offset, listing.size - len(pins), state.shown, pinned)
    else:
        (items, offset), after = take_within(state, edition, order, group, listing.within, cursor, listing.size)
    for slot in sorted(pins):
        items.insert(slot, pins[slot])
    shown = cursor.slot + len(items)
    return Filled(items, None if offset is None else Cursor._make((*cursor[:7], offset, shown, after, pinned)))


def _is_ahead(cursor: Cursor, state: State) -> bool:
    """Another server drew it from something that this one has not read yet."""
    return cursor.snapshot > state.head.snapshot or cursor.arrival > state.arrival or cursor.plan > state.plan.id


def _resume(state: State, listing: Listing, cursor: Cursor) -> Filled | None:
    if cursor.epoch != state.head.epoch or _is_ahead(cursor, state):
        return None
    try:
        plan, edition = state.recall(cursor)
    except (ObjectDoesNotExist, arrays.Unreadable, DatabaseError, InterfaceError) as error:
        log.info("Restarting a listing, because its first page cannot be drawn again: %r", error)
        return None
    return fill(state, plan, edition, listing, cursor)
