"""What goes into the ranking model and what comes out. Products are numbered from 0."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

DAY = 86_400.0
FIRST_PAGE = 48
ATTRIBUTION_DAYS = 7
DEFAULT_RATE = 0.002
DEFAULT_WORTH = 1_000.0


@dataclass(frozen=True)
class Views:
    """Page views, and the cards that were really on screen in them."""

    # One entry for each page view.
    at: Floats  # seconds on any one clock
    seconds: Floats  # active time; NaN where unknown
    on_category: Bools  # a category page or another narrowed list, not the homepage
    # One entry for each card seen.
    view: Ints  # index into the arrays above
    product: Ints
    slot: Ints  # from 0, running on across pages
    clicked: Bools


@dataclass(frozen=True)
class Successes:
    """Sales that were credited to a view of the product's card."""

    product: Ints
    viewed_at: Floats
    bought_at: Floats
    clicked: Bools  # credited to a click, not just a view


@dataclass(frozen=True)
class Products:
    """The catalogue as it is now, one entry for each product that ever existed."""

    category: Ints  # codes that may change between fits; -1 for none
    brand: Ints
    price: Floats  # NaN where unknown; may be 0
    cost: Floats  # NaN where unknown
    available: Bools
    prior_rate: Floats  # a merchandiser's prior; NaN where there is none
    prior_worth: Floats  # in views
    # Imported analytics: views of the product's own page, and the sales they led to.
    page_views: Floats
    page_sales: Floats

    @classmethod
    def plain(cls, size: int, **known: NDArray[Any]) -> "Products":
        """Products on sale, of which nothing is known but the fields given."""
        fields: dict[str, Any] = {"available": np.ones(size, bool)}
        fields |= {name: np.full(size, -1) for name in ("category", "brand")}
        fields |= {name: np.full(size, np.nan) for name in ("price", "cost", "prior_rate", "prior_worth")}
        fields |= {name: np.zeros(size) for name in ("page_views", "page_sales")}
        return cls(**fields | known)


@dataclass(frozen=True)
class Posterior:
    """One Beta for each product's successes per view in an average first-page slot."""

    alpha: Floats  # the honest posterior, which people are shown
    beta: Floats
    prior_alpha: Floats  # the prior in force, typed or learned
    prior_beta: Floats
    learned_rate: Floats  # the prior mean that the product would have without a typed prior
    own_views: Floats  # the product's own evidence on the same scale: weighted, and faded by age
    own_sales: Floats
    draw_alpha: Floats  # what a render draws from
    draw_beta: Floats
    newcomer: tuple[float, float]  # alpha and beta to draw from for a product added since the fit
    attention: Floats  # for each first-page slot, how much it is looked at; averages 1
