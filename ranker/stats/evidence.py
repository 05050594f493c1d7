"""Running totals of what shoppers did."""

from collections.abc import Mapping

import numpy as np

from ranker.stats.types import Floats, Ints, Successes, Views


class Evidence:
    def __init__(self) -> None:
        self.counts = np.zeros((2, 0))

    def weigh(self, views: Views) -> Floats:
        return np.ones(len(views.at))

    def add_views(self, views: Views, weights: Floats, sign: int = 1) -> None:
        self._add(0, views.product, sign * weights[views.view])

    def add_successes(self, successes: Successes, sign: int = 1) -> None:
        self._add(1, successes.product, np.full(len(successes.product), float(sign)))

    def _add(self, row: int, product: Ints, amount: Floats) -> None:
        self.grow(int(product.max(initial=-1)) + 1)
        np.add.at(self.counts[row], product, amount)

    def grow(self, size: int) -> None:
        self.counts = np.pad(self.counts, ((0, 0), (0, max(size - self.counts.shape[1], 0))))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"counts": self.counts}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Evidence":
        evidence = cls()
        evidence.counts = np.array(arrays["counts"])
        return evidence
