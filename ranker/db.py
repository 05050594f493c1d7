"""The little SQL that the ORM cannot say, for PostgreSQL and SQLite alike."""

import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from django.db import OperationalError, connection, models, transaction

T = TypeVar("T")
Statement = tuple[str, tuple[Any, ...]]

IN_LIMIT = 20_000  # values in one SQL list
DELETE_LIMIT = 50_000
LOCK_TIMEOUT = "55P03"  # PostgreSQL's error code
TURN = 1.0  # seconds
GAP = 0.11  # a waiting writer tries every 0.1 seconds


def chunks(values: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def taking_turns(steps: Iterable[T]) -> Iterator[T]:
    """For a long run of transactions. SQLite keeps no queue: a checkout gets the lock only by trying in a gap."""
    rested = time.monotonic()
    for step in steps:
        if connection.vendor == "sqlite" and not connection.in_atomic_block and time.monotonic() > rested + TURN:
            time.sleep(GAP)
            rested = time.monotonic()
        yield step


def batch_size(usual: int) -> int:
    """Smaller on SQLite, where everyone else waits for the transaction."""
    return max(1, usual // 4) if connection.vendor == "sqlite" else usual


def delete_some(rows: models.QuerySet[Any]) -> None:
    """As many as one refresh should, so that a day's rows coming due at midnight hold no long lock."""
    rows.model.objects.filter(pk__in=rows.values("pk")[:DELETE_LIMIT]).delete()


def savepoint() -> AbstractContextManager[Any]:
    """Keeps a failed query from spoiling the caller's transaction. Outside one, it takes no lock."""
    return transaction.atomic() if connection.in_atomic_block else nullcontext()


def execute_all(statements: Sequence[Statement]) -> None:
    """Runs idempotent writes. On PostgreSQL, several take one round trip and one commit."""
    with connection.cursor() as cursor:
        if len(statements) > 1 and _can_join():
            # Holding one row while waiting long for another could deadlock with a fold, so then they go one by one.
            joined = ";".join(["SET LOCAL lock_timeout = '50ms'", *(sql for sql, _ in statements)])
            try:
                cursor.execute(joined, [value for _, values in statements for value in values])
                return
            except OperationalError as error:
                if getattr(error.__cause__, "sqlstate", None) != LOCK_TIMEOUT:
                    raise
        for statement in statements:
            cursor.execute(*statement)


def _can_join() -> bool:
    bound_by_server = connection.settings_dict["OPTIONS"].get("server_side_binding")
    return connection.vendor == "postgresql" and connection.get_autocommit() and not bound_by_server


def execute_rows(sql: str, columns: Mapping[str, tuple[str, Sequence[Any]]]) -> None:
    """Runs `sql`, in which `{rows}` is a table `v` of the given columns: name -> (SQL type, values)."""
    values = [column for _, column in columns.values()]
    if not values[0]:
        return
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            arrays = ", ".join(f"%s::{kind}[]" for kind, _ in columns.values())
            cursor.execute(sql.format(rows=f"unnest({arrays}) AS v({', '.join(columns)})"), [*map(list, values)])
        else:
            row = ", ".join(f'%s AS "{name}"' for name in columns)
            cursor.executemany(sql.format(rows=f"(SELECT {row}) AS v"), list(zip(*values, strict=True)))


def insert(model: type[models.Model], columns: Mapping[str, Sequence[Any]], on_conflict: str = "") -> None:
    """Inserts values by column name, several times as fast as `bulk_create`."""
    kinds = {field.column: str(field.db_type(connection)) for field in model._meta.concrete_fields}
    names = ", ".join(map(connection.ops.quote_name, columns))
    # SQLite cannot tell an upsert from a join without the WHERE.
    execute_rows(
        f"INSERT INTO {model._meta.db_table} ({names}) SELECT * FROM {{rows}} WHERE true {on_conflict}",
        {f"c_{name}": (kinds[name], values) for name, values in columns.items()},
    )


def replace_rows(model: type[models.Model], names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Inserts rows, or writes over those that have the same key, which is the first column. Unique columns stay."""
    # Assigning to a unique column would make PostgreSQL lock out the foreign key checks of a checkout's commit.
    unique = {field.column for field in model._meta.concrete_fields if field.unique}
    assignments = ", ".join(f"{name} = excluded.{name}" for name in names if name not in unique)
    columns = {name: [row[place] for row in rows] for place, name in enumerate(names)}
    insert(model, columns, f"ON CONFLICT ({names[0]}) DO UPDATE SET {assignments}")


def add_counts(
    model: type[models.Model], keys: Mapping[str, Sequence[Any]], amounts: Mapping[str, Sequence[Any]]
) -> None:
    """Adds to counters atomically, making the rows that are missing. No key may be given twice."""
    sums = ", ".join(f"{name} = {model._meta.db_table}.{name} + excluded.{name}" for name in amounts)
    insert(model, {**keys, **amounts}, f"ON CONFLICT ({', '.join(keys)}) DO UPDATE SET {sums}")


class AfterCommit(threading.local):
    """Gathers values during a transaction, and hands them to `work` once, when it commits."""

    def __init__(self, work: Callable[[list[Any]], object]) -> None:
        self.work = work
        self.waiting: dict[Hashable, None] = {}

    def add(self, values: Iterable[Hashable]) -> None:
        self.waiting.update(dict.fromkeys(values))
        # Robust: a fault here is logged and the next refresh makes it good; the host's own work stands.
        transaction.on_commit(self.run, robust=True)

    def run(self) -> None:
        values, self.waiting = list(self.waiting), {}
        if values:
            self.work(values)
