"""What one success is worth to the shop."""

from typing import Literal

import numpy as np

from ranker.stats.types import Floats, Products

Objective = Literal["sales", "revenue", "margin"]

# A free or loss-making product is worth this share of a typical one: last, but still in a meaningful order.
FLOOR = 1e-3


def values(objective: Objective, products: Products) -> Floats:
    """Positive, finite weights that multiply each product's draw.

    A missing price counts as the median price, and a missing cost as the median margin on the product's price.
    """
    if objective not in ("sales", "revenue", "margin"):
        raise ValueError(f"The objective must be sales, revenue or margin, not {objective!r}.")
    priced = np.isfinite(products.price) & (products.price > 0)
    if objective == "sales" or not priced.any():
        return np.ones(len(products.price))
    worth = np.where(np.isfinite(products.price), products.price, np.median(products.price[priced]))
    if objective == "margin":
        costed = np.isfinite(products.price) & np.isfinite(products.cost)
        margin = np.where(costed, products.price, 0) - np.where(costed, products.cost, 0)
        profitable = costed & priced & (margin > 0)
        usual_share = np.median(margin[profitable] / worth[profitable]) if profitable.any() else 1.0
        worth = np.where(costed, margin, worth * usual_share)
    typical = np.median(worth[worth > 0]) if (worth > 0).any() else 1.0
    return np.maximum(worth, FLOOR * typical)
