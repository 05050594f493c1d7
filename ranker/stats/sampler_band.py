"""Draws the products whose score exceeds a floor, without visiting the rest. docs/sampler.md has the argument.

A product's rate x is handled as v = log((1 - x) / x), which falls as the score rises. The density of v,
exp(beta * v) / (1 + exp(v)) ** (alpha + beta) / B(alpha, beta), is log-concave for every alpha and beta,
so any tangent to its logarithm is an envelope for rejection sampling.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import betaln

from ranker.stats.types import Floats, Ints

# Past this alpha + beta, the log density loses more than five digits to rounding, so no envelope is used.
MAX_EVIDENCE = 1e9
# Likelier products are drawn every time. Keeping it well under 1 also keeps the sampler's redraws short.
MAX_MASS = 0.6
# More tickets waste fewer proposals on rounding up, and take more memory.
TICKETS_PER_PRODUCT = 2
MIN_TICKETS = 16_000
# Up to this many calls of rng.beta with numbers are quicker than one with arrays.
FEW = 16

_ONE = np.array(1.0)  # NumPy adds this twice as fast as a Python float


class Direct:
    """Draws the given products, every one of them."""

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

    def draw(self, rng: Generator) -> tuple[Ints, Floats]:
        return self.ids, self.scores(rng)


class Envelope(NamedTuple):
    """A curve above each product's density of v (times B(alpha, beta)).

    For a uniform u, it proposes v = centre + scale * log(u / r), where its value is exp(height) * u * r.
    With r = 1 that is an exponential tail; with r = 1 - u, a logistic bell.
    """

    centre: Floats
    scale: Floats
    height: Floats


def tail_envelope(floor: float, alpha: Floats, beta: Floats, weight: Floats) -> tuple[Envelope, Floats]:
    """Tangents that cover the scores above the floor, and their masses; infinite where there is no useful one."""
    evidence, at_floor = alpha + beta, floor / weight
    start = np.log(weight - floor) - np.log(floor)
    # The envelope is smallest when it touches at its own mean; this solves for that on a parabola.
    slope = evidence * at_floor - alpha
    step = 2 / (slope + np.sqrt(slope * slope + 4 * evidence * at_floor * (1 - at_floor)))
    step = np.log1p(step)  # far out, the log density bends more sharply than a parabola
    touch = start - step
    inverse_rate = 1 + np.exp(touch)
    slope = evidence / inverse_rate - alpha
    height = beta * touch - evidence * np.log(inverse_rate) + slope * step
    mass = np.exp(height - betaln(alpha, beta)) / slope
    mass[~((slope > 0) & (mass <= MAX_MASS) & (evidence < MAX_EVIDENCE))] = np.inf
    mass[weight <= floor] = 0
    return Envelope(start, 1 / slope, height), mass


def bell_envelope(alpha: Floats, beta: Floats) -> Envelope:
    """Cheng's algorithm BB (1978), which covers every score. Where it does not apply, it rejects every proposal."""
    evidence, mode = alpha + beta, np.log(beta / alpha)
    scale = np.sqrt((evidence - 2) / (2 * alpha * beta - evidence))
    height = beta * mode - evidence * np.log1p(beta / alpha) + np.log(4)
    applies = (np.minimum(alpha, beta) > 1 + 1e-6) & (evidence < MAX_EVIDENCE)
    return Envelope(np.where(applies, mode, 0), np.where(applies, scale, 0), np.where(applies, height, np.inf))


class Thinned:
    """Draws the products likely to exceed the floor, and those of the rest that do exceed it.

    Both kinds share one pass of rejection sampling, because the time goes on NumPy calls, not on elements.
    """

    # Products with no usable envelope come out as NaN or infinity, and are sorted out afterwards.
    @np.errstate(all="ignore")
    def __init__(self, floor: float, alpha: Floats, beta: Floats, weight: Floats) -> None:
        self._parameters = alpha, beta, weight
        (centre, scale, height), mass = tail_envelope(floor, alpha, beta, weight)
        is_likely = np.isinf(mass)
        self._likely = likely = np.flatnonzero(is_likely)
        mass[likely] = 0
        # At this intensity, the chance that a Poisson process hits a product is its envelope's mass.
        intensity = -np.log1p(-mass)
        # Whole tickets make finding a point's product one look-up. A higher envelope undoes the rounding up.
        ticket = max(intensity.sum() / max(TICKETS_PER_PRODUCT * len(mass), MIN_TICKETS), 1e-200)
        tickets = np.ceil(intensity / ticket)
        height += np.log(-np.expm1(-ticket * tickets)) - np.log(mass)
        self._owner = np.repeat(np.arange(len(tickets)), tickets.astype(np.int64))
        self._tickets = np.array(float(len(self._owner)))
        self._mean_points = float(ticket * len(self._owner))
        centre[likely], scale[likely], height[likely] = bell_envelope(alpha[likely], beta[likely])
        # The cap touches only products whose proposals are all rejected, and keeps them from overflowing.
        safe_alpha, safe_beta = np.minimum(alpha, MAX_EVIDENCE), np.minimum(beta, MAX_EVIDENCE)
        self._rows = np.column_stack([is_likely, centre, scale, height, safe_alpha + safe_beta, safe_beta, weight])

    def draw(self, rng: Generator) -> tuple[Ints, Floats]:
        likely, points = len(self._likely), rng.poisson(self._mean_points)
        uniforms = rng.random((3, likely + points))
        hit = self._owner[(uniforms[2, :points] * self._tickets).astype(np.int64)]
        hit.sort()
        ids = np.concatenate((self._likely, hit))
        row = self._rows.take(ids, 0).T  # indexed, since unpacking an array is slow
        is_likely, centre, scale, height, evidence, beta = row[0], row[1], row[2], row[3], row[4], row[5]
        u = uniforms[0]
        r = _ONE - is_likely * u
        v = centre + scale * np.log(u / r)
        inverse_rate = np.exp(v) + _ONE
        keep = np.log(uniforms[1] * u * r) + height < beta * v - evidence * np.log(inverse_rate)
        later = keep[1:]
        later &= ids[1:] != ids[:-1]  # a product that is hit twice still gets one try
        scores = row[6] / inverse_rate
        self._draw_afresh(rng, ids, scores, (~keep[:likely]).nonzero()[0].tolist())
        keep[:likely] = True
        return ids[keep], scores[keep]

    def _draw_afresh(self, rng: Generator, ids: Ints, scores: Floats, places: list[int]) -> None:
        """Gives a score to the likely products whose proposal was rejected, about one in eight."""
        alpha, beta, weight = self._parameters
        if len(places) > FEW:
            again = ids[places]
            scores[places] = rng.beta(alpha[again], beta[again]) * weight[again]
            return
        for at in places:
            product = ids.item(at)
            scores[at] = rng.beta(alpha.item(product), beta.item(product)) * weight.item(product)


class Band:
    """One draw of every product, reporting all that exceed `floor` and some that do not."""

    def __init__(self, floor: float, alpha: Floats, beta: Floats, weight: Floats) -> None:
        self.floor = floor
        self._alpha = alpha
        # Scores tie when they round to 0, to the weight, or to the mean of an extremely narrow Beta.
        self._may_tie = bool(floor < 0 or beta.min() < 1 or alpha.max() > 1e7)
        parameters = alpha, beta, weight
        self._source = Thinned(floor, *parameters) if floor > 0 else Direct(np.arange(len(alpha)), *parameters)

    def draw(self, rng: Generator) -> tuple[Ints, Floats]:
        """Products and their scores. Any product left out is at or below the floor."""
        return self._source.draw(rng)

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
