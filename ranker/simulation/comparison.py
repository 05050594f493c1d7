"""Endcap, the textbook model and bestsellers on the same simulated shops, as a table and as charts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ranker import charts
from ranker.simulation.policy import Bestsellers, Policy, Textbook
from ranker.simulation.shop import Catalogue, Market, Ranker, Shop
from ranker.stats.types import Floats

POLICIES: dict[str, Callable[[Catalogue, int], Ranker]] = {
    "Endcap": Policy,
    "Textbook": Textbook,
    "Bestsellers": Bestsellers,
}
TRUE_ORDER = "True order"
TITLE = "Simulated sales, as a share of the true order's"


@dataclass(frozen=True)
class Comparison:
    market: Market
    sales: dict[str, Floats]  # for each order, the expected sales in each batch, averaged over the shops

    def share(self, name: str) -> Floats:
        return self.sales[name] / self.sales[TRUE_ORDER]

    def table(self) -> str:
        lines = [f"{'Order':12}{'Sales':>10}{'Of the true order':>20}{'By the end':>13}"]
        for name, sales in self.sales.items():
            overall = sales.sum() / self.sales[TRUE_ORDER].sum()
            at_end = self.share(name)[-max(len(sales) // 10, 1) :].mean()
            lines.append(f"{name:12}{sales.sum():10,.0f}{overall:20.0%}{at_end:13.0%}")
        return "\n".join(lines)

    def text_chart(self, rows: int = 10) -> str:
        """One column for each batch, with each order drawn as its initial."""
        grid = np.full((rows + 1, self.market.batches), " ")
        grid[0] = "-"
        for name in reversed(POLICIES):
            grid[np.rint(rows * (1 - self.share(name))).astype(int), np.arange(self.market.batches)] = name[0]
        lines = [f"{1 - row / rows:5.0%} |{''.join(cells)}".rstrip() for row, cells in enumerate(grid)]
        days = "day 0" + f"day {self.market.days:g}".rjust(self.market.batches - 5)
        legend = "   ".join([*(f"{name[0]} {name}" for name in POLICIES), f"- {TRUE_ORDER}"])
        return "\n".join([TITLE, *lines, f"{'':7}{days}", f"{'':7}{legend}"])

    def svg(self) -> str:
        """A file of its own, on white, so that it also reads on a dark page."""
        days = np.arange(self.market.batches) * self.market.days / self.market.batches
        colours = dict(zip(POLICIES, charts.PALETTE, strict=False)) | {TRUE_ORDER: charts.GREY}
        figure = charts.chart(
            [charts.line(days, self.share(name), "", colour, name == TRUE_ORDER) for name, colour in colours.items()],
            TITLE,
            x=charts.Axis("Day", high=self.market.days),
            y=charts.Axis(TITLE, charts.percent),
            height=260,
        )
        plot = figure[figure.index("<svg") : figure.rindex("</svg>")]
        legend = "".join(
            f'<text x="{130 + 120 * place}" y="350" fill="{colour}" font-weight="bold">{name}</text>'
            for place, (name, colour) in enumerate(colours.items())
        )
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 680 365" font-family="sans-serif" font-size="13" '
            'color="#222"><rect width="680" height="365" fill="#fff"/>'
            f'<svg x="55" y="32" width="600" height="260" overflow="visible">{plot}</svg></svg>{legend}</svg>\n'
        )


def compare(products: int, market: Market, seeds: range, step: Callable[[], object] = lambda: None) -> Comparison:
    """Calls `step` after each batch of each policy in each shop."""
    sales = {name: np.zeros(market.batches) for name in (TRUE_ORDER, *POLICIES)}
    visitors = market.visitors / market.batches / len(seeds)
    for seed in seeds:
        catalogue = Catalogue.invent(products, seed)
        for name, policy in POLICIES.items():
            for index, batch in enumerate(Shop(catalogue, market, seed).serve(policy)):
                sales[name][index] += visitors * batch.earned
                sales[TRUE_ORDER][index] += visitors * batch.best / len(POLICIES)
                step()
    return Comparison(market, sales)
