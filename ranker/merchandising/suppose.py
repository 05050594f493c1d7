"""What a prior would do, shown while it is typed."""

from dataclasses import dataclass

import numpy as np

from ranker.catalogue.labels import PRODUCT, Target
from ranker.charts import Html
from ranker.merchandising import pictures, priors, products
from ranker.merchandising.outlook import Outlook
from ranker.stats.textbook import prior_beta, summarise
from ranker.stats.types import Ints

Belief = tuple[float, float]  # rate and worth


@dataclass(frozen=True)
class Supposed:
    chart: Html
    prior: tuple[float, float]  # alpha and beta
    estimate: tuple[float, ...]  # the mean and its 95% interval
    example: products.Product | None = None  # the product in the chart: the most seen one
    count: int = 0  # of the products that the prior would govern
    overruled: int = 0  # products that it covers, but that have a more specific prior
    learned_rate: float = 0.0
    # The expected number of them on the first page, which for one product is its chance.
    now: float = 0.0
    then: float | None = None


def governed(outlook: Outlook, target: Target) -> tuple[Ints, int]:
    """The products on sale that would take a category's or brand's prior, and how many would keep their own."""
    shelf = outlook.state.shelf
    items = np.arange(outlook.size)[target.select(shelf.category, shelf.brand)]
    if target.level == PRODUCT:
        return items, 0
    items = items[shelf.on_sale[items]]
    free = priors.resolve(shelf).level[items] <= target.level
    return items[free], int((~free).sum())


def suppose(outlook: Outlook, items: Ints, belief: Belief | None, overruled: int = 0) -> Supposed | None:
    """With no belief, things as they are. It adds the prior to the evidence, so the next refresh may differ a little."""
    if not len(items):
        if belief is None:
            return None
        alone = _floats(*prior_beta(*belief))
        return Supposed(pictures.belief(alone, 0, 0, alone), alone, _summary(alone), overruled=overruled)
    figures = outlook.figures
    views, sales = (each[items] for each in outlook.evidence)
    most = int(views.argmax())
    prior = _floats(figures.prior_alpha[items[most]], figures.prior_beta[items[most]])
    alpha, beta, then = figures.alpha[items], figures.beta[items], None
    if belief:
        prior = _floats(*prior_beta(*belief))
        same = np.isclose(figures.prior_alpha[items], prior[0]) & np.isclose(figures.prior_beta[items], prior[1])
        drawn_alpha, drawn_beta = (each[items] for each in outlook.drawn_from)
        narrowing = (drawn_alpha + drawn_beta) / (alpha + beta)
        alpha, beta = np.where(same, alpha, prior[0] + sales), np.where(same, beta, prior[1] + views - sales)
        after = outlook.supposing(items[~same], (alpha * narrowing)[~same], (beta * narrowing)[~same])
        then = float((outlook if same.all() else after).chance[items].sum())
    posterior = _floats(alpha[most], beta[most])
    return Supposed(
        chart=pictures.belief(prior, views[most], sales[most], posterior),
        prior=prior,
        estimate=_summary(posterior),
        example=products.load(outlook, [items[most]])[0],
        count=len(items),
        overruled=overruled,
        learned_rate=float(figures.learned_rate[items].mean()),
        now=float(outlook.chance[items].sum()),
        then=then,
    )


def _floats(alpha: object, beta: object) -> tuple[float, float]:
    first, second = np.array([alpha, beta], float)
    return float(first), float(second)


def _summary(beta: tuple[float, float]) -> tuple[float, ...]:
    return tuple(float(each) for each in summarise(np.array(beta[0]), np.array(beta[1])))
