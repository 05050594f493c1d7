"""The experiments' part of a refresh: count, open a new period where one is due, and store the verdicts."""

import numpy as np
from django.db import transaction
from django.db.models import Q

from ranker.clock import day_of
from ranker.experiments import periods, wording
from ranker.experiments.analysis import Analysis, Study
from ranker.experiments.fold import fold
from ranker.models import Experiment, Learning
from ranker.stats.ab.posterior import thompson_shares
from ranker.stats.ab.tally import Tally
from ranker.stats.types import Floats

# A Thompson split is revised often while little is known, and then ever less often, down to once a day.
MIN_PERIOD_SECONDS = 10 * 60
PERIOD_OF_AGE = 0.1
MIN_PERIOD_VISITORS = 50


def refresh(now: float) -> None:
    fold()
    # A running experiment is always looked at; any other when the fold has wiped its verdict.
    due = Experiment.objects.filter(Q(status=Experiment.Status.RUNNING) | Q(verdict="", started_at__isnull=False))
    for key in list(due.values_list("id", flat=True)):
        with transaction.atomic():
            Learning.lock()
            if experiment := Experiment.objects.filter(id=key).prefetch_related("variants").first():
                update(experiment, now)


def update(experiment: Experiment, now: float) -> None:
    """Call it with `Learning` locked."""
    study = periods.study_of(experiment, now)
    if experiment.status == Experiment.Status.RUNNING and _period_is_over(experiment, study, now):
        number = len(study.period_starts)
        periods.open_period(
            experiment, number, next_shares(experiment, study.recent), max(now, study.period_starts[-1])
        )
    visitors, verdict = int(study.tally.visitors.sum()), wording.verdict(Analysis(study))
    if (visitors, verdict) != (experiment.visitors, experiment.verdict):
        Experiment.objects.filter(id=experiment.id).update(visitors=visitors, verdict=verdict)


def next_shares(experiment: Experiment, tally: Tally | None = None, rng: np.random.Generator | None = None) -> Floats:
    shares = np.array([variant.share for variant in experiment.variants.all()], float)
    if experiment.allocation == Experiment.Allocation.FIXED:
        return shares / shares.sum()
    priors = periods.priors_of(experiment)
    if tally is None and priors is None:
        return np.full(len(shares), 1 / len(shares))
    return thompson_shares(tally or Tally.of(0 * shares, 0 * shares), priors, np.random.default_rng(rng))


def _period_is_over(experiment: Experiment, study: Study, now: float) -> bool:
    first, last, visitors = study.period_starts[0], study.period_starts[-1], study.tally.visitors[-1].sum()
    if visitors and day_of(now) > day_of(last):
        return True
    if experiment.allocation == Experiment.Allocation.FIXED:
        return not np.allclose(next_shares(experiment), study.tally.shares[-1])
    return visitors >= MIN_PERIOD_VISITORS and now - last >= max(MIN_PERIOD_SECONDS, PERIOD_OF_AGE * (now - first))
