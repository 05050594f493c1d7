"""Credits sales to the views that earned them, and takes refunded ones back.

Each sale's state is worked out afresh from its visitor's views and its refunds, and only the difference is
counted. So a late beacon, an early refund and a repeated one all end the same.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from ranker.conf import conf
from ranker.db import IN_LIMIT, chunks, execute_rows
from ranker.experiments import hooks
from ranker.learning.ledger import Ledger
from ranker.learning.page_views import PageViews
from ranker.models import PageView, Refund, Sale
from ranker.stats.evidence import Evidence
from ranker.stats.types import DAY, Successes

BATCH = 5_000
COLUMNS = {
    "view": "bigint",
    "viewed_at": "float8",
    "viewed_day": "integer",
    "clicked": "boolean",
    "counted_success": "boolean",
    "counted_units": "integer",
    "counted_revenue": "numeric",
}


class SeenCard(NamedTuple):
    """Sorted, the one that earns a sale comes last."""

    clicked: bool
    at: float
    view: int
    day: int


def fold_sales(evidence: Evidence, ledger: Ledger, changed_views: dict[int, float]) -> int:
    """Folds one batch of sales and refunds, and the sales that follow a changed view. Returns the batch's size."""
    refunds = dict(Refund.objects.filter(pending=True).order_by("id").values_list("id", "line_id")[:BATCH])
    batch = [*Sale.objects.filter(pending=True).order_by("id")[:BATCH]]
    size = max(len(batch), len(refunds))
    batch += Sale.objects.filter(line_id__in=set(refunds.values()))
    # Two orders can share one view, so a visitor's sales are settled together.
    visitors = {sale.visitor for sale in batch if sale.visitor is not None} | changed_views.keys()
    for some in chunks(list(visitors), IN_LIMIT):
        batch += Sale.objects.filter(visitor__in=some)
    sales = sorted({sale.id: sale for sale in batch}.values(), key=lambda sale: (sale.at, sale.id))
    before = [copy(sale) for sale in sales]

    _attribute([sale for sale in sales if sale.visitor is not None and _is_open(sale, changed_views)])
    _settle(sales)

    pairs = [(old, new) for old, new in zip(before, sales, strict=True) if old.pending or _state(old) != _state(new)]
    for sign, side in ((-1, [old for old, _ in pairs]), (1, [new for _, new in pairs])):
        _count(evidence, ledger, side, sign)
    _mark([new for _, new in pairs])
    hooks.sales_changed({new.visitor for _, new in pairs if new.visitor is not None})
    Refund.objects.filter(id__in=refunds).update(pending=False)
    return size


def successes(sales: Iterable[Sale]) -> Successes:
    rows = [(sale.item_id, sale.viewed_at, sale.at, sale.clicked) for sale in sales if sale.counted_success]
    item, viewed_at, bought_at, clicked = np.array(rows, np.float64).reshape(-1, 4).T
    return Successes(item.astype(np.int64), viewed_at, bought_at, clicked.astype(bool))


def _is_open(sale: Sale, changed_views: dict[int, float]) -> bool:
    """Any other sale keeps its view, which may have been pruned by now."""
    return sale.pending or changed_views.get(sale.visitor or 0, np.inf) <= sale.at


def _attribute(sales: Sequence[Sale]) -> None:
    """A sale goes to the visitor's last click on its card within the window, else their last view of it."""
    seen: dict[tuple[int | None, int], list[SeenCard]] = defaultdict(list)
    for visitors in chunks(list({sale.visitor for sale in sales if sale.visitor is not None}), IN_LIMIT):
        views = PageViews.read(PageView.objects.filter(visitor__in=visitors))
        cards = views.cards(views.counted_seen, views.counted_clicked)
        sold = np.isin(cards.item, [sale.item_id for sale in sales])
        view = cards.view[sold]
        columns = views.visitor[view], cards.item[sold], cards.clicked[sold], views.at[view], views.id[view]
        for visitor, item, *card in zip(*(each.tolist() for each in (*columns, views.day[view])), strict=True):
            seen[visitor, item].append(SeenCard(*card))
    window = conf().attribution_days * DAY
    for sale in sales:
        earlier = (card for card in seen[sale.visitor, sale.item_id] if 0 <= sale.at - card.at <= window)
        sale.clicked, sale.viewed_at, sale.view, sale.viewed_day = max(earlier, default=(False, None, None, None))


def _settle(sales: Sequence[Sale]) -> None:
    """Applies refunds, and gives each view's one success to the first sale that stands."""
    refunds: dict[str, list[Decimal | None]] = defaultdict(list)
    for some in chunks([sale.line_id for sale in sales], IN_LIMIT):
        for line_id, amount in Refund.objects.filter(line_id__in=some).values_list("line_id", "amount"):
            refunds[line_id].append(amount)
    taken = set()
    for sale in sales:
        amounts = refunds[sale.line_id]
        left = sale.revenue - sum(sale.revenue if amount is None else amount for amount in amounts)
        stands = not amounts or left > 0
        sale.counted_units, sale.counted_revenue = (sale.units, left) if stands else (0, Decimal(0))
        card = (sale.view, sale.item_id)
        # A sale whose view is forgotten keeps the success that it had.
        earned = card not in taken if sale.view is not None else sale.viewed_at is not None
        sale.counted_success = stands and earned
        if sale.counted_success:
            taken.add(card)


def _state(sale: Sale) -> list[object]:
    return [getattr(sale, name) for name in COLUMNS]


def _count(evidence: Evidence, ledger: Ledger, sales: Sequence[Sale], sign: int) -> None:
    for sale in sales:
        ledger.add("units", sale.item_id, sale.day, sign * sale.counted_units)
        ledger.add("revenue", sale.item_id, sale.day, sign * sale.counted_revenue)
        ledger.add("sales", sale.item_id, sale.viewed_day or 0, sign * sale.counted_success)
    if len((credited := successes(sales)).product):
        evidence.add_successes(credited, sign)


def _mark(sales: Sequence[Sale]) -> None:
    columns = {
        name: (kind, [getattr(sale, name) for sale in sales]) for name, kind in {"id": "bigint", **COLUMNS}.items()
    }
    copies = ", ".join(f'"{name}" = v."{name}"' for name in COLUMNS)
    execute_rows(f"UPDATE ranker_sale SET {copies}, pending = false FROM {{rows}} WHERE ranker_sale.id = v.id", columns)
