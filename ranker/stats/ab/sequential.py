"""Rules that stay valid however often the results are looked at.

Two variants are compared within each allocation period. If they are alike then, given how many visitors each had
and how many converted in all, one's conversions are hypergeometric: a sum of independent coin flips. For the surplus
U over their expectation and its variance V, Bennett's inequality makes exp(t U - V (e^t - 1 - t)) a supermartingale
for any t > 0, and so is an average over t. By Ville's inequality it ever reaches 1/a with chance at most a.
This needs no large counts and no steady overall rate, and priors play no part in it.
"""

import numpy as np
from numpy.typing import ArrayLike

from ranker.stats.ab.tally import Tally
from ranker.stats.types import Bools, Floats

FALSE_WINNERS = 0.05
FALSE_SPLIT_ALARMS = 0.01
NEGLIGIBLE = 0.05  # a difference in the odds of converting that is not worth waiting for
_SURE = 3.0  # standard errors; about what repeated looks cost

# The effects (log odds ratios) to bet on: anything from 1% to sevenfold, and most on those around 20%.
_EFFECTS = np.geomspace(0.01, 2.0, 24)
_STAKES = np.exp(-0.5 * (np.log(_EFFECTS / 0.2) / 1.2) ** 2)
_STAKES /= _STAKES.sum()


def winner(tally: Tally, open_ended: bool = True) -> int | None:
    """The variant that has beaten every other, if any.

    Results that are not `open_ended` are read 30 times at most, as a file is, and can be called a little sooner.
    """
    surplus, variance = _pairs(tally)
    beats = _convincing(surplus, variance, tally.variants / FALSE_WINNERS, open_ended)
    winners = np.flatnonzero(beats.sum(axis=1) == tally.variants - 1)
    return int(winners[0]) if len(winners) else None


def all_alike(tally: Tally) -> bool:
    """Whether every difference is surely negligible."""
    surplus, variance = _pairs(tally)
    return bool(_negligible(surplus, variance)[~np.eye(tally.variants, dtype=bool)].all())


def split_is_broken(tally: Tally, open_ended: bool = True) -> bool:
    """Whether some variant has had more or fewer visitors than chance explains (a sample ratio mismatch)."""
    expected = tally.shares * tally.visitors.sum(axis=1, keepdims=True)
    surplus = np.abs((tally.visitors - expected).sum(axis=0))
    variance = (expected * (1 - tally.shares)).sum(axis=0)
    return bool(_convincing(surplus, variance, 2 * tally.variants / FALSE_SPLIT_ALARMS, open_ended).any())


def visitors_needed(tally: Tally, rng: np.random.Generator, open_ended: bool = True) -> float | None:
    """How many more visitors give an even chance of separating the leading two. None with too little to go on.

    The test is played forward many times, each with an effect drawn from what the counts so far allow.
    """
    visitors, conversions = tally.visitors.sum(), tally.conversions.sum()
    if min(conversions, visitors - conversions) < 10 or tally.visitors.sum(axis=0).min() == 0:
        return None
    second, first = np.argsort(tally.pool(tally.conversions) / tally.pool(tally.visitors))[-2:]
    surplus, variance = (values[first, second] for values in _pairs(tally))
    a, b = tally.shares[-1, [first, second]]
    rate = conversions / visitors
    variance_per_visitor = rate * (1 - rate) * a * b / (a + b)

    futures = 300
    effects = np.concatenate([-_EFFECTS, _EFFECTS])
    likelihood = effects * surplus - variance * effects**2 / 2
    belief = np.tile(_STAKES, 2) * np.exp(likelihood - likelihood.max())
    effect = rng.choice(effects, size=(futures, 1), p=belief / belief.sum())
    added = np.geomspace(max(variance / 50, 0.5), 16 * (_SURE / NEGLIGIBLE) ** 2 + variance, 60)
    steps = np.diff(added, prepend=0)
    paths = np.abs(surplus + rng.normal(effect * steps, np.sqrt(steps)).cumsum(axis=1))
    decided = _convincing(paths, variance + added, tally.variants / FALSE_WINNERS, open_ended)
    decided |= _negligible(paths, variance + added)
    decided[:, -1] = True
    return float(np.median(added[decided.argmax(axis=1)]) / variance_per_visitor)


def _pairs(tally: Tally) -> tuple[Floats, Floats]:
    """For each variant against each other one: its surplus of conversions over all periods, and the variance."""
    mine, theirs = tally.visitors[:, :, None], tally.visitors[:, None, :]
    both = np.maximum(mine + theirs, 1)
    rate = (tally.conversions[:, :, None] + tally.conversions[:, None, :]) / both
    surplus = tally.conversions[:, :, None] - mine * rate
    variance = mine * theirs * rate * (1 - rate) / np.maximum(both - 1, 1)
    return surplus.sum(axis=0), variance.sum(axis=0)


def _convincing(surplus: Floats, variance: ArrayLike, odds: float, open_ended: bool) -> Bools:
    bets = surplus[..., None] * _EFFECTS - np.asarray(variance)[..., None] * (np.expm1(_EFFECTS) - _EFFECTS)
    if open_ended:
        return np.exp(np.minimum(bets, 100)) @ _STAKES >= odds
    # The best bet in hindsight is a flat boundary of about 2.8 standard errors: Pocock's, for 30 looks.
    return bets.max(axis=-1) >= np.log(1.25 * odds)


def _negligible(surplus: Floats, variance: Floats) -> Bools:
    return np.abs(surplus) + _SURE * np.sqrt(variance) < NEGLIGIBLE * variance
