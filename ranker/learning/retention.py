"""Bounds what is stored, and forgets visitors. The anonymous totals stay."""

import math
from datetime import date

from django.db import transaction
from django.db.models import QuerySet

from ranker.clock import day_of
from ranker.conf import conf
from ranker.db import delete_some
from ranker.experiments import hooks
from ranker.learning.fold import fold
from ranker.models import Arrival, DailyCount, Learning, LeftOut, PageView, Sale, StoredPlan, StoredSnapshot, Upload
from ranker.serving import cursor

DAILY_COUNT_DAYS = 400
GRACE = 5 * 60  # seconds beyond a cursor's life, for slow servers and clocks that differ


def prune(now: float) -> None:
    today = day_of(now)
    before = today - conf().retention_days
    with transaction.atomic():
        Learning.lock()
        # Nothing goes while it, or a sale that it might earn, is still to be folded.
        late = Sale.objects.filter(pending=True).order_by("id").values_list("day", flat=True).first()
        before = before if late is None else min(before, late - conf().retention_days)
        delete_some(PageView.objects.filter(day__lt=before, pending=False))
        last_sale = before + math.ceil(conf().attribution_days)
        linked = Sale.objects.filter(visitor__isnull=False, pending=False)
        # All the sales that share a view let go of it together, or the last of them would earn it again.
        _forget_view(linked.filter(day__lte=last_sale, view__isnull=False, viewed_day__lt=before))
        linked.filter(day__lt=before).update(visitor=None)
        delete_some(DailyCount.objects.filter(day__lt=date.fromordinal(today - DAILY_COUNT_DAYS)))
    LeftOut.objects.filter(day__lt=date.fromordinal(today - DAILY_COUNT_DAYS)).delete()
    Upload.delete_stale()
    hooks.prune(before)
    _prune_published(now - cursor.LIFETIME - GRACE)


def erase(visitor: int) -> None:
    # Folding first lets the totals keep what the visitor did.
    fold(batches=1)
    with transaction.atomic():
        Learning.lock()
        hooks.erase(visitor)  # while their sales are still theirs
        PageView.objects.filter(visitor=visitor).delete()
        sales = Sale.objects.filter(visitor=visitor)
        _forget_view(sales)
        sales.update(visitor=None)


def _forget_view(sales: QuerySet[Sale]) -> None:
    """A success keeps the time of its view, so that a refund can still take it back."""
    sales.filter(counted_success=False).update(view=None, viewed_at=None, viewed_day=None, clicked=False)
    sales.update(view=None)


def _prune_published(before: float) -> None:
    """Keeps the last one from before that time: it was still being served then."""
    if plan := StoredPlan.objects.filter(at__lt=before).order_by("-id").values_list("id", flat=True).first():
        StoredPlan.objects.filter(id__lt=plan).delete()
    if oldest := StoredSnapshot.objects.filter(at__lt=before).order_by("-id").values_list("id", "arrival").first():
        StoredSnapshot.objects.filter(id__lt=oldest[0]).delete()
        Arrival.objects.filter(id__lte=oldest[1]).delete()
