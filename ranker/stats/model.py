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
    rate, learned = _mean(_from_log(log_mean, variance)), _from_log(*stages.prior())
    sales, views = drift.fade(tally.sales, tally.views * tally.arrived, tally.age, 2 * tally.speed)  # both stages drift
    views = np.maximum(views, sales)

    # People are shown the prior plus counts: each sale adds 1 to alpha, and "worth N views" weighs as much as N views.
    typed = np.flatnonzero(np.isfinite(products.prior_rate))
    prior = learned.copy()
    prior[:, typed] = given.alpha[typed], given.beta[typed]
    click_sales, click_lift = _from_clicks(stages, learned, prior[0])
    honest = _beta(rate, (1 - rate) / (learned[0] + click_sales + sales))
    honest[:, typed] = (prior[0] + sales)[typed], (prior[1] / click_lift + views - sales)[typed]
    rate[typed] = _mean(honest)[typed]
    variance[typed] = (1 - rate[typed]) / honest[0, typed]

    draw = _beta(
        *exploration.draws(
            rate=rate,
            variance=variance,
            stages=stages,
            typed=typed,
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


def _from_clicks(stages: Stages, learned: Floats, prior_alpha: Floats) -> tuple[Floats, Floats]:
    """How many sales clicks are worth to the learned prior (seldom more than two), and what they multiply a prior by.

    Clicks only compare a product with what was expected of it, so ordinary ones leave a typed prior where it is, and a
    prior that is surer than the learned one moves less. Those that ended in a sale are left out: they count as sales.
    """
    not_bought = -np.expm1(np.minimum(stages.buy.mean + stages.buy.variance / 2, 0))
    clicked = _from_log(*stages.after_clicks())
    say = not_bought * np.minimum(learned[0] / prior_alpha, 1)
    return not_bought * np.maximum(clicked[0] - learned[0], 0), (_mean(clicked) / _mean(learned)) ** say


def _from_log(mean: Floats, variance: Floats) -> Floats:
    return _beta(np.exp(np.minimum(mean + variance / 2, 0)), variance)


def _beta(rate: Floats, variance: Floats) -> Floats:
    """Rows of alpha and beta that have this mean, and about this variance of the log."""
    rate = np.clip(rate, *RATE_LIMITS)
    alpha = (1 - rate) / np.maximum(variance, textbook.SMALLEST**2)
    return np.array([alpha, alpha * (1 - rate) / rate])


def _mean(beta: Floats) -> Floats:
    return beta[0] / beta.sum(axis=0)
