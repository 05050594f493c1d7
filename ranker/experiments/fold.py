"""Folds participants into their periods' counts, exactly once.

As in the ranking's fold, a visitor's outcome is worked out afresh and only the difference is counted. So a refund, a
late report and a repeated one all end the same.
"""

import math
from collections import defaultdict
from typing import Any

from django.db import transaction
from django.db.models import Q

from ranker.db import execute_rows, taking_turns
from ranker.experiments import events, periods
from ranker.models import Experiment, GoalEvent, Learning, Participant, Period, Sale
from ranker.stats.mixture import bin_of

BATCH = 10_000
MAX_BATCHES = 100

# A report that revised the row while it was being folded leaves it pending.
MARK = """
    UPDATE ranker_participant SET
        counted_bin = v.bin, counted_converted = v.converted, counted_revenue = v.revenue,
        pending = (ranker_participant.revision <> v.revision)
    FROM {rows} WHERE ranker_participant.id = v.id
"""
MARK_COLUMNS = {"id": "bigint", "revision": "integer", "bin": "integer", "converted": "boolean", "revenue": "bigint"}
READ = "id experiment_id visitor period variant at seconds revision counted_bin counted_converted counted_revenue"


def fold(batches: int = MAX_BATCHES) -> None:
    for _ in taking_turns(range(batches)):
        with transaction.atomic():
            # The lock that sales are folded under, so that none is seen half settled.
            Learning.lock()
            size = max(_fold_goals(), _fold_participants())
        if size < BATCH:
            return


def _fold_goals() -> int:
    goals = dict(GoalEvent.objects.filter(pending=True).order_by("id").values_list("id", "visitor")[:BATCH])
    events.recount(set(goals.values()))
    GoalEvent.objects.filter(id__in=goals).update(pending=False)
    return len(goals)


def _fold_participants() -> int:
    rows = list(Participant.objects.filter(pending=True).order_by("id").values_list(*READ.split(), named=True)[:BATCH])
    if not rows:
        return 0
    outcomes = _Outcomes(rows)
    touched = _periods(rows)
    bins = bin_of([math.nan if row.seconds is None else row.seconds for row in rows]).tolist()
    marks = []
    for row, time_bin in zip(rows, bins, strict=True):
        state = (time_bin, *outcomes.of(row))
        # A database restored from a backup may lack a period that visitors' cookies name.
        if period := touched.get((row.experiment_id, row.period)):
            if row.counted_bin is not None:
                periods.count(period, row.variant, row.counted_bin, row.counted_converted, row.counted_revenue, -1)
            periods.count(period, row.variant, *state)
        marks.append((row.id, row.revision, *state))
    for period in touched.values():
        period.save(update_fields=["totals", "times"])
    stopped = Experiment.objects.filter(id__in=outcomes.rules).exclude(status=Experiment.Status.RUNNING)
    stopped.update(verdict="")  # so that the refresh writes it anew
    columns = zip(MARK_COLUMNS.items(), zip(*marks, strict=True), strict=True)
    execute_rows(MARK, {name: (kind, values) for (name, kind), values in columns})
    return len(rows)


def _periods(rows: list[Any]) -> dict[tuple[int, int], Period]:
    numbers = defaultdict(set)
    for row in rows:
        numbers[row.experiment_id].add(row.period)
    wanted = Q(*(Q(experiment=key, number__in=some) for key, some in numbers.items()), _connector=Q.OR)
    return {(period.experiment_id, period.number): period for period in Period.objects.filter(wanted)}


class _Outcomes:
    """What some participants did between first seeing their variant and the end of the experiment."""

    def __init__(self, rows: list[Any]) -> None:
        visitors = {row.visitor for row in rows}
        experiments = Experiment.objects.filter(id__in={row.experiment_id for row in rows})
        self.rules = {
            each.id: (each.goal, each.ended_at.timestamp() if each.ended_at else math.inf) for each in experiments
        }
        # By visitor and goal, where a purchase is the goal "": when, and net revenue.
        self.done: dict[tuple[int | None, str], list[tuple[float, int]]] = defaultdict(list)
        standing = Sale.objects.filter(visitor__in=visitors, counted_units__gt=0)
        for visitor, at, revenue in standing.values_list("visitor", "at", "counted_revenue"):
            self.done[visitor, ""].append((at, int(revenue * periods.THOUSANDTHS)))
        for visitor, name, at in GoalEvent.objects.filter(visitor__in=visitors).values_list("visitor", "name", "at"):
            self.done[visitor, name].append((at, 0))

    def of(self, row: Any) -> tuple[bool, int]:
        goal, end = self.rules[row.experiment_id]
        amounts = [amount for at, amount in self.done.get((row.visitor, goal), ()) if row.at <= at <= end]
        return bool(amounts), min(sum(amounts), 2**63 - 1)
