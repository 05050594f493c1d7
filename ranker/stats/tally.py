"""Reads the evidence as of a given time: views weighted by attention, sales set against the time they have had."""

from dataclasses import dataclass

import numpy as np

from ranker.stats import attention, delay, drift
from ranker.stats.evidence import CLICKS, SUCCESSES, Evidence
from ranker.stats.types import DAY, FIRST_PAGE, Floats

RECENT = 14 * DAY  # how far back the measure of traffic looks
SHORTEST_HISTORY = DAY / 10


@dataclass(frozen=True)
class Tally:
    # (periods, products), oldest first.
    views: Floats  # in average first-page slots
    clicks: Floats
    sales: Floats
    # (periods, 1): the share of each period's sales that has had time to happen.
    arrived: Floats
    age: Floats  # of each period
    speed: float  # of drift
    attention: Floats  # of each first-page slot
    daily_views: float  # that one first-page slot gets

    @classmethod
    def read(cls, evidence: Evidence, size: int, now: float, window: float) -> "Tally":
        """The first `size` products, and one more that has no events.

        Totals can be negative or impossible after events are taken back, so they are clamped here.
        """
        used, age, half_width = evidence.ages(now)
        counts = np.zeros((len(used), SUCCESSES + 1, size + 1), np.float32)
        stored = evidence.counts[used, :, :size]
        counts[:, :, : stored.shape[2]] = np.maximum(stored, 0)
        sales = counts[:, SUCCESSES].astype(float)
        clicks = np.maximum(counts[:, CLICKS], sales)

        by_knot = counts[:, :CLICKS]
        heights = attention.fit_heights(
            by_knot.sum(axis=0, dtype=float), clicks.sum(axis=0), np.maximum(evidence.place_clicks, 0)
        )
        views = np.einsum("k,tkp->tp", heights, by_knot)
        arrived = delay.arrived(np.maximum(evidence.delays, 0), clicks.sum(axis=1), age, half_width, window)[:, None]
        speed = drift.fit_speed([(clicks, views), (sales, clicks * arrived)], age)

        history = (age + half_width).max(initial=0)
        seconds = RECENT * -np.expm1(-history / RECENT) + SHORTEST_HISTORY
        daily_views = views.sum(axis=1) @ np.exp(-age / RECENT) / FIRST_PAGE / (seconds / DAY)
        return cls(views, clicks, sales, arrived, age, speed, attention.first_page(heights), float(daily_views))
