"""How much to explore.

Drawing from the honest posterior spends traffic on doubts that the shop may never have the traffic to settle. So each
draw is narrowed, and centred on the product's mean plus a bonus for what can be learned soon, like a Gittins index.

Variances are those of log rates. The last entry of each array is a product that has not arrived yet.
"""

import numpy as np
from scipy.special import ndtri

from ranker.stats.pooling import MAX_VARIANCE, Pooled
from ranker.stats.types import FIRST_PAGE, Bools, Floats

# Chosen on simulated shops, where results are flat for a good way around each. Doubt about clicks is cheap to settle,
# so it earns more bonus and keeps more of its width than doubt about buying.
HORIZON_DAYS = 5.0
BONUS = 0.4
CLICK_WEIGHT = 4.0
CLICK_VARIANCE_KEPT = 0.25
BUY_VARIANCE_KEPT = 0.03
TRIAL_PLACES = 40
TRIAL_CHANCE = 0.08


def draws(
    rate: Floats, variance: Floats, click: Pooled, click_share: Floats, value: Floats, available: Bools, daily: float
) -> tuple[Floats, Floats]:
    """The mean and variance to draw with. `daily` is the views that one first-page slot gets in a day."""
    variance = np.minimum(variance, MAX_VARIANCE)
    views = daily * HORIZON_DAYS
    by_clicks = _learnable(variance * click_share, views * np.exp(click.mean + click.variance / 2))
    by_sales = _learnable(variance * (1 - click_share), views * rate)
    hope = rate * np.exp(BONUS * np.sqrt(CLICK_WEIGHT * by_clicks + by_sales))

    narrowed = variance * (CLICK_VARIANCE_KEPT * click_share + BUY_VARIANCE_KEPT * (1 - click_share))
    score = hope * value
    if available.sum() > FIRST_PAGE:
        bar = np.partition(score[available], -FIRST_PAGE)[-FIRST_PAGE]
        untried = np.flatnonzero(available & (click.variance > click.prior_variance / 2))
        # The most promising go first. As they are tried, others take their places.
        trial = np.append(untried[np.argsort(-score[untried], kind="stable")[:TRIAL_PLACES]], -1)
        narrowed[trial] = np.clip(_variance_to_reach(bar / score[trial]), narrowed[trial], variance[trial])
    return hope, narrowed


def _learnable(variance: Floats, events: Floats) -> Floats:
    """Doubt, weighted by how much of it so many expected events would remove."""
    return variance * np.log1p(events * variance)


def _variance_to_reach(multiple: Floats) -> Floats:
    """Gives a draw about TRIAL_CHANCE of being this many times its mean. A small Beta's cube root is near normal."""
    return (3 * np.maximum(np.cbrt(multiple) - 1, 0) / ndtri(TRIAL_CHANCE)) ** 2
