"""Shopify's product export, under its older or newer headings: a row for each variant or extra picture."""

from collections.abc import Iterable

from ranker.tables import Row, quoted
from shop.importing import cells
from shop.importing.drafts import Drafts, Values

NAME = "Shopify export"
REQUIRED = ["sku", "name", "price"]
OPTIONS = ("option1", "option2", "option3")
COLUMNS = {
    "sku": ["Handle", "URL handle"],
    "name": ["Title"],
    "price": ["Variant Price", "Price"],  # What is charged: the "compare at" price is the one before a sale.
    "description": ["Body (HTML)", "Description"],
    "brand": ["Vendor"],
    "category": ["Type", "Custom Product Type"],
    "taxonomy": ["Product Category", "Standardized Product Type"],
    "published": ["Published", "Published on online store"],
    "status": ["Status"],
    "option_name": ["Option1 Name"],
    "variant_sku": ["Variant SKU", "SKU"],
    "tracker": ["Variant Inventory Tracker", "Inventory tracker"],
    "stock": ["Variant Inventory Qty", "Inventory quantity"],
    "policy": ["Variant Inventory Policy", "Continue selling when out of stock"],
    "cost": ["Cost per item"],
    "image": ["Image Src", "Product image URL"],
    "variant_image": ["Variant Image", "Variant image URL"],
    **{option: [f"{option} value"] for option in OPTIONS},
}
READERS: cells.Readers = {
    "name": cells.name,
    "description": cells.description,
    "brand": cells.label,
    "category": cells.label,
    "cost": cells.amount,
    "image": cells.image,
}
SELLS_ON = {"continue": True, "deny": False}
NO_OPTIONS = ("", "Default Title")


def read(rows: Iterable[Row], drafts: Drafts) -> None:
    untitled: dict[str, Row] = {}
    variants: dict[str, dict[str, Values]] = {}
    without_options = set()
    for row in rows:
        handle = cells.sku(row)
        draft = drafts.by_sku.get(handle)
        if draft is None:
            draft = drafts.add(row, handle, {})
            variants[handle] = {}
            untitled[handle] = row
        # A sorted sheet may have a product's own row after its variants.
        if handle in untitled and row.text("name"):
            del untitled[handle]
            draft.values |= _product(row)
            if row.text("option_name") == "Title":
                without_options.add(handle)
        if not draft.values.get("image") and (image := cells.image(row) or cells.image(row, "variant_image")):
            draft.values["image"] = image
        if row.text("price") or row.text("option1") or row.text("variant_sku"):
            variant = _variant(row)
            if variants[handle].setdefault(variant["name"], variant) is not variant and handle:
                row.reject("sku", f"This handle is also in row {draft.row}, and no option value tells its rows apart.")
    for handle, row in untitled.items():
        row.reject("name", f"No row gives a title for {quoted(handle)}.")
    for handle, draft in drafts.by_sku.items():
        if not variants[handle]:
            continue
        draft.variants = list(variants.pop(handle).values())
        draft.sum_up_variants()
        if "stock" not in draft.values and "tracker" in drafts.table:
            drafts.remark("Shopify counts their stock but the file has no quantities, so set those here", handle)
        if len(draft.variants) == 1 and (handle in without_options or draft.variants[0]["name"] in NO_OPTIONS):
            draft.variants = []


def _product(row: Row) -> Values:
    values = cells.present(row, READERS) | cells.published(row)
    if not values.get("category") and "taxonomy" in row.table:
        values["category"] = cells.leaf(row.text("taxonomy"))
    return values


def _variant(row: Row) -> Values:
    variant = {"name": cells.variant_name(row, *OPTIONS), "price": cells.amount(row, "price", required=True)}
    if "variant_sku" in row.table:
        variant["sku"] = cells.label(row, "variant_sku").removeprefix("'")  # Shopify's guard for leading zeros.
    return variant | _stock(row)


def _stock(row: Row) -> Values:
    untracked = "tracker" in row.table and not row.text("tracker")
    if untracked or row.boolean("policy", words=SELLS_ON):
        return {"stock": None}
    if "stock" not in row.table:  # A shop with several locations exports no quantities.
        return {}
    count = cells.stock(row)
    return {"stock": 0 if count is None and "tracker" in row.table else count}
