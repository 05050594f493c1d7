"""One turn of the loop: fold new events, refit, and publish."""

import logging
import time
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
from django.db import transaction

from ranker.catalogue.sync import reconcile_if_due
from ranker.experiments import hooks
from ranker.figures import Figures
from ranker.learning import fitting
from ranker.learning.fold import fold
from ranker.learning.inputs import read_positions, read_products, read_totals, read_window
from ranker.learning.retention import prune
from ranker.models import Head, Item, RankingSettings, StoredFigures, StoredSnapshot
from ranker.serving import plan
from ranker.serving.snapshot import Snapshot

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Refreshed:
    products: int
    snapshot: int
    impossible: list[str]  # SKUs with more sales or clicks than views


def refresh(now: float | None = None) -> Refreshed:
    """A step that fails raises, but only after the later ones have had their turn."""
    with ExitStack() as later:
        # These run from last to first.
        later.callback(lambda: prune(now or time.time()))
        later.callback(plan.publish)  # makes good a rule that changed without a signal, and carries new allocations
        later.callback(lambda: hooks.refresh(now or time.time()))
        try:
            reconcile_if_due()
        finally:
            refreshed = refit(now or time.time())
    return refreshed


def refit(now: float) -> Refreshed:
    evidence = fold()
    # Read before the items, so that no arrival can fall between the snapshot and the ones after it.
    arrival = Head.read().arrival
    settings, products = RankingSettings.read(), read_products()
    size = len(products.price)
    counts = read_totals(size)
    views, sales = counts["views"], counts["sales"]
    if settings.model == RankingSettings.Model.TEXTBOOK and settings.window_days:
        views, sales = read_window(size, settings.window_days, now)
    posterior = fitting.fit(settings, products, evidence, views, sales, now)
    value = fitting.values(settings, products)
    snapshot = Snapshot(
        id=0,
        arrival=arrival,
        newcomer=np.array([*posterior.newcomer, np.median(value) if size else 1.0]),
        alpha=posterior.draw_alpha,
        beta=posterior.draw_beta,
        value=value,
        on_sale=products.available,
        category=products.category,
        brand=products.brand,
        sold=(counts["units"] + products.page_sales).astype(np.float32),
        position=read_positions(size).astype(np.float32),
    )
    figures = Figures.of(counts, posterior)
    impossible = list(Item.objects.filter(id__in=figures.impossible[:100].tolist()).values_list("sku", flat=True))
    if impossible:
        log.warning("These products have more sales or clicks than views: %s", ", ".join(impossible))
    return Refreshed(size, _publish(snapshot, figures, now), impossible)


def _publish(snapshot: Snapshot, figures: Figures, now: float) -> int:
    snapshot.check()
    data, shown = snapshot.pack(), figures.pack()
    with transaction.atomic():
        head = Head.lock()
        # A slow refresh must not publish over one that started later, though a clock set back must not block us.
        if not now < (head.refreshed_at or 0) <= time.time():
            head.snapshot, head.refreshed_at = head.snapshot + 1, now
            StoredSnapshot.objects.create(id=head.snapshot, at=time.time(), arrival=snapshot.arrival, data=data)
            StoredFigures(data=shown).save()
            head.save(update_fields=["snapshot", "refreshed_at"])
    return head.snapshot
