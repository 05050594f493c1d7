from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from tqdm import tqdm

from ranker.simulation import Market
from ranker.simulation.comparison import POLICIES, compare

MAX_VISITORS = 20_000_000
MAX_CONVERSION = 0.5


def whole(low: int, high: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        digits = text.strip().replace(",", "").replace("_", "")
        if not (digits.isdecimal() and low <= int(digits) <= high):
            raise ArgumentTypeError(f"must be a whole number from {low:,} to {high:,}, not {text!r}")
        return int(digits)

    return read


def conversion(text: str) -> float:
    number, percent, rest = text.strip().replace(",", ".").partition("%")
    try:
        share = float(number + rest) / (100 if percent else 1)
    except ValueError:
        share = 0
    if not 1e-5 <= share <= MAX_CONVERSION:
        raise ArgumentTypeError(f"must be from 0.001% to {MAX_CONVERSION:.0%}, written as 2% or 0.02, not {text!r}")
    return share


class Command(BaseCommand):
    help = "Shows what Endcap would do for a simulated shop like yours. Reads and writes none of the shop's data."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--products", type=whole(2, 100_000), default=1_000, help="products on sale (default 1,000)")
        add("--daily-visitors", type=whole(1, 5_000_000), default=3_000, help="to the homepage (default 3,000)")
        add("--conversion", type=conversion, default=0.02, help="sales per homepage visitor today (default 2%%)")
        add("--days", type=whole(1, 730), default=30, help="how long to run (default 30)")
        add("--shops", type=whole(1, 50), default=3, help="how many shops to average over (default 3)")
        add("--seed", type=whole(0, 10**9), default=1, help="another seed gives other shops (default 1)")
        add("--svg", type=Path, metavar="FILE", help="also save the chart")

    def handle(self, *args: Any, **options: Any) -> None:
        products, days, shops, svg = (options[name] for name in ("products", "days", "shops", "svg"))
        market = Market(days, days * options["daily_visitors"], options["conversion"])
        if market.visitors * shops > MAX_VISITORS:
            raise CommandError(
                f"That is {market.visitors * shops:,} visitors in all, and the limit is {MAX_VISITORS:,}. "
                "Lower --days, --shops or --daily-visitors."
            )
        if svg and not Path(svg).parent.is_dir():
            raise CommandError(f"Cannot save the chart: there is no folder {Path(svg).parent}.")

        steps = shops * len(POLICIES) * market.batches
        with tqdm(total=steps, desc="Simulating", unit="step", leave=False, disable=not options["verbosity"]) as bar:
            result = compare(products, market, range(options["seed"], options["seed"] + shops), bar.update)
        self.stdout.write(
            f"Simulated: {products:,} products, {options['daily_visitors']:,} visitors a day, "
            f"{100 * market.conversion:g}% conversion, {days} days, mean of {shops} shop(s).\n\n"
            f"{result.table()}\n\n{result.text_chart()}\n\n"
            "The true order knows every product's real rate. The others start from nothing.\n"
            "A simulation compares methods and promises no lift: a holdout measures yours."
        )
        if svg:
            try:
                Path(svg).write_text(result.svg(), encoding="utf-8")
            except OSError as error:
                raise CommandError(f"Cannot save the chart to {svg}: {error.strerror}.") from error
            self.stdout.write(f"Saved the chart to {svg}.")
