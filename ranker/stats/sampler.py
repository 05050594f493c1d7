"""The best products of one Thompson draw."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Sampler:
    """Orders products by `weight * Beta(alpha, beta)`, one draw for each seed."""

    def __init__(self, alpha: ArrayLike, beta: ArrayLike, weight: ArrayLike) -> None:
        self._table = np.array([alpha, beta, weight], dtype=float)
        if not (np.isfinite(self._table) & (self._table > 0)).all():
            raise ValueError("alpha, beta and weight must be finite and above zero")

    def __len__(self) -> int:
        return int(self._table.shape[1])

    def top(self, seed: int, count: int) -> NDArray[np.intp]:
        """The indexes of the best `count` products in the draw that `seed` names, best first."""
        alpha, beta, weight = self._table
        rng = np.random.default_rng(seed % 2**64)
        return np.lexsort((rng.random(len(self)), -weight * rng.beta(alpha, beta)))[:count]
