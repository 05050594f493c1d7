from ranker.files.commands import ExportCommand
from ranker.files.priors import export_priors
from ranker.tables import Rows


class Command(ExportCommand):
    help = "Writes every prior as CSV, in the form that import_priors reads."

    def rows(self) -> Rows:
        return export_priors()
