"""Folds new and revised page views into the counts and the model's evidence."""

import numpy as np
from django.db.models import F

from ranker.db import batch_size, execute_rows
from ranker.learning.ledger import Ledger
from ranker.learning.page_views import Cards, PageViews
from ranker.models import Item, PageView
from ranker.stats.evidence import Evidence
from ranker.stats.types import Floats, Ints

BATCH = 20_000

# A beacon that revised the row while it was being folded leaves it pending.
MARK = """
    UPDATE ranker_pageview SET
        counted_seen = v.seen, counted_clicked = v.clicked, counted_seconds = v.seconds, counted_weight = v.weight,
        pending = (ranker_pageview.revision <> v.revision)
    FROM {rows} WHERE ranker_pageview.id = v.id
"""


def fold_views(evidence: Evidence, ledger: Ledger) -> tuple[int, dict[int, float]]:
    """Folds one batch. Returns its size and, for each visitor in it, the time of their earliest changed view."""
    waiting = PageView.objects.filter(pending=True).order_by("id")
    pending = list(waiting.values_list("visitor", "day")[: batch_size(BATCH)])
    if not pending:
        return 0, {}
    # The daily cap depends on the visitor's other views that day.
    visitors, days = map(set, zip(*pending, strict=True))
    # "+ 0" keeps the planner off the index on days, which would read the whole day's traffic on every fold.
    views = PageViews.read(PageView.objects.alias(on=F("day") + 0).filter(visitor__in=visitors, on__in=days))
    seen, clicked = views.countable(Item.next_id())
    changed = views.pending | (seen != views.counted_seen) | (clicked != views.counted_clicked)

    before = views.cards(views.counted_seen * changed, views.counted_clicked)
    if len(before.view):
        rows, old = views.for_model(before, views.counted_seconds)
        evidence.add_views(old, views.counted_weight[rows], sign=-1)
    after = views.cards(seen * changed, clicked)
    rows, new = views.for_model(after, views.seconds)
    weight = np.zeros(len(views.id))
    weight[rows] = evidence.weigh(new)
    evidence.add_views(new, weight[rows])

    _count_cards(ledger, views, before, -1)
    _count_cards(ledger, views, after, 1)
    _count_visits(ledger, views)
    _mark(views, changed.nonzero()[0], seen, clicked, weight)
    latest_first = changed.nonzero()[0][np.argsort(-views.at[changed])]
    return len(pending), dict(zip(views.visitor[latest_first].tolist(), views.at[latest_first].tolist(), strict=True))


def _count_cards(ledger: Ledger, views: PageViews, cards: Cards, sign: int) -> None:
    keys = cards.item << 32 | views.day[cards.view]
    for count, chosen in (("views", keys), ("clicks", keys[cards.clicked])):
        found, amounts = np.unique(chosen, return_counts=True)
        for key, amount in zip(found.tolist(), amounts.tolist(), strict=True):
            ledger.add(count, key >> 32, key & 0xFFFFFFFF, sign * amount)


def _count_visits(ledger: Ledger, views: PageViews) -> None:
    first_time = np.isnan(views.counted_weight)
    visits = views.visitor_days()
    new_visit = np.zeros(len(visits), bool)
    new_visit[np.unique(visits, return_index=True)[1]] = True
    new_visit &= ~np.isin(visits, visits[~first_time])
    for count, chosen in (("page_views", first_time), ("visits", new_visit)):
        for day, amount in zip(*np.unique(views.day[chosen], return_counts=True), strict=True):
            ledger.add_to_shop(count, int(day), int(amount))


def _mark(views: PageViews, rows: Ints, seen: Ints, clicked: Ints, weight: Floats) -> None:
    columns = {
        "id": ("bigint", views.id[rows].tolist()),
        "revision": ("integer", views.revision[rows].tolist()),
        "seen": ("bigint", seen[rows].tolist()),
        "clicked": ("bigint", clicked[rows].tolist()),
        "seconds": ("float8", [None if each != each else each for each in views.seconds[rows].tolist()]),
        "weight": ("float8", weight[rows].tolist()),
    }
    execute_rows(MARK, columns)
