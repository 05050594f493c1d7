"""What an import is given, and what it tells."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, TypeVar

from tqdm import tqdm

from ranker.tables import Table, quoted

T = TypeVar("T")

EXAMPLES = 50
NEW, CHANGED, REMOVED, UNCHANGED = "new", "changed", "removed", "unchanged"


@dataclass(frozen=True)
class Job:
    """One run of an import. Unless `save` is set, it only reports what would happen."""

    source: bytes | str | PathLike[str]
    save: bool = True
    user: Any = None
    name: str = ""  # of the file, for the history of changes
    show_progress: bool = False

    def progress(self, steps: Iterable[T], label: str, total: int) -> Iterable[T]:
        # With None, tqdm draws only on a terminal.
        return tqdm(steps, label, total, leave=False, unit=" rows", disable=None if self.show_progress else True)


@dataclass(frozen=True)
class Change:
    action: str
    row: int
    subject: str
    detail: str


@dataclass
class Report:
    """Counts of everything, and the first few changes of each kind."""

    noun: str
    format: str = ""
    counts: Counter[str] = field(default_factory=Counter)
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    undo: int | None = None  # the entry in the change history that holds the priors it saved

    def add(self, action: str, row: int, subject: str, detail: Callable[[], str] = str) -> None:
        self.counts[action] += 1
        if action != UNCHANGED and self.counts[action] <= EXAMPLES:
            self.changes.append(Change(action, row, subject, detail()))

    def note(self, message: str, names: Sequence[object]) -> None:
        """A remark about some rows or columns, if there are any, naming the first few."""
        if names:
            more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
            shown = (str(name) if isinstance(name, int) else quoted(name) for name in names[:5])
            self.notes.append(f"{message}: {', '.join(shown)}{more}.")

    def note_skipped(self, table: Table, *, columns: bool = True) -> None:
        self.note("Rows left out as totals", table.totals_rows)
        if columns:
            self.note("Columns not used", table.unused_headings)

    @property
    def total_changes(self) -> int:
        return self.counts.total() - self.counts[UNCHANGED]

    @property
    def not_shown(self) -> int:
        return self.total_changes - len(self.changes)

    @property
    def summary(self) -> str:
        total = self.counts.total()
        actions = [NEW, CHANGED, *([REMOVED] if self.counts[REMOVED] else []), UNCHANGED]
        parts = ", ".join(f"{self.counts[action]:,} {action}" for action in actions)
        return f"{total:,} {self.noun}{'' if total == 1 else 's'}: {parts}."


# Reads the whole file before it writes, and writes in one transaction. A bad file raises TableError.
Importer = Callable[[Job], Report]
