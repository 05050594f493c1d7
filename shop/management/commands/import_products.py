from ranker.files.commands import ImportCommand
from ranker.files.report import Job, Report
from shop.importing.products import import_products


class Command(ImportCommand):
    help = "Adds and updates products from a plain table or a Shopify, WooCommerce or Google Merchant export."

    def run(self, job: Job) -> Report:
        return import_products(job)
