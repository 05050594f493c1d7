from typing import Any

from django.core.management.base import BaseCommand

from ranker.catalogue.sync import reconcile


class Command(BaseCommand):
    help = "Brings the ranker's copy of every product, and its stored card, up to date."

    def handle(self, *args: Any, **options: Any) -> None:
        changed = reconcile()
        if options["verbosity"]:
            self.stdout.write(f"Updated {changed:,} products.")
