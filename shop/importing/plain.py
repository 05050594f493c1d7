"""A table that anyone might type: one row for each product."""

from collections.abc import Iterable

from ranker.tables import Row
from shop.importing import cells
from shop.importing.drafts import Drafts

NAME = "plain table"
REQUIRED = ["sku"]
COLUMNS = {
    "sku": [
        "sku",
        "product sku",
        "product code",
        "item code",
        "item number",
        "article number",
        "handle",
        "product id",
        "id",
    ],
    "name": ["name", "product name", "title", "product title", "item name", "product"],
    "price": ["price", "regular price", "unit price", "retail price", "selling price"],
    "sale_price": ["sale price"],
    "category": ["category", "product category", "product type"],
    "brand": ["brand", "vendor", "manufacturer"],
    "stock": ["stock", "quantity", "qty", "inventory", "stock quantity", "stock level", "on hand"],
    "availability": ["availability", "in stock", "stock status"],
    "cost": ["cost", "unit cost", "cost price", "cost per item"],
    "image": ["image", "image url", "image link", "images", "picture", "photo"],
    "description": ["description", "product description"],
    "published": ["published", "active", "visible", "enabled"],
    "status": ["status"],
}
READERS: cells.Readers = {
    "name": cells.name,
    "price": lambda row, _: cells.selling_price(row),
    "category": cells.label,
    "brand": cells.label,
    "stock": cells.stock,
    "cost": cells.amount,
    "image": cells.image,
    "description": cells.description,
}


def read(rows: Iterable[Row], drafts: Drafts) -> None:
    for row in rows:
        sku = cells.sku(row)
        values = cells.present(row, READERS) | cells.published(row)
        if values.get("stock") is None and "availability" in row.table:
            values |= _available(row)
        if "sale_price" in row.table and "price" not in row.table:
            values["price"] = cells.amount(row, "sale_price", required=True)
        drafts.add(row, sku, values)


def _available(row: Row) -> dict[str, int | None]:
    """A column headed "In stock" may hold counts, or yes and no."""
    if row.text("availability").isdecimal() and row.text("availability") != "1":
        return {"stock": cells.stock(row, "availability")}
    return cells.availability(row)
