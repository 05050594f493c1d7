"""What the counts say about each variant's conversion rate and revenue, and about the differences."""

from dataclasses import dataclass

import numpy as np

from ranker.stats.ab.tally import Tally
from ranker.stats.types import Floats

DRAWS = 40_000
MIN_BUYERS = 5  # fewer say next to nothing about what a buyer spends
FLOOR = 0.2  # of the traffic is split evenly whatever the results, so that every variant can still recover


@dataclass(frozen=True)
class Estimate:
    mean: float
    interval: tuple[float, float]  # 95%, with equal tails

    @classmethod
    def of(cls, draws: Floats) -> "Estimate":
        low, high = np.quantile(draws, [0.025, 0.975])
        return cls(float(draws.mean()), (float(low), float(high)))


@dataclass(frozen=True)
class Comparison:
    """One entry for each variant."""

    draws: Floats  # draws by variants
    values: list[Estimate]
    differences: list[Estimate]  # from the baseline
    p_best: Floats
    expected_loss: Floats  # what choosing this variant gives up, on average, against the truly best one

    @classmethod
    def of(cls, draws: Floats) -> "Comparison":
        return cls(
            draws=draws,
            values=[Estimate.of(column) for column in draws.T],
            differences=[Estimate.of(column - draws[:, 0]) for column in draws.T],
            p_best=chance_of_best(draws),
            expected_loss=(draws.max(axis=1, keepdims=True) - draws).mean(axis=0),
        )


def rate_posterior(tally: Tally, priors: Floats | None = None) -> tuple[Floats, Floats]:
    """Each variant's alpha and beta. `priors` is variants by (alpha, beta); the default is uniform."""
    alpha, beta = np.ones((2, tally.variants)) if priors is None else priors.T
    return alpha + tally.pool(tally.conversions), beta + tally.pool(tally.visitors - tally.conversions)


def chance_of_best(draws: Floats) -> Floats:
    return np.bincount(draws.argmax(axis=1), minlength=draws.shape[1]) / len(draws)


def thompson_shares(tally: Tally, priors: Floats | None, rng: np.random.Generator) -> Floats:
    """The next period's split: each variant's chance of being best, lifted to a floor."""
    chance = chance_of_best(rng.beta(*rate_posterior(tally, priors), size=(4_000, tally.variants)))
    floor = FLOOR / tally.variants
    above = np.maximum(chance - floor, 0)
    return floor + (1 - FLOOR) * above / above.sum()


def revenue_draws(tally: Tally, rates: Floats, rng: np.random.Generator) -> Floats | None:
    """Net revenue per visitor: the drawn conversion rates times what a buyer spends. None with too few buyers.

    Spending is taken as gamma distributed, which makes its mean inverse gamma. That leans upwards, as it should:
    a small sample has usually missed the rare large order.
    """
    buyers, total, squares = map(tally.pool, (tally.conversions, tally.revenue, tally.revenue_squares))
    if buyers.min() < MIN_BUYERS or total.min() <= 0:
        return None
    spend = total / buyers
    # A few buyers understate the spread, so theirs is blended with ten buyers' worth of a typical shop's.
    relative_variance = (np.maximum(squares / spend**2 - buyers, 0) + 15) / (buyers + 9)
    shape = np.maximum(buyers / relative_variance, 2)
    return rates * spend * shape / rng.gamma(shape, size=rates.shape)
