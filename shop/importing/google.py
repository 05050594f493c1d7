"""A Google Merchant Center feed as a table. Rows that share an item_group_id are one product's variants."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from ranker.tables import Row, quoted
from shop.importing import cells
from shop.importing.drafts import Drafts, Values

NAME = "Google Merchant feed"
REQUIRED = ["id", "name", "price", "availability"]
OPTIONS = ("color", "size", "material", "pattern")
COLUMNS = {
    "id": ["id"],
    "sku": ["sku", "id"],
    "name": ["title"],
    "price": ["price"],
    "availability": ["availability"],
    "sale_price": ["sale_price"],
    "sale_dates": ["sale_price_effective_date"],
    "description": ["description"],
    "brand": ["brand"],
    "category": ["product_type", "category"],
    "taxonomy": ["google_product_category"],
    "image": ["image_link", "image", "image url"],
    "cost": ["cost_of_goods_sold", "cost"],
    "stock": ["stock", "sell_on_google_quantity", "quantity_to_sell_on_facebook"],
    "group": ["item_group_id"],
    "group_name": ["item_group_title"],
    **{option: [option] for option in OPTIONS},
}
READERS: cells.Readers = {
    "name": cells.name,
    "description": cells.description,
    "brand": cells.label,
    "category": lambda row, field: cells.leaf(row.text(field)),
    "image": cells.image,
    "cost": cells.amount,
}


def read(rows: Iterable[Row], drafts: Drafts) -> None:
    first_rows: dict[str, int] = {}
    for row in rows:
        sku, group = cells.sku(row), cells.sku(row, "group", required=False)
        offer = {"price": _price(row)} | _stock(row)
        if not group:
            drafts.add(row, sku, _product(row) | offer).variants = [] if "group" in row.table else None
            continue
        if sku and first_rows.setdefault(sku, row.index) != row.index:
            row.reject("sku", f"{quoted(sku)} is also in row {first_rows[sku]}. Each variant needs an id of its own.")
        draft = drafts.by_sku.get(group) or drafts.add(row, group, _product(row))
        draft.variants = draft.variants or []
        draft.variants.append({"name": cells.variant_name(row, *OPTIONS) or cells.name(row), "sku": sku} | offer)
    for draft in drafts.by_sku.values():
        draft.sum_up_variants()


def _product(row: Row) -> Values:
    values = cells.present(row, READERS)
    values["name"] = cells.label(row, "group_name") or values["name"]
    taxonomy = row.text("taxonomy")
    if not values.get("category") and taxonomy and not taxonomy.isdecimal():
        values["category"] = cells.leaf(taxonomy)
    return values


def _stock(row: Row) -> Values:
    values, count = cells.availability(row), cells.stock(row)
    return values if count is None or values.get("stock") == 0 else {"stock": count}


def _price(row: Row) -> Decimal | None:
    period = row.text("sale_dates")
    try:
        starts, ends = (date.fromisoformat(end.strip()[:10]) for end in period.split("/")) if period else (None, None)
    except ValueError:
        row.reject("sale_dates", f"{quoted(period)} is not a period. Write it like 2025-11-24/2025-11-30.")
        return None
    return cells.selling_price(row, starts, ends)
