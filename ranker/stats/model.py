"""The default model."""

from ranker.stats import textbook
from ranker.stats.evidence import Evidence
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
    views, sales = evidence.counts[:, :size]
    return textbook.fit(views, sales, products, default_prior)
