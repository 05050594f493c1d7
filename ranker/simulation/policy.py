"""Endcap's two models and the bestseller order, with their counts in memory instead of a database."""

import numpy as np

from ranker.simulation.shop import Batch, Catalogue
from ranker.stats import model, textbook
from ranker.stats.evidence import Evidence
from ranker.stats.objective import values
from ranker.stats.sampler import Sampler
from ranker.stats.types import ATTRIBUTION_DAYS, DAY, Bools, Ints, Products, Successes, Views


class Policy:
    """The default model, through the calls that the refresh task makes. A batch's events all count at its `now`."""

    def __init__(self, catalogue: Catalogue, seed: int) -> None:
        size = len(catalogue.price)
        self.products = Products.plain(
            size,
            price=catalogue.price,
            category=catalogue.category,
            brand=getattr(catalogue, "brand", np.full(size, -1)),
        )
        self.value = values(catalogue.objective, self.products)
        self.rng = np.random.default_rng(seed)
        self.credited: set[tuple[int, int]] = set()
        self.evidence = Evidence()
        self.posterior = model.fit(self.evidence, self.products, 0.0, value=self.value)

    def slates(self, count: int, slots: int, available: Bools) -> Ints:
        """`count` draws of the best `slots` products, best first."""
        self.products.available[:] = available
        offered = np.flatnonzero(available)
        sampler = Sampler(self.posterior.draw_alpha[offered], self.posterior.draw_beta[offered], self.value[offered])
        tops = [sampler.top(seed, slots) for seed in self.rng.integers(2**63, size=count)]
        return offered[np.array(tops, np.int64).reshape(count, min(slots, len(offered)))]

    def learn(self, batch: Batch) -> None:
        views = _views(batch)
        self.evidence.add_views(views, self.evidence.weigh(views))
        self.evidence.add_successes(self._successes(batch))
        self.posterior = model.fit(self.evidence, self.products, batch.now, value=self.value)

    def _successes(self, batch: Batch) -> Successes:
        """The purchases within the attribution window, and at most one for each card seen."""
        earned = batch.now - batch.bought_clicked_at <= ATTRIBUTION_DAYS * DAY
        for index, card in enumerate(zip(batch.bought_view.tolist(), batch.bought.tolist(), strict=True)):
            earned[index] &= card not in self.credited
            self.credited.add(card)
        count = int(earned.sum())
        return Successes(
            batch.bought[earned], batch.bought_clicked_at[earned], np.full(count, batch.now), np.ones(count, bool)
        )


class Textbook(Policy):
    """The textbook model, with the default prior."""

    def __init__(self, catalogue: Catalogue, seed: int) -> None:
        super().__init__(catalogue, seed)
        self.views, self.sales = np.zeros((2, len(self.value)))

    def learn(self, batch: Batch) -> None:
        np.add.at(self.views, _views(batch).product, 1)
        np.add.at(self.sales, self._successes(batch).product, 1)
        self.posterior = textbook.fit(self.views, self.sales, self.products)


class Bestsellers:
    """Sorted by sales so far. Products that tie are shuffled."""

    def __init__(self, catalogue: Catalogue, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.sales = np.zeros(len(catalogue.price))

    def slates(self, count: int, slots: int, available: Bools) -> Ints:
        offered = np.flatnonzero(available)
        order = offered[np.argsort(self.rng.random(len(offered)) - self.sales[offered])[:slots]]
        return np.tile(order, (count, 1))

    def learn(self, batch: Batch) -> None:
        np.add.at(self.sales, batch.bought, 1)


def _views(batch: Batch) -> Views:
    count = len(batch.slate)
    view, slot = np.nonzero(batch.seen | batch.clicked)
    return Views(
        at=np.full(count, batch.now),
        seconds=batch.dwell,
        on_category=np.zeros(count, bool),
        view=view,
        product=batch.slate[view, slot],
        slot=slot,
        clicked=batch.clicked[view, slot],
    )
