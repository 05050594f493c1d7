"""Experiments as JSON for the plan, which is all that a web process knows of them."""

from typing import Any

from django.db.models import OuterRef, Q, Subquery

from ranker.experiments import banner
from ranker.models import Experiment, Item, Period, RankingSettings, Variant
from ranker.serving.rank import ORDERS

Kind, Status = Experiment.Kind, Experiment.Status


def describe() -> dict[str, Any]:
    """Drafts are in it for their previews, and a named experiment for as long as code may ask for it."""
    newest = Period.objects.filter(experiment=OuterRef("pk")).order_by("-number")
    experiments = list(
        Experiment.objects.filter(~Q(status=Status.ENDED) | Q(kept__isnull=False) | Q(kind=Kind.NAMED))
        .annotate(period=Subquery(newest.values("number")[:1]), shares=Subquery(newest.values("shares")[:1]))
        .prefetch_related("variants")
        .order_by("id")
    )
    suspended = any(each.kind == Kind.RANKING for each in experiments) and ranking_is_switched_off()
    return {
        "trials": [_trial(each) for each in experiments if not (suspended and each.kind == Kind.RANKING)],
        "goals": sorted({each.goal for each in experiments if each.status in (Status.RUNNING, Status.PAUSED)} - {""}),
    }


def ranking_is_switched_off() -> bool:
    """The switch to bestsellers is for emergencies, so it overrules experiments too."""
    return RankingSettings.read().order == RankingSettings.Order.BESTSELLERS


def skus_of(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, text.splitlines()))))


def items_by_sku(skus: list[str]) -> dict[str, int]:
    return dict(Item.objects.filter(sku__in=skus, removed=False).values_list("sku", "id"))


def served_by_plan(experiment: Experiment) -> bool:
    """Whether a kept winner is served from here. A kept standard order lives in the ranking settings instead."""
    if experiment.kept is None:
        return False
    return experiment.kind != Kind.RANKING or experiment.variants.all()[experiment.kept].order == Variant.Order.MANUAL


def _trial(experiment: Any) -> dict[str, Any]:
    running = experiment.status == Status.RUNNING
    return {
        "key": experiment.key,
        "kind": experiment.kind,
        "salt": experiment.salt,
        "kept": experiment.kept if served_by_plan(experiment) else None,
        "period": experiment.period if running else None,
        "shares": (running and experiment.shares) or [],
        "variants": [_variant(experiment.kind, variant) for variant in experiment.variants.all()],
    }


def _variant(kind: str, variant: Variant) -> dict[str, Any]:
    data: dict[str, Any] = {"name": variant.name}
    if kind == Kind.BANNER:
        data |= {"html": str(banner.render(variant)), "parts": banner.parts(variant)}
    elif kind == Kind.RANKING and variant.order == Variant.Order.MANUAL:
        skus = skus_of(variant.skus)
        items = items_by_sku(skus)
        data |= {"order": -variant.id, "items": [items[sku] for sku in skus if sku in items]}
    elif kind == Kind.RANKING:
        data["order"] = ORDERS.index(variant.order)
    return data
