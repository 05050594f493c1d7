"""What a file says about a product, before it is compared with the catalogue."""

from dataclasses import dataclass, field
from typing import Any

from ranker.tables import Row, Table, quoted

# Model fields by name. A field that the file does not speak of is absent, and is left alone.
Values = dict[str, Any]

# The stock of something that is available, in a file that gives no count.
SOME = -1
MAX_STOCK = 2**31 - 1


@dataclass(slots=True)
class Draft:
    row: int
    values: Values
    variants: list[Values] | None = None  # None leaves a product's variants alone

    def sum_up_variants(self) -> None:
        """The card shows the lowest price, and is in stock while any variant is."""
        if not self.variants:
            return
        self.values["price"] = min(variant["price"] or 0 for variant in self.variants)
        if all("stock" in variant for variant in self.variants):
            stocks = [variant["stock"] for variant in self.variants]
            self.values["stock"] = None if None in stocks else SOME if SOME in stocks else min(sum(stocks), MAX_STOCK)


@dataclass
class Drafts:
    table: Table
    by_sku: dict[str, Draft] = field(default_factory=dict)
    # For each remark to the user, the SKUs or rows that it concerns.
    remarks: dict[str, list[str | int]] = field(default_factory=dict)

    def add(self, row: Row, sku: str, values: Values) -> Draft:
        draft = Draft(row.index, values)
        first = self.by_sku.setdefault(sku, draft)
        if sku and first is not draft:
            row.reject("sku", f"{quoted(sku)} is also in row {first.row}. Each product needs a SKU of its own.")
        return draft

    def remark(self, message: str, subject: str | int) -> None:
        self.remarks.setdefault(message, []).append(subject)
