"""How much to explore.

Drawing from the honest posterior spends traffic on doubts that the shop may never have the traffic to settle. So each
draw is narrowed, and centred on the product's mean plus a bonus for what can be learned soon, like a Gittins index.

Variances are those of log rates. The last entry of each array is a product that has not arrived yet.
"""

import numpy as np
from scipy.special import ndtri

from ranker.stats.pooling import MAX_VARIANCE
from ranker.stats.stages import Stages
from ranker.stats.types import FIRST_PAGE, Bools, Floats, Ints

# Chosen on simulated shops, where results are flat for a good way around each. Doubt about clicks is cheap to settle,
# so it earns more bonus and keeps more of its width than doubt about buying.
HORIZON_DAYS = 5.0
BONUS = 0.42
CLICK_WEIGHT = 3.0
SHARED_WEIGHT = 1.5
CLICK_VARIANCE_KEPT = 0.25
BUY_VARIANCE_KEPT = 0.03
TRIAL_PLACES = 40
TRIAL_CHANCE = 0.08


def draws(
    rate: Floats, variance: Floats, stages: Stages, typed: Ints, value: Floats, available: Bools, daily: float
) -> tuple[Floats, Floats]:
    """The mean and variance to draw with. `daily` is the views that one first-page slot gets in a day."""
    click, buy = stages.click, stages.buy
    variance = np.minimum(variance, MAX_VARIANCE)
    of_buying = variance * buy.variance / stages.posterior()[1]
    of_clicks = variance - of_buying

    views = daily * HORIZON_DAYS
    clicks_teach = np.log1p(of_clicks * views * np.exp(click.mean + click.variance / 2))
    sales_teach = np.log1p(of_buying * views * rate)
    for_itself = CLICK_WEIGHT * of_clicks * clicks_teach + of_buying * sales_teach
    # Trying one product also tries its category and brand, which a few unlucky clicks could otherwise write off.
    for_others = click.shared * clicks_teach + buy.shared * sales_teach
    for_others[typed] = 0
    hope = rate * np.exp(BONUS * np.sqrt(for_itself + SHARED_WEIGHT * for_others))

    narrowed = CLICK_VARIANCE_KEPT * of_clicks + BUY_VARIANCE_KEPT * of_buying
    score = hope * value
    if available.sum() > FIRST_PAGE:
        bar = np.partition(score[available], -FIRST_PAGE)[-FIRST_PAGE]
        # A product far above the bar is tried anyway, so its full bonus would only disorder the best slots.
        hope = rate + (hope - rate) * np.minimum(bar / score, 1)
        score = hope * value
        untried = np.flatnonzero(available & (click.variance > click.prior_variance / 2))
        # The most promising go first. As they are tried, others take their places.
        trial = np.append(untried[np.argsort(-score[untried], kind="stable")[:TRIAL_PLACES]], -1)
        narrowed[trial] = np.clip(_variance_to_reach(bar / score[trial]), narrowed[trial], variance[trial])
    return hope, narrowed


def _variance_to_reach(multiple: Floats) -> Floats:
    """Gives a draw about TRIAL_CHANCE of being this many times its mean. A small Beta's cube root is near normal."""
    return (3 * np.maximum(np.cbrt(multiple) - 1, 0) / ndtri(TRIAL_CHANCE)) ** 2
