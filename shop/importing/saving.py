"""Brings the catalogue in line with the drafts, in bulk."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from django.db.models import Model

from ranker.files.report import Job
from shop.importing.comparing import Difference, compare
from shop.importing.drafts import Drafts, Values
from shop.models import Product, Variant

CHUNK = 2_000
FIELDS = ("id", "sku", "name", "description", "category", "brand", "price", "cost", "stock", "image", "published")
VARIANT_FIELDS = ("id", "product_id", "sku", "name", "price", "stock")


def differences(drafts: Drafts) -> Iterator[Difference]:
    waiting = iter(drafts.by_sku.items())
    while chunk := dict(islice(waiting, CHUNK)):
        olds = {old["sku"]: old for old in Product.objects.filter(sku__in=chunk).order_by().values(*FIELDS)}
        variants: dict[int, list[Values]] = defaultdict(list)
        for variant in Variant.objects.filter(product__in=[old["id"] for old in olds.values()]).values(*VARIANT_FIELDS):
            variants[variant["product_id"]].append(dict(variant))
        for sku, draft in chunk.items():
            old = olds.get(sku)
            yield compare(sku, draft, old and dict(old), variants[old["id"]] if old else [])


def unknown(skus: list[str]) -> list[str]:
    known = set(Product.objects.order_by().values_list("sku", flat=True)) if skus else set()
    return [sku for sku in skus if sku not in known]


def save(changes: Sequence[Difference], job: Job) -> dict[str, int]:
    """Returns the products' primary keys by SKU."""
    keys: dict[str, int] = {}
    waiting = iter(job.progress(changes, "Saving", len(changes)))
    while chunk := list(islice(waiting, CHUNK)):
        keys.update(zip((change.sku for change in chunk), _save(chunk), strict=True))
    return keys


def _save(changes: list[Difference]) -> list[int]:
    created = Product.objects.bulk_create(Product(sku=new.sku, **new.values) for new in changes if new.old is None)
    new_keys = (product.pk for product in created)
    keys = [change.old["id"] if change.old else next(new_keys) for change in changes]
    _update(Product, [(change.old, change.values) for change in changes if change.old and change.values])
    _update(Variant, [pair for change in changes for pair in change.changed_variants])
    Variant.objects.bulk_create(
        Variant(product_id=key, **variant)
        for key, change in zip(keys, changes, strict=True)
        for variant in change.new_variants
    )
    if removed := [key for change in changes for key in change.removed_variants]:
        Variant.objects.filter(pk__in=removed).delete()
    return keys


def _update(model: type[Model], changes: list[tuple[Values, Values]]) -> None:
    by_fields = defaultdict(list)
    for old, values in changes:
        by_fields[tuple(values)].append(model(**old | values))
    for fields, rows in by_fields.items():
        # An upsert, because bulk_update takes twenty times as long.
        model._default_manager.bulk_create(rows, update_conflicts=True, unique_fields=["id"], update_fields=fields)
