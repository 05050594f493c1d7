"""WooCommerce's product export: variation rows name their parent, by SKU or as "id:123"."""

import html
import re
from collections.abc import Iterable
from decimal import Decimal

from ranker.tables import Row, quoted
from shop.importing import cells
from shop.importing.drafts import SOME, Draft, Drafts, Values

NAME = "WooCommerce export"
REQUIRED = ["type", "sku", "name", "price"]
ATTRIBUTES = tuple(f"attribute {number}" for number in range(1, 7))
COLUMNS = {
    "id": ["ID"],
    "type": ["Type"],
    "sku": ["SKU"],
    "name": ["Name"],
    "price": ["Regular price"],
    "sale_price": ["Sale price"],
    "sale_starts": ["Date sale price starts"],
    "sale_ends": ["Date sale price ends"],
    "published": ["Published"],
    "visibility": ["Visibility in catalog", "Visibility in catalogue"],
    "description": ["Description"],
    "summary": ["Short description"],
    "availability": ["In stock?"],
    "stock": ["Stock"],
    "backorders": ["Backorders allowed?"],
    "category": ["Categories"],
    "brand": ["Brands"],
    "cost": ["Cost of goods"],
    "image": ["Images"],
    "parent": ["Parent"],
    "members": ["Grouped products"],
    **{attribute: [f"{attribute} value(s)"] for attribute in ATTRIBUTES},
}
UNSOLD = {
    "grouped": "Left unpublished, as groups of products that have cards of their own",
    "external": "Left unpublished, as products sold on another site",
}
DRAFT, IN_REVIEW = ("-1", "-1.0"), ("2", "2.0")
UNPRICED = "Left unpublished, having no price"
SEPARATOR = re.compile(r"(?<!\\),")


def read(rows: Iterable[Row], drafts: Drafts) -> None:
    by_reference: dict[str, Draft] = {}
    variations: list[tuple[int, str, Values | None]] = []
    groups: list[tuple[Draft, str]] = []
    for row in rows:
        kinds = row.text("type").lower()
        if "variation" in kinds:
            variations.append((row.index, row.key("parent"), _variation(row)))
            continue
        # WooCommerce does not insist on a SKU, and itself refers to such a product by its id.
        reference = reference_of(row)
        sku = cells.sku(row, required=not reference) or reference
        draft = by_reference[sku] = by_reference[reference] = drafts.add(row, sku, _product(row))
        draft.variants = None if "variable" in kinds else []
        if "grouped" in kinds:
            groups.append((draft, row.text("members")))
        if kind := next((kind for kind in UNSOLD if kind in kinds), None):
            draft.values["published"] = False
            drafts.remark(UNSOLD[kind], sku)
    families: dict[int, tuple[Draft, list[Values]]] = {}
    for number, reference, variant in variations:
        if parent := by_reference.get(reference):
            families.setdefault(parent.row, (parent, []))[1].extend([variant] if variant else [])
            if not variant:
                drafts.remark("Rows left out, as variations that are switched off or have no price", number)
        elif reference:
            drafts.table.reject(number, "parent", f"The file has no product {quoted(reference)} for this variation.")
    for parent, variants in families.values():
        _fold(parent, variants)
    for draft, members in groups:
        found = (by_reference.get(member.strip()) for member in SEPARATOR.split(members))
        prices = [member.values["price"] for member in found if member and member.values["price"] is not None]
        draft.values["price"] = min(prices, default=Decimal(0))
    for sku, draft in drafts.by_sku.items():
        if draft.values["price"] is None:
            draft.values |= {"price": Decimal(0), "published": False}
            drafts.remark(UNPRICED, sku)


def reference_of(row: Row) -> str:
    number = row.integer("id")
    return "" if number is None else f"id:{number}"


def _fold(parent: Draft, variants: list[Values]) -> None:
    parent.variants = variants
    sharing = [variant for variant in variants if variant.get("stock") == "parent"]
    shared = parent.values.get("stock", SOME)
    for place, variant in enumerate(sharing):
        # Each variant has a count of its own here, so sharing out the parent's is what prevents overselling.
        variant["stock"] = shared if shared in (None, SOME) else len(range(place, shared, len(sharing)))
    parent.sum_up_variants()


def _product(row: Row) -> Values:
    values = cells.present(row, {"category": _term, "brand": _term, "cost": cells.amount, "image": cells.image})
    values |= {"name": html.unescape(cells.name(row)), "price": _price(row)} | _stock(row)
    if "description" in row.table or "summary" in row.table:
        text = row.text("description") or row.text("summary")
        values["description"] = cells.plain_text(text.replace("\n\\n", "\n").replace("\\n", "\n"))
    if "published" in row.table:
        values["published"] = _is_published(row)
    if row.text("visibility").lower() in ("hidden", "search"):
        values["published"] = False
    return values


def _variation(row: Row) -> Values | None:
    """None for one that WooCommerce would not sell: switched off, or without a price."""
    price = _price(row)
    # The variations of a draft are exported as drafts too, and come back when it is published.
    if price is None or not (_is_published(row) or row.text("published") in DRAFT):
        return None
    name = cells.variant_name(row, *ATTRIBUTES) or cells.name(row)
    return {"name": html.unescape(name), "sku": cells.sku(row, required=False), "price": price} | _stock(row)


def _is_published(row: Row) -> bool:
    return (
        row.text("published") not in (*DRAFT, *IN_REVIEW)
        and row.boolean("published", words=cells.STATUSES) is not False
    )


def _price(row: Row) -> Decimal | None:
    return cells.selling_price(row, row.date("sale_starts"), row.date("sale_ends"), required=False)


def _term(row: Row, field: str) -> str:
    return cells.leaf(html.unescape(SEPARATOR.split(row.text(field))[0].replace("\\,", ",")))


def _stock(row: Row) -> Values:
    if row.boolean("backorders", words={"notify": True}):
        return {"stock": None}
    if row.text("stock").lower() == "parent":
        return {"stock": "parent" if "variation" in row.text("type").lower() else None}
    count = cells.stock(row)
    if count is not None:
        return {"stock": count}
    values = cells.availability(row)
    return {"stock": None} if "stock" in row.table and values.get("stock") != 0 else values
