"""Rates that borrow strength from similar products.

    count ~ Poisson(chances * rate)
    log rate = features @ slopes + an effect for each grouping (category, brand) + the product's own effect

Effects are normal, with variances learned from the data. The fit is a Gaussian variational approximation.
"""

from dataclasses import dataclass

import numpy as np

from ranker.stats.types import Floats, Ints

ROUNDS = 12
PRIOR_PRODUCTS = 6.0  # the guess at products' own variance weighs as much as this many well-measured products
PRIOR_GROUPS = 2.0
GROUP_SHARE = 0.2  # the guess at how much of the variance each grouping explains
MAX_VARIANCE = 3.0
MIN_DISPERSION = 0.05


@dataclass(frozen=True)
class Feature:
    """A number for each product, and the normal prior of its slope."""

    values: Floats
    slope: float = 0.0
    doubt: float = 0.3  # standard deviation


@dataclass(frozen=True)
class Pooled:
    """Normal distributions of each product's log rate: without its own counts, and with them."""

    prior_mean: Floats
    prior_variance: Floats
    mean: Floats
    variance: Floats
    slopes: Floats  # the shop's level, then one for each feature
    total_variance: float  # among products of unknown groups


class _Grouping:
    """One effect for each code. A product whose code is -1 has none, and is that much less certain."""

    def __init__(self, codes: Ints, guess: float) -> None:
        self.known = codes >= 0
        self.index = np.where(self.known, codes + 1, 0)
        self.size = int(self.index.max(initial=0)) + 1
        self.guess = self.variance = guess
        self.effects = np.zeros(self.size)
        self.doubt = np.full(self.size, guess)

    def sums(self, values: Floats) -> Floats:
        sums = np.bincount(self.index, values, self.size)
        sums[0] = 0
        return sums


def pool(
    counts: Floats, chances: Floats, features: list[Feature], groupings: list[Ints], rate: float, variance: float
) -> Pooled:
    """Fits the model. `rate` and `variance` are guesses at the mean rate and at the variance of the log rates."""
    size = len(counts)
    groups = [_Grouping(codes, GROUP_SHARE * variance) for codes in groupings if (codes >= 0).any()]
    own = own_guess = variance * (1 - GROUP_SHARE * len(groups))
    features = [Feature(np.ones(size), np.log(rate) - variance / 2, 2.0), *features]
    design = np.array([feature.values for feature in features])
    guesses, firmness = np.array([f.slope for f in features]), np.array([f.doubt for f in features]) ** -2.0

    # Where most chances succeed, counts vary less than Poisson ones do.
    usual = (counts.sum() + 1) / (chances.sum() + 1 / rate)
    dispersion = max(1 - usual, MIN_DISPERSION)
    counts, chances = counts / dispersion, chances / dispersion

    spread = 1 / (counts + 1 / variance)
    mean = np.log((counts + 1 / variance) / (chances + 1 / variance / usual)) - spread / 2
    for _ in range(ROUNDS):
        # A product's counts act as one normal reading of its log rate, whose precision is the expected count.
        expected = chances * np.exp(np.minimum(mean + spread / 2, 1.0))
        reading = expected * mean + counts - expected
        shrink = 1 / (1 + own * expected)
        slopes = _fit_effects(design, guesses, firmness, groups, expected * shrink, reading * shrink)
        prior_mean = slopes @ design + sum(group.effects[group.index] for group in groups)
        doubt = sum((group.doubt[group.index] for group in groups), np.zeros(size))
        own_effect = own * shrink * (reading - expected * prior_mean)
        mean = mean + np.clip(prior_mean + own_effect - mean, -1, 1)
        spread = own * shrink + shrink**2 * doubt
        measured = (1 - shrink) * np.maximum(1 - expected * shrink * doubt, 0)
        own = _variance(own_effect, measured, own_guess, PRIOR_PRODUCTS)
        for group in groups:
            group.variance = _variance(group.effects, 1 - group.doubt / group.variance, group.guess, PRIOR_GROUPS)
    return Pooled(prior_mean, own + doubt, mean, spread, slopes, own + sum(group.variance for group in groups))


def _fit_effects(
    design: Floats, guesses: Floats, firmness: Floats, groups: list[_Grouping], weight: Floats, weighted: Floats
) -> Floats:
    """Weighted ridge regression. Solves for the slopes together with each grouping in turn, and returns them."""
    rows = design * weight
    normal = rows @ design.T + np.diag(firmness)
    slopes = np.linalg.solve(normal, design @ weighted + firmness * guesses)
    for group in groups:
        left = weighted - weight * sum(other.effects[other.index] for other in groups if other is not group)
        cross = np.array([group.sums(row) for row in rows])
        group.doubt = 1 / (cross[0] + 1 / group.variance)
        totals, scaled = group.sums(left), cross * group.doubt
        slopes = np.linalg.solve(normal - scaled @ cross.T, design @ left + firmness * guesses - scaled @ totals)
        group.effects = group.doubt * (totals - slopes @ cross)
    return slopes


def _variance(effects: Floats, measured: Floats, guess: float, worth: float) -> float:
    """MacKay's update: the effects' sum of squares over the number of them that the data really measure."""
    return float(min((effects @ effects + worth * guess) / (measured.sum() + worth), MAX_VARIANCE))
