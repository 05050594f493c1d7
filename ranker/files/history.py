"""Views of each product's own page, and its sales, from an analytics export: a warm start for a new shop."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from django.db import transaction

from ranker.db import replace_rows
from ranker.files.items import SHARED, item_ids
from ranker.files.report import CHANGED, NEW, UNCHANGED, Job, Report
from ranker.models import History
from ranker.tables import Layout, Row, Table, TableError, quoted, read_table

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
    rows: int = 0
    views: int = 0
    sales: int = 0


def import_history(job: Job) -> Report:
    """Replaces the history of each product in the file, so importing twice changes nothing."""
    table = read_table(job.source, LAYOUT)
    if "sku" not in table and "name" not in table:
        raise TableError('No column is headed "sku" or "item id", so the rows cannot be matched to products.')
    field: Literal["sku", "name"] = "sku" if "sku" in table else "name"
    counts = _read(table, field, job)
    ids = item_ids(field)
    counted = {ids[total.subject]: total for total in counts if ids.get(total.subject, SHARED) != SHARED}
    if not counted:
        example = f", such as {quoted(counts[0].subject)}," if counts else ""
        raise TableError(f"No row of the file{example} names one product of this shop. Import the products first.")

    report = Report("product", LAYOUT.name)
    views, sales = quoted(table.heading("views")), quoted(table.heading("sales"))
    report.notes.append(f"Views come from the column {views}, and sales from {sales}.")
    for message, totals in {
        "Left out, as not in this shop": [total for total in counts if total.subject not in ids],
        "Left out, as several products go by each": [total for total in counts if ids.get(total.subject) == SHARED],
        "Added up from several rows": [total for total in counted.values() if total.rows > 1],
        "More sales than views, so counted as one sale a view": [t for t in counted.values() if t.sales > t.views],
    }.items():
        report.note(message, [total.subject for total in totals])
    report.note_skipped(table, columns=False)
    changed = _compare(counted, report)
    if job.save:
        with transaction.atomic():
            replace_rows(History, ("item_id", "views", "sales"), changed)
    return report


def _read(table: Table, field: str, job: Job) -> list[Counted]:
    counts: dict[str, Counted] = {}
    for row in job.progress(table, "Reading", table.size):
        subject = row.key(field, required=False)
        views, sales = _count(row, "views"), _count(row, "sales")
        if not subject:  # Analytics tools put their totals, and what they could not attribute, in such a row.
            table.totals_rows.append(row.index)
            continue
        if sales and views is None:
            row.reject("views", "This product has sales, so its views cannot be left blank.")
        total = counts.setdefault(subject, Counted(row.index, subject))
        total.rows += 1
        total.views += views or 0
        total.sales += sales or 0
        if max(total.views, total.sales) > MAX_COUNT:
            row.reject("", f"The counts for {quoted(subject)} are past the limit of {MAX_COUNT:,}.")
    return list(counts.values())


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
