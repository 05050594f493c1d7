"""The default model."""

import numpy as np

from ranker.stats import textbook
from ranker.stats.evidence import CLICKS, SUCCESSES, Evidence
from ranker.stats.types import ATTRIBUTION_DAYS, DAY, DEFAULT_RATE, DEFAULT_WORTH, Floats, Posterior, Products


def fit(
    evidence: Evidence,
    products: Products,
    now: float,
    *,
    value: Floats,
    default_prior: tuple[float, float] = (DEFAULT_RATE, DEFAULT_WORTH),
    window: float = ATTRIBUTION_DAYS * DAY,
) -> Posterior:
    size = len(products.price)
    evidence.grow(size)
    totals = evidence.counts[:, :, :size].sum(axis=0, dtype=np.float64)
    return textbook.fit(totals[:CLICKS].sum(axis=0), totals[SUCCESSES], products, default_prior)
