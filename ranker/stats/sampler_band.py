"""Draws the products whose score exceeds a floor, without visiting the rest. docs/sampler.md has the argument.

A product's rate x is handled as v = log((1 - x) / x), which falls as the score rises. The density of v,
exp(beta * v) / (1 + exp(v)) ** (alpha + beta) / B(alpha, beta), is log-concave for every alpha and beta,
so any tangent to its logarithm is an envelope for rejection sampling.
"""

import numpy as np
from numpy.random import Generator
from scipy.special import betaln

from ranker.stats.types import Floats, Ints

# Past this alpha + beta, the log density loses more than five digits to rounding; such products are drawn directly.
MAX_EVIDENCE = 1e9
# Likelier products are drawn directly. Keeping it well under 1 also keeps the sampler's redraws short.
MAX_MASS = 0.6
# More tickets waste fewer proposals on rounding up, and take more memory.
TICKETS_PER_PRODUCT = 4
# Measured times, in units of one more direct draw. They affect speed only.
DIRECT_CALL_COST = 350
TAIL_CALL_COST = 550
PROPOSAL_COST = 2

_ONE = np.array(1.0)  # NumPy adds this twice as fast as a Python float


class Direct:
    """Products that are drawn every time."""

    def __init__(self, ids: Ints, alpha: Floats, beta: Floats, weight: Floats) -> None:
        self.ids = ids
        self._alpha, self._beta, self._weight = alpha[ids], beta[ids], weight[ids]
        shapes = np.concatenate((self._alpha, self._beta))
        # A ratio of chi-squares is a Beta, unless both round to 0 or their sum overflows.
        ordinary = (self._beta >= 1).all() and (shapes < 1e300).all()
        self._degrees = 2 * shapes if ordinary else None

    def scores(self, rng: Generator) -> Floats:
        if self._degrees is None:
            return rng.beta(self._alpha, self._beta) * self._weight
        # Quicker than rng.beta, which spends longer checking its two arguments than drawing a hundred values.
        squares = rng.chisquare(self._degrees)
        size = len(self.ids)
        wins = squares[:size]
        return wins / (wins + squares[size:]) * self._weight


class Envelopes:
    """For each product, an exponential curve above the density of v, wherever the score exceeds the floor."""

    def __init__(self, floor: float, alpha: Floats, beta: Floats, weight: Floats) -> None:
        self.evidence = evidence = alpha + beta
        at_floor = floor / weight
        self.start = np.log(weight - floor) - np.log(floor)
        # The envelope is smallest when it touches at its own mean; this solves for that on a parabola.
        slope = evidence * at_floor - alpha
        step = 2 / (slope + np.sqrt(slope * slope + 4 * evidence * at_floor * (1 - at_floor)))
        step = np.log1p(step)  # far out, the log density bends more sharply than a parabola
        touch = self.start - step
        inverse_rate = 1 + np.exp(touch)
        self.slope = evidence / inverse_rate - alpha
        # The envelope at v = start, times B(alpha, beta), as a logarithm.
        self.height = beta * touch - evidence * np.log(inverse_rate) + self.slope * step
        mass = np.exp(self.height - betaln(alpha, beta)) / self.slope
        mass[~((self.slope > 0) & (mass <= MAX_MASS) & (evidence < MAX_EVIDENCE))] = np.inf
        mass[weight <= floor] = 0
        self.mass = mass


