"""Sets and finds merchandisers' priors."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from django.core.exceptions import ValidationError
from django.db.models import Q

from ranker.catalogue.labels import BRAND, CATEGORY, PRODUCT, Target
from ranker.db import chunks, insert
from ranker.learning.inputs import read_priors
from ranker.merchandising import words
from ranker.merchandising.history import Store, Values
from ranker.models import Change, Item, Prior
from ranker.models.merchandising import MAX_WORTH
from ranker.serving.shelf import Shelf
from ranker.stats.types import Floats, Ints

FIELDS = ("item_id", "category", "brand", "rate", "worth")
CHUNK = 10_000  # ids in one query


class Subject(NamedTuple):
    """What a prior or rule is for: exactly one of these."""

    item_id: int | None = None
    category: str = ""
    brand: str = ""

    def check(self) -> None:
        if (self.item_id is not None) + bool(self.category.strip()) + bool(self.brand.strip()) != 1:
            raise ValidationError("Choose one product, one category or one brand.")


def check_rate(rate: float) -> None:
    """`rate` is in sales per view."""
    if not 0 < rate < 1:
        raise ValidationError("Sales per 1,000 views must be above 0 and below 1,000.")


def check_worth(worth: float) -> None:
    if not 0 < worth <= MAX_WORTH:
        raise ValidationError(f"A prior must be worth more than 0 views, and at most {MAX_WORTH:,.0f}.")


def set_priors(
    wanted: Iterable[tuple[Subject, tuple[float, float] | None]], user: Any = None, summary: str = ""
) -> Change | None:
    """Gives each subject a (rate, worth), or with None removes its prior: all or nothing, with one undo for the lot.

    Returns None if nothing differed. Raises `ValidationError` for an impossible prior.
    """
    values: dict[str, Values] = {}
    for subject, belief in wanted:
        subject.check()
        if belief:
            check_rate(belief[0])
            check_worth(belief[1])
        values[_key(*subject)] = dict(zip(FIELDS, (*subject, *belief), strict=True)) if belief else None
    return store.change(values, user, summary)


def applying_to(items: Sequence[Item]) -> dict[int, list[Prior]]:
    """The priors that cover each item, the one in force first."""
    priors = Prior.objects.filter(Q(item=None) | Q(item__in=items)).order_by("id")
    by_target = {prior.target: prior for prior in priors}
    return {item.id: [by_target[target] for target in targets_of(item) if target in by_target] for item in items}


def targets_of(item: Item) -> list[Target]:
    """The most specific first."""
    labels = [Target.of(None, "", item.brand), Target.of(None, item.category, "")]
    return [Target(PRODUCT, item.id), *labels]


class Typed(NamedTuple):
    """The merchandiser's prior in force for each item: -1 and NaN where there is none."""

    prior: Ints  # its id
    level: Ints
    rate: Floats
    worth: Floats


def resolve(shelf: Shelf) -> Typed:
    prior, level, rate, worth = read_priors(shelf.category, shelf.brand)
    return Typed(prior.astype(np.int64), level.astype(np.int64), rate, worth)


def source(prior: Prior) -> str:
    return {PRODUCT: "its own", BRAND: f"from brand {prior.brand}", CATEGORY: f"from category {prior.category}"}[
        prior.target.level
    ]


def _key(item: int | None, category: str, brand: str) -> str:
    return "{}:{}".format(*Target.of(item, category, brand))


class PriorStore(Store):
    kind = Change.Kind.PRIOR

    def read(self, keys: Collection[str]) -> dict[str, Values]:
        return {key: dict(zip(FIELDS, row, strict=True)) for key, _, row in self._rows(keys)}

    def write(self, wanted: Mapping[str, Values]) -> None:
        old = {key: pk for key, pk, _ in self._rows(wanted.keys())}
        for chunk in chunks(list(old.values()), CHUNK):
            Prior.objects.filter(id__in=chunk).delete()
        # A prior that is only changed keeps its id, and so its address in admin.
        kept = {old[key]: values for key, values in wanted.items() if values and key in old}
        added = [values for key, values in wanted.items() if values and key not in old]
        insert(Prior, {"id": list(kept)} | {name: [values[name] for values in kept.values()] for name in FIELDS})
        insert(Prior, {name: [values[name] for values in added] for name in FIELDS})

    def describe(self, values: dict[str, Any]) -> str:
        return words.belief(values["rate"], values["worth"])

    def summarise(self, edits: list[tuple[Values, Values]]) -> str:
        before, after = edits[0]
        if len(edits) > 1:
            verb = "Set" if any(after for _, after in edits) else "Removed"
            return f"{verb} {len(edits):,} priors"
        subject = Prior(**after or before or {}).subject
        return f"Set the prior for {subject} to {self.describe(after)}" if after else f"Removed the prior for {subject}"

    def _rows(self, keys: Collection[str]) -> Iterator[tuple[str, int, list[Any]]]:
        wanted = set(keys)
        items = [int(key[2:]) for key in wanted if key.startswith(f"{PRODUCT}:")]
        for where in (Q(item=None), *(Q(item__in=chunk) for chunk in chunks(items, CHUNK))):
            for pk, *row in Prior.objects.filter(where).values_list("id", *FIELDS):
                if (key := _key(*row[:3])) in wanted:
                    yield key, pk, row


store = PriorStore()
