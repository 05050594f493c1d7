"""Priors as a table, in the units that admin uses: sales per 1,000 views, and the views that the belief is worth."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError

from ranker.catalogue.labels import PRODUCT, Target
from ranker.catalogue.sync import sync
from ranker.conf import conf
from ranker.files.items import SHARED, item_ids
from ranker.files.report import CHANGED, NEW, REMOVED, UNCHANGED, Job, Report
from ranker.merchandising import outlook, suppose, words
from ranker.merchandising.priors import Subject, check_rate, check_worth, set_priors
from ranker.models import Item, Prior
from ranker.tables import Layout, Row, Table, TableError, quoted, read_table

PERMISSIONS = ["ranker.add_prior", "ranker.change_prior", "ranker.delete_prior"]
CROWD = 0.25  # of the first page
HEADER = ["sku", "name", "category", "brand", "prior_sales_per_1000_views", "prior_worth_views"]
PRIOR_COLUMNS = {
    "prior_rate": [HEADER[-2], "sales per 1000 views", "prior sales per 1000", "sales per 1000", "prior per 1000"],
    "prior_worth": [HEADER[-1], "prior worth", "prior worth in views", "worth views", "worth in views", "worth"],
}
LAYOUT = Layout(
    "table of priors",
    {"sku": ["sku", "product sku", "handle"], "category": ["category"], "brand": ["brand", "vendor"], **PRIOR_COLUMNS},
    required=list(PRIOR_COLUMNS),
    max_rows=1_000_000,
)


class Belief(NamedTuple):
    """To 15 digits, which is what a spreadsheet keeps, so that an export comes back unchanged."""

    per_thousand: float
    worth: float

    @classmethod
    def of(cls, per_thousand: float, worth: float) -> "Belief":
        return cls(float(f"{per_thousand:.15g}"), float(f"{worth:.15g}"))

    @property
    def rate(self) -> float:
        return float(Decimal(repr(self.per_thousand)) / 1000)

    def __str__(self) -> str:
        return words.belief(self.rate, self.worth)


class Wish(NamedTuple):
    row: int
    belief: Belief | None  # None removes the prior


Changes = list[tuple[Subject, Belief | None]]


def read_wish(row: Row) -> Wish | None:
    """None if both cells are blank, which leaves any prior as it is."""
    if row.text("prior_rate").lower() == "remove":
        return Wish(row.index, None)
    if not row.text("prior_rate") and not row.text("prior_worth"):
        return None
    rate, worth = row.number("prior_rate", required=True), row.number("prior_worth", required=True)
    if rate is None or worth is None:
        return None
    belief = Belief.of(rate, worth)
    for field, check, value in (("prior_rate", check_rate, belief.rate), ("prior_worth", check_worth, belief.worth)):
        try:
            check(value)
        except ValidationError as error:
            row.reject(field, error.messages[0])
    return Wish(row.index, belief)


def describe(old: Belief | None, new: Belief | None) -> str:
    return " → ".join(str(belief) for belief in (old, new) if belief)


def export_priors() -> Iterator[Sequence[object]]:
    yield HEADER
    priors = Prior.objects.exclude(item__removed=True).order_by("category", "brand", "item")
    columns = priors.values_list("item__sku", "item__name", "category", "brand", "rate", "worth")
    for *target, rate, worth in columns.iterator(5_000):
        yield [*target, *Belief.of(rate * 1000, worth)]


def import_priors(job: Job) -> Report:
    """Sets the priors that the file names, and leaves the others."""
    table = read_table(job.source, LAYOUT)
    if not any(field in table for field in ("sku", "category", "brand")):
        raise TableError('No column is headed "sku", "category" or "brand", to say what each prior is for.')
    ids = item_ids("sku")
    stored = _stored()
    report = Report("prior", LAYOUT.name)
    wishes: dict[Target, Wish] = {}
    changes = []
    for row in job.progress(table, "Reading", table.size):
        if not (wish := read_wish(row)) or not (found := _subject(row, ids)):
            continue
        title, subject = found
        target = Target.of(*subject)
        if (first := wishes.setdefault(target, wish)).belief != wish.belief:
            row.reject("prior_rate", f"Row {first.row} gives {quoted(title)} a different prior.")
        if first is not wish:
            continue
        old = stored.get(target)
        action = UNCHANGED if old == wish.belief else REMOVED if not wish.belief else CHANGED if old else NEW
        report.add(action, row.index, title, partial(describe, old, wish.belief))
        if action != UNCHANGED:
            changes.append((subject, wish.belief))
    if not wishes:
        raise TableError("The file has a header, but no priors.")
    report.note("No product has this category or brand yet", _unused_labels(changes))
    report.note_skipped(table, columns=False)
    if job.save:
        report.undo = _save(changes, job)
    else:
        report.notes += _takeover((Target.of(*subject), belief) for subject, belief in changes)
    return report


class ProductPriors:
    """The priors in a host's product file, whose layout includes `PRIOR_COLUMNS`."""

    def __init__(self, table: Table, job: Job) -> None:
        missing = [names[0] for field, names in PRIOR_COLUMNS.items() if field not in table]
        if len(missing) == 1:
            raise TableError(f"A prior needs two columns, and none is headed {quoted(missing[0])}.")
        if not missing and job.user and not job.user.has_perms(PERMISSIONS):
            raise TableError("The file has columns for priors, which you may not change. Delete those columns.")
        self.in_file = not missing
        self.wishes: dict[str, Wish] = {}
        priors = Prior.objects.filter(item__removed=False).values_list("item__sku", "rate", "worth")
        self._stored = {sku: Belief.of(rate * 1000, worth) for sku, rate, worth in priors} if self.in_file else {}

    def read(self, row: Row, sku: str) -> None:
        if (wish := read_wish(row)) and (first := self.wishes.setdefault(sku, wish)).belief != wish.belief:
            row.reject("prior_rate", f"Row {first.row} gives {quoted(sku)} a different prior.")

    def changes(self, sku: str) -> bool:
        return sku in self.wishes and self.wishes[sku].belief != self._stored.get(sku)

    def describe(self, sku: str) -> str:
        belief = self.wishes[sku].belief
        return f"prior {describe(self._stored.get(sku), belief)}" if belief else "prior removed"

    def warnings(self) -> list[str]:
        """For a preview."""
        return _takeover((None, wish.belief) for sku, wish in self.wishes.items() if self.changes(sku))

    def save(self, keys: Mapping[str, Any], job: Job) -> int | None:
        """Call it in the transaction that saved the products, with their primary keys by SKU.

        It syncs those whose prior changes, as a prior needs the ranker's copy of its product. Returns `Report.undo`.
        """
        beliefs = {key: self.wishes[sku].belief for sku, key in keys.items() if self.changes(sku)}
        if not beliefs:
            return None
        sync(list(beliefs))
        items = Item.objects.values_list("product_id", "id").iterator(10_000)
        return _save([(Subject(item), beliefs[key]) for key, item in items if key in beliefs], job)


