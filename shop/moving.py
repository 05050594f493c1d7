"""Copies a SQLite shop into an empty PostgreSQL database, all or nothing.

Django's dumpdata and loaddata would round times to the millisecond, save row by row, and hand out again the ids of
deleted rows. A new product would then inherit a deleted one's counts.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DatabaseError, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from shop import environment

SOURCE = "moving"
# `migrate` fills these by itself, so a row in them does not mean that the database is in use.
MADE_BY_MIGRATE = {
    "auth.Group",
    "auth.Group_permissions",
    "auth.Permission",
    "contenttypes.ContentType",
    "ranker.Head",
}


class CannotMove(Exception):
    """Nothing was copied. Carries a sentence that says why."""


def move(path: Path) -> dict[str, int]:
    """Returns how many rows each table has. The SQLite file keeps its own."""
    if connection.vendor != "postgresql":
        raise CannotMove("Set DATABASE_URL to the PostgreSQL database to move to.")
    every = apps.get_models(include_auto_created=True)
    models = [model for model in every if model._meta.managed and not model._meta.proxy]
    with _reading(path):
        _refuse_if_in_use(models)
        call_command("migrate", interactive=False, verbosity=0)
        with transaction.atomic():
            tables = [model._meta.db_table for model in models]
            connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables))
            counts = {model._meta.db_table: _copy(model) for model in models}
            _continue_sequences(models)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    return counts


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Holds SQLite's write lock, so that every table is read as of one moment."""
    if not path.is_file():
        raise CannotMove(f"There is no SQLite file at {path}.")
    config = connections.configure_settings({"default": environment.database("", path)})["default"]
    connections.settings[SOURCE] = config
    try:
        executor = MigrationExecutor(connections[SOURCE])
    except DatabaseError as error:
        raise CannotMove(f"{path} cannot be read: {error}.") from error
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        raise CannotMove(f"{path} is not a shop of this version. Run migrate on it first, without DATABASE_URL.")
    with transaction.atomic(using=SOURCE):
        yield
    connections[SOURCE].close()


def _refuse_if_in_use(models: list[type[Model]]) -> None:
    present = connection.introspection.table_names()
    for model in models:
        table = model._meta.db_table
        if table in present and model._meta.label not in MADE_BY_MIGRATE and model._base_manager.exists():
            raise CannotMove(f"The PostgreSQL database already has rows in {table}. Move to a new, empty one.")


def _copy(model: type[Model]) -> int:
    fields, table = model._meta.concrete_fields, model._meta.db_table
    rows = model._base_manager.using(SOURCE).order_by().values_list(*(field.attname for field in fields))
    columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
    target = connections["default"]
    try:
        with (
            target.wrap_database_errors,
            target.cursor() as cursor,
            cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy,
        ):
            for row in rows.iterator():
                copy.write_row([f.get_db_prep_save(value, target) for f, value in zip(fields, row, strict=True)])
    except DatabaseError as error:
        # SQLite stores things that PostgreSQL does not, such as text beyond its column's length.
        raise CannotMove(f"PostgreSQL refuses a row of {table}: {error}") from error
    return model._base_manager.count()


def _continue_sequences(models: list[type[Model]]) -> None:
    """From the last id that SQLite gave out, which is above the highest in a table whose last row was deleted."""
    with connections[SOURCE].cursor() as source:
        last = dict(source.execute("SELECT name, seq FROM sqlite_sequence WHERE seq > 0").fetchall())
    with connection.cursor() as cursor:
        for meta in (model._meta for model in models):
            if meta.auto_field and meta.db_table in last:
                arguments = [meta.db_table, meta.auto_field.column, last[meta.db_table]]
                cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", arguments)
