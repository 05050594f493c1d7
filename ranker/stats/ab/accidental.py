"""The accidental-visitor models: who was bona fide, and how each variant converts among them.

    share ~ Uniform(0, 1)       one for all (`shared`) or one for each variant
    mu_real ~ Normal(3, 3)      mu_accidental ~ Normal(0, 2), and below mu_real
    each sigma ~ Uniform(0, 3)  log(seconds) ~ Normal(mu, sigma) of the visitor's group
    rate ~ Uniform(0, 1)        for each variant; accidental visitors convert at 1e-7, or at a rate ~ Uniform(0, 1)
                                of their own (`accidental-buyers`)

The groups are summed out. Counts are arrays of variants by (did not convert, converted) by time bin, with one more
bin at the end for visitors whose time is unknown.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from ranker.stats import mixture
from ranker.stats.ab import hmc
from ranker.stats.ab.posterior import Comparison
from ranker.stats.mixture import BINS, LOG_EDGES, STRAY, Groups
from ranker.stats.types import Bools, Floats, Ints

MODELS = ("per-variant", "shared", "accidental-buyers")
DEFAULT_MODEL = MODELS[0]

_ACCIDENTAL_RATE = 1e-7
_MAX_SIGMA = 3.0
_MU_MEAN, _MU_SD = np.array([3.0, 0.0]), np.array([3.0, 2.0])  # bona fide first, here and below


@dataclass(frozen=True)
class Fit:
    """Posterior draws, along the first axis."""

    rates: Comparison  # among bona fide visitors
    shares: Floats  # by variant
    mu: Floats  # by group
    sigma: Floats
    accidental_rate: Floats | None


def count(variant: Ints, converted: Bools, seconds: Floats, variants: int) -> Floats:
    """Bin one row for each visitor."""
    counts = np.zeros((variants, 2, BINS + 1))
    whole = mixture.in_whole_seconds(seconds)
    cell = 2 * variant + converted
    for index, row in enumerate(counts.reshape(-1, BINS + 1)):
        times = seconds[cell == index]
        row[:BINS] = mixture.histogram(times, whole)
        row[BINS] = np.count_nonzero(~(times >= 0))
    return counts


def find_groups(counts: Floats, whole_seconds: bool = False) -> Groups | None:
    """A rough fit of the two groups, or None when the data shows no second one.

    Times that only suggest a quick group are enough when that group also, plainly, does not convert.
    """
    by_outcome = counts[..., :BINS].sum(axis=0)
    times = by_outcome.sum(axis=0)
    if groups := mixture.fit_groups(times, whole=whole_seconds):
        return groups
    if not (groups := mixture.fit_groups(times, min_gain=0.5, whole=whole_seconds)):
        return None
    expected, converted = quick_conversions(counts, groups)
    return groups if converted < expected / 4 and expected - converted > 2.3 * np.sqrt(expected) else None


def quick_conversions(counts: Floats, groups: Groups) -> tuple[float, float]:
    """Conversions among the likely accidental: how many the others' rate would give, and how many there were."""
    quick = groups.chance_bona_fide(np.exp(mixture.CENTRES)) < 0.5
    by_outcome = counts[..., :BINS].sum(axis=0)
    rate = by_outcome[1, ~quick].sum() / max(by_outcome[:, ~quick].sum(), 1)
    return float(rate * by_outcome[:, quick].sum()), float(by_outcome[1, quick].sum())


def fit(counts: Floats, groups: Groups, model: str, rng: np.random.Generator) -> tuple[Fit | None, hmc.Convergence]:
    """Sample a model, starting near the rough `groups`. A fit that did not converge gives no figures."""
    posterior = _Posterior(counts, model)
    draws, convergence = hmc.sample(posterior.density, posterior.start(groups), posterior.natural, rng)
    if not convergence.ok:
        return None, convergence
    rates = draws[:, posterior.rates]
    return Fit(
        rates=Comparison.of(rates),
        shares=np.broadcast_to(draws[:, posterior.shares], rates.shape),
        mu=draws[:, :2],
        sigma=_MAX_SIGMA * draws[:, 2:4],
        accidental_rate=draws[:, -1] if posterior.accidental_buyers else None,
    ), convergence


