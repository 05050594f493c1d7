"""The workbench's charts."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

import numpy as np
from django.db.models import QuerySet

from ranker import charts
from ranker.charts import Axis, Html
from ranker.conf import conf
from ranker.stats.types import Floats, Ints

BLUE, ORANGE, GREEN, PURPLE = charts.PALETTE[:4]
MOST_BARS = 40


def belief(prior: tuple[float, float], views: float, sales: float, posterior: tuple[float, float]) -> Html:
    """Prior, data and posterior, each at full height, since only their places and widths matter."""
    curves = [_curve(*prior, "Prior: what was expected", ORANGE, dashed=True)]
    if views >= 1:
        curves.append(_curve(sales + 1, views - sales + 1, "Data: what shoppers did", GREEN))
    curves.append(_curve(*posterior, "Estimate: the two together", BLUE))
    # A vague prior, or scant data, would squeeze the estimate against the edge. One that disagrees is kept in view.
    reach = curves[-1].x.max()
    high = max(min(curve.x.max(), max(2 * reach, 3 * curve.x.min())) for curve in curves)
    across = Axis("Sales per 1,000 views", lambda rate: charts.number(1000 * rate), low=0, high=high)
    return charts.chart(curves, "How likely each rate is: the prior, the data and the estimate", across, Axis(ticks=()))


def _curve(alpha: float, beta: float, label: str, colour: str, dashed: bool = False) -> charts.Series:
    curve = charts.beta_curve(max(alpha, 0.05), max(beta, 0.05), label, colour, dashed)
    return replace(curve, y=curve.y / curve.y.max())


def pages(places: Ints) -> Html:
    """How often a product lands on each page."""
    page = (places - 1) // conf().page_size
    last = max(4, int(np.quantile(page, 0.98)) + 1)
    step = -(-(last + 1) // MOST_BARS)
    shares = np.bincount(page // step, minlength=last // step + 1)[: last // step + 1] / len(page)
    at = 1 + step * np.arange(len(shares))
    across = Axis("Page", ticks=at[:: -(-len(at) // 8)].tolist())
    series = [charts.bars(at, shares, colour=BLUE)]
    return charts.chart(
        series, "The share of visits that find it on each page", across, Axis(format=charts.percent), height=130
    )


class Days:
    """Daily counts up to `last`, with zeros for the days that have no row."""

    def __init__(self, rows: QuerySet[Any], last: date, days: int, columns: Sequence[str]) -> None:
        self.first, self.last = last - timedelta(days - 1), last
        table = np.zeros((len(columns), days))
        for day, *values in rows.filter(day__range=(self.first, last)).values_list("day", *columns):
            table[:, (day - self.first).days] = values
        self.counts: dict[str, Floats] = dict(zip(columns, table, strict=True))

    def chart(self, column: str, title: str, colour: str, days: int) -> Html:
        """Of the last `days` days."""
        first, values = self.last - timedelta(days - 1), self.counts[column][-days:]
        series = [charts.bars(first.toordinal() + np.arange(days), values, colour=colour)]
        ticks = [first.toordinal() + day for day in (0, days // 2, days - 1)]
        across = replace(charts.date_axis(first, self.last), ticks=ticks)
        most = int(np.ceil(values.max()))
        up = Axis(high=max(1, most), ticks=range(max(1, most) + 1)) if most < 5 else Axis()
        return charts.chart(series, f"{title} on each of the last {days} days", across, up, height=110)
