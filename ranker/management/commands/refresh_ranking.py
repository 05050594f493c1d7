from typing import Any

from django.core.management.base import BaseCommand

from ranker.learning.refresh import refresh


class Command(BaseCommand):
    help = "Folds new views and sales, refits and publishes the ranking, as the Celery task does. Fit for cron."

    def handle(self, *args: Any, **options: Any) -> None:
        done = refresh()
        if done.impossible:
            self.stderr.write(f"More sales or clicks than views: {', '.join(done.impossible)}")
        if options["verbosity"]:
            self.stdout.write(f"Published snapshot {done.snapshot}, of {done.products:,} products.")
