from ranker.files.commands import ImportCommand
from ranker.files.history import import_history
from ranker.files.report import Job, Report


class Command(ImportCommand):
    help = "Takes each product's page views and sales from an analytics export, so that the ranking starts warm."

    def run(self, job: Job) -> Report:
        return import_history(job)
