"""Compares the shoppers' ledger with the database, read by plain SQL."""

import json
from collections import Counter

from tests.faults.site import PATIENCE, STOCK
from tests.shop.servers import wait_until

COUNTS = ("views", "clicks", "sales", "units", "revenue")
SUMS = ", ".join(f"sum({name})" for name in COUNTS)
BY_SKU = f"SELECT sku, {SUMS} FROM {{}} JOIN ranker_item ON ranker_item.id = item_id GROUP BY sku"
PENDING = " UNION ALL ".join(
    f"SELECT 1 FROM ranker_{table} WHERE pending" for table in ("pageview", "sale", "participant")
)


def discrepancies(site, shoppers):
    """One line for each figure that differs, once Celery has folded everything."""
    wait_until(lambda: not site.sql(f"{PENDING} LIMIT 1"), PATIENCE)
    ledger, stored = shoppers.ledger, _stored(site)
    found = _differences(ledger, stored)
    by_product = Counter({key: count for key, count in ledger.items() if key[0] in COUNTS})
    found += [f"daily {line}" for line in _differences(by_product, _by_sku(site, "ranker_dailycount"))]
    placed = {reference for (reference,) in site.sql("SELECT reference FROM shop_order")}
    found += [f"order {reference} was acknowledged and is lost" for reference in shoppers.references - placed]
    found += [f"order {reference} is stored and was never acknowledged" for reference in placed - shoppers.references]
    return found


def _differences(ledger, stored):
    keys = sorted(key for key in ledger.keys() | stored.keys() if ledger[key] != stored[key])
    return [f"{' of '.join(filter(None, key))}: {stored[key]} stored, {ledger[key]} in the ledger" for key in keys]


def _by_sku(site, table):
    rows = site.sql(BY_SKU.format(table))
    return Counter({(name, sku): count for sku, *counts in rows for name, count in zip(COUNTS, counts, strict=True)})


def _stored(site):
    stored = _by_sku(site, "ranker_total")
    for name, query in {
        "units ordered": "SELECT sku, sum(units) FROM shop_orderline GROUP BY sku",
        "stock taken": f"SELECT sku, {STOCK} - stock FROM shop_product",
        "orders": "SELECT '', count(*) FROM shop_order",
        "page views": "SELECT '', sum(page_views) FROM ranker_dailytotal",
        # Not the days' own visits, which count someone who browses past midnight twice.
        "visitors": "SELECT '', count(DISTINCT visitor) FROM ranker_pageview",
    }.items():
        stored.update({(name, sku): count or 0 for sku, count in site.sql(query)})
    for (totals,) in site.sql("SELECT CAST(totals AS text) FROM ranker_period"):
        for visitors, conversions, *_ in json.loads(totals):
            stored.update({("participants", ""): visitors, ("converted", ""): conversions})
    return stored
