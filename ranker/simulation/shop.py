"""A simulated shop: hidden rates for every product, and shoppers who act on them.

    for batch in Shop(Catalogue(price, category, brand), Market(days=14, visitors=20_000), seed=1).serve(Policy):
        ...

The shoppers are unlike the model's picture of them on purpose: rates are not log-normal, price acts on a curve,
columns differ, and traffic follows the time of day.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ranker.stats.objective import Objective
from ranker.stats.types import DAY, FIRST_PAGE, Bools, Floats, Ints

MAX_SLATES = 200  # in a busy batch, visitors share this many orders
HOURLY_TRAFFIC = 1 + 0.7 * np.cos((np.arange(24) - 17) * np.pi / 12)


@dataclass(frozen=True)
class Catalogue:
    price: Floats
    category: Ints  # codes from 0; -1 for none
    brand: Ints
    objective: Objective = "sales"

    @classmethod
    def invent(cls, size: int, seed: int) -> "Catalogue":
        rng = np.random.default_rng([seed, 0])
        groups = max(1, round(size**0.5 / 2))
        category = rng.integers(groups, size=size)
        price = 25 * np.exp(rng.normal(0, 0.5, groups)[category] + rng.normal(0, 0.5, size))
        return cls(price.round(2), category, (3 * groups * rng.random(size) ** 2).astype(np.int64))


@dataclass(frozen=True)
class Market:
    days: float
    visitors: int  # over all the days; each views the homepage once
    conversion: float = 0.02  # sales per visitor, for an order halfway between a random one and the best
    batches: int = 60  # how often the policy learns
    click_rate: float = 0.03  # of an average card in the first slot
    spread: float = 0.6  # standard deviation of the log click rate, and of the log buy rate
    alike: float = 0.35  # the share of that variance which comes from category and brand
    columns: int = 4
    patience: float = 5.0  # rows that a shopper sees, on average
    glance: float = 0.6  # how steeply attention falls among the cards on screen; 0 for not at all
    accidental: float = 0.15  # share of visitors
    delay_hours: float = 12.0  # the median for the half of all purchases that are not made at once
    turnover: float = 0.1  # the share of products' own variance that changes in a year


@dataclass(frozen=True)
class Batch:
    """The page views of one stretch of time, and the purchases made in it. Times are seconds since opening."""

    now: float  # the end of the stretch
    # One row for each page view, in order of time.
    at: Floats
    slate: Ints  # the product in each slot
    seen: Bools
    clicked: Bools
    dwell: Floats  # active seconds before the first click, or until leaving
    # One entry for each purchase. Each follows a click, perhaps in an earlier batch.
    bought: Ints
    bought_at: Floats
    bought_view: Ints  # its page view, counted from 0 over all batches
    bought_clicked_at: Floats  # `now` of the batch that holds that page view
    # Expected sales per visitor, from the orders shown and from the true order.
    earned: float
    best: float


class Ranker(Protocol):
    def slates(self, count: int, slots: int, available: Bools) -> Ints: ...
    def learn(self, batch: Batch) -> None: ...


PURCHASE = np.dtype([("product", np.int64), ("at", float), ("view", np.int64), ("batch", float)])


class Shop:
    """The same catalogue, market and seed give the same hidden rates, whichever policy is served."""

    def __init__(self, catalogue: Catalogue, market: Market, seed: int) -> None:
        self.catalogue, self.market, self.seed = catalogue, market, seed
        self._tastes, self._shoppers = np.random.default_rng([seed, 1]), np.random.default_rng([seed, 2])
        self.slots = min(FIRST_PAGE, len(catalogue.price))
        self._row, column = np.divmod(np.arange(self.slots), market.columns)
        self.attention = (np.log2(2 + self._row) * (1 + 0.15 * column)) ** -market.glance
        self._reach = (1 - 1 / market.patience) ** self._row

        price = np.nan_to_num(catalogue.price)
        dearness = price.argsort().argsort() / len(price) - 0.5 if np.ptp(price) else np.zeros(len(price))
        self._shared = (2 / 3 * market.alike) ** 0.5 * self._group_effects(catalogue.category)
        self._shared += (1 / 3 * market.alike) ** 0.5 * self._group_effects(catalogue.brand)
        self._shared[1] -= dearness
        self._own = self._own_effects()

        self._levels = np.ones((2, 1))
        self._levels[0] = market.click_rate / self._appeal()[0].mean()
        rates = self._appeal().prod(axis=0)
        halfway = np.sqrt(
            self._sales(np.sort(rates)[::-1][: self.slots]) * self._sales(np.full(self.slots, rates.mean()))
        )
        self._levels[1] = market.conversion / halfway
        # Nobody can buy more often than they click, so a shop that sells a great deal is also clicked more.
        excess = max(1.0, self._appeal()[1].mean() / 0.2)
        self._levels *= np.array([[excess], [1 / excess]])

    def rates(self) -> Floats:
        """Each product's true sales per bona fide view in an average first-page slot, as of now."""
        return self._chances().prod(axis=0) * self.attention.mean()

    def serve(self, make_policy: Callable[[Catalogue, int], Ranker]) -> Iterator[Batch]:
        """Runs the shop, once. The policy has learned from each batch by the time it is yielded."""
        market, policy = self.market, make_policy(self.catalogue, self.seed)
        times = self._arrival_times()
        ends = np.linspace(0, market.days * DAY, market.batches + 1)[1:]
        waiting, first = np.zeros(0, PURCHASE), 0
        for now, last in zip(ends, np.searchsorted(times, ends, side="right"), strict=True):
            at = times[first:last]
            orders = policy.slates(np.clip(len(at), 1, MAX_SLATES), self.slots, np.ones(len(self._own[0]), bool))
            slate = orders[np.arange(len(at)) % len(orders)]
            seen, clicked, dwell, sold = self._browse(slate)
            view, slot = np.nonzero(sold)
            made = np.zeros(len(view), PURCHASE)
            made["product"], made["view"], made["batch"] = slate[view, slot], first + view, now
            made["at"] = at[view] + dwell[view] + self._delays(len(view))
            waiting = np.sort(np.concatenate([waiting, made]), order="at")
            due, waiting = np.split(waiting, [np.searchsorted(waiting["at"], now)])

            rates = self._chances().prod(axis=0)
            earned, best = self._sales(rates[orders].mean(axis=0)), self._sales(np.sort(rates)[::-1][: self.slots])
            purchases = due["product"], due["at"], due["view"], due["batch"]
            batch = Batch(float(now), at, slate, seen, clicked, dwell, *purchases, earned, best)
            policy.learn(batch)
            yield batch
            first = last
            kept = (1 - market.turnover) ** (market.days / market.batches / 365)
            self._own = kept**0.5 * self._own + (1 - kept) ** 0.5 * self._own_effects()

    def _browse(self, slate: Ints) -> tuple[Bools, Bools, Floats, Bools]:
        rng, count = self._shoppers, len(slate)
        click, buy = self._chances()
        stray = rng.random(count) < self.market.accidental
        seen = rng.random((count, 1)) < np.where(stray[:, None], self._row == 0, self._reach)
        luck = rng.random(slate.shape)
        clicks = np.where(stray[:, None], 0.01, click[slate] * self.attention)
        clicked = seen & (luck < clicks)
        sold = seen & ~stray[:, None] & (luck < clicks * buy[slate])
        # A shopper spends some seconds on each row, until the first click.
        rows = 1 + self._row[np.where(clicked.any(axis=1), clicked.argmax(axis=1), seen.sum(axis=1) - 1)]
        dwell = np.where(stray, rng.lognormal(0.6, 0.5, count), (8 + 4 * rows) * rng.lognormal(0, 0.6, count))
        return seen, clicked, dwell, sold

    def _delays(self, count: int) -> Floats:
        rng = self._shoppers
        later = self.market.delay_hours * 3600 * rng.lognormal(0, 1.2, count)
        return rng.gamma(2, 150, count) + later * (rng.random(count) < 0.5)

    def _arrival_times(self) -> Floats:
        hours = np.append(np.arange(24 * self.market.days), 24 * self.market.days)
        traffic = np.append(0, np.cumsum(np.resize(HOURLY_TRAFFIC, len(hours) - 1) * np.diff(hours)))
        return 3600 * np.interp(np.sort(self._shoppers.random(self.market.visitors)), traffic / traffic[-1], hours)

    def _sales(self, rates_by_slot: Floats) -> float:
        return float((1 - self.market.accidental) * rates_by_slot @ (self._reach * self.attention))

    def _appeal(self) -> Floats:
        effects = self._shared + (1 - self.market.alike) ** 0.5 * self._own
        return self._levels * np.exp(self.market.spread * effects)

    def _chances(self) -> Floats:
        """Two rows: the chance of a click in the first slot, and of a purchase after a click."""
        return -np.expm1(-self._appeal())

    def _group_effects(self, codes: Ints) -> Floats:
        return self._tastes.standard_normal((2, codes.max() + 2))[:, codes]

    def _own_effects(self) -> Floats:
        """Skewed, with variance 1: there are more duds than stars."""
        return (np.log(self._tastes.gamma(6, 1 / 6, (2, len(self.catalogue.price)))) + 0.086) / 0.426
