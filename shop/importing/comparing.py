"""How a draft differs from what the catalogue holds."""

from dataclasses import dataclass, field

from ranker.tables import quoted
from shop.importing.drafts import SOME, Draft, Values


@dataclass(slots=True)
class Difference:
    """Only the fields that change, so that saving cannot undo a sale or an edit made meanwhile."""

    sku: str
    row: int
    old: Values | None  # the stored product's id, and its values of those fields
    values: Values
    new_variants: list[Values] = field(default_factory=list)
    changed_variants: list[tuple[int, Values]] = field(default_factory=list)
    removed_variants: list[int] = field(default_factory=list)
    misses_variants: bool = False  # it sets a price or stock for which the variants' own stand

    def __bool__(self) -> bool:
        return bool(self.values or self.new_variants or self.changed_variants or self.removed_variants)

    def describe(self) -> list[str]:
        if self.old is None:
            parts = [_shown(self.values["name"]), f"price {self.values['price']}"]
            parts += [] if self.values.get("published", True) else ["unpublished"]
            parts += ["sold out"] if self.values.get("stock") == 0 else []
        else:
            parts = [f"{name} {_shown(self.old[name])} → {_shown(value)}" for name, value in self.values.items()]
        counts = (len(self.new_variants), len(self.changed_variants), len(self.removed_variants))
        variants = zip(counts, ("new", "changed", "removed"), strict=True)
        return parts + [f"{count} {what} variant{'s' * (count > 1)}" for count, what in variants if count]


def compare(sku: str, draft: Draft, old: Values | None, old_variants: list[Values]) -> Difference:
    values = _changed(draft.values, old)
    difference = Difference(sku, draft.row, old and {name: old[name] for name in ("id", *values)}, values)
    if draft.variants is None:
        difference.misses_variants = bool(old_variants and difference.values.keys() & {"price", "stock"})
        return difference
    # Baskets and orders point at variants, so each keeps its identity: by both name and SKU, else by either.
    unmatched, left = draft.variants, old_variants
    for fields in (("name", "sku"), ("name",), ("sku",)):
        if not (unmatched and left):
            break
        pairs, unmatched, left = _pair(unmatched, left, fields)
        changes = ((match, _changed(variant, match)) for variant, match in pairs)
        difference.changed_variants += [(match["id"], changed) for match, changed in changes if changed]
    difference.new_variants = [_changed(variant, None) for variant in unmatched]
    difference.removed_variants = [variant["id"] for variant in left]
    return difference


def _pair(
    variants: list[Values], olds: list[Values], fields: tuple[str, ...]
) -> tuple[list[tuple[Values, Values]], list[Values], list[Values]]:
    """The pairs that agree on these fields, and what remains on each side."""
    waiting: dict[tuple[str, ...], list[Values]] = {}
    for old in reversed(olds):
        waiting.setdefault(tuple(old[name] for name in fields), []).append(old)
    pairs, unmatched = [], []
    for variant in variants:
        key = tuple(variant.get(name, "") for name in fields)
        if any(key) and waiting.get(key):
            pairs.append((variant, waiting[key].pop()))
        else:
            unmatched.append(variant)
    taken = {old["id"] for _, old in pairs}
    return pairs, unmatched, [old for old in olds if old["id"] not in taken]


def _changed(values: Values, old: Values | None) -> Values:
    if values.get("stock") == SOME:
        values = values | {"stock": (old and old["stock"]) or None}
    return values if old is None else {name: value for name, value in values.items() if value != old[name]}


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or value == "":
        return "blank"
    return quoted(value) if isinstance(value, str) else str(value)
