"""The default model. The fit keeps no state: it depends on the evidence and the time, not on how often it is run."""

from dataclasses import fields

import numpy as np

from ranker.stats import drift, exploration, textbook
from ranker.stats.evidence import Evidence
from ranker.stats.stages import fit_stages
from ranker.stats.tally import Tally
from ranker.stats.types import ATTRIBUTION_DAYS, DAY, DEFAULT_RATE, DEFAULT_WORTH, Floats, Posterior, Products

RATE_LIMITS = (1e-12, 0.99)


def fit(
    evidence: Evidence,
    products: Products,
    now: float,
    *,
    value: Floats,
    default_prior: tuple[float, float] = (DEFAULT_RATE, DEFAULT_WORTH),
    window: float = ATTRIBUTION_DAYS * DAY,
) -> Posterior:
    """`value` is what a success of each product is worth, and `window` the attribution window in seconds."""
    size = len(products.price)
    tally = Tally.read(evidence, size, now, window)
    given = textbook.fit(np.zeros(size), np.zeros(size), products, default_prior)
    if not (tally.views.any() or tally.clicks.any() or products.page_views.any()):
        return given

    # One more product, of which nothing is known, stands for any that arrives before the next fit.
    stranger = Products.plain(1, available=np.zeros(1, bool))
    products = Products(*(np.append(getattr(products, f.name), getattr(stranger, f.name)) for f in fields(Products)))
    stages = fit_stages(tally, products, default_prior)
    learned, honest = _from_log(*stages.prior()), _from_log(*stages.posterior())
    sales, views = drift.fade(tally.sales, tally.views * tally.arrived, tally.age, 2 * tally.speed)  # both stages drift
    views = np.maximum(views, sales)
    prior = learned.copy()
    if len(typed := np.flatnonzero(np.isfinite(products.prior_rate))):
        prior[:, typed] = given.alpha[typed], given.beta[typed]
        # Adding counts keeps the meaning of "worth N views". Clicks count for what they added to the learned prior,
        # which is seldom more than a sale or two.
        from_clicks = np.maximum(_from_log(*stages.after_clicks()) - learned, 0)
        honest[:, typed] = (prior + from_clicks + [sales, views - sales])[:, typed]

    rate = _mean(honest)
    draw = _beta(
        *exploration.draws(
            rate=rate,
            variance=honest[1] / honest.sum(axis=0) / honest[0],
            click=stages.click,
            click_share=1 - stages.buy.variance / stages.posterior()[1],
            value=np.append(value, np.median(value)),
            available=products.available,
            daily=tally.daily_views,
        )
    )
    return Posterior(
        alpha=honest[0, :size],
        beta=honest[1, :size],
        prior_alpha=prior[0, :size],
        prior_beta=prior[1, :size],
        learned_rate=_mean(learned)[:size],
        own_views=views[:size],
        own_sales=sales[:size],
        draw_alpha=draw[0, :size],
        draw_beta=draw[1, :size],
        newcomer=(float(draw[0, size]), float(draw[1, size])),
        attention=tally.attention,
    )


def _from_log(mean: Floats, variance: Floats) -> Floats:
    return _beta(np.exp(np.minimum(mean + variance / 2, 0)), variance)


def _beta(rate: Floats, variance: Floats) -> Floats:
    """Rows of alpha and beta that have this mean, and about this variance of the log."""
    rate = np.clip(rate, *RATE_LIMITS)
    alpha = (1 - rate) / np.maximum(variance, textbook.SMALLEST**2)
    return np.array([alpha, alpha * (1 - rate) / rate])


def _mean(beta: Floats) -> Floats:
    return beta[0] / beta.sum(axis=0)
