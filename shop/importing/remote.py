"""Products that arrive over the JSON API, written as those from a file are."""

from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from ranker.files.report import Job
from ranker.tables import quoted
from shop.importing import saving
from shop.importing.drafts import SOME, Draft, Values

CENT = Decimal("0.01")


def save_products(changes: Sequence[Mapping[str, Any]]) -> list[int]:
    drafts = {change["sku"]: Draft(place, _values(change)) for place, change in enumerate(changes)}
    incomplete = [sku for sku, draft in drafts.items() if not draft.values.keys() >= {"name", "price"}]
    if unknown := saving.unknown(incomplete):
        raise ValueError(f"{quoted(unknown[0])} would be a new product, so it needs a name and a price.")
    differences = list(saving.differences(drafts))
    for difference in differences:
        if difference.misses_variants and "price" in difference.values:
            raise ValueError(f"{quoted(difference.sku)} is sold by variant, so its price is theirs. Leave it out.")
    return list(saving.save(differences, Job(b"")).values())


def _values(change: Mapping[str, Any]) -> Values:
    values = {name: change[name] for name in ("name", "category", "brand", "image") if name in change}
    values |= {name: change[name].quantize(CENT, ROUND_HALF_UP) for name in ("price", "cost") if name in change}
    if "on_sale" in change:
        values |= {"published": True, "stock": SOME} if change["on_sale"] else {"published": False}
    return values
