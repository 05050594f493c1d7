"""Why a product is where it is, and what a pin does, in sentences."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ranker.merchandising import priors, words
from ranker.merchandising.outlook import Outlook
from ranker.merchandising.products import Product
from ranker.models import RankingSettings, Rule
from ranker.money import money, symbol
from ranker.serving.plan import planned

Objective = RankingSettings.Objective
ALIKE = 1.25  # two figures within this ratio are "about the same"


def headline(product: Product) -> str:
    outlook, item = product.outlook, product.item
    if item.removed:
        return "Deleted from the shop, so it is not shown."
    if outlook.hidden[item.id]:
        return "Hidden by a rule, so no shopper sees it in any list."
    if not product.shown:
        return "Sold out or unpublished, so it is not shown."
    if outlook.pinned[item.id] == 1:
        return f"Pinned to slot {product['place']:,.0f} of the first page."
    if not outlook.ranked:
        return f"On page {product.page:,}, at place {product['place']:,.0f}."
    return f"Usually on page {product.page:,}, at about place {product['place']:,.0f}."


def reasons(product: Product, settings: RankingSettings) -> Iterator[str]:
    outlook, item = product.outlook, product.item.id
    if outlook.hidden[item] and product.item.on_sale:
        yield "It can still be bought from a link to its own page. To stop that, unpublish the product."
    if not outlook.ranked:
        order = RankingSettings.Order(outlook.order).label
        yield f"The homepage is set to “{order}”, so estimates and priors do not move it for now."
    factor = outlook.factors[item]
    if product.shown and 0 < outlook.pinned[item] < 1:
        yield f"It wins its category's or brand's pinned slot on {words.chance(outlook.pinned[item])} of visits."
    if factor == 0:
        yield "A rule buries it, so it comes after every product that is not buried."
    elif factor != 1:
        yield f"A rule boosts it, so it is ranked as if it sold {factor:g} times as well."
    yield _sells(product)
    if settings.objective != Objective.SALES and outlook.pages.size:
        yield _earns(product, settings)
    yield _rests_on(product)
    if product.shown and outlook.ranked and factor and outlook.pinned[item] < 1:
        yield from _trial(product)


def _trial(product: Product) -> Iterator[str]:
    alpha, beta = (each[product.item.id] for each in product.outlook.drawn_from)
    hope, often = alpha / (alpha + beta), f"reaches the first page on {words.chance(product['chance'])} of visits"
    if hope > ALIKE * product.rate:
        yield (
            f"There is much still to learn about it, so it gets the benefit of the doubt and is ranked as if it made "
            f"{words.per_thousand(hope)}."
        )
    if product["chance"] < 0.01:
        yield f"Others look more promising, so it {often}. A higher prior, a boost or a pin would give it a trial."
    elif product["chance"] < 0.5:
        yield f"It could make as many as {words.per_thousand(product.high)}, so it is still tried: it {often}."


def _sells(product: Product) -> str:
    text = f"It makes an estimated {words.counted(1000 * product.rate, 'sale')} per 1,000 views"
    if not product.outlook.pages.size:
        return f"{text}."
    usual = product.outlook.typical_rate
    return f"{text}, {_compared(product.rate, usual)} the {words.per_thousand(usual)} of a typical first-page product."


def _earns(product: Product, settings: RankingSettings) -> str:
    outlook = product.outlook
    value, usual = outlook.value[product.item.id], float(np.median(outlook.value[outlook.pages]))
    guessed = settings.objective == Objective.MARGIN and product.item.cost is None
    return (
        f"The ranking aims for {settings.objective}, and one sale of it brings {money(value)}, "
        f"{_compared(value, usual)} the first page's typical {money(usual)}."
        + " It has no cost, so the shop's usual margin stands in."
        * guessed
    )


def _rests_on(product: Product) -> str:
    prior = f"a merchandiser's prior ({priors.source(product.priors[0])})" if product.priors else "the automatic prior"
    if not product["views"]:
        return f"No shopper has seen it yet, so the estimate comes from {prior}."
    seen = f"{words.counted(product['sales'], 'sale')} and {words.counted(product['clicks'], 'click')}"
    share = words.chance(product["weight"])
    # Otherwise the estimate would seem not to follow from the counts.
    adjusted = product.outlook.figures.own_views[product.item.id] != product["views"]
    allowing = ", allowing for where and when it was shown" if adjusted else ""
    views = words.counted(product["views"], "view")
    return f"That rests on {seen} in {views}{allowing}. Of the estimate, {share} comes from {prior}."


def _compared(value: float, usual: float) -> str:
    if value > ALIKE * usual:
        return "more than"
    return "less than" if value * ALIKE < usual else "close to"


class PinEffect(NamedTuple):
    text: str
    detail: str
    tone: str


def pin_effect(outlook: Outlook, pin: Rule, settings: RankingSettings) -> PinEffect | None:
    effect = outlook.pin_effect(planned(pin))
    if effect is None:
        return None

    sign, unit = ("", "sales") if settings.objective == Objective.SALES else (symbol(), f"in {settings.objective}")

    def worded(change: float) -> str:
        return f"{'−' if change < 0 else '+'}{sign}{words.amount(abs(1000 * change))}"

    detail = (
        f"{worded(effect.mean)} {unit} per 1,000 shoppers who see the whole page, "
        f"and probably between {worded(effect.low)} and {worded(effect.high)}."
    )
    if abs(effect.share) < 0.0005:
        return PinEffect("Costs next to nothing", detail, "quiet")
    verb, tone = ("Gains", "good") if effect.mean > 0 else ("Costs", "warn")
    text = f"{verb} about {words.amount(abs(100 * effect.share))}% of the first page's {settings.objective}"
    return PinEffect(text, detail, tone)
