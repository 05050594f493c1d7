"""The production model with its evidence in memory."""

from typing import Protocol

import numpy as np

from ranker.stats import model
from ranker.stats.evidence import Evidence
from ranker.stats.objective import Objective, values
from ranker.stats.sampler import Sampler
from ranker.stats.types import ATTRIBUTION_DAYS, DAY, Bools, Floats, Ints, Products, Successes, Views


class Catalogue(Protocol):
    price: Floats
    category: Ints
    objective: Objective


class Batch(Protocol):
    now: float
    slate: Ints
    seen: Bools
    clicked: Bools
    dwell: Floats
    bought: Ints
    bought_clicked_at: Floats
    bought_view: Ints


class Policy:
    def __init__(self, catalogue: Catalogue, seed: int) -> None:
        size = len(catalogue.price)
        unknown = np.full(size, np.nan)
        self.products = Products(
            category=catalogue.category,
            brand=getattr(catalogue, "brand", np.full(size, -1)),
            price=catalogue.price,
            cost=unknown,
            available=np.ones(size, bool),
            prior_rate=unknown,
            prior_worth=unknown,
            page_views=np.zeros(size),
            page_sales=np.zeros(size),
        )
        self.value = values(catalogue.objective, self.products)
        self.rng = np.random.default_rng(seed)
        self.evidence = Evidence()
        self.posterior = model.fit(self.evidence, self.products, 0.0, value=self.value)

    def slates(self, count: int, slots: int, available: Bools) -> Ints:
        self.products.available[:] = available
        offered = np.flatnonzero(available)
        sampler = Sampler(self.posterior.draw_alpha[offered], self.posterior.draw_beta[offered], self.value[offered])
        return offered[np.array([sampler.top(seed, slots) for seed in self.rng.integers(2**63, size=count)])]

    def learn(self, batch: Batch) -> None:
        count = len(batch.slate)
        view, slot = np.nonzero(batch.seen | batch.clicked)
        views = Views(
            np.full(count, batch.now),
            batch.dwell,
            np.zeros(count, bool),
            view,
            batch.slate[view, slot],
            slot,
            batch.clicked[view, slot],
        )
        self.evidence.add_views(views, self.evidence.weigh(views))
        timely = batch.now - batch.bought_clicked_at <= ATTRIBUTION_DAYS * DAY
        sold = batch.bought[timely]
        self.evidence.add_successes(
            Successes(sold, batch.bought_clicked_at[timely], np.full(len(sold), batch.now), np.ones(len(sold), bool))
        )
        self.posterior = model.fit(self.evidence, self.products, batch.now, value=self.value)
