"""Every change to a prior, a rule or the settings goes through here, so that it is recorded and can be undone."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Q

from ranker.db import insert
from ranker.models import Change, Edit, RankingSettings

# A thing's fields as JSON, or None where it does not exist.
Values = dict[str, Any] | None


class Store(ABC):
    """One kind of thing that has a history. Each thing has a key that never changes."""

    kind: Change.Kind

    @abstractmethod
    def read(self, keys: Collection[str]) -> dict[str, Values]:
        """Leaves out those that do not exist."""

    @abstractmethod
    def write(self, wanted: Mapping[str, Values]) -> None: ...

    @abstractmethod
    def describe(self, values: dict[str, Any]) -> str: ...

    @abstractmethod
    def summarise(self, edits: list[tuple[Values, Values]]) -> str:
        """One line for a change, given each edit's values before and after."""

    @transaction.atomic
    def change(
        self, wanted: Mapping[str, Values], user: Any, summary: str = "", undoes: Change | None = None
    ) -> Change | None:
        """Writes what differs, as one entry in the history. None if nothing does."""
        lock()
        before = self.read(wanted.keys())
        wanted = {key: values for key, values in wanted.items() if values != before.get(key)}
        if not wanted:
            return None
        self.write(wanted)
        return self.record({key: (before.get(key), values) for key, values in wanted.items()}, user, summary, undoes)

    def record(
        self, edits: Mapping[str, tuple[Values, Values]], user: Any, summary: str = "", undoes: Change | None = None
    ) -> Change:
        pairs = list(edits.values())
        change = Change.objects.create(
            user=user,
            who=user.get_username() if user else "",
            kind=self.kind,
            summary=summary or self.summarise(pairs),
            size=len(pairs),
            undoes=undoes,
        )
        columns: dict[str, list[Any]] = {
            "change_id": [change.id] * len(pairs),
            "key": list(edits),
            "item_id": [(after or before or {}).get("item_id") for before, after in pairs],
            "before": [before and json.dumps(before) for before, _ in pairs],
            "after": [after and json.dumps(after) for _, after in pairs],
        }
        insert(Edit, columns)
        return change

    def plan_undo(self, change: Change, keys: list[str] | None = None) -> "Undo":
        """For all of the change's edits, or for those with the given keys."""
        only = Q() if keys is None else Q(key__in=keys)
        edits = list(change.edits.filter(only).values_list("key", "before", "after"))
        now = self.read([key for key, _, _ in edits])
        # A later change that still stands is in the way, even where it happens to have left the same values.
        standing = Change.objects.filter(id__gt=change.id, kind=change.kind, undoes=None, undo=None)
        touched = set(Edit.objects.filter(only, change__in=standing).values_list("key", flat=True))
        restore = {key: before for key, before, after in edits if now.get(key) == after and key not in touched}
        return Undo(restore, {key for key, _, _ in edits} - restore.keys())

    @transaction.atomic
    def undo(self, change: Change, user: Any) -> "Undo":
        """Puts back what nobody has changed since, and leaves the rest. The undo is itself a change."""
        lock()
        if Change.objects.filter(undoes=change).exists():
            raise CannotUndo("This change has already been undone.")
        undo = self.plan_undo(change)
        if not undo.restore:
            raise CannotUndo("This has been changed again since, so nothing was undone. Undo the later change first.")
        self.change(undo.restore, user, f"Undid “{change.summary}”", undoes=change)
        return undo


@dataclass(frozen=True)
class Undo:
    restore: dict[str, Values]
    kept: set[str]  # the keys of things that were changed again later


class CannotUndo(Exception):
    pass


def lock() -> None:
    """One change at a time, so that each one's "before" is the last one's "after"."""
    RankingSettings.lock()
