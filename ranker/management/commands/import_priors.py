from ranker.files.commands import ImportCommand
from ranker.files.priors import import_priors
from ranker.files.report import Job, Report


class Command(ImportCommand):
    help = "Sets priors for products, categories and brands from a table like the one that export_priors writes."

    def run(self, job: Job) -> Report:
        return import_priors(job)
