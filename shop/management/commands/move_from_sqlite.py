from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError

from shop.moving import CannotMove, move


class Command(BaseCommand):
    help = "Copy a stopped SQLite shop into the empty PostgreSQL database at DATABASE_URL."

    def add_arguments(self, parser: CommandParser) -> None:
        default = settings.ENDCAP_HOME / "endcap.sqlite3"
        parser.add_argument("file", nargs="?", type=Path, default=default, help="default: the one in ENDCAP_HOME")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            counts = move(file)
        except (CannotMove, DatabaseError) as error:
            raise CommandError(f"Nothing was moved. {error}") from error
        self.stdout.write(f"Copied {sum(counts.values()):,} rows of {len(counts)} tables. {file} is as it was.")
        self.stdout.write("Keep the shop's secret key, or baskets, order pages, logins and open pages stop working.")
