from ranker.files.commands import ExportCommand
from ranker.files.ranking import export_ranking
from ranker.tables import Rows


class Command(ExportCommand):
    help = "Writes each product's counts and estimate as CSV."

    def rows(self) -> Rows:
        return export_ranking()
