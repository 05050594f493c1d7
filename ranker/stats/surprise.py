"""Tells a real difference from luck, for the things that the admin points out."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from ranker.stats.types import Bools, Floats

CONTRADICTION = 3.0  # standard deviations


def contradiction(rate: Floats, worth: Floats, views: Floats, sales: Floats) -> Floats:
    """1 where the data says that a prior is too low, -1 too high, and otherwise 0, as for a NaN prior.

    On the arcsine scale a rate from n views has variance 1 / 4n whatever its size, and so has a prior worth n.
    """
    views = np.maximum(views, 1e-9)
    seen = (np.clip(sales, 0, views) + 3 / 8) / (views + 3 / 4)
    gap = np.arcsin(np.sqrt(seen)) - np.arcsin(np.sqrt(rate))
    clear = np.abs(gap) > CONTRADICTION * np.sqrt(0.25 / views + 0.25 / worth)
    return np.where(clear, np.sign(gap), 0.0)


class Trend(NamedTuple):
    rising: Bools
    luck: Floats  # the chance of so large a move if nothing had changed


def trend(views: Floats, sales: Floats) -> Trend:
    """Row 0 is the earlier period and row 1 the later. A move that all the products share counts for nothing.

    So a quiet week, or sales that have yet to arrive, make no fallers.
    """
    shop = (sales.sum(axis=1) + 0.5) / (views.sum(axis=1) + 1)
    expected = views * shop[:, None]
    comparable = (views > 0).all(axis=0)
    later = np.where(comparable, expected[1] / np.maximum(expected.sum(axis=0), 1e-12), 0.5)
    counts = np.maximum(sales, 0).astype(np.int64)
    total = counts.sum(axis=0)
    up, down = bdtr(counts[0], total, 1 - later), bdtr(counts[1], total, later)
    return Trend(up < down, np.where(comparable, np.minimum(up, down), 1.0))
