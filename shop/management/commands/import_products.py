from django.core.management import call_command

from ranker.files.commands import ImportCommand
from ranker.files.report import Job, Report
from shop.importing.products import import_products


class Command(ImportCommand):
    help = "Adds and updates products from a plain table or a Shopify, WooCommerce or Google Merchant export."

    def on_new_database(self) -> None:
        """Loading its products is often the first thing done with a new shop."""
        call_command("migrate", interactive=False, verbosity=0)

    def run(self, job: Job) -> Report:
        return import_products(job)