class _Posterior:
    """A point is both means, then the logits of all that is uniform: sigmas, shares, rates, the accidental rate."""

    def __init__(self, counts: Floats, model: str) -> None:
        if model not in MODELS:
            raise ValueError(f"Unknown model {model!r}. Choose from {', '.join(MODELS)}.")
        self.variants = len(counts)
        self.accidental_buyers = model == "accidental-buyers"
        self.shares = slice(4, 5 if model == "shared" else 4 + self.variants)
        self.rates = slice(self.shares.stop, self.shares.stop + self.variants)
        self.counts = counts.reshape(2 * self.variants, BINS + 1)

    def start(self, groups: Groups) -> Floats:
        failed, converted = self.counts.sum(axis=1).reshape(-1, 2).T
        uniform = np.concatenate(
            [
                np.array([groups.sigma_real, groups.sigma_accidental]) / _MAX_SIGMA,
                np.full(self.shares.stop - self.shares.start, groups.share),
                (converted + 1) / (groups.share * (failed + converted) + 2),
                [0.01] * self.accidental_buyers,
            ]
        )
        return np.append([groups.mu_real, groups.mu_accidental], logit(uniform.clip(1e-4, 0.95)))

    def natural(self, points: Floats) -> Floats:
        return np.concatenate([points[..., :2], expit(points[..., 2:])], axis=-1)

    def density(self, points: Floats) -> tuple[Floats, Floats]:
        size = len(points)
        values = self.natural(points)
        mu, sigma, uniform = values[:, :2], _MAX_SIGMA * values[:, 2:4], values[:, 2:]
        share, rate = values[:, self.shares], values[:, self.rates]
        accidental_rate = values[:, -1:] if self.accidental_buyers else _ACCIDENTAL_RATE

        # Each group's chance of each time bin; an unknown time is as likely in one group as in the other.
        mass = np.ones((size, 2, BINS + 1))
        mass[..., :BINS] = mixture.accidental_mass(mu, sigma)
        mass[:, 0, :BINS] = mixture.with_strays(mass[:, 0, :BINS])
        # For each variant and outcome, the chance of being in each group and having that outcome.
        joint: Floats = np.empty((size, self.variants, 2, 2))
        joint[..., 1, 0] = share * rate
        joint[..., 0, 0] = share * (1 - rate)
        joint[..., 1, 1] = (1 - share) * accidental_rate
        joint[..., 0, 1] = (1 - share) * (1 - accidental_rate)
        joint = joint.reshape(size, -1, 2)
        chance = joint @ mass
        height = np.log(chance).reshape(size, -1) @ self.counts.ravel()
        height += np.log(uniform * (1 - uniform)).sum(axis=1) - (((mu - _MU_MEAN) / _MU_SD) ** 2).sum(axis=1) / 2

        # The chain rule, back through the same steps.
        by_chance = self.counts / chance
        by_joint = (by_chance @ mass.transpose(0, 2, 1)).reshape(size, self.variants, 2, 2)
        by_mass = joint.transpose(0, 2, 1) @ by_chance
        by_mass[:, 0] *= 1 - STRAY
        z = (LOG_EDGES - mu[..., None]) / sigma[..., None]
        by_z = (by_mass[..., : BINS - 1] - by_mass[..., 1:BINS]) * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
        real_gain, accidental_gain = (by_joint[..., 1, group] - by_joint[..., 0, group] for group in (0, 1))
        by_share = by_joint[..., 0, 0] + rate * real_gain - by_joint[..., 0, 1] - accidental_rate * accidental_gain

        gradient = np.empty_like(points)
        gradient[:, :2] = -by_z.sum(axis=-1) / sigma - (mu - _MU_MEAN) / _MU_SD**2
        gradient[:, 2:4] = -(by_z * z).sum(axis=-1) / sigma * _MAX_SIGMA
        gradient[:, self.shares] = by_share.reshape(*share.shape, -1).sum(axis=-1)
        gradient[:, self.rates] = share * real_gain
        if self.accidental_buyers:
            gradient[:, -1] = ((1 - share) * accidental_gain).sum(axis=1)
        gradient[:, 2:] = gradient[:, 2:] * uniform * (1 - uniform) + 1 - 2 * uniform
        return np.where(mu[:, 1] < mu[:, 0], height, -np.inf), gradient
