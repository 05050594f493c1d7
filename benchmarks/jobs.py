"""Work that a benchmark does inside a shop's own settings, each in a process of its own: see `Bench.job`."""

import itertools
import time
from decimal import Decimal

import numpy as np
from django.core.management import call_command
from django.db import connection, transaction

from benchmarks.textbook.models import Arm
from ranker import seeding
from ranker.catalogue.sync import reconcile
from ranker.learning.fold import fold
from ranker.learning.inputs import read_products
from ranker.learning.refresh import refresh
from ranker.models import Item, PageView, Rule
from ranker.simulation import Catalogue, Market, Policy, Shop
from ranker.simulation.experiments import create_demo_experiments
from ranker.stats.types import DAY
from shop.demo.products import create_products
from shop.models import Product, Variant


def fill(products: int) -> str:
    """Returns the name of a category."""
    call_command("migrate", run_syncdb=True, verbosity=0)
    with transaction.atomic():
        create_products(products)
        # Nothing may sell out under the load.
        Product.objects.update(stock=1_000_000)
        Variant.objects.update(stock=1_000_000)
        Arm.objects.bulk_create((Arm(pk) for pk in Product.objects.values_list("pk", flat=True)), batch_size=5_000)
    reconcile()
    add_history(20_000)
    return Item.objects.get(id=0).category


def add_history(visitors: int) -> None:
    _add_visitors(visitors, days=28)
    refresh()
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


def _add_visitors(visitors: int, days: float) -> None:
    products = read_products()
    catalogue = Catalogue.invent(len(products.price), seed=1)
    batches = Shop(catalogue, Market(days, visitors, conversion=0.04, batches=4), seed=1).serve(Policy)
    with transaction.atomic():
        seeding.store(list(batches), np.arange(len(products.price)), products.price, time.time() - days * DAY)


@transaction.atomic
def switch_everything_on() -> None:
    """A rule of each kind, a banner test and a holdout."""
    first, second, third = Item.objects.order_by("id")[:3]
    Rule.objects.create(kind="pin", item=first, slot=1)
    Rule.objects.create(kind="pin", category=second.category, slot=6)
    Rule.objects.create(kind="boost", brand=first.brand, factor=1.5)
    Rule.objects.create(kind="bury", item=second)
    Rule.objects.create(kind="hide", item=third)
    create_demo_experiments(days=1)


def edit(seconds: int) -> int:
    """Five times a second, changes a price and sells one product out, restocking the last."""
    end, keys = time.monotonic() + seconds, list(Product.objects.filter(variants=None).values_list("pk", flat=True))
    for count in itertools.count(1):
        edited, sold, restocked = (Product.objects.get(pk=keys[(count + step) % len(keys)]) for step in (9, 1, 0))
        edited.price += Decimal("0.01")
        sold.stock, restocked.stock = 0, 1_000_000
        for product in (edited, sold, restocked):
            product.save()
        if time.monotonic() > end:
            break
        time.sleep(0.2)
    return count


def publish(seconds: int) -> int:
    end = time.monotonic() + seconds
    for count in itertools.count(1):  # noqa: B007
        refresh()
        if time.monotonic() > end:
            break
        time.sleep(1)
    return count


def time_fold() -> tuple[int, float]:
    pending, started = PageView.objects.filter(pending=True).count(), time.perf_counter()
    fold()
    return pending, time.perf_counter() - started


def time_refresh(visitors: int) -> float:
    """The median of five, each with that many new page views."""
    times = []
    for _ in range(5):
        _add_visitors(visitors, days=0.001)
        started = time.perf_counter()
        refresh()
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def stored_bytes() -> float:
    """For each page view, with its indexes. PostgreSQL only."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_total_relation_size('ranker_pageview')::float / count(*) FROM ranker_pageview")
        return cursor.fetchone()[0]
