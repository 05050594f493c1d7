"""Rates that borrow strength from similar products.

    count ~ Poisson(chances * rate)
    log rate = features @ slopes + an effect for each grouping (category, brand) + the product's own effect

Effects are normal, with variances learned from the data. The fit is a Gaussian variational approximation.
"""

from dataclasses import dataclass

import numpy as np

from ranker.stats.types import Floats, Ints

ROUNDS = 12
MAX_STEP = 1.0
LEVEL_DOUBT = 1.0  # so the guess at the mean rate weighs about as much as one event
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
    error: Floats | float = 0.0  # the variance of the values, if they are estimates


@dataclass(frozen=True)
class Pooled:
    """Normal distributions of each product's log rate: without its own counts, and with them."""

    prior_mean: Floats
    prior_variance: Floats
    mean: Floats
    variance: Floats
    slopes: Floats  # the shop's level, then one for each feature
    shared: Floats  # the variance that comes from its groups, each times the log of how many products share it


class _Grouping:
    """One effect for each code. A product whose code is -1 has none, and is that much less certain."""

    def __init__(self, codes: Ints, guess: float) -> None:
        self.index = np.where(codes == -1, 0, np.unique(codes, return_inverse=True)[1] + 1)
        self.size = int(self.index.max(initial=0)) + 1
        self.members = np.maximum(self.sums(np.ones(len(codes))), 1)
        self.guess = self.variance = guess
        self.effects = np.zeros(self.size)
        self.doubt = np.full(self.size, guess)

    def sums(self, values: Floats) -> Floats:
        sums = np.asarray(np.bincount(self.index, values, self.size), float)
        sums[0] = 0
        return sums


def pool(
    counts: Floats, chances: Floats, features: list[Feature], groupings: list[Ints], rate: float, variance: float
) -> Pooled:
    """Fits the model. `rate` and `variance` are guesses at the mean rate and at the variance of the log rates."""
    size = len(counts)
    groups = [_Grouping(codes, GROUP_SHARE * variance) for codes in groupings if (codes != -1).any()]
    own = own_guess = variance * (1 - GROUP_SHARE * len(groups))
    lifts = sum((f.slope * f.values + f.slope**2 * f.error / 2 for f in features), np.zeros(size))
    level = np.log(rate / np.exp(lifts).mean()) - variance / 2
    features = [Feature(np.ones(size), level, LEVEL_DOUBT), *features]
    design = np.array([feature.values for feature in features])
    errors = np.array([np.broadcast_to(feature.error, size) for feature in features])
    slopes = guesses = np.array([feature.slope for feature in features])
    firmness = np.array([feature.doubt for feature in features]) ** -2.0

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
        alone = own + slopes**2 @ errors
        shrink = 1 / (1 + alone * expected)
        weight = expected * shrink
        slopes = _fit_effects(design, guesses, firmness, groups, weight, reading * shrink)
        prior_mean = slopes @ design + sum(group.effects[group.index] for group in groups)
        doubt = sum(group.doubt[group.index] for group in groups)
        surprise = shrink * (reading - expected * prior_mean)
        mean = mean + np.clip(prior_mean + alone * surprise - mean, -MAX_STEP, MAX_STEP)
        spread = alone * shrink + shrink**2 * doubt
        own = _variance(own * surprise, own * weight * np.maximum(1 - weight * doubt, 0), own_guess, PRIOR_PRODUCTS)
        for group in groups:
            group.variance = _variance(group.effects, 1 - group.doubt / group.variance, group.guess, PRIOR_GROUPS)
    shared = shrink**2 * sum((group.doubt * np.log(group.members))[group.index] for group in groups)
    return Pooled(prior_mean, alone + doubt, mean, spread, slopes, shared)


def _fit_effects(
    design: Floats, guesses: Floats, firmness: Floats, groups: list[_Grouping], weight: Floats, weighted: Floats
) -> Floats:
    """Weighted ridge regression. Solves for the slopes together with each grouping in turn, and returns them."""
    rows = design * weight
    normal = rows @ design.T + np.diag(firmness)
    slopes: np.ndarray = np.linalg.solve(normal, design @ weighted + firmness * guesses)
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
