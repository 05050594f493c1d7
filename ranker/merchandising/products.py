"""Products with their figures: a page of them, or all that match a search, in order."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet

from ranker.catalogue.labels import BRAND, CATEGORY, PRODUCT, label_code
from ranker.conf import conf
from ranker.merchandising import priors, words
from ranker.merchandising.outlook import Outlook
from ranker.models import Item, Prior
from ranker.stats.surprise import contradiction
from ranker.stats.textbook import summarise
from ranker.stats.types import Bools, Floats, Ints

LEVELS = {PRODUCT: "its own", BRAND: "brand's", CATEGORY: "category's"}
LIKELY = (0.1, 0.9)  # a likely range holds 8 visits in 10


@dataclass
class Product:
    """An item and the figures that pages show of it."""

    item: Item
    outlook: Outlook
    rate: float
    low: float
    high: float
    priors: list[Prior]  # the one in force first
    places: Ints | None = None

    def __getitem__(self, name: str) -> Any:
        """Lets a template ask for any of `FIGURES`."""
        return FIGURES[name][1](self.outlook)[self.item.id]

    @property
    def shown(self) -> bool:
        return bool(self.outlook.shown[self.item.id])

    @property
    def likely(self) -> tuple[int, int]:
        assert self.places is not None
        low, high = np.sort(self.places)[[int(share * len(self.places)) for share in LIKELY]]
        return int(min(low, self["place"])), int(max(high, self["place"]))

    @property
    def page(self) -> int:
        return page_of(self["place"])

    @property
    def contradicted(self) -> int:
        """1 if it sells clearly better than its merchandiser's prior says, -1 if clearly worse."""
        if not self.priors:
            return 0
        figures = self.outlook.figures
        views, sales = figures.own_views[self.item.id], figures.own_sales[self.item.id]
        return int(contradiction(np.array(self.priors[0].rate), np.array(self.priors[0].worth), views, sales))

    @property
    def badges(self) -> list[tuple[str, str]]:
        """Words and tones."""
        outlook, item = self.outlook, self.item.id
        badges = [
            (outlook.hidden[item], "Hidden", "bad"),
            (not self.item.on_sale, "Not on sale", "quiet"),
            (outlook.pinned[item] > 0.5, "Pinned", "info"),
            (self.contradicted, "Prior contradicted", "warn"),
        ]
        return [(text, tone) for applies, text, tone in badges if applies] + self.weight_badges

    @property
    def weight_badges(self) -> list[tuple[str, str]]:
        factor = self.outlook.factors[self.item.id]
        return [] if factor == 1 else [(f"Boost ×{factor:g}", "good") if factor else ("Buried", "warn")]

    @property
    def prior_level(self) -> str:
        return LEVELS[self.priors[0].target.level] if self.priors else "automatic"

    @property
    def learned_prior(self) -> str:
        alpha, beta = self.outlook.figures.prior_alpha[self.item.id], self.outlook.figures.prior_beta[self.item.id]
        return words.belief(alpha / (alpha + beta), alpha + beta, digits=2)

    @property
    def prior_source(self) -> str:
        if not self.priors:
            return "No merchandiser has set one, so it comes from the shop's default and what similar products sell."
        first, *others = map(priors.source, self.priors)
        return f"It is {first}" + (f", which comes before the one {' and the one '.join(others)}." if others else ".")


def page_of(place: float) -> int:
    return (int(place) - 1) // conf().page_size + 1


def load(outlook: Outlook, ids: Iterable[int], places: bool = False) -> list[Product]:
    """In the order given, with two queries."""
    wanted = [int(item) for item in ids]
    found = Item.objects.defer("card").in_bulk(wanted)
    items = [found[item] for item in wanted]
    typed = priors.applying_to(items)
    estimates = zip(*summarise(outlook.figures.alpha[wanted], outlook.figures.beta[wanted]), strict=True)
    products = [Product(item, outlook, *each, typed[item.id]) for item, each in zip(items, estimates, strict=True)]
    if places:
        for product, row in zip(products, outlook.places(wanted), strict=True):
            product.places = row
    return products


