"""The shop at a glance."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Q, Sum

from ranker.charts import Html
from ranker.merchandising import pictures, products, words
from ranker.merchandising.outlook import Outlook
from ranker.models import DailyCount, DailyTotal, LeftOut
from ranker.money import whole_money
from ranker.stats.surprise import trend
from ranker.stats.textbook import summarise
from ranker.stats.types import Floats, Ints

LISTED = 5
CANDIDATES = 500  # the best sellers among which proven ones, risers and fallers are sought
PROVEN_SALES = 5
WEEK = 7
MAY_BE_LUCK = 0.1


class Total(NamedTuple):
    title: str
    total: str
    change: float | None  # against the period before, where that was fully tracked
    chart: Html


def totals(today: date, days: int) -> list[Total]:
    shown = {
        "visits": ("Visits", pictures.BLUE),
        "units": ("Items sold", pictures.GREEN),
        "revenue": ("Revenue", pictures.PURPLE),
    }
    daily = pictures.Days(DailyTotal.objects.all(), today, 2 * days, list(shown))
    tracked = DailyTotal.objects.filter(day__lte=daily.first).exists()
    found = []
    for column, (title, colour) in shown.items():
        # Today is not over, so both periods are compared without their last day.
        before, now = daily.counts[column].reshape(2, days)
        change = now[:-1].sum() / before[:-1].sum() - 1 if tracked and before[:-1].sum() > 0 else None
        total = whole_money(now.sum()) if column == "revenue" else f"{now.sum():,.0f}"
        found.append(Total(title, total, change, daily.chart(column, title, colour, days)))
    return found


def left_out(today: date, days: int) -> list[dict[str, Any]]:
    rows = LeftOut.objects.filter(day__gt=today - timedelta(days)).values_list("reason").annotate(n=Sum("beacons"))
    counts, names = dict(rows.order_by("-n")), dict(LeftOut.Reason.choices)
    most = max([1, *counts.values()])
    return [{"reason": names.get(reason, reason), "count": n, "share": n / most} for reason, n in counts.items()]


@dataclass(frozen=True)
class Highlight:
    product: products.Product
    figure: str
    note: str


def highlights(outlook: Outlook, today: date) -> dict[str, list[Highlight]]:
    """Proven sellers, promising newcomers, risers and fallers."""
    figures = outlook.figures
    sellers = _best(np.where(outlook.shown, figures.sales, 0), CANDIDATES)
    sure = sellers[figures.sales[sellers] >= PROVEN_SALES]
    proven = sure[_best(summarise(figures.alpha[sure], figures.beta[sure])[1], LISTED)]
    # Unproven, yet its own shoppers have already lifted it above what was expected of it.
    expected = figures.prior_alpha / (figures.prior_alpha + figures.prior_beta)
    lifted = outlook.shown & (figures.sales < PROVEN_SALES) & (figures.views > 0) & (outlook.rate > expected)
    promising = _best(np.where(lifted, outlook.rate, 0), LISTED)
    risers, fallers = _movers(sellers, today)
    loaded = {each.item.id: each for each in products.load(outlook, [*proven, *promising, *risers, *fallers])}

    def by_rate(item: int) -> Highlight:
        seen = _sales_in(figures.sales[item], figures.views[item])
        return Highlight(loaded[item], words.per_thousand(outlook.rate[item]), seen)

    return {
        "proven": [by_rate(item) for item in proven[_best(outlook.rate[proven], LISTED)]],
        "promising": [by_rate(item) for item in promising],
        "risers": [Highlight(loaded[item], *texts) for item, texts in risers.items()],
        "fallers": [Highlight(loaded[item], *texts) for item, texts in fallers.items()],
    }


def _sales_in(sales: float, views: float) -> str:
    return f"{words.counted(sales, 'sale')} in {words.counted(views, 'view')}"


def _best(values: Floats, count: int) -> Ints:
    """The indexes of the highest positive values."""
    positive = np.flatnonzero(values > 0)
    return positive[np.argsort(-values[positive], kind="stable")[:count]]


def _movers(items: Ints, today: date) -> list[dict[int, tuple[str, str]]]:
    """Risers, then fallers: sales per view in the last week against the week before."""
    recent = Q(day__gt=today - timedelta(WEEK))
    sums = [Sum(column, filter=week, default=0) for column in ("views", "sales") for week in (~recent, recent)]
    rows = DailyCount.objects.filter(item__in=items.tolist(), day__gt=today - timedelta(2 * WEEK))
    named = {f"sum{index}": each for index, each in enumerate(sums)}
    table = np.array(list(rows.values_list("item_id").annotate(**named)), float).reshape(-1, 5).T
    ids, views, sales = table[0].astype(int), table[1:3], table[3:5]
    rising, luck = trend(views, sales)

    def worded(index: int) -> tuple[str, str]:
        before, now = sales[:, index] / views[:, index]
        # Among many products some move by chance, so a clear move must be rarer than that.
        sure = "a clear change" if luck[index] < MAY_BE_LUCK / len(ids) else "may be luck"
        # With the views, since more sales can still be a fall.
        counts = f"{_sales_in(sales[0, index], views[0, index])}, then {sales[1, index]:,.0f} in {views[1, index]:,.0f}"
        return f"{words.per_thousand(before)} → {words.per_thousand(now)}", f"{counts}; {sure}"

    up = sales[1] * views[0] > sales[0] * views[1]
    return [
        {int(ids[index]): worded(index) for index in _best(np.where(side, MAY_BE_LUCK - luck, 0), LISTED)}
        for side in (rising & up, ~rising & ~up)
    ]
