"""What a prior would do, shown while it is typed."""

import time
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ranker.catalogue.labels import Target
from ranker.charts import Html
from ranker.learning import fitting
from ranker.learning.fold import read_evidence
from ranker.learning.inputs import as_table, read_history
from ranker.merchandising import pictures, products
from ranker.merchandising.outlook import Outlook
from ranker.models import Item, Learning, RankingSettings
from ranker.serving.shelf import Shelf
from ranker.stats import textbook
from ranker.stats.evidence import Evidence
from ranker.stats.types import Ints, Posterior, Products

Belief = tuple[float, float]  # rate and worth
Beta = tuple[float, float]

# Up to this many products a refit feels instant. Above, the chart is sent first and the chance after it.
QUICK_REFIT = 10_000
NOTICEABLE = 0.15


@dataclass(frozen=True)
class Supposed:
    chart: Html
    prior: Beta
    estimate: list[float]  # the mean and its 95% interval
    example: products.Product | None = None  # the product in the chart: the most seen one
    count: int = 0  # of the products that the prior would govern
    learned_rate: float = 0.0
    clicks_say: str = ""  # why the estimate is not simply between the prior and the data
    # The expected number of them on the first page, which for one product is its chance.
    now: float | None = None
    then: float | None = None


def governed(outlook: Outlook, target: Target) -> tuple[Ints, int]:
    """The products on sale that would take a category's or brand's prior, and how many would keep their own."""
    shelf = outlook.state.shelf
    items = np.arange(outlook.size)[target.select(shelf.category, shelf.brand)]
    items = items[shelf.on_sale[items]]
    free = outlook.typed().level[items] <= target.level
    return items[free], int((~free).sum())


def suppose(outlook: Outlook, items: Ints, belief: Belief | None, refit: bool = True) -> Supposed | None:
    """With no belief, things as they are. Without a refit, the chance of the first page is only today's."""
    typed = belief and _beta(*textbook.prior_beta(*belief))
    if not len(items):
        return Supposed(pictures.belief(typed, 0, 0, typed), typed, _summary(typed)) if typed else None
    figures = outlook.figures
    item = items[figures.own_views[items].argmax()]
    views, sales = figures.own_views[item], figures.own_sales[item]
    prior = typed or _beta(figures.prior_alpha[item], figures.prior_beta[item])
    now, then = belief and float(outlook.chance[items].sum()), None
    if belief is None:
        posterior = _beta(figures.alpha[item], figures.beta[item])
    elif refit:
        fitted = _refit(outlook, items, belief)
        posterior = _beta(fitted.alpha[item], fitted.beta[item])
        then = float(outlook.supposing(fitted).chance[items].sum())
    else:
        posterior = _beta(prior[0] + sales, prior[1] + views - sales)
        _catalogue(outlook.state.shelf)  # The refit is asked for next, and is much the slower of the two.
    return Supposed(
        chart=pictures.belief(prior, views, sales, posterior),
        prior=prior,
        estimate=_summary(posterior),
        example=products.load(outlook, [item])[0],
        count=len(items),
        learned_rate=float(figures.learned_rate[items].mean()),
        clicks_say=_clicks_say(posterior[0] / sum(posterior), (prior[0] + sales) / (sum(prior) + views)),
        now=now,
        then=then,
    )


def _refit(outlook: Outlook, items: Ints, belief: Belief) -> Posterior:
    """What a refresh would find. No shortcut comes near it, since the model decides how much to try a product."""
    settings, typed = RankingSettings.read(), outlook.typed()
    rate, worth = typed.rate.copy(), typed.worth.copy()
    rate[items], worth[items] = belief
    evidence, catalogue = _inputs(outlook)
    catalogue = replace(catalogue, prior_rate=rate, prior_worth=worth)
    figures, now = outlook.figures, outlook.state.head.refreshed_at or time.time()
    return fitting.fit(settings, catalogue, evidence, figures.own_views, figures.own_sales, now)


@lru_cache(maxsize=1)
def _inputs(outlook: Outlook) -> tuple[Evidence, Products]:
    """All but the priors. Reading the products as a refresh does would take longer than the fit."""
    views, sales = read_history(outlook.size)
    return read_evidence(Learning.read()), replace(_catalogue(outlook.state.shelf), page_views=views, page_sales=sales)


@lru_cache(maxsize=1)
def _catalogue(shelf: Shelf) -> Products:
    """What only a change to a product alters, and so outlasts a refresh."""
    size = len(shelf.on_sale)
    price, cost = as_table(Item.objects.filter(id__lt=size).order_by("id").values_list("price", "cost"), 2).T
    return Products.plain(
        size, category=shelf.category, brand=shelf.brand, available=shelf.on_sale, price=price, cost=cost
    )


def _clicks_say(estimate: float, without_clicks: float) -> str:
    if abs(estimate / without_clicks - 1) < NOTICEABLE:
        return ""
    return (
        f"How often it is clicked counts too, and {'raises' if estimate > without_clicks else 'lowers'} the estimate."
    )


def _beta(alpha: object, beta: object) -> Beta:
    first, second = np.array([alpha, beta], float).tolist()
    return first, second


def _summary(beta: Beta) -> list[float]:
    return [float(each) for each in textbook.summarise(np.array(beta[0]), np.array(beta[1]))]
