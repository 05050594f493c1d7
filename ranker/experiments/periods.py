"""Writes and reads the counts that an experiment's periods hold."""

import time

import numpy as np

from ranker.experiments.analysis import Study
from ranker.models import Experiment, Period
from ranker.stats.ab.tally import Tally
from ranker.stats.mixture import BINS
from ranker.stats.types import DAY, Floats

THOUSANDTHS = 1_000


def open_period(experiment: Experiment, number: int, shares: Floats, at: float) -> Period:
    totals = [[0, 0, 0, 0] for _ in shares]
    return Period.objects.create(experiment=experiment, number=number, at=at, shares=shares.tolist(), totals=totals)


def count(period: Period, variant: int, time_bin: int, converted: bool, revenue: int, sign: int = 1) -> None:
    """Adds one visitor, or takes them away. Revenue is in thousandths."""
    for place, amount in enumerate((1, converted, revenue, revenue**2)):
        period.totals[variant][place] += sign * amount
    cell = str((2 * variant + converted) * (BINS + 1) + time_bin)
    period.times[cell] = period.times.get(cell, 0) + sign


def study_of(experiment: Experiment, now: float | None = None, with_times: bool = False) -> Study:
    """Reads one small row for each period, however many visitors there have been."""
    variants = list(experiment.variants.all())
    fields = ("at", "shares", "totals", *["times"] * with_times)
    starts, shares, totals, *times = zip(*experiment.periods.order_by("number").values_list(*fields), strict=True)
    visitors, conversions, revenue, squares = np.array(totals, float).transpose(2, 0, 1)
    tally = Tally(np.array(shares), visitors, conversions, revenue / THOUSANDTHS, squares / THOUSANDTHS**2)
    until = experiment.ended_at.timestamp() if experiment.ended_at else now or time.time()
    first = 0
    if experiment.window_days:
        first = max(0, int(np.searchsorted(starts, until - experiment.window_days * DAY, "right")) - 1)
    return Study(
        names=[variant.name for variant in variants],
        tally=tally,
        times=_pooled_times(tally.since(first), times[0][first:]) if with_times else None,
        priors=priors_of(experiment),
        window_start=first,
        window_days=experiment.window_days,
        period_starts=starts,
        until=until,
        ended=experiment.ended_at is not None,
    )


def priors_of(experiment: Experiment) -> Floats | None:
    """Beta(rate * worth, (1 - rate) * worth), as for products, and uniform for a variant without one."""
    typed = [(variant.prior_percent, variant.prior_worth) for variant in experiment.variants.all()]
    priors = [(rate * worth / 100, (100 - rate) * worth / 100) if rate and worth else None for rate, worth in typed]
    return np.array([prior or (1.0, 1.0) for prior in priors]) if any(priors) else None


def _pooled_times(tally: Tally, times: tuple[dict[str, int], ...]) -> Floats:
    counts = np.zeros((len(times), tally.variants * 2 * (BINS + 1)))
    for row, cells in zip(counts, times, strict=True):
        row[list(map(int, cells))] = list(cells.values())
    return tally.pool(counts.reshape(len(times), tally.variants, 2, BINS + 1))
