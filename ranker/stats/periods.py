"""A fixed number of time periods that cover all history: hours wide near the present, months wide long ago."""

import numpy as np

from ranker.stats.types import DAY, Floats, Ints

PERIODS = 11
SHORTEST = DAY / 2
_WIDTHS = SHORTEST * 2.0 ** np.arange(PERIODS - 3, -1, -1)


def starts(latest: float) -> Floats:
    """When each period starts, oldest first, if the newest event happened at `latest`.

    Each start is a multiple of its period's width. So as `latest` moves on, periods merge and are never split.
    """
    older = (np.floor(latest / _WIDTHS) - 1) * _WIDTHS
    return np.concatenate([[-np.inf], older, [older[-1] + SHORTEST]])


def period_of(at: Floats, latest: float) -> Ints:
    return np.searchsorted(starts(latest), at, side="right") - 1


def merge(totals: np.ndarray, latest: float, later: float) -> None:
    """Moves totals, whose first axis is the period, from the periods of `latest` to those of `later`."""
    for old, new in enumerate(period_of(starts(latest), later)):
        if new != old:
            totals[new] += totals[old]
            totals[old] = 0
