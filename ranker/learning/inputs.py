"""Reads the tables into the arrays that the models take, indexed by item id."""

from datetime import timedelta
from itertools import chain
from typing import Any

import numpy as np
from django.db.models import FloatField, QuerySet, Sum
from django.db.models.functions import Cast

from ranker.catalogue.host import own_order
from ranker.catalogue.labels import PRODUCT, label_codes
from ranker.clock import date_of
from ranker.models import DailyCount, History, Item, Prior, Total
from ranker.stats.types import Floats, Ints, Products

COUNTS = ("views", "clicks", "sales", "units", "revenue")


def read_products() -> Products:
    rows = Item.objects.order_by("id").values_list("category", "brand", "price", "cost", "on_sale")
    categories, brands, price, cost, on_sale = list(zip(*rows, strict=True)) or [()] * 5
    category, brand = label_codes(categories), label_codes(brands)
    _, _, prior_rate, prior_worth = read_priors(category, brand)
    page_views, page_sales = read_history(len(category))
    return Products(
        category=category,
        brand=brand,
        price=np.array(price, np.float64),
        cost=np.array(cost, np.float64),
        available=np.array(on_sale, bool),
        prior_rate=prior_rate,
        prior_worth=prior_worth,
        page_views=page_views,
        page_sales=page_sales,
    )


def read_priors(category: Ints, brand: Ints) -> Floats:
    """Four rows: the id, level, rate and worth of each item's most specific prior. Without one, -1, -1, NaN and NaN."""
    table = np.tile([-1, -1, np.nan, np.nan], (len(category), 1))
    for prior in sorted(Prior.objects.filter(item=None).order_by("id"), key=lambda prior: prior.target.level):
        table[prior.target.select(category, brand)] = prior.id, prior.target.level, prior.rate, prior.worth
    rows = Prior.objects.filter(item__lt=len(category)).values_list("item_id", "id", "rate", "worth")
    own = as_table(rows, 4)
    table[own[:, 0].astype(int)] = np.insert(own[:, 1:], 1, PRODUCT, axis=1)
    return table.T


def read_history(size: int) -> Floats:
    """Two rows: each item's imported page views and sales."""
    return _by_item(History.objects.values_list("item_id", "views", "sales"), 2, size)


def read_totals(size: int) -> dict[str, Floats]:
    rows = Total.objects.values_list("item_id", *COUNTS[:-1], Cast("revenue", FloatField()))
    return dict(zip(COUNTS, _by_item(rows, len(COUNTS), size), strict=True))


def read_window(size: int, days: int, now: float) -> Floats:
    """Views and sales over the last `days` calendar days, today among them."""
    recent = DailyCount.objects.filter(day__gt=date_of(now) - timedelta(days))
    return _by_item(recent.values_list("item_id").annotate(Sum("views"), Sum("sales")), 2, size)


def read_positions(size: int) -> Floats:
    """Each item's place in the shop's own order."""
    item_of = dict(Item.objects.filter(id__lt=size).values_list("product_id", "id"))
    keys = dict.fromkeys(own_order().prefetch_related(None).values_list("pk", flat=True))
    items = [item_of[key] for key in keys if key in item_of]
    positions = np.full(size, np.inf)
    positions[items] = np.arange(len(items))
    return positions


def as_table(rows: QuerySet[Any, Any], columns: int) -> Floats:
    """Rows of numbers, with NaN for null."""
    return np.fromiter(chain.from_iterable(rows), float).reshape(-1, columns)


def _by_item(rows: QuerySet[Any, Any], columns: int, size: int) -> Floats:
    """A row for each column after the first, which is the item id. Items added since `size` was read are left out."""
    table = as_table(rows.filter(item_id__lt=size), columns + 1)
    values = np.zeros((columns, size))
    values[:, table[:, 0].astype(int)] = table[:, 1:].T
    return values
