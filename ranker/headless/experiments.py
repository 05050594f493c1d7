"""Named variants, the banner and goals, for a front end that Django does not render."""

import time

from django.http import HttpRequest

from ranker.experiments import hooks
from ranker.headless import schemas, visitors
from ranker.serving.live import live
from ranker.tracking.visit import visitor_number


def variant(request: HttpRequest, query: schemas.VariantQuery) -> schemas.ChosenVariant:
    roster = live.current(time.time()).plan.experiments
    visit = visitors.receive(request, query.visitor, query.memo)
    choice = hooks.choose(visit, roster, query.key)
    memo = visitors.take_memo(visit, query.visitor)
    return schemas.ChosenVariant(name=choice.name, exposure=choice.token or None, memo=memo or None)


def banner(request: HttpRequest, query: schemas.VisitorQuery) -> schemas.ChosenBanner:
    roster = live.current(time.time()).plan.experiments
    visit = visitors.receive(request, query.visitor, query.memo)
    html, parts, token = hooks.banner(visit, roster)
    memo = visitors.take_memo(visit, query.visitor)
    shown = schemas.BannerParts(**parts) if parts else None
    return schemas.ChosenBanner(html=html, banner=shown, exposure=token or None, memo=memo or None)


def store_goal(goal: schemas.Goal) -> bool:
    now = time.time()
    return hooks.record_goal(visitor_number(goal.visitor), goal.name, live.current(now).plan.experiments, now)
