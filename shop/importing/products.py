"""The product import, from a file in any known format to the catalogue."""

from collections.abc import Iterator
from functools import partial
from types import ModuleType

from django.conf import settings
from django.db import IntegrityError, transaction

from ranker import api
from ranker.files.priors import PRIOR_COLUMNS, ProductPriors
from ranker.files.report import CHANGED, NEW, UNCHANGED, Job, Report
from ranker.money import SYMBOLS
from ranker.tables import Layout, Row, Table, TableError, quoted, read_table
from shop.importing import google, plain, saving, shopify, woocommerce
from shop.importing.comparing import Difference
from shop.importing.drafts import Drafts

MAX_ROWS = 1_000_000
# The plain table comes last, because every other format would pass for one.
FORMATS: dict[Layout, ModuleType] = {
    Layout(module.NAME, module.COLUMNS | PRIOR_COLUMNS, module.REQUIRED, MAX_ROWS): module
    for module in (shopify, woocommerce, google, plain)
}
CURRENCY_CODES = {symbol: code for code, symbol in SYMBOLS.items()}


def import_products(job: Job) -> Report:
    """Adds and updates products by SKU. Those that the file leaves out stay as they are."""
    drafts, priors, report = _read(job)
    changes = []
    for difference in job.progress(saving.differences(drafts.by_sku), "Comparing", len(drafts.by_sku)):
        changed = bool(difference) or priors.changes(difference.sku)
        action = NEW if difference.old is None else CHANGED if changed else UNCHANGED
        report.add(action, difference.row, difference.sku, partial(_describe, difference, priors))
        if changed:
            changes.append(difference)
        if difference.misses_variants:
            drafts.remark("Sold by variant, so the price and stock in this file have no effect", difference.sku)
    for message, skus in drafts.remarks.items():
        report.note(message, skus)
    if job.save:
        try:
            with transaction.atomic():
                keys = saving.save(changes, job)
                report.undo = priors.save(keys, job)
                api.sync_products(key for sku, key in keys.items() if not priors.changes(sku))
        except IntegrityError:
            raise TableError("Someone else changed these products during the import. Try it again.") from None
    else:
        report.notes += priors.warnings()
    return report


def _read(job: Job) -> tuple[Drafts, ProductPriors, Report]:
    table = read_table(job.source, *FORMATS)
    drafts, priors = Drafts(table), ProductPriors(table, job)
    FORMATS[table.layout].read(_rows(table, priors, job), drafts)
    for sku, wish in priors.wishes.items():
        if sku not in drafts.by_sku:
            table.reject(wish.row, "prior_rate", "A prior belongs in the product's own row, not in a variation's.")
    _check_new_products(table, drafts)
    table.check()
    report = Report("product", table.layout.name)
    report.note_skipped(table, columns=FORMATS[table.layout] is plain)
    _check_currency(table, report)
    return drafts, priors, report


def _rows(table: Table, priors: ProductPriors, job: Job) -> Iterator[Row]:
    for row in job.progress(table, "Reading", table.size):
        yield row
        if priors.in_file:
            priors.read(row, row.text("group") or row.text("sku") or woocommerce.reference_of(row))


def _check_new_products(table: Table, drafts: Drafts) -> None:
    """A file with few columns, such as sku and stock, may update products but cannot add them."""
    if not drafts.by_sku:
        raise TableError("The file has a header, but no products.")
    incomplete = [sku for sku, draft in drafts.by_sku.items() if not draft.values.keys() >= {"name", "price"}]
    unknown = saving.unknown(incomplete)
    lacking = " or ".join(quoted(field) for field in ("name", "price") if field not in table)
    if unknown and lacking:
        headings = ", ".join(quoted(heading) for heading in table.headings[:20] if heading)
        message = f"{quoted(unknown[0])} would be a new product, but no column is headed {lacking}."
        table.reject(drafts.by_sku[unknown[0]].row, "sku", f"{message} The file has {headings}.")
    elif len(table.positions) == 1:
        raise TableError('Besides the SKU, no column has a known heading, such as "name", "price" or "stock".')
    else:
        for sku in unknown:
            table.reject(
                drafts.by_sku[sku].row, "price", f"{quoted(sku)} is a new product, and no row gives its price."
            )


def _check_currency(table: Table, report: Report) -> None:
    own = settings.ENDCAP_CURRENCY
    codes = {own if sign in SYMBOLS.get(own, "") else CURRENCY_CODES.get(sign, sign) for sign in table.currencies}
    if len(codes) > 1:
        raise TableError(f"The prices are in several currencies ({', '.join(sorted(codes))}). The shop sells in {own}.")
    if codes - {own}:
        report.notes.append(f"The prices are in {codes.pop()} and the shop sells in {own}. They are not converted.")


def _describe(difference: Difference, priors: ProductPriors) -> str:
    prior = [priors.describe(difference.sku)] if priors.changes(difference.sku) else []
    return "; ".join(difference.describe() + prior)
