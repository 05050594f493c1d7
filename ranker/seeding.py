"""Writes simulated shoppers into the event log, for the demo and the benchmarks. Never for a real shop."""

import secrets
import time
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from ranker.clock import day_of
from ranker.db import execute_rows
from ranker.learning.inputs import read_products
from ranker.learning.refresh import refresh
from ranker.models import Sale
from ranker.simulation import Batch, Catalogue, Market, Policy, Shop
from ranker.simulation.experiments import create_demo_experiments
from ranker.stats.types import DAY, Bools, Floats, Ints

CONVERSION = 0.04
BATCHES_A_DAY = 2


def simulate_history(days: int, visitors: int, seed: int = 1) -> None:
    """Serves simulated shoppers over the last `days`, folds what they did, and starts two experiments."""
    products = read_products()
    if len(items := np.flatnonzero(products.available)):
        category, brand = (np.unique_inverse(each[items])[1] for each in (products.category, products.brand))
        market = Market(days, visitors, CONVERSION, batches=days * BATCHES_A_DAY)
        shop = Shop(Catalogue(products.price[items], category, brand), market, seed)
        store(list(shop.serve(Policy)), items, products.price, opened=time.time() - days * DAY)
    create_demo_experiments()
    refresh()


def store(batches: Sequence[Batch], items: Ints, prices: Floats, opened: float) -> None:
    """Each page view is a new visitor's. `items` gives the item id of each of the simulation's products."""
    first = visitor = secrets.randbits(62)
    for batch in batches:
        at, count = (opened + batch.at).tolist(), len(batch.at)
        columns = {
            "visitor": ("bigint", range(visitor, visitor + count)),
            "page": ("bigint", [0] * count),
            "at": ("float8", at),
            "day": ("integer", [day_of(each) for each in at]),
            "on_category": ("boolean", [False] * count),
            "first_slot": ("integer", [0] * count),
            "slate": ("bytea", [slate.tobytes() for slate in items[batch.slate].astype("<u4")]),
            "seen": ("bigint", _masks(batch.seen)),
            "clicked": ("bigint", _masks(batch.clicked)),
            "seconds": ("float8", batch.dwell.tolist()),
        }
        execute_rows(f"INSERT INTO ranker_pageview ({', '.join(columns)}) SELECT * FROM {{rows}}", columns)
        visitor += count
        bought = items[batch.bought].tolist(), batch.bought_view.tolist(), (opened + batch.bought_at).tolist()
        Sale.objects.bulk_create(
            Sale(
                line_id=f"simulated-{first + view}-{item}",
                item_id=item,
                visitor=first + view,
                at=moment,
                day=day_of(moment),
                units=1,
                revenue=round(Decimal(np.nan_to_num(prices[item])), 2),
            )
            for item, view, moment in zip(*bought, strict=True)
        )


def _masks(cards: Bools) -> list[int]:
    return (cards @ (1 << np.arange(cards.shape[1]))).tolist()
