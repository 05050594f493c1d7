"""How much each slot is looked at.

The curve is straight between a few knots, so a product's views are stored as one total for each knot, and can be
weighted again whenever the curve is learned better.
"""

import numpy as np

from ranker.stats.types import FIRST_PAGE, Bools, Floats, Ints

SLOTS = 64  # later slots count as the last of these
HOME_KNOTS = (1, 4, 16, SLOTS)
CATEGORY_KNOTS = (1, 6, SLOTS)
KNOTS = len(HOME_KNOTS) + len(CATEGORY_KNOTS)
PLACES = 2 * SLOTS  # the homepage's slots, then a category page's

PRIOR_CLICKS = 5.0  # at each knot, in favour of a flat curve
SHAPE = 2.0  # of the gamma distribution that products' click rates are taken to follow here
ROUNDS = 60


def _shares(knots: tuple[int, ...]) -> Floats:
    """Each slot's share in each knot. The scale 1 / sqrt(slot) suits any curve that falls fastest at the top."""
    slots, at = -(np.arange(1.0, SLOTS + 1) ** -0.5), -(np.array(knots, dtype=float) ** -0.5)
    return np.column_stack([np.interp(slots, at, one) for one in np.eye(len(knots))])


SHARES = np.zeros((PLACES, KNOTS))
SHARES[:SLOTS, : len(HOME_KNOTS)] = _shares(HOME_KNOTS)
SHARES[SLOTS:, len(HOME_KNOTS) :] = _shares(CATEGORY_KNOTS)


def place_of(slot: Ints, on_category: Bools) -> Ints:
    return np.clip(slot, 0, SLOTS - 1) + SLOTS * on_category


def first_page(heights: Floats) -> Floats:
    return SHARES[:FIRST_PAGE] @ heights


def fit_heights(views: Floats, clicks: Floats, place_clicks: Floats) -> Floats:
    """The curve's height at each knot, such that the first page averages 1.

    `views` is (knots, products). Good products are put first, so clicks by slot alone would make the curve too
    steep: this is expectation maximisation with a click rate for each product.
    """
    heights = np.ones(KNOTS)
    if place_clicks.sum() <= 0 or views.sum() <= 0:
        return heights
    clicks = clicks * place_clicks.sum() / max(clicks.sum(), place_clicks.sum())
    usual = place_clicks.sum() / views.sum()
    for _ in range(ROUNDS):
        rates = (clicks + SHAPE) / (heights @ views + SHAPE / usual)
        credited = heights * ((place_clicks / (SHARES @ heights)) @ SHARES)
        expected = views @ rates
        heights = (credited + PRIOR_CLICKS) / (expected + PRIOR_CLICKS * expected.sum() / credited.sum())
        heights *= rates.mean() / usual
    return heights / first_page(heights).mean()
