"""How long shoppers take to buy, and so how many of a period's purchases are still to come."""

import numpy as np

from ranker.stats.types import DAY, Floats, Ints

# Bins that double from about 20 minutes to 128 days.
EDGES = np.append(0.0, DAY * 2.0 ** np.arange(-6, 8))
BINS = len(EDGES) - 1
PRIOR_PURCHASES = 5.0  # half of them at once, and half spread evenly over the bins
_SPREAD = np.linspace(-0.8, 0.8, 5)


def bin_of(delay: Floats) -> Ints:
    return np.clip(np.searchsorted(EDGES, delay, side="right") - 1, 0, BINS - 1)


def arrived(delays: Floats, clicks: Floats, age: Floats, half_width: Floats, window: float) -> Floats:
    """For each period, the share of its purchases that should have been made by now.

    `delays` counts purchases in each bin. Long delays can only have been seen after old clicks, so each bin's count
    is set against the clicks that are old enough for it.
    """
    edges = np.minimum(EDGES, max(window, EDGES[1]))
    open_bins = np.flatnonzero(np.diff(edges) > 0)
    start, width, delays = edges[open_bins], np.diff(edges)[open_bins], delays[open_bins]
    ages = age[:, None] + half_width[:, None] * _SPREAD
    passed = np.clip((ages[..., None] - start) / width, 0, 1).mean(axis=1)
    passed[:, 0] = 1
    prior = np.full(len(start), 0.5 / len(start))
    prior[0] += 0.5
    chances = clicks @ passed
    usual = (delays.sum() + 1) / (chances @ prior + 1)
    rates = (delays + PRIOR_PURCHASES * prior) / (chances + PRIOR_PURCHASES / usual)
    return passed @ rates / rates.sum()
