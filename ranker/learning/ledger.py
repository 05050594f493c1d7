"""Gathers one fold's changes to the counts, and adds them to the tables."""

from collections import defaultdict
from datetime import date
from typing import Any

from ranker.db import add_counts
from ranker.models import DailyCount, DailyTotal, Total


class Ledger:
    def __init__(self) -> None:
        self.items: dict[str, dict[tuple[int, int], Any]] = defaultdict(lambda: defaultdict(int))
        self.shop: dict[str, dict[tuple[int], Any]] = defaultdict(lambda: defaultdict(int))

    def add(self, count: str, item: int, day: int, amount: Any) -> None:
        if amount:
            self.items[count][item, day] += amount

    def add_to_shop(self, count: str, day: int, amount: Any) -> None:
        self.shop[count][day,] += amount

    def write(self) -> None:
        totals: dict[str, dict[tuple[int], Any]] = defaultdict(lambda: defaultdict(int))
        for count, amounts in self.items.items():
            for (item, day), amount in amounts.items():
                totals[count][item,] += amount
                self.add_to_shop(count, day, amount)
        _write(DailyCount, ("item_id", "day"), self.items)
        _write(Total, ("item_id",), totals)
        _write(DailyTotal, ("day",), self.shop)


def _write(model: Any, key_names: tuple[str, ...], counts: dict[str, dict[Any, Any]]) -> None:
    keys = sorted({key for amounts in counts.values() for key in amounts})
    if not keys:
        return
    columns: dict[str, Any] = dict(zip(key_names, zip(*keys, strict=True), strict=True))
    if "day" in columns:
        dates = {day: date.fromordinal(day).isoformat() for day in set(columns["day"])}
        columns["day"] = [dates[day] for day in columns["day"]]
    amounts = {count: [by_key.get(key, 0) for key in keys] for count, by_key in counts.items()}
    if "revenue" in amounts:
        # One array cannot mix whole zeros with decimals.
        amounts["revenue"] = [str(amount) for amount in amounts["revenue"]]
    add_counts(model, columns, amounts)
