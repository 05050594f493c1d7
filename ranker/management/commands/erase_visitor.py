from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from ranker.learning.retention import erase
from ranker.models import Sale
from ranker.tracking.visit import valid_id, visitor_number


class Command(BaseCommand):
    help = "Removes every row about a visitor, found by their id or by an order of theirs. The anonymous totals stay."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("ids", nargs="*", help="the value of a visitor's cookie")
        parser.add_argument("--order", action="append", default=[], help="an order_id; may be repeated")

    def handle(self, *args: Any, **options: Any) -> None:
        if not options["ids"] and not options["order"]:
            raise CommandError("Give a visitor's id, or --order and the id of one of their orders.")
        visitors = {_by_id(text) for text in options["ids"]}.union(*map(_by_order, options["order"]))
        for visitor in visitors:
            erase(visitor)
        if not visitors:
            self.stdout.write("No visitor is linked to that order, so there is nothing to erase.")
        elif options["verbosity"]:
            self.stdout.write(f"Nothing is stored now about {len(visitors)} visitor{'s' * (len(visitors) != 1)}.")


def _by_id(text: str) -> int:
    visitor_id = valid_id(text.strip().lower())
    if visitor_id is None:
        raise CommandError(f"{text!r} is not a visitor's id, which is 32 hexadecimal digits. Nothing was erased.")
    return visitor_number(visitor_id)


def _by_order(order_id: str) -> set[int]:
    # Sales without an order_id hold "", and belong to anyone.
    visitors = set(Sale.objects.exclude(order_id="").filter(order_id=order_id).values_list("visitor", flat=True))
    if not visitors:
        raise CommandError(f"No sale has the order_id {order_id!r}. Nothing was erased.")
    return {visitor for visitor in visitors if visitor is not None}
