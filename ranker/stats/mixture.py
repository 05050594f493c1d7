"""Tell accidental visitors from bona fide ones by how long they stay.

Each group's log seconds are normal. Times are counted in fixed bins, so a fit's cost does not grow with the visitors.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtr

from ranker.stats.types import Floats, Ints

# The first bin takes everything from zero to 0.3 seconds, and the last everything above two hours.
BIN_WIDTH = 0.25
LOG_EDGES: Floats = np.arange(-5, 37, dtype=np.float64) * BIN_WIDTH
EDGES = np.exp(LOG_EDGES)
CENTRES = np.append(LOG_EDGES, LOG_EDGES[-1] + BIN_WIDTH) - BIN_WIDTH / 2
BINS = len(EDGES) + 1
BLURRED_BINS = int(np.searchsorted(EDGES, 2.0))

# Bona fide visitors may turn up in any bin, so one freak time neither bends the fit nor counts as an accident.
STRAY = 1e-4

# What it takes to call a second group real.
MIN_VISITORS = 30
MIN_SHARE = 0.02
MIN_SEPARATION = 2.0  # standard deviations; closer groups cannot make two peaks
MAX_ACCIDENTAL_SECONDS = 15.0
MIN_GAIN_OVER_PLAIN = 4.5  # log likelihood
MIN_GAIN_OVER_SKEWED = 4.0
MIN_GAIN_PER_VISITOR = 0.0025  # with enough visitors, any slight misfit would pass the two above


@dataclass(frozen=True)
class Groups:
    """The two groups: the bona fide share, and the mean and standard deviation of each group's log seconds."""

    share: float
    mu_real: float
    sigma_real: float
    mu_accidental: float
    sigma_accidental: float

    def chance_bona_fide(self, seconds: ArrayLike) -> Floats:
        """For each time, the chance that the visitor was bona fide. An unknown time (NaN) gives 1."""
        real = self.share * real_mass(self.mu_real, self.sigma_real)
        accidental = (1 - self.share) * accidental_mass(self.mu_accidental, self.sigma_accidental)
        chance = real / (real + accidental)
        # The wider group wins in both tails, but staying longer must never count against a visitor.
        middle = int(np.searchsorted(LOG_EDGES, self.mu_accidental))
        chance[middle:] = np.maximum.accumulate(chance[middle:])
        chance[middle::-1] = np.minimum.accumulate(chance[middle::-1])
        return np.append(chance, 1.0)[bin_of(seconds)]


def bin_of(seconds: ArrayLike) -> Ints:
    """Each time's bin. An unknown time (NaN or negative) gets the index BINS."""
    times = np.asarray(seconds, dtype=float)
    return np.where(times >= 0, np.searchsorted(EDGES, times, side="right"), BINS)


def histogram(seconds: ArrayLike, whole: bool | None = None) -> Floats:
    """Visitors in each of the BINS bins, leaving out unknown times. Histograms may be added up and faded.

    Times from a clock that counts `whole` seconds (by default: when they all look so) would make false peaks at
    0, 1 and 2, so each is spread over the second it stands for, halfway between rounding and rounding down.
    """
    times = np.asarray(seconds, dtype=float).ravel()
    times = np.minimum(times[times >= 0], 2 * EDGES[-1].round())
    if not (in_whole_seconds(times) if whole is None else whole):
        return np.bincount(bin_of(times), minlength=BINS).astype(float)
    values, counts = np.unique(times, return_counts=True)
    start, end = np.maximum(values - 0.25, 0.22)[:, None], (values + 0.75)[:, None]
    return counts @ _between(np.clip((EDGES - start) / (end - start), 0, 1))


def in_whole_seconds(seconds: Floats) -> bool:
    return bool(np.all((seconds == np.floor(seconds)) | np.isnan(seconds)))


def accidental_mass(mu: ArrayLike, sigma: ArrayLike) -> Floats:
    """An accidental visitor's chance of each bin, along a new last axis."""
    return _between(ndtr(_standard_edges(mu, sigma)))


def real_mass(mu: ArrayLike, sigma: ArrayLike) -> Floats:
    """A bona fide visitor's chance of each bin, along a new last axis."""
    return with_strays(accidental_mass(mu, sigma))


def fit_groups(counts: Floats, min_gain: float = MIN_GAIN_OVER_SKEWED, whole: bool = False) -> Groups | None:
    """The most likely two groups, or None when one group, however skewed or heavy-tailed, explains the times.

    A caller with other evidence of a second group may ask for a lower `min_gain`. With a clock that counts `whole`
    seconds, the shape of the first two is guesswork, so only their total is used.
    """
    total = counts.sum()
    if total < MIN_VISITORS:
        return None
    mean = counts @ CENTRES / total
    log_spread = np.log(max(np.sqrt(counts @ (CENTRES - mean) ** 2 / total), 0.3))
    low, middle, high = CENTRES[np.searchsorted(np.cumsum(counts), total * np.array([0.04, 0.5, 0.9]))]

    joined = BLURRED_BINS if whole else 1
    counts = _join(counts, joined)
    starts = [[1.5, middle, log_spread - 0.4, low, -0.4], [-0.5, high, log_spread - 0.6, (low + middle) / 2, -0.2]]
    best, two = _maximise(lambda p: _join(_two_groups(p), joined), counts, starts, _TWO_GROUP_LIMITS)
    accidental, real = sorted([(best[1], best[2], best[0]), (best[3], best[4], -best[0])])
    groups = Groups(
        share=float(expit(real[2])),
        mu_real=float(real[0]),
        sigma_real=float(np.exp(real[1])),
        mu_accidental=float(accidental[0]),
        sigma_accidental=float(np.exp(accidental[1])),
    )
    if not _stand_apart(groups):
        return None
    if two - _log_likelihood(_join(real_mass(mean, np.exp(log_spread)), joined), counts) < MIN_GAIN_OVER_PLAIN:
        return None
    _, one = _maximise(lambda p: _join(_one_group(p), joined), counts, [[middle, log_spread, 0, 0]], _ONE_GROUP_LIMITS)
    return groups if two - one >= min_gain + MIN_GAIN_PER_VISITOR * total else None


