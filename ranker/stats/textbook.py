"""The textbook model: Beta(a0 + sales, b0 + views - sales), and nothing else."""

import numpy as np
from scipy.special import betaincinv

from ranker.stats.types import DEFAULT_RATE, DEFAULT_WORTH, FIRST_PAGE, Floats, Posterior, Products

# Keeps a typed rate of exactly 0 or 1, or a worth of 0, from making an invalid Beta.
SMALLEST = 1e-9


def prior_beta(rate: Floats | float, worth: Floats | float) -> tuple[Floats, Floats]:
    """The Beta that means "this rate, worth this many views"."""
    return np.maximum(rate * worth, SMALLEST), np.maximum((1 - rate) * worth, SMALLEST)


def fit(
    views: Floats,
    sales: Floats,
    products: Products,
    default_prior: tuple[float, float] = (DEFAULT_RATE, DEFAULT_WORTH),
) -> Posterior:
    """Counts have one entry for each product. More sales than views count as no misses."""
    rate, worth = default_prior
    typed = np.isfinite(products.prior_rate)
    prior_a, prior_b = prior_beta(
        np.where(typed, products.prior_rate, rate),
        np.where(typed & np.isfinite(products.prior_worth), products.prior_worth, worth),
    )
    sales = np.maximum(sales, 0)
    alpha, beta = prior_a + sales, prior_b + np.maximum(views - sales, 0)
    new_a, new_b = prior_beta(rate, worth)
    return Posterior(
        alpha=alpha,
        beta=beta,
        prior_alpha=prior_a,
        prior_beta=prior_b,
        learned_rate=np.full(len(alpha), float(rate)),
        own_views=np.maximum(views, sales),
        own_sales=sales,
        draw_alpha=alpha,
        draw_beta=beta,
        newcomer=(float(new_a), float(new_b)),
        attention=np.ones(FIRST_PAGE),
    )


def summarise(alpha: Floats, beta: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean of each Beta, and the low and high ends of its central 95% interval."""
    return alpha / (alpha + beta), betaincinv(alpha, beta, 0.025), betaincinv(alpha, beta, 0.975)
