"""The default model. The fit keeps no state: it depends on the evidence and the time, not on how often it is run."""

from dataclasses import fields

import numpy as np

from ranker.stats import drift, exploration, textbook
from ranker.stats.evidence import Evidence
from ranker.stats.stages import Stages, fit_stages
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
    log_mean, variance = stages.posterior()
    click_share = 1 - stages.buy.variance / variance
    rate, learned = _mean(_from_log(log_mean, variance)), _from_log(*stages.prior())
    sales, views = drift.fade(tally.sales, tally.views * tally.arrived, tally.age, 2 * tally.speed)  # both stages drift
    views = np.maximum(views, sales)

    # People are shown the prior plus counts: each sale adds 1 to alpha, and "worth N views" weighs as much as N views.
    typed = np.flatnonzero(np.isfinite(products.prior_rate))
    prior = learned.copy()
    prior[:, typed] = given.alpha[typed], given.beta[typed]
    counted = prior + _from_clicks(stages, learned) + [sales, views - sales]
    rate[typed] = _mean(counted)[typed]
    variance[typed] = (1 - rate[typed]) / counted[0, typed]
    honest = _beta(rate, (1 - rate) / counted[0])
    honest[:, typed] = counted[:, typed]

    draw = _beta(
        *exploration.draws(
            rate=rate,
            variance=variance,
            click=stages.click,
            click_share=click_share,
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


def _from_clicks(stages: Stages, learned: Floats) -> Floats:
    """What clicks added to the learned prior, as successes and misses: seldom more than a sale or two.

    The clicks that ended in a sale are left out, since those count as sales.
    """
    not_bought = -np.expm1(np.minimum(stages.buy.mean + stages.buy.variance / 2, 0))
    return not_bought * np.maximum(_from_log(*stages.after_clicks()) - learned, 0)


def _from_log(mean: Floats, variance: Floats) -> Floats:
    return _beta(np.exp(np.minimum(mean + variance / 2, 0)), variance)


def _beta(rate: Floats, variance: Floats) -> Floats:
    """Rows of alpha and beta that have this mean, and about this variance of the log."""
    rate = np.clip(rate, *RATE_LIMITS)
    alpha = (1 - rate) / np.maximum(variance, textbook.SMALLEST**2)
    return np.array([alpha, alpha * (1 - rate) / rate])


def _mean(beta: Floats) -> Floats:
    return beta[0] / beta.sum(axis=0)
