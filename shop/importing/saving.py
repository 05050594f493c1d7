"""Brings the catalogue in line with the drafts, in bulk."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from django.db import connection
from django.db.models import Model

from ranker.files.report import Job
from shop.importing.comparing import Difference, compare
from shop.importing.drafts import Draft, Values
from shop.models import Product, Variant
from shop.orders import lock_stock

CHUNK = 2_000
FIELDS = ("id", "sku", "name", "description", "category", "brand", "price", "cost", "stock", "image", "published")
VARIANT_FIELDS = ("id", "product_id", "sku", "name", "price", "stock")


def differences(drafts: Mapping[str, Draft]) -> Iterator[Difference]:
    waiting = iter(drafts.items())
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
    # In the order that checkouts lock them, so that neither waits for the other for ever.
    existing = iter(sorted(change.old["id"] for change in changes if change.old))
    while product_ids := list(islice(existing, CHUNK)):
        lock_stock(product_ids)
    keys: dict[str, int] = {}
    waiting = iter(job.progress(changes, "Saving", len(changes)))
    while chunk := list(islice(waiting, CHUNK)):
        keys |= _save(chunk)
    return {change.sku: keys[change.sku] for change in changes}


def _save(changes: list[Difference]) -> dict[str, int]:
    keys = {change.sku: change.old["id"] for change in changes if change.old}
    if new := {change.sku: change.values for change in changes if change.old is None}:
        _insert(Product, [values | {"sku": sku} for sku, values in new.items()])
        keys.update(Product.objects.filter(sku__in=new).values_list("sku", "id"))
    _update(Product, [(change.old["id"], change.values) for change in changes if change.old and change.values])
    _update(Variant, [pair for change in changes for pair in change.changed_variants])
    _insert(Variant, [each | {"product_id": keys[change.sku]} for change in changes for each in change.new_variants])
    if removed := [key for change in changes for key in change.removed_variants]:
        Variant.objects.filter(pk__in=removed).delete()
    return keys


# Plain SQL, because bulk_create and bulk_update take several times as long, and checkouts wait meanwhile.
def _insert(model: type[Model], rows: list[Values]) -> None:
    defaults = {field.attname: field.get_default() for field in model._meta.concrete_fields if not field.primary_key}
    sql = f"INSERT INTO {model._meta.db_table} ({', '.join(defaults)}) VALUES ({', '.join(['%s'] * len(defaults))})"
    with connection.cursor() as cursor:
        cursor.executemany(sql, [tuple((defaults | row).values()) for row in rows])


def _update(model: type[Model], changes: list[tuple[int, Values]]) -> None:
    by_fields = defaultdict(list)
    for key, values in changes:
        by_fields[tuple(values)].append((*values.values(), key))
    with connection.cursor() as cursor:
        for fields, rows in by_fields.items():
            assignments = ", ".join(f"{field} = %s" for field in fields)
            cursor.executemany(f"UPDATE {model._meta.db_table} SET {assignments} WHERE id = %s", rows)
