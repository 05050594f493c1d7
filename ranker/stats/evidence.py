"""Running totals of what shoppers did: all that the default model remembers.

Every total is a plain sum, so events may come in any order or grouping, and can be taken back.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ranker.stats import attention, delay, mixture, periods, visits
from ranker.stats.periods import PERIODS
from ranker.stats.types import DAY, Floats, Ints, Successes, Views

# The rows of `Evidence.counts`. The first ones hold views, shared out among the knots of the attention curve.
CLICKS = attention.KNOTS
SUCCESSES = CLICKS + 1

GROUPS_HALF_LIFE = 30 * DAY  # how long each group stays changes slowly
SHARE_HALF_LIFE = DAY / 8  # their shares change as soon as a campaign starts
REFIT_AFTER = 0.1  # the share of the visit lengths that must be new before their two groups are fitted again


class Evidence:
    def __init__(self) -> None:
        self.latest = np.full((), -np.inf)  # the newest event's time, which fixes the periods
        self.counts: NDArray[np.float32] = np.zeros((PERIODS, SUCCESSES + 1, 0), np.float32)
        self.timing = np.zeros((PERIODS, 2))  # events, and the sum of their times
        self.place_clicks = np.zeros(attention.PLACES)
        self.delays = np.zeros(delay.BINS)
        # Visit lengths, without and with a click. A click changes what the length means, so they are kept apart.
        self.stays = np.zeros((PERIODS, 2, mixture.BINS))
        self.fitted_stays = np.zeros((2, mixture.BINS))
        self.groups = visits.fit_groups(self.fitted_stays)

    def weigh(self, views: Views) -> Floats:
        """Each page view's chance of being bona fide, from what was learned so far."""
        now, groups, has_click = float(views.at.max(initial=float(self.latest))), self.groups, _has_click(views)
        # A shop may open with a campaign, so its first views must speak for themselves.
        if len(views.at) > self.fitted_stays.sum():
            own = [mixture.histogram(views.seconds[has_click == row], whole=False) for row in range(2)]
            groups = visits.fit_groups(self.fitted_stays + own)
        return visits.chance_bona_fide(groups, self._faded_stays(now, SHARE_HALF_LIFE), views.seconds, has_click)

    def add_views(self, views: Views, weights: Floats, sign: int = 1) -> None:
        """Counts page views. With `sign=-1` and the weights they were given then, takes them back."""
        if not len(views.at):
            return
        period = self._note_times(views.at, sign)
        self.grow(int(views.product.max(initial=-1)) + 1)
        amount = sign * np.asarray(weights, dtype=float)[views.view]
        place = attention.place_of(views.slot, views.on_category[views.view])
        cells, cell = self._cells(period[views.view], views.product)
        for knot in range(attention.KNOTS):
            self._add(knot, cells, cell, amount * attention.SHARES[:, knot].take(place))
        self._add(CLICKS, cells, cell, amount * views.clicked)
        self.place_clicks += np.bincount(place, amount * views.clicked, attention.PLACES)

        stay = mixture.bin_of(views.seconds)
        known = stay < mixture.BINS
        np.add.at(self.stays, (period[known], _has_click(views)[known], stay[known]), sign)
        self._fit_stays()

    def add_successes(self, successes: Successes, sign: int = 1) -> None:
        """Counts successes in the period of their view. With `sign=-1`, takes them back."""
        if not len(successes.product):
            return
        period = self._note_times(successes.viewed_at, sign)
        self.grow(int(successes.product.max()) + 1)
        cells, cell = self._cells(period, successes.product)
        self._add(SUCCESSES, cells, cell, np.full(len(cell), float(sign)))
        # Whoever buys has reached the product somehow. Counting that as a click keeps the buy rate at most 1.
        self._add(CLICKS, cells, cell, np.where(successes.clicked, 0.0, sign))
        self.delays += sign * np.bincount(delay.bin_of(successes.bought_at - successes.viewed_at), None, delay.BINS)

    def grow(self, size: int) -> None:
        if size > self.counts.shape[2]:
            self.counts = np.pad(self.counts, ((0, 0), (0, 0), (0, size - self.counts.shape[2])))

    def ages(self, now: float) -> tuple[Ints, Floats, Floats]:
        """The periods that hold events; their events' mean age; and roughly how far to each side those spread."""
        used = np.flatnonzero(self.timing[:, 0] > 0)
        if not len(used):
            return used, np.zeros(0), np.zeros(0)
        edges = np.append(periods.starts(float(self.latest)), self.latest)
        start, end = edges[used], edges[used + 1]
        mean = np.clip(self.timing[used, 1] / self.timing[used, 0], start, end)
        return used, np.maximum(now - mean, 0), np.minimum(mean - start, end - mean)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Evidence":
        evidence = cls()
        for name in vars(evidence):
            setattr(evidence, name, np.array(arrays[name]))
        return evidence

    def _note_times(self, at: Floats, sign: int) -> Ints:
        """Moves the periods on if need be, and returns the period of each time."""
        if not np.isfinite(at).all():
            raise ValueError("The time of every event must be a finite number of seconds.")
        latest, later = float(self.latest), float(max(at.max(), self.latest))
        if np.isfinite(latest):
            for totals in (self.counts, self.timing, self.stays):
                periods.merge(totals, latest, later)
        self.latest = np.array(later)
        period = periods.period_of(at, later)
        self.timing[:, 0] += sign * np.bincount(period, None, PERIODS)
        self.timing[:, 1] += sign * np.bincount(period, at, PERIODS)
        return period

    def _cells(self, period: Ints, product: Ints) -> tuple[tuple[Ints, Ints], Ints]:
        """The distinct (period, product) pairs, and each event's index among them. Quicker than sorting."""
        size = self.counts.shape[2]
        key = period * size + product
        index = np.zeros(PERIODS * size, np.int32)
        index[key] = 1
        distinct = np.flatnonzero(index)
        index[distinct] = np.arange(len(distinct))
        return np.divmod(distinct, max(size, 1)), index[key].astype(np.int64)

    def _add(self, row: int, cells: tuple[Ints, Ints], cell: Ints, amount: Floats) -> None:
        self.counts[cells[0], row, cells[1]] += np.bincount(cell, amount, len(cells[0]))

    def _faded_stays(self, now: float, half_life: float) -> Floats:
        used, age, _ = self.ages(now)
        return np.maximum(np.tensordot(0.5 ** (age / half_life), self.stays[used], 1), 0)

    def _fit_stays(self) -> None:
        stays = self._faded_stays(float(self.latest), GROUPS_HALF_LIFE)
        if np.abs(stays - self.fitted_stays).sum() > REFIT_AFTER * stays.sum():
            self.fitted_stays, self.groups = stays, visits.fit_groups(stays)


def _has_click(views: Views) -> Ints:
    return np.minimum(np.bincount(views.view[views.clicked], minlength=len(views.at)), 1)
