"""Where serving, tracking and the refresh meet experiments. What a page does not need is imported late."""

from typing import Any, NamedTuple

from ranker.experiments import events
from ranker.experiments.assignment import Choice, Roster, Trial
from ranker.experiments.events import exposure_write, goal_write, prune, record_goal
from ranker.experiments.events import recount as sales_changed
from ranker.tracking.visit import Visit

__all__ = [
    "Choice",
    "banner",
    "choose",
    "describe",
    "erase",
    "exposure_write",
    "goal_write",
    "load",
    "manual_order",
    "order_for",
    "prune",
    "record_goal",
    "refresh",
    "sales_changed",
]

load = Roster


class Banner(NamedTuple):
    html: str = ""  # with the token in it
    parts: dict[str, str] | None = None
    token: str = ""


def order_for(visit: Visit, roster: Roster, default: int) -> tuple[int, str]:
    """The visitor's order (a place in `rank.ORDERS`, or negative for a manual list), and its exposure token."""
    trial, variant, token = _in_place(visit, roster, "ranking")
    # Whoever is left out of a holdout gets the shop's usual order, not the held-back one.
    if trial is None or (trial.period is not None and not visit.consent and not roster.previewed(visit)):
        return default, ""
    return trial.variants[variant]["order"], token


def manual_order(roster: Roster, order: int) -> tuple[int, ...]:
    return roster.manual_orders.get(order, ())


def banner(visit: Visit, roster: Roster) -> Banner:
    trial, place, token = _in_place(visit, roster, "banner")
    if trial is None:
        return Banner()
    variant = trial.variants[place]
    html = variant["html"]
    if token:
        # Against no banner at all, every variant is counted by the same empty marker, or the split would be unfair.
        inside, after = (html, "") if trial.all_have_banners else ("", html)
        html = f'<div data-endcap-exposure="{token}">{inside}</div>{after}'
    return Banner(html, variant.get("parts"), token)


def choose(visit: Visit, roster: Roster, key: str) -> Choice:
    trial = roster.by_key.get(key)
    if trial is None:
        return Choice()
    preview = roster.previewed(visit)
    variant, token = (preview[1], "") if preview and preview[0] is trial else roster.assign(visit, trial)
    return Choice(trial.variants[variant]["name"], token)


def describe() -> dict[str, Any]:
    from ranker.experiments.publishing import describe

    return describe()


def refresh(now: float) -> None:
    from ranker.experiments.refresh import refresh

    refresh(now)


def erase(visitor: int) -> None:
    from ranker.experiments.fold import fold

    # Folding first lets the totals keep what the visitor did.
    fold(batches=1)
    events.erase(visitor)


def _in_place(visit: Visit, roster: Roster, kind: str) -> tuple[Trial | None, int, str]:
    """The experiment that has the homepage's banner or its order, with the visitor's variant and token."""
    preview = roster.previewed(visit)
    if preview and preview[0].kind == kind:
        return *preview, ""
    trial = roster.by_kind.get(kind)
    return (trial, *roster.assign(visit, trial)) if trial else (None, 0, "")
