import json
import sys
from collections.abc import Iterator
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from ranker.merchandising import words
from ranker.status.report import LEVELS, Report, report


class Command(BaseCommand):
    help = "Reports snapshot age, event backlog and rejections. Exits with 1 for a warning, and 2 if it is critical."
    # A failed check would exit with 1, which here means no more than a warning.
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="print one JSON object, for a monitor")

    def handle(self, *args: Any, **options: Any) -> None:
        found = report()
        if options["json"]:
            problems = [problem._asdict() for problem in found.problems]
            self.stdout.write(json.dumps({"status": found.level, **vars(found), "problems": problems}))
        else:
            self.stdout.write("\n".join(lines(found)))
        if found.problems:
            sys.exit(LEVELS.index(found.level))


def lines(found: Report) -> Iterator[str]:
    yield from [f"{problem.level.upper()}: {problem.text}" for problem in found.problems] or ["OK"]
    if found.page_views is None:
        return
    age = found.snapshot_age_seconds
    yield "Snapshot:   " + ("none yet" if age is None else f"number {found.snapshot}, {words.span(age)} old")
    yield f"Backlog:    {_listed(found.backlog)}"
    yield f"Page views: {found.page_views:,} today and yesterday"
    yield f"Rejections: {_listed(found.rejections)}"


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items() if count) or "none"
