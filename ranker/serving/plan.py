"""Everything that merchandisers have decided about serving, as one immutable, versioned document."""

import time
from bisect import bisect_right
from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.db import transaction

from ranker.catalogue.labels import Target
from ranker.conf import conf
from ranker.db import AfterCommit
from ranker.experiments import hooks
from ranker.models import Head, RankingSettings, Rule, StoredPlan
from ranker.serving.rules import PlannedRule, Rules


class Plan:
    def __init__(self, plan_id: int, data: dict[str, Any]) -> None:
        self.id = plan_id
        self.order: str = "own" if conf().observe_only else data.get("order", "ranked")
        self.experiments = hooks.load(data.get("experiments"))
        self._rules = [PlannedRule(*rule) for rule in data.get("rules", ())]
        self._changes = sorted({at for rule in self._rules for at in (rule.starts, rule.ends) if at is not None})
        self._periods: dict[int, Rules] = {}

    @classmethod
    def load(cls, plan_id: int) -> "Plan":
        return cls(plan_id, StoredPlan.objects.get(id=plan_id).data if plan_id else {})

    def rules_at(self, at: float) -> Rules:
        """The same object until a rule starts or ends, so schedules need no task."""
        period = bisect_right(self._changes, at)
        if period not in self._periods:
            self._periods[period] = Rules(rule for rule in self._rules if rule.holds(at))
        return self._periods[period]


def describe(since: float) -> dict[str, Any]:
    """The plan's data as the tables have it now, without the rules that had ended by `since`."""
    moment = datetime.fromtimestamp(since, UTC if settings.USE_TZ else None)
    rules = Rule.objects.exclude(ends__lte=moment).order_by("id")
    return {
        "order": RankingSettings.read().order,
        "rules": [list(planned(rule)) for rule in rules],
        "experiments": hooks.describe(),
    }


def planned(rule: Rule) -> PlannedRule:
    starts, ends = (moment.timestamp() if moment else None for moment in (rule.starts, rule.ends))
    factor = rule.factor if rule.kind == Rule.Kind.BOOST else None
    return PlannedRule(*Target.of(rule.item_id, rule.category, rule.brand), rule.kind, rule.slot, factor, starts, ends)


@transaction.atomic
def publish() -> None:
    """Stores a new plan if anything changed. Every web process has it within about a second."""
    head = Head.lock()
    now = time.time()
    data = describe(now)
    if data != StoredPlan.objects.filter(id=head.plan).values_list("data", flat=True).first():
        head.plan += 1
        StoredPlan.objects.create(id=head.plan, at=now, data=data)
        head.save(update_fields=["plan"])


_after_commit = AfterCommit(lambda _: publish())


def publish_on_commit(**_: Any) -> None:
    """Also a signal receiver. However often a transaction calls it, it publishes once."""
    _after_commit.add([True])
