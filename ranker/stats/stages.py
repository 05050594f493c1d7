"""A success takes a click and then a purchase. Clicks are plentiful, so that stage is learned long before the other."""

from dataclasses import dataclass

import numpy as np

from ranker.stats import drift
from ranker.stats.pooling import Feature, Pooled, pool
from ranker.stats.tally import Tally
from ranker.stats.types import Bools, Floats, Products

FIRST_VARIANCE = (0.2, 2.0)  # limits on the default prior's say in how much log rates differ


@dataclass(frozen=True)
class Stages:
    """Each method gives the mean and variance of the log success rate: click rate times buy rate."""

    click: Pooled
    buy: Pooled

    @property
    def link(self) -> float:
        """How the log buy rate goes with the log click rate. It is negative in a shop full of clickbait."""
        return float(self.buy.slopes[-1])

    def prior(self) -> tuple[Floats, Floats]:
        """From similar products alone."""
        buy_mean = self.buy.prior_mean - self.link * (self.click.mean - self.click.prior_mean)
        variance = (1 + self.link) ** 2 * self.click.prior_variance + self.buy.prior_variance
        return self.click.prior_mean + buy_mean, variance

    def after_clicks(self) -> tuple[Floats, Floats]:
        variance = (1 + self.link) ** 2 * self.click.variance + self.buy.prior_variance
        return self.click.mean + self.buy.prior_mean, variance

    def posterior(self) -> tuple[Floats, Floats]:
        # The click rate reaches the buy rate only so far as the buy rate still rests on its prior.
        reach = 1 + self.link * self.buy.variance / self.buy.prior_variance
        return self.click.mean + self.buy.mean, reach**2 * self.click.variance + self.buy.variance


def fit_stages(tally: Tally, products: Products, default_prior: tuple[float, float]) -> Stages:
    rate, worth = default_prior
    # Until the data say otherwise, each stage has half of the default prior's log mean and log variance.
    guess = rate**0.5, float(np.clip((1 - rate) / (rate * worth), *FIRST_VARIANCE)) / 2
    groupings = [products.category, products.brand]
    priced = np.isfinite(products.price) & (products.price > 0)
    price = Feature(_centred(np.log(np.where(priced, products.price, 1)), priced))
    click_features, buy_features = [price], [price]
    if products.page_views.any():
        popularity, conversion = _history(products, price)
        click_features.append(popularity)
        buy_features.append(conversion)

    clicks, views = drift.fade(tally.clicks, tally.views, tally.age, tally.speed)
    click = pool(clicks, views, click_features, groupings, *guess)
    sales, visits = drift.fade(tally.sales, tally.clicks * tally.arrived, tally.age, tally.speed)
    buy = pool(sales, visits, [*buy_features, Feature(click.mean - click.mean.mean())], groupings, *guess)
    return Stages(click, buy)


def _history(products: Products, price: Feature) -> tuple[Feature, Feature]:
    """Imported analytics count product pages, not cards, so they compare products and leave the shop's level open.

    Page views hint at the click rate, though they also reflect the old order. Sales per page view are close to the
    buy rate. How far to trust each is a slope, which the shop's own traffic soon settles.
    """
    views = np.maximum(products.page_views, 0)
    sales = np.clip(products.page_sales, 0, views)
    log_views = _centred(np.log1p(views), views > 0)
    popularity = log_views / max(float(log_views @ log_views) / max(int((views > 0).sum()), 1), 1.0) ** 0.5
    usual = (sales.sum() + 1) / (views.sum() + 2)
    fitted = pool(sales, views, [price, Feature(popularity)], [products.category, products.brand], usual, 0.5)
    return Feature(popularity, 0.2, 0.2), Feature(fitted.mean - fitted.mean.mean(), 0.8, 0.2, fitted.variance)


def _centred(values: Floats, known: Bools) -> Floats:
    """Unknown values count as average."""
    return np.where(known, values - values[known].mean(), 0) if known.any() else np.zeros(len(values))