# What the list can be sorted and filtered by.
FIGURES: dict[str, tuple[str, Callable[[Outlook], Floats]]] = {
    "place": ("Usual place", lambda outlook: outlook.usual_place),
    "chance": ("Chance of the first page, %", lambda outlook: outlook.chance),
    "estimate": ("Sales per 1,000 views", lambda outlook: outlook.rate),
    "views": ("Views", lambda outlook: outlook.figures.views),
    "clicks": ("Clicks", lambda outlook: outlook.figures.clicks),
    "sales": ("Sales", lambda outlook: outlook.figures.sales),
    "revenue": ("Revenue", lambda outlook: outlook.figures.revenue),
    "weight": ("Prior's weight, %", lambda outlook: outlook.prior_weight),
}
TYPED_AS = {"chance": 100, "weight": 100, "estimate": 1000}


def without_cost() -> QuerySet[Item]:
    return Item.objects.filter(on_sale=True, cost=None)


def contradicted(outlook: Outlook) -> Bools:
    typed = outlook.typed()
    views, sales = outlook.figures.own_views, outlook.figures.own_sales
    return (contradiction(typed.rate, typed.worth, views, sales) != 0) & outlook.state.shelf.on_sale


VIEWS: dict[str, tuple[str, Callable[[Outlook], Bools]]] = {
    "first": ("Usually on the first page", lambda outlook: outlook.chance >= 0.5),
    "shown": ("Shown to shoppers", lambda outlook: outlook.shown),
    "ruled": ("Pinned, boosted or buried", lambda outlook: (outlook.pinned > 0) | (outlook.factors != 1)),
    "hidden": ("Hidden", lambda outlook: outlook.hidden),
    "off": ("Not on sale", lambda outlook: ~outlook.state.shelf.on_sale),
    "unseen": ("Never seen yet", lambda outlook: outlook.figures.views == 0),
    "prior": ("With a merchandiser's prior", lambda outlook: outlook.typed().prior >= 0),
    "contradicted": ("Prior contradicted by sales", contradicted),
    "no_cost": ("On sale without a cost", lambda outlook: outlook.mask(without_cost())),
    "impossible": ("Impossible counts", lambda outlook: np.isin(np.arange(outlook.size), outlook.figures.impossible)),
}


def matching(text: str, prefix: str = "") -> Q:
    """Every word is somewhere in the product's name, SKU, category or brand."""
    found = Q()
    for word in text.split():
        columns = (Q(**{f"{prefix}{name}__icontains": word}) for name in ("name", "sku", "category", "brand"))
        found &= Q(*columns, _connector=Q.OR)
    return found


@dataclass(frozen=True)
class Search:
    q: str = ""
    category: str = ""
    brand: str = ""
    show: str = ""  # one of VIEWS
    figure: str = ""  # one of FIGURES, to keep between `least` and `most`
    least: float | None = None
    most: float | None = None
    sort: str = ""  # "name" or one of FIGURES, after "-" for highest first

    def run(self, outlook: Outlook) -> Ints:
        ids = np.flatnonzero(self._kept(outlook))
        name = self.sort.lstrip("-") or "place"
        key = outlook.by_name if name == "name" else FIGURES[name][1](outlook)
        key = -key[ids] if self.sort.startswith("-") else key[ids]
        # Products that are not shown have no place, and come last either way.
        return ids[np.lexsort((-outlook.usual_score[ids], np.where(np.isinf(key), np.inf, key)))]

    def _kept(self, outlook: Outlook) -> Bools:
        shelf = outlook.state.shelf
        kept = ~outlook.removed
        if self.q:
            kept &= outlook.mask(Item.objects.filter(matching(self.q)))
        for label, codes in ((self.category, shelf.category), (self.brand, shelf.brand)):
            if label:
                kept &= codes == label_code(label)
        if self.show:
            kept &= VIEWS[self.show][1](outlook)
        if self.figure:
            values = FIGURES[self.figure][1](outlook) * TYPED_AS.get(self.figure, 1)
            kept &= (self.least is None or values >= self.least) & (self.most is None or values <= self.most)
        return kept