def _subject(row: Row, ids: dict[str, int]) -> tuple[str, Subject] | None:
    """A SKU settles it, so that a product's own category and brand may stand beside it."""
    if sku := row.key("sku", required=False):
        if (item := ids.get(sku)) in (None, SHARED):
            row.reject("sku", f"{'No' if item is None else 'More than one'} product has the SKU {quoted(sku)}.")
            return None
        return sku, Subject(item)
    category, brand = row.text("category", max_length=1000), row.text("brand", max_length=1000)
    if bool(category) == bool(brand):
        row.reject("sku", "Say what the prior is for: give a SKU, or only a category, or only a brand.")
        return None
    return f"Category {category}" if category else f"Brand {brand}", Subject(None, category, brand)


def _stored() -> dict[Target, Belief]:
    priors = Prior.objects.values_list("item", "category", "brand", "rate", "worth")
    return {
        Target.of(item, category, brand): Belief.of(rate * 1000, worth) for item, category, brand, rate, worth in priors
    }


def _unused_labels(changes: Changes) -> list[str]:
    labels = {Target.of(*each): each.category or each.brand for each, _ in changes if each.item_id is None}
    if labels:
        for category, brand in Item.objects.filter(removed=False).values_list("category", "brand").distinct():
            labels.pop(Target.of(None, category, ""), None)
            labels.pop(Target.of(None, "", brand), None)
    return list(labels.values())


def _takeover(beliefs: Iterable[tuple[Target | None, Belief | None]]) -> list[str]:
    """Warns of priors that would crowd out proven sellers. No target stands for one product, which may be new."""
    rates = [(target, belief.per_thousand / 1000) for target, belief in beliefs if belief]
    if not rates:
        return []
    view = outlook.current()
    if not (view.ranked and view.pages.size and view.figures.sales.any()):
        return []
    bold = [target for target, rate in rates if rate > view.typical_rate]
    count = sum(len(suppose.governed(view, each)[0]) if each and each.level != PRODUCT else 1 for each in bold)
    if count < CROWD * conf().page_size:
        return []
    return [
        f"These priors expect {words.counted(count, 'product')} to outsell a typical first-page product, which makes "
        f"{words.counted(1000 * view.typical_rate, 'sale')} per 1,000 views. They may push proven sellers off the "
        "first page until shoppers have had their say."
    ]


def _save(changes: Changes, job: Job) -> int | None:
    wanted = ((subject, belief and (belief.rate, belief.worth)) for subject, belief in changes)
    count = f"{len(changes):,} prior{'s' * (len(changes) > 1)}"
    change = set_priors(wanted, job.user, f"Imported {count} from {job.name or 'a file'}")
    return change.id if change else None
