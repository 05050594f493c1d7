"""The state of the whole loop, read from the database. It changes nothing."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal, NamedTuple

from django.db import DatabaseError, InterfaceError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Sum

from ranker import arrays
from ranker.clock import date_of
from ranker.figures import Figures
from ranker.learning import fold, fold_views
from ranker.merchandising import health, words
from ranker.models import (
    DailyTotal,
    GoalEvent,
    Head,
    LeftOut,
    PageView,
    Participant,
    Refund,
    Sale,
    StoredSnapshot,
)
from ranker.serving.snapshot import Snapshot

Level = Literal["ok", "warning", "critical"]
# In order, so that a level's place is the exit status that monitors expect of a check.
LEVELS: tuple[Level, ...] = ("ok", "warning", "critical")
EVENTS = {"page_views": PageView, "sales": Sale, "refunds": Refund, "exposures": Participant, "goals": GoalEvent}
OVERDUE = 10 * 60  # seconds for which an event was passed over by refreshes
# These reasons point to a mistake in the set-up, once they are common. Crawlers and staff are merely left out.
SUSPECTS = {
    LeftOut.Reason.BAD_TOKEN: "Check that every server has the same secret key, and that no cache keeps ranked pages.",
    LeftOut.Reason.TOO_FAST: "Check that ENDCAP_TRUSTED_PROXIES lists your CDN, or its visitors share one limit.",
    LeftOut.Reason.NO_COOKIE: "Check that the proxy or CDN passes cookies both ways.",
    LeftOut.Reason.MALFORMED: "Check that the proxy passes request bodies, and any code that sends its own events.",
}
COMMON_COUNT, COMMON_SHARE = 100, 0.25  # of the page views that were counted


class Problem(NamedTuple):
    level: Level
    name: str
    text: str


@dataclass
class Report:
    snapshot: int | None = None
    snapshot_age_seconds: float | None = None
    backlog: dict[str, int] = field(default_factory=dict)
    # Today's and yesterday's, so that midnight does not clear them.
    page_views: int | None = None
    rejections: dict[str, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    @property
    def level(self) -> Level:
        return max((problem.level for problem in self.problems), key=LEVELS.index, default="ok")


def report() -> Report:
    try:
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes("ranker")):
            return Report(problems=[Problem("critical", "migrations", "The tables are out of date. Run migrate.")])
        return _read()
    except (DatabaseError, InterfaceError) as error:
        cause = " ".join(str(error).split())
        return Report(problems=[Problem("critical", "database", f"The database cannot be read: {cause}")])


def _read() -> Report:
    head, now = Head.read(), time.time()
    since = date_of(now) - timedelta(1)
    refused = dict(LeftOut.objects.filter(day__gte=since).values_list("reason").annotate(Sum("beacons")))
    found = Report(
        snapshot=head.snapshot or None,
        snapshot_age_seconds=None if head.refreshed_at is None else round(max(0, now - head.refreshed_at), 1),
        backlog={name: model._default_manager.filter(pending=True).count() for name, model in EVENTS.items()},
        page_views=DailyTotal.objects.filter(day__gte=since).aggregate(n=Sum("page_views"))["n"] or 0,
        rejections={reason: refused.get(reason, 0) for reason in LeftOut.Reason.values},
    )
    found.problems = [*_alarms(head), *_damage(head), *_backlog(found, head), *_rejections(found)]
    return found


def _alarms(head: Head) -> Iterator[Problem]:
    """The dashboard's own, so that merchandisers and engineers are told the same."""
    for alarm in health.alarms(head):
        if alarm.name == "stale":
            yield Problem("critical", alarm.name, f"{alarm.title}. Check Celery's worker, beat and broker.")
        else:
            yield Problem("warning", alarm.name, f"{alarm.title}.")


def _damage(head: Head) -> Iterator[Problem]:
    try:
        Snapshot.load(head.snapshot)
    except (arrays.Unreadable, StoredSnapshot.DoesNotExist):
        yield Problem("critical", "damaged", f"Snapshot {head.snapshot} is damaged. The next refresh replaces it.")
    if count := len(Figures.load().impossible):
        text = f"The counts of {words.counted(count, 'product')} cannot be true. refresh_ranking names them."
        yield Problem("warning", "impossible", text)


def _backlog(found: Report, head: Head) -> Iterator[Problem]:
    if found.backlog["page_views"] > fold.MAX_BATCHES * fold_views.BATCH:
        yield Problem("critical", "backlog", "More page views are waiting than one refresh folds.")
    # Only these are stored at the time that they carry: a page view may be reported a day after it was served.
    before = (head.refreshed_at or 0) - OVERDUE
    if any(model._default_manager.filter(pending=True, at__lt=before).exists() for model in (Sale, GoalEvent)):
        yield Problem("critical", "backlog", "Refreshes are leaving sales or goals behind. See the worker's log.")


def _rejections(found: Report) -> Iterator[Problem]:
    counted = (found.page_views or 0) + found.backlog["page_views"]
    for reason, advice in SUSPECTS.items():
        if (count := found.rejections[reason]) >= max(COMMON_COUNT, COMMON_SHARE * counted):
            text = f"{count:,} beacons were refused as {reason.value}, beside {counted:,} page views. {advice}"
            yield Problem("warning", "rejections", text)
