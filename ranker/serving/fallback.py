"""What shoppers get while the ranker is failing: the shop's own order, straight from its tables, untracked."""

import logging
import time
from collections.abc import Callable
from itertools import islice
from typing import Any

from django.http import HttpRequest

from ranker.catalogue.host import Facts, catalogue, own_order
from ranker.catalogue.labels import BRAND, CATEGORY, PRODUCT, Target, label_code
from ranker.db import savepoint
from ranker.models import Item, Rule
from ranker.serving.page import Page
from ranker.serving.plan import planned
from ranker.serving.rank import Listing

log = logging.getLogger(__name__)

PREFIX = "from-"


def unranked(request: HttpRequest, listing: Listing, link: str | None) -> Page:
    digits = link.removeprefix(PREFIX) if link and link.startswith(PREFIX) else ""
    first = int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 8 else 0
    products = own_order() if listing.within is None else own_order().filter(pk__in=listing.within)
    hidden, host = _hides(), catalogue()

    def listed(product: Any) -> bool:
        facts = host.describe(product)
        wanted = listing.category is None or label_code(facts.category) == label_code(listing.category)
        return facts.on_sale and wanted and not hidden(product, facts)

    found = list(islice(filter(listed, products.iterator(chunk_size=200)), first, first + listing.size + 1))
    page = Page(
        request,
        keys=[product.pk for product in found[: listing.size]],
        next_cursor=f"{PREFIX}{first + listing.size}" if len(found) > listing.size else None,
        first_slot=first,
        restarted=bool(link) and not first,
    )
    page.products = found[: listing.size]
    return page


def _hides() -> Callable[[Any, Facts], bool]:
    """A recalled product stays hidden for as long as the rules can be read at all."""
    targets: set[Target] = set()
    keys: set[Any] = set()
    try:
        with savepoint():
            now = time.time()
            targets = {rule.target for rule in map(planned, Rule.objects.filter(kind="hide")) if rule.holds(now)}
            items = Item.objects.filter(id__in=[target.code for target in targets if target.level == PRODUCT])
            keys = set(items.values_list("product_id", flat=True))
    except Exception:
        log.exception("The rules could not be read")
    return lambda product, facts: (
        product.pk in keys
        or Target(CATEGORY, label_code(facts.category)) in targets
        or Target(BRAND, label_code(facts.brand)) in targets
    )
