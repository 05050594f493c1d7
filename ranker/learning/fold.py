"""Folds events into counts exactly once.

A batch's counts, evidence and marks commit together under one lock, so it is safe to run twice, at once, or to kill.
"""

import logging

from django.db import transaction

from ranker import arrays
from ranker.db import batch_size, chunks, taking_turns
from ranker.learning import fold_sales, fold_views
from ranker.learning.ledger import Ledger
from ranker.learning.page_views import PageViews
from ranker.models import Learning, PageView, Sale
from ranker.stats.evidence import Evidence

log = logging.getLogger(__name__)

MAX_BATCHES = 100  # so that a snapshot is published now and then, even while a backlog is worked off


def fold(batches: int = MAX_BATCHES) -> Evidence:
    evidence, revision = Evidence(), -1
    for _ in taking_turns(range(batches)):
        with transaction.atomic():
            learning = Learning.lock()
            if learning.revision != revision:
                evidence = read_evidence(learning)
            ledger = Ledger()
            views, changed = fold_views.fold_views(evidence, ledger)
            sales = fold_sales.fold_sales(evidence, ledger, changed)
            ledger.write()
            if views or sales:
                learning.revision += 1
                learning.evidence = arrays.pack(evidence.to_arrays(), compress=True)
                learning.save()
        revision = learning.revision
        if views < batch_size(fold_views.BATCH) and sales < fold_sales.BATCH:
            break
    return evidence


def read_evidence(learning: Learning) -> Evidence:
    if not learning.revision:
        return Evidence()
    try:
        return Evidence.from_arrays(arrays.unpack(learning.evidence))
    except (ValueError, KeyError) as error:
        log.error("The model's evidence is damaged, and is rebuilt from the retained page views: %s", error)
        return _replay()


def _replay() -> Evidence:
    evidence = Evidence()
    counted = PageView.objects.filter(counted_weight__isnull=False).order_by("id")
    for ids in chunks(list(counted.values_list("id", flat=True)), fold_views.BATCH):
        views = PageViews.read(counted.filter(id__range=(ids[0], ids[-1])))
        rows, seen = views.for_model(views.cards(views.counted_seen, views.counted_clicked), views.counted_seconds)
        evidence.add_views(seen, views.counted_weight[rows])
    evidence.add_successes(fold_sales.successes(Sale.objects.filter(view__in=counted.values("id")).iterator()))
    return evidence