class Tail:
    """Products that seldom exceed the floor. Only those that a Poisson process proposes are looked at."""

    def __init__(self, intensity: Floats, envelopes: Envelopes, beta: Floats, weight: Floats) -> None:
        # Whole tickets make finding a point's product one look-up. Acceptance undoes the rounding up.
        ticket = intensity.sum() / (TICKETS_PER_PRODUCT * np.count_nonzero(intensity))
        tickets = np.ceil(intensity / ticket)
        self._owner = np.repeat(np.arange(len(tickets), dtype=np.int32), tickets.astype(np.int64))
        self._tickets = np.array(float(len(self._owner)))
        self.mean_points = float(ticket * len(self._owner))
        surplus = np.log(-np.expm1(-ticket * tickets)) - np.log(envelopes.mass)
        # At v = start - depth * scale, minus the log of the chance to accept is
        # evidence * log(1 + exp(v)) + tilt * depth + offset.
        scale = 1 / envelopes.slope
        tilt = beta * scale - 1
        offset = envelopes.height - beta * envelopes.start + surplus
        self._rows = np.column_stack([envelopes.start, scale, envelopes.evidence, tilt, offset, weight])

    def draw(self, rng: Generator, points: int) -> tuple[Ints, Floats]:
        """The products that exceed the floor, and their scores, given the process's number of points."""
        ids = self._owner[(rng.random(points) * self._tickets).astype(np.int64)].astype(np.int64)
        ids.sort()
        row = self._rows.take(ids, 0).T
        noise = rng.standard_exponential((2, points))
        depth = noise[0]
        inverse_rate = np.exp(row[0] - depth * row[1]) + _ONE
        keep = row[2] * np.log(inverse_rate) + row[3] * depth + row[4] < noise[1]
        later = keep[1:]
        later &= ids[1:] != ids[:-1]  # a product that is hit twice still gets one try
        return ids[keep], (row[5] / inverse_rate)[keep]


class Band:
    """One draw of every product, reporting all that exceed `floor` and some that do not."""

    def __init__(self, floor: float, alpha: Floats, beta: Floats, weight: Floats) -> None:
        self.floor = floor
        self._alpha = alpha
        # Scores tie when they round to 0, to the weight, or to the mean of an extremely narrow Beta.
        self._may_tie = bool(floor < 0 or beta.min() < 1 or alpha.max() > 1e7)
        self._tail = None
        if floor < 0:
            self._direct = Direct(np.arange(len(alpha)), alpha, beta, weight)
            return
        # Products with no usable envelope come out as NaN or infinity, and hold no tickets.
        with np.errstate(all="ignore"):
            envelopes = Envelopes(floor, alpha, beta, weight)
            # At this intensity, the chance of at least one point is the envelope's mass.
            intensity = np.where(envelopes.mass <= MAX_MASS, -np.log1p(-envelopes.mass), np.inf)
            direct = np.flatnonzero(intensity > _cheapest_cutoff(intensity))
            self._direct = Direct(direct, alpha, beta, weight)
            intensity[direct] = 0
            if intensity.sum() > 1e-200:
                self._tail = Tail(intensity, envelopes, beta, weight)

    def draw(self, rng: Generator) -> tuple[Ints, Floats]:
        """Products and their scores. Any product left out is at or below the floor."""
        direct, tail = self._direct, self._tail
        if tail is None or not (points := rng.poisson(tail.mean_points)):
            return direct.ids, direct.scores(rng)
        ids, scores = tail.draw(rng, points)
        if not len(direct.ids):
            return ids, scores
        return np.concatenate((direct.ids, ids)), np.concatenate((direct.scores(rng), scores))

    def rank(self, rng: Generator, ids: Ints, scores: Floats) -> Ints:
        """Those of `ids` that exceed the floor, best first."""
        above = (scores > self.floor).nonzero()[0]
        order = above[scores[above].argsort()[::-1]]
        if self._may_tie:
            falling = scores[order]
            if np.count_nonzero(falling[1:] == falling[:-1]):
                # Of scores too small for a float, each is truly the largest with a chance in proportion to its alpha.
                luck = rng.gumbel(size=len(ids)) + np.where(scores == 0, np.log(self._alpha[ids]), 0)
                order = np.lexsort((luck, scores))[::-1][: len(above)]
        return ids[order]


def _cheapest_cutoff(intensity: Floats) -> float:
    """The intensity above which to draw directly. A low one pays when the tail then seldom has a point."""
    cutoffs = np.sort(intensity[np.isfinite(intensity)])
    if not len(cutoffs):
        return 0.0
    points = cutoffs.cumsum()
    direct = len(intensity) - 1 - np.arange(len(cutoffs))
    cost = direct + DIRECT_CALL_COST * (direct > 0) - TAIL_CALL_COST * np.expm1(-points) + PROPOSAL_COST * points
    return float(cutoffs[cost.argmin()])
