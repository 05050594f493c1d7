"""Every product's counts and estimate, as of the last refresh."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from ranker.figures import Figures
from ranker.models import Item
from ranker.stats.textbook import summarise

HEADER = [
    *("sku", "name", "price", "views", "clicks", "sales", "alpha", "beta"),
    *("rate", "rate_low", "rate_high", "units", "revenue", "category", "brand", "on_sale"),
]


def export_ranking() -> Iterator[Sequence[object]]:
    """The highest estimated rate comes first."""
    # Read before the figures, which then cover every one of them.
    items = Item.objects.filter(removed=False).order_by("id")
    products = list(items.values_list("id", "sku", "name", "price", "category", "brand", "on_sale"))
    figures = Figures.load()
    rate, low, high = summarise(figures.alpha, figures.beta)
    products.sort(key=lambda product: -rate[product[0]])
    yield HEADER
    for item, sku, name, price, category, brand, on_sale in products:
        yield [
            *(sku, name, _amount(price)),
            *(round(counts[item]) for counts in (figures.views, figures.clicks, figures.sales)),
            *(float(values[item]) for values in (figures.alpha, figures.beta, rate, low, high)),
            *(round(figures.units[item]), _amount(float(figures.revenue[item]))),
            *(category, brand, "yes" if on_sale else "no"),
        ]


def _amount(value: float | None) -> Decimal | None:
    """Two decimals, or three in a currency that has them."""
    return None if value is None else Decimal(f"{value:.3f}".removesuffix("0"))