def _stand_apart(groups: Groups) -> bool:
    spread = np.sqrt((groups.sigma_real**2 + groups.sigma_accidental**2) / 2)
    return bool(
        MIN_SHARE <= groups.share <= 1 - MIN_SHARE
        and groups.mu_real - groups.mu_accidental >= MIN_SEPARATION * spread
        and groups.mu_accidental <= np.log(MAX_ACCIDENTAL_SECONDS)
    )


def _standard_edges(mu: ArrayLike, sigma: ArrayLike) -> Floats:
    return (LOG_EDGES - np.asarray(mu)[..., None]) / np.asarray(sigma)[..., None]


def _between(below: Floats) -> Floats:
    """From the chance of lying below each edge to the chance of each bin."""
    mass = np.empty((*below.shape[:-1], BINS))
    mass[..., :-1] = below
    mass[..., -1] = 1
    mass[..., 1:] -= below
    return mass


def with_strays(mass: Floats) -> Floats:
    return (1 - STRAY) * mass + STRAY / BINS


_LOG_SIGMA = (np.log(0.25), np.log(3.0))
_TWO_GROUP_LIMITS = np.array([(logit(0.001), logit(0.999)), (-2, 10), _LOG_SIGMA, (-2, 10), _LOG_SIGMA]).T
_ONE_GROUP_LIMITS = np.array([(-5, 12), (-3, 2), (-1, 1), (-1, 0.2)]).T


def _two_groups(p: Floats) -> Floats:
    """Columns: logit share, then each group's mean and log standard deviation."""
    share = expit(p[..., :1])
    both = accidental_mass(p[..., 1::2], np.exp(p[..., 2::2]))
    return with_strays(share * both[..., 0, :] + (1 - share) * both[..., 1, :])


def _one_group(p: Floats) -> Floats:
    """The sinh-arcsinh family (Jones and Pewsey, 2009). Columns: centre, log scale, skew, log tail lightness."""
    z = _standard_edges(p[..., 0], np.exp(p[..., 1]))
    return with_strays(_between(ndtr(np.sinh(np.exp(p[..., 3:]) * np.arcsinh(z) - p[..., 2:3]))))


def _join(values: Floats, bins: int) -> Floats:
    """Makes one bin of the first few."""
    if bins == 1:
        return values
    return np.concatenate([values[..., :bins].sum(axis=-1, keepdims=True), values[..., bins:]], axis=-1)


def _log_likelihood(mass: Floats, counts: Floats) -> Floats:
    return np.log(mass) @ counts


_NUDGE = 1e-5
_DAMPING = np.array([1e-6, 1e-3, 3e-2, 1.0])


def _maximise(
    mass_of: Callable[[Floats], Floats], counts: Floats, starts: list[list[float]], limits: Floats
) -> tuple[Floats, float]:
    """Damped Fisher scoring from all starts at once. Returns the best parameters and their log likelihood."""
    points = np.clip(np.array(starts, dtype=float), *limits)
    rows, identity = np.arange(len(points)), np.eye(points.shape[1])
    nudges = np.vstack([np.zeros(len(identity)), _NUDGE * identity])
    observed = counts / counts.sum()
    scores = _log_likelihood(mass_of(points), counts)
    for _ in range(40):
        mass = mass_of(points[:, None] + nudges)
        slope = (mass[:, 1:] - mass[:, :1]) / _NUDGE
        gradient = (slope / mass[:, :1]) @ observed
        free = ~((points <= limits[0]) & (gradient < 0) | (points >= limits[1]) & (gradient > 0))
        slope *= free[..., None]
        information = (slope / mass[:, :1]) @ slope.transpose(0, 2, 1)
        damped = information[:, None] + _DAMPING[:, None, None] * identity
        steps = np.linalg.solve(damped, (gradient * free)[:, None, :, None])[..., 0]
        tries = np.clip(points[:, None] + steps, *limits)
        tried = _log_likelihood(mass_of(tries), counts)
        pick = tried.argmax(axis=1)
        gain = tried[rows, pick] - scores
        points = np.where(gain[:, None] > 0, tries[rows, pick], points)
        scores = scores + np.maximum(gain, 0)
        if gain.max() < max(0.02, 1e-5 * counts.sum()):
            break
    return points[scores.argmax()], float(scores.max())
