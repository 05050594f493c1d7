"""Views of each product's own page, and its sales, from an analytics export: a warm start for a new shop."""

from dataclasses import dataclass
from functools import partial

from django.db import transaction

from ranker.db import replace_rows
from ranker.files.items import ItemIndex
from ranker.files.report import CHANGED, NEW, UNCHANGED, Job, Report
from ranker.models import History
from ranker.tables import Layout, Row, TableError, quoted, read_table

MAX_COUNT = 10**12
ORDERS = ["purchases", "orders", "unique purchases", "ecommerce purchases", "transactions"]
UNITS = ["items purchased", "item purchase quantity", "units sold", "quantity"]
LAYOUT = Layout(
    "analytics export",
    {
        "sku": ["sku", "sku id", "product sku", "item sku", "item id", "product id", "handle", "id"],
        "name": ["name", "item name", "product name", "product title", "product", "title"],
        "views": ["views", "items viewed", "item views", "product views", "product detail views", "page views"],
        # Five units in one order are one success. Where there is a choice, "sales" is often money.
        "sales": [*ORDERS, *UNITS, "sales"],
    },
    required=["views", "sales"],
    max_rows=2_000_000,
)


@dataclass(slots=True)
class Counted:
    row: int
    subject: str
    views: int = 0
    sales: int = 0


def import_history(job: Job) -> Report:
    """Replaces the history of each product in the file, so importing twice changes nothing."""
    table = read_table(job.source, LAYOUT)
    if "sku" not in table and "name" not in table:
        raise TableError('No column is headed "sku" or "item id", so the rows cannot be matched to products.')
    index = ItemIndex("sku" if "sku" in table else "name")
    counted: dict[int, Counted] = {}
    unknown: dict[str, None] = {}
    repeated: dict[str, None] = {}
    for row in job.progress(table, "Reading", table.size):
        views, sales = _count(row, "views"), _count(row, "sales")
        subject = row.key(index.field, required=False)
        if not subject:  # Analytics tools put their totals, and what they could not attribute, in such a row.
            table.totals_rows.append(row.index)
        elif (item := index.find(row, subject)) is None:
            unknown[subject] = None
        else:
            if sales and views is None:
                row.reject("views", "This product has sales, so its views cannot be left blank.")
            if item in counted:
                repeated[subject] = None
            total = counted.setdefault(item, Counted(row.index, subject))
            total.views += views or 0
            total.sales += sales or 0
            if max(total.views, total.sales) > MAX_COUNT:
                row.reject("", f"The counts for {quoted(subject)} are past the limit of {MAX_COUNT:,}.")
    if not counted:
        example = f", such as {quoted(next(iter(unknown)))}," if unknown else ""
        raise TableError(f"No row of the file{example} names a product of this shop. Import the products first.")

    report = Report("product", LAYOUT.name)
    report.notes.append(
        f"Views come from {quoted(table.heading('views'))}, sales from {quoted(table.heading('sales'))}."
    )
    report.note("Left out, as not in this shop", list(unknown))
    report.note("Added up from several rows", list(repeated))
    report.note(
        "More sales than views, so counted as one sale a view",
        [c.subject for c in counted.values() if c.sales > c.views],
    )
    report.note_skipped(table, columns=False)
    changed = _compare(counted, report)
    if job.save:
        with transaction.atomic():
            replace_rows(History, ("item_id", "views", "sales"), changed)
    return report


def _count(row: Row, field: str) -> int | None:
    count = row.integer(field)
    if count and count < 0:
        row.reject(field, f"{count:,} is negative.")
    return count


def _compare(counted: dict[int, Counted], report: Report) -> list[tuple[int, int, int]]:
    stored = {item: (views, sales) for item, views, sales in History.objects.values_list("item", "views", "sales")}
    changed = []
    for item, total in counted.items():
        old, new = stored.get(item), (total.views, min(total.sales, total.views))
        action = UNCHANGED if old == new else CHANGED if old else NEW
        report.add(action, total.row, total.subject, partial(_describe, old, new))
        if action != UNCHANGED:
            changed.append((item, *new))
    return changed


def _describe(*counts: tuple[int, int] | None) -> str:
    return " → ".join(f"{pair[0]:,} views, {pair[1]:,} sales" for pair in counts if pair)
