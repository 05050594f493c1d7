"""Where products stand over many draws: first pages, likely places, and what a pin or exploring does to the page.

`pins` and `pages` have a row for each draw and a column for each first-page slot. -1 is a slot with no pin.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ranker.stats.types import Floats, Ints

TINY = 1e-300


def fill_pages(draws: Ints, pins: Ints) -> Ints:
    """Pinned products take their slots, and the others close ranks around them in the order drawn."""
    pinned = (draws[:, :, None] == pins[:, None, (pins >= 0).any(axis=0)]).any(axis=2)
    rest = np.take_along_axis(draws, np.argsort(pinned, axis=1, kind="stable"), axis=1)
    return np.where(pins < 0, np.take_along_axis(rest, np.cumsum(pins < 0, axis=1) - 1, axis=1), pins)


def exposure(pages: Ints, size: int) -> Floats:
    """The share of pages that each product is on."""
    return np.bincount(pages.ravel(), minlength=size) / len(pages)


def weighted(draws: Floats, weight: Floats) -> Floats:
    """Scores to sort by. A negative weight buries a product: it keeps its order, below all that are not buried."""
    scores = np.maximum(draws * np.abs(weight), TINY)
    return np.where(weight < 0, -1 / scores, scores)


def beta_median(alpha: Floats, beta: Floats) -> Floats:
    """Within a tenth, and far quicker than the exact one. A gamma's median is near 2^(-1/a) (a + 0.4)."""
    first, second = (np.exp2(-1 / np.maximum(shape, 0.002)) * (shape + 0.4) for shape in (alpha, beta))
    return first / (first + second)


class Field:
    """The competition: a few whole draws of the catalogue, to place any score in."""

    def __init__(self, scores: Floats, pins: Ints) -> None:
        """`scores` has a row for each draw, with -inf for a product that is not shown. It is taken over."""
        for row, pinned in zip(scores, np.resize(pins, (len(scores), pins.shape[1])), strict=True):
            row[pinned[pinned >= 0]] = -np.inf
        self.scores, self.sorted, self.pins = scores, np.sort(scores, axis=1), pins

    def places(self, items: Ints, own: Floats) -> Ints:
        """Slots, from 0. `own` has a row of each item's own scores, and the result has the same shape."""
        trials, size = self.scores.shape
        ahead = np.empty(own.shape, np.int64)
        for trial in range(min(trials, own.shape[1])):
            mine = own[:, trial::trials]
            above = size - np.searchsorted(self.sorted[trial], mine, side="right")
            ahead[:, trial::trials] = above - (self.scores[trial, items, None] > mine)
        pins = np.resize(self.pins, (own.shape[1], self.pins.shape[1]))
        places = _around(ahead, pins)
        for slot in np.flatnonzero((pins >= 0).any(axis=0)):
            places[items[:, None] == pins[:, slot]] = slot
        return places

    def usual_places(self, medians: Floats) -> Ints:
        """Every product's slot on a draw in which it has its median score."""
        order = np.argsort(medians)
        above = np.empty(len(medians))
        above[order] = self.scores.size - np.searchsorted(np.sort(self.sorted, axis=None), medians[order], side="right")
        ahead = np.rint((above - (self.scores > medians).sum(axis=0)) / len(self.scores)).astype(np.int64)
        places = _around(ahead[:, None], self.pins[:1])[:, 0]
        for slot, column in enumerate(self.pins.T):
            items, counts = np.unique(column[column >= 0], return_counts=True)
            places[items[2 * counts > len(column)]] = slot
        return places


def _around(ahead: Ints, pins: Ints) -> Ints:
    """Turns how many unpinned products are ahead into a slot. Column j of `ahead` goes with row j of `pins`."""
    width, taken = pins.shape[1], (pins >= 0).sum(axis=1)
    if not taken.any():
        return ahead
    free_slots = np.argsort(pins >= 0, axis=1, kind="stable")
    early = free_slots[np.arange(len(pins)), np.minimum(ahead, width - 1)]
    return np.where(ahead < width - taken, early, ahead + taken)


class Effect(NamedTuple):
    """A change in what one first page earns, with its 95% interval."""

    mean: float
    low: float
    high: float
    share: float  # the mean, as a share of what the page earned before


def effect(
    before: Ints, after: Ints, attention: Floats, alpha: Floats, beta: Floats, value: Floats, rng: Generator
) -> Effect:
    """Of going from one set of pages to another, given what is known of each product's rate."""
    items, index = np.unique([before, after], return_inverse=True)
    looks = np.broadcast_to(attention, before.shape).ravel() / len(before)
    had, has = (np.bincount(each, looks, len(items)) for each in index.reshape(2, -1))
    alpha, beta, value, shift = alpha[items], beta[items], value[items], has - had
    earns = alpha / (alpha + beta) * value
    # The products that move most are drawn. The many that barely move average out, and count at their means.
    most = np.argsort(-np.abs(shift * earns))[:50]
    mean = float(shift @ earns)
    surprise = (rng.beta(alpha[most], beta[most], (1_000, len(most))) * value[most] - earns[most]) @ shift[most]
    low, high = mean + np.quantile(surprise, [0.025, 0.975])
    return Effect(mean, float(low), float(high), mean / max(float(had @ earns), TINY))


class Split(NamedTuple):
    """Shares of the first page's slots."""

    best: float
    exploring: float
    pinned: float


def split_page(pages: Ints, pins: Ints, estimates: Floats) -> Split:
    """A slot explores if it shows a product that a plain sort by `estimates` would have left off the page."""
    if not pages.size:
        return Split(0.0, 0.0, 0.0)
    order = np.argsort(-estimates, kind="stable")[: pages.shape[1]]
    sorted_pages = fill_pages(np.broadcast_to(order, pages.shape), pins)
    exploring = 1 - float((pages[:, :, None] == sorted_pages[:, None, :]).any(axis=2).mean())
    pinned = float((pins >= 0).mean())
    return Split(max(0.0, 1 - exploring - pinned), exploring, pinned)
