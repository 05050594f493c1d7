"""Forgetting. Each log rate is taken to wander at a speed that is learned from the shop's own history.

Arrays of counts and chances are (periods, products), oldest first.
"""

import numpy as np
from scipy.special import gammaln

from ranker.stats.types import DAY, Floats

# Variance that a log rate gains in a day. The prior's centre moves a rate by about a third in a year.
SPEEDS = 3e-4 * 3.0 ** np.arange(-2, 5)
LOG_PRIOR = -0.5 * (np.log(SPEEDS / 3e-4) / 1.5) ** 2
SHAPE = 2.0  # of the gamma distribution that products' rates are taken to follow here
WITNESSES = 200  # only the most shown products are measured well enough to show a change


def fade(counts: Floats, chances: Floats, age: Floats, speed: float) -> tuple[Floats, Floats]:
    """Each product's total counts and chances, scaled down to what they still say about today.

    This is a Kalman filter in counts: n events pin a log rate to a variance of 1 / n, and time adds to it. So plentiful
    evidence fades quickly and scarce evidence slowly, and no product's is ever final.
    """
    count, chance = np.zeros((2, counts.shape[1]))
    usual = _usual(counts, chances)
    for more, more_chances, days in zip(counts, chances, _gaps(age), strict=True):
        count, chance = _wait(count + more, chance + more_chances, usual, speed * days)
    return count, chance


def fit_speed(stages: list[tuple[Floats, Floats]], age: Floats) -> float:
    """The speed that best predicts each period from those before it, over all (counts, chances) given."""
    scores = LOG_PRIOR + sum(_log_likelihoods(counts, chances, age) for counts, chances in stages)
    weights = np.exp(scores - scores.max())
    return float(np.exp(weights @ np.log(SPEEDS) / weights.sum()))


def _log_likelihoods(counts: Floats, chances: Floats, age: Floats) -> Floats:
    usual = _usual(counts, chances)
    witnesses = np.argsort(-chances.sum(axis=0), kind="stable")[:WITNESSES]
    count, chance = np.zeros((2, len(SPEEDS), len(witnesses)))
    scores = np.zeros(len(SPEEDS))
    for more, more_chances, days in zip(counts[:, witnesses], chances[:, witnesses], _gaps(age), strict=True):
        shape, rate = count + SHAPE, chance + SHAPE / usual
        negative_binomial = (
            gammaln(shape + more) - gammaln(shape) + shape * np.log(rate) - (shape + more) * np.log(rate + more_chances)
        )
        scores += negative_binomial.sum(axis=1)
        count, chance = _wait(count + more, chance + more_chances, usual, SPEEDS[:, None] * days)
    return scores


def _wait(count: Floats, chance: Floats, usual: float, variance: Floats | float) -> tuple[Floats, Floats]:
    expected = chance * (count + SHAPE) / (chance + SHAPE / usual)
    keep = 1 / (1 + variance * expected)
    return keep * count, keep * chance


def _usual(counts: Floats, chances: Floats) -> float:
    return float((counts.sum() + 1) / (chances.sum() + 1))


def _gaps(age: Floats) -> Floats:
    """Days from each period to the next, and from the last to now."""
    return -np.diff(age, append=0.0) / DAY
