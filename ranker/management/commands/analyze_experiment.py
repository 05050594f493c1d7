import json
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from ranker.experiments import report
from ranker.experiments.analysis import Analysis
from ranker.experiments.from_file import read_study
from ranker.stats.ab.accidental import DEFAULT_MODEL, MODELS
from ranker.tables import TableError


class Command(BaseCommand):
    help = "Analyses an A/B test from a CSV or Excel file with one row for each visitor. Needs no database."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--variant", required=True, metavar="COL", help="the column that names the variant")
        parser.add_argument("--converted", required=True, metavar="COL", help="true/false, yes/no or 1/0")
        parser.add_argument(
            "--seconds", default="", metavar="COL", help="time on the page, to find accidental visitors"
        )
        parser.add_argument("--model", choices=MODELS, help=f"of accidental visitors (default: {DEFAULT_MODEL})")
        parser.add_argument("--baseline", default="", metavar="NAME", help="the variant to measure differences from")
        parser.add_argument("--split", default="", metavar="A=90,B=10", help="the planned split, if it was not even")
        parser.add_argument("--json", action="store_true", help="print JSON instead of text")
        parser.add_argument("--html", type=Path, metavar="OUT", help="also write the results page as one file")

    def handle(self, file: Path, model: str | None, html: Path | None, **options: Any) -> None:
        file, html = Path(file), html and Path(html)
        if html and html.resolve() == file.resolve():
            raise CommandError("--html names the file being analysed, and would overwrite it.")
        if model and not options["seconds"]:
            self.stderr.write("--model has no effect without --seconds.")
        try:
            chosen = {name: options[name] for name in ("variant", "converted", "seconds", "baseline", "split")}
            analysis = Analysis(read_study(file, **chosen, progress=True), model or DEFAULT_MODEL)
        except TableError as error:
            raise CommandError(str(error)) from None
        if html:
            try:
                html.write_text(report.as_html(analysis, file.name), encoding="utf-8")
            except OSError as error:
                raise CommandError(f"Cannot write {html}: {error.strerror}.") from None
        self.stdout.write(
            json.dumps(report.as_json(analysis), indent=2) if options["json"] else report.as_text(analysis)
        )
