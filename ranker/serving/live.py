"""One process's copy of what is published, checked against the database about once a second."""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Mapping
from typing import Any, Generic, TypeVar

from django.db import connection

from ranker import arrays
from ranker.db import savepoint
from ranker.models import Head, StoredSnapshot
from ranker.serving.cursor import Cursor
from ranker.serving.edition import Edition
from ranker.serving.plan import Plan
from ranker.serving.rules import Rules
from ranker.serving.shelf import Shelf
from ranker.serving.snapshot import Snapshot

log = logging.getLogger(__name__)
T = TypeVar("T")

CHECK_SECONDS = 1.0
RETRY_SECONDS = 1.5  # after a failed check
WAIT_SECONDS = 0.5  # from the start of another thread's check
KEPT_ITEMS = 300_000  # over all the editions that open pagination keeps in memory


class Recent(Generic[T]):
    """The values used last, made from the database. Two threads may make the same one; either will do."""

    def __init__(self) -> None:
        self.values: dict[Hashable, T] = {}
        self.lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T], keep: int) -> T:
        value = self.values.get(key)
        if value is None:
            with savepoint():
                value = make()
        with self.lock:
            self.values.pop(key, None)
            self.values[key] = value
            while len(self.values) > keep:
                del self.values[next(iter(self.values))]
        return value


class State:
    """Everything that a render reads, for one version of the database and one set of rules."""

    def __init__(
        self, head: Head, shelf: Shelf, snapshot: Snapshot, plan: Plan, at: float, before: "State | None" = None
    ) -> None:
        self.head, self.shelf, self.snapshot, self.plan = head, shelf, snapshot, plan
        self.rules = plan.rules_at(at)
        self.shown = shelf.on_sale & ~self.rules.hidden(shelf.category, shelf.brand)
        self.arrival = max(head.arrival, snapshot.arrival)
        self._editions: Recent[Edition] = before._editions if before else Recent()
        self._plans: Recent[Plan] = before._plans if before else Recent()
        # Going on from the last state reads only the new arrivals, so a scheduled rule starts without the database.
        listed = before.edition.snapshot if before and before.snapshot is snapshot else snapshot
        if not before or before.snapshot is not snapshot or before.arrival != self.arrival:
            listed = listed.with_arrivals(self.arrival)
        self.edition: Edition = self._edition(listed.id, listed.arrival, self.rules, lambda: listed)
        self._categories: Mapping[str, int] | None = None
        self._categories_before: Mapping[str, int] | None = before._categories if before else None

    @property
    def categories(self) -> Mapping[str, int]:
        """The same object for as long as it is equal, so that a caller can cache on it."""
        if self._categories is None:
            fresh, before = self.shelf.categories(self.shown), self._categories_before
            self._categories = before if before is not None and fresh == before else fresh
        return self._categories

    def recall(self, cursor: Cursor) -> tuple[Plan, Edition]:
        """What the cursor's first page was drawn from. May read the database."""
        plan = self.plan
        if cursor.plan != plan.id:
            plan = self._plans.get(cursor.plan, lambda: Plan.load(cursor.plan), keep=32)

        def load() -> Snapshot:
            snapshot = self.snapshot if cursor.snapshot == self.snapshot.id else Snapshot.load(cursor.snapshot)
            return snapshot.with_arrivals(cursor.arrival)

        return plan, self._edition(cursor.snapshot, cursor.arrival, plan.rules_at(cursor.at), load)

    def _edition(self, snapshot_id: int, arrival: int, rules: Rules, load: Callable[[], Snapshot]) -> Edition:
        keep = min(64, max(2, KEPT_ITEMS // max(1, len(self.shown))))
        return self._editions.get((snapshot_id, arrival, rules.digest), lambda: Edition(load(), rules), keep)


class NotReady(Exception):
    """Nothing could be read from the database yet."""


class Live:
    def __init__(self) -> None:
        self.reset()

    def reset(self, **_: Any) -> None:
        self.state: State | None = None
        self._due = 0.0
        self._checking_since: float | None = None
        self._lock = threading.Lock()

    def current(self, now: float, check: bool = False) -> State:
        if check or time.monotonic() >= self._due:
            self._check(now, check)
        state = self.state
        if state is None:
            raise NotReady
        if state.plan.rules_at(now) is not state.rules:
            # Not kept if a check has brought newer data meanwhile.
            before, state = state, State(state.head, state.shelf, state.snapshot, state.plan, now, state)
            if self.state is before:
                self.state = state
        return state

    def _check(self, now: float, forced: bool) -> None:
        # While one thread checks, the others serve what they have, unless idleness has left it stale.
        stale = forced or time.monotonic() - self._due > CHECK_SECONDS
        since = self._checking_since
        wait = WAIT_SECONDS if since is None else max(0, since + WAIT_SECONDS - time.monotonic())
        if not self._lock.acquire(timeout=-1 if self.state is None else wait if stale else 0):
            return
        try:
            started = self._checking_since = time.monotonic()
            if forced or started >= self._due:
                with savepoint():
                    state = _read(self.state, now)
                if self.state and state.edition is not self.state.edition:
                    state.edition.take_over(self.state.edition)
                self.state = state
                self._due = started + CHECK_SECONDS
        except Exception as error:
            log.warning("Serving the last ranking, because checking for a newer one failed: %r", error)
            self._due = time.monotonic() + RETRY_SECONDS
            if not connection.in_atomic_block:
                connection.close_if_unusable_or_obsolete()
        finally:
            self._checking_since = None
            self._lock.release()


def _read(state: State | None, now: float) -> State:
    head = Head.objects.first() or Head(epoch=0)
    if state and _versions(head) == _versions(state.head):
        return state
    if state and (head.epoch != state.head.epoch or any(map(int.__lt__, _versions(head), _versions(state.head)))):
        state = None  # another database, or this one restored from a backup
    shelf = state.shelf if state else Shelf()
    return State(
        head,
        shelf.updated() if head.catalogue > shelf.version else shelf,
        state.snapshot if state and head.snapshot == state.head.snapshot else _newest_snapshot(head),
        state.plan if state and head.plan == state.plan.id else Plan.load(head.plan),
        now,
        state,
    )


def _versions(head: Head) -> tuple[int, ...]:
    return head.epoch, head.catalogue, head.snapshot, head.plan


def _newest_snapshot(head: Head) -> Snapshot:
    """Falls back through older ones if it is damaged."""
    stored = StoredSnapshot.objects.filter(id__lte=head.snapshot).order_by("-id")
    for snapshot_id in stored.values_list("id", flat=True):
        try:
            return Snapshot.load(snapshot_id)
        except arrays.Unreadable as error:
            log.error(
                "Snapshot %s is damaged, so an older one is served until the next refresh: %s", snapshot_id, error
            )
    return Snapshot.empty()


live = Live()
