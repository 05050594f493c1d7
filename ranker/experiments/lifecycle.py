"""What a merchandiser does to an experiment. Each step reaches every web process within about a second."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import slugify

from ranker.experiments import periods, publishing, refresh
from ranker.experiments.assignment import MAX_RUNNING
from ranker.models import Experiment, Learning, RankingSettings, Variant
from ranker.serving.plan import publish_on_commit
from ranker.stats.ab.tally import MAX_VARIANTS

Kind, Status = Experiment.Kind, Experiment.Status

HOLDOUT_PERCENT = 20
HOLDOUT_ORDERS = {"bestsellers": "Bestsellers", "own": "Own order"}


class NotNow(Exception):
    """Says why a step cannot be taken."""


def start(experiment: Experiment) -> None:
    """Also resumes a paused one."""
    with _changing(experiment, "started", Status.DRAFT, Status.PAUSED):
        _check_can_run(experiment)
        if experiment.status == Status.DRAFT:
            experiment.started_at = timezone.now()
            periods.open_period(experiment, 0, refresh.next_shares(experiment), experiment.started_at.timestamp())
        experiment.status = Status.RUNNING


def pause(experiment: Experiment) -> None:
    with _changing(experiment, "paused", Status.RUNNING):
        experiment.status = Status.PAUSED


def end(experiment: Experiment) -> None:
    with _changing(experiment, "ended", Status.RUNNING, Status.PAUSED):
        experiment.status, experiment.ended_at = Status.ENDED, timezone.now()


def keep(experiment: Experiment, place: int | None) -> None:
    """Ends the experiment and gives everyone that variant, or with None stops doing so."""
    with _changing(experiment, "given a winner", Status.RUNNING, Status.PAUSED, Status.ENDED):
        variants = list(experiment.variants.all())
        if place is not None and not 0 <= place < len(variants):
            raise NotNow("Choose one of the experiment's variants.")
        if place is not None and experiment.kind != Kind.NAMED:
            Experiment.objects.filter(kind=experiment.kind).update(kept=None)
        if place is not None and experiment.kind == Kind.RANKING:
            _use_order(variants[place].order)
        experiment.status, experiment.kept = Status.ENDED, place
        experiment.ended_at = experiment.ended_at or timezone.now()


def edited(experiment: Experiment) -> None:
    """Publishes an edit, new fixed shares included, without waiting for a refresh."""
    with _changing(experiment, "edited", *Status):
        pass


@transaction.atomic
def delete(experiments: QuerySet[Experiment]) -> None:
    Learning.lock()
    experiments.delete()
    publish_on_commit()


@transaction.atomic
def start_holdout(order: str = "bestsellers", percent: int = HOLDOUT_PERCENT) -> Experiment:
    """Holds some visitors back on a plain order, to measure what the ranking adds."""
    Learning.lock()
    name = f"Holdout: Endcap against {HOLDOUT_ORDERS[order].lower()}"
    experiment = Experiment.objects.create(name=name, key=free_key("holdout"), kind=Kind.RANKING)
    experiment.variants.create(name=HOLDOUT_ORDERS[order], order=order, share=percent)
    experiment.variants.create(name="Endcap", order=Variant.Order.RANKED, share=100 - percent)
    start(experiment)
    return experiment


def free_key(name: str) -> str:
    stem = slugify(name)[:90] or "experiment"
    taken = set(Experiment.objects.filter(key__startswith=stem).values_list("key", flat=True))
    return next(key for key in (stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 2))) if key not in taken)


@contextmanager
def _changing(experiment: Experiment, done: str, *allowed: str) -> Iterator[None]:
    """Under the fold's lock and from the stored state, so that two clicks, or a click and a refresh, take turns."""
    with transaction.atomic():
        Learning.lock()
        experiment.refresh_from_db()
        if experiment.status not in allowed:
            state = "a draft" if experiment.status == Status.DRAFT else experiment.status
            raise NotNow(f"“{experiment}” cannot be {done}, because it is {state}.")
        yield
        experiment.save()
        if experiment.started_at:
            refresh.update(experiment, time.time())
        publish_on_commit()


def _check_can_run(experiment: Experiment) -> None:
    if not 2 <= experiment.variants.count() <= MAX_VARIANTS:
        raise NotNow(f"An experiment needs 2 to {MAX_VARIANTS} variants.")
    running = Experiment.objects.filter(status=Status.RUNNING)
    if experiment.kind != Kind.NAMED and (rival := running.filter(kind=experiment.kind).first()):
        what = "banner" if experiment.kind == Kind.BANNER else "order of products"
        raise NotNow(f"“{rival}” is already testing the {what}. Pause or end it first.")
    if running.count() >= MAX_RUNNING:
        raise NotNow(f"{MAX_RUNNING} experiments are running, which is the limit. End one first.")
    if experiment.kind == Kind.RANKING and publishing.ranking_is_switched_off():
        raise NotNow("The ranking settings show bestsellers to everyone. Switch the ranking back on first.")


def _use_order(order: str) -> None:
    """A standard order goes into the settings, so that there is one place to see and change it."""
    if order != Variant.Order.MANUAL:
        settings = RankingSettings.lock()
        settings.order = order
        settings.save()
