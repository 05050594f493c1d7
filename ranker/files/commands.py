"""The shape that every import command and every export command shares."""

import gc
import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import connection

from ranker.files.report import Job, Report
from ranker.models import Item
from ranker.tables import Rows, TableError, csv_bytes, write_csv, xlsx_bytes


class FileCommand(BaseCommand):
    # The other checks load every view, which takes longer than most imports.
    requires_system_checks = ["endcap"]

    def require_tables(self) -> None:
        if Item._meta.db_table not in connection.introspection.table_names():
            self.on_new_database()

    def on_new_database(self) -> None:
        raise CommandError("The database has no tables for the ranker yet. Run the migrate command first.")

    def run_from_argv(self, argv: list[str]) -> None:
        gc.set_threshold(100_000)  # At the default, a large import spends a seventh of its time collecting.
        try:
            super().run_from_argv(argv)
        except BrokenPipeError:  # A reader such as `head` has seen enough.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class ImportCommand(FileCommand):
    def run(self, job: Job) -> Report:
        raise NotImplementedError

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="a CSV, TSV or XLSX file")
        parser.add_argument("--dry-run", action="store_true", help="show what would change, and save nothing")

    def handle(self, *args: Any, file: str, dry_run: bool, verbosity: int, **options: Any) -> None:
        self.require_tables()
        try:
            report = self.run(Job(file, save=not dry_run, name=Path(file).name, show_progress=verbosity > 0))
        except TableError as error:
            raise CommandError(f"Nothing was imported.\n{error}") from None
        if dry_run or verbosity > 1:
            for change in report.changes:
                self.stdout.write(f"Row {change.row}: {change.subject} ({change.action}) {change.detail}")
            if report.not_shown:
                self.stdout.write(f"... and {report.not_shown:,} more.")
        if verbosity:
            for note in report.notes:
                self.stdout.write(note)
            self.stdout.write(f"{report.summary} {'Dry run: nothing was saved.' if dry_run else 'Saved.'}")


class ExportCommand(FileCommand):
    def rows(self) -> Rows:
        raise NotImplementedError

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("-o", "--output", type=Path, help="a .csv or .xlsx file to open in a spreadsheet")

    def handle(self, *args: Any, output: Path | str | None, **options: Any) -> None:
        self.require_tables()
        if output is None:
            write_csv(self.stdout, self.rows())
            return
        path = Path(output)
        encode = xlsx_bytes if path.suffix.lower() == ".xlsx" else csv_bytes
        try:
            path.write_bytes(encode(self.rows()))
        except OSError as error:
            raise CommandError(f"Cannot write {path}: {error.strerror}.") from None
