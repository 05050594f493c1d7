"""Saves and removes rules, with history."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from ranker.conf import conf
from ranker.merchandising import words
from ranker.merchandising.history import Store, Values, lock
from ranker.merchandising.priors import Subject
from ranker.models import Change, Rule
from ranker.models.merchandising import MAX_FACTOR
from ranker.serving.plan import publish_on_commit

FIELDS = ("item_id", "category", "brand", "kind", "slot", "factor", "note")
TIMES = ("starts", "ends")
# Every web process holds every rule. Larger groups are a category or a brand.
MAX_AT_ONCE = 1_000


def check(rule: Rule) -> None:
    """Raises `ValidationError`, by field where it can."""
    Subject(rule.item_id, rule.category, rule.brand).check()
    errors = {}
    if rule.kind not in Rule.Kind.values:
        errors["kind"] = "Choose pin, boost, bury or hide."
    if rule.kind == Rule.Kind.PIN and not 1 <= (rule.slot or 0) <= conf().page_size:
        errors["slot"] = f"A pin needs a slot on the first page, from 1 to {conf().page_size}."
    if rule.kind == Rule.Kind.BOOST and not 0 < (rule.factor or 0) <= MAX_FACTOR:
        errors["factor"] = f"A boost needs a strength above 0 and up to {MAX_FACTOR:,}."
    if rule.starts and rule.ends and rule.ends.timestamp() <= rule.starts.timestamp():
        errors["ends"] = "It must end after it starts."
    if errors:
        raise ValidationError(errors)


@transaction.atomic
def save_rules(rules: Sequence[Rule], user: Any = None) -> Change | None:
    """Adds or changes them as one entry in the history. None if nothing differed."""
    if len(rules) > MAX_AT_ONCE:
        raise ValidationError(f"At most {MAX_AT_ONCE:,} rules can be saved at once. Use a category or brand rule.")
    for rule in rules:
        check(rule)
    lock()
    before = store.read([str(rule.pk) for rule in rules if rule.pk])
    for rule in rules:
        if rule.pk:
            rule.save()
    Rule.objects.bulk_create([rule for rule in rules if not rule.pk])
    publish_on_commit()
    after = {str(rule.pk): _values(rule) for rule in rules}
    edits = {key: (before.get(key), values) for key, values in after.items() if values != before.get(key)}
    return store.record(edits, user) if edits else None


def remove_rules(ids: Iterable[int], user: Any = None) -> Change | None:
    return store.change(dict.fromkeys(map(str, ids)), user)


def with_items() -> QuerySet[Rule]:
    return Rule.objects.select_related("item").defer("item__card")


def not_ended() -> QuerySet[Rule]:
    return with_items().exclude(ends__lte=timezone.now())


def holding(at: datetime) -> Q:
    return (Q(starts=None) | Q(starts__lte=at)) & (Q(ends=None) | Q(ends__gt=at))


def _values(rule: Rule) -> dict[str, Any]:
    times = {name: moment.timestamp() if (moment := getattr(rule, name)) else None for name in TIMES}
    return {name: getattr(rule, name) for name in FIELDS} | times


def _rule(values: dict[str, Any], pk: int | None = None) -> Rule:
    times = {name: words.stored(datetime.fromtimestamp(values[name], UTC)) for name in TIMES if values[name]}
    return Rule(pk=pk, **values | times)


class RuleStore(Store):
    kind = Change.Kind.RULE

    def read(self, keys: Collection[str]) -> dict[str, Values]:
        return {str(pk): _values(rule) for pk, rule in Rule.objects.in_bulk(list(keys)).items()}

    def write(self, wanted: Mapping[str, Values]) -> None:
        Rule.objects.filter(pk__in=list(wanted)).delete()
        Rule.objects.bulk_create(_rule(values, int(key)) for key, values in wanted.items() if values)
        publish_on_commit()

    def describe(self, values: dict[str, Any]) -> str:
        rule = _rule(values)
        note = f" ({rule.note})" if rule.note else ""
        return f"{rule.action}, {words.schedule(rule.starts, rule.ends)}{note}"

    def summarise(self, edits: list[tuple[Values, Values]]) -> str:
        before, after = edits[0]
        verb = "Removed" if not after else "Changed" if before else "Added"
        rule = _rule(after or before or {})
        if len(edits) > 1:
            return f"{verb} {len(edits):,} rules" + (f" ({rule.note})" if after and rule.note else "")
        return f"{verb} a rule for {rule.subject}: {self.describe(after or before or {})}"


store = RuleStore()
