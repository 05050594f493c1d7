"""Stores who saw their variant and who reached a goal, and forgets them again."""

from collections.abc import Iterable

from django.db.models import F
from django.utils.text import slugify

from ranker import signing
from ranker.clock import day_of
from ranker.db import IN_LIMIT, Statement, chunks, delete_some, execute_all
from ranker.experiments.assignment import TOKEN, Roster, countable
from ranker.models import GoalEvent, Participant
from ranker.tracking.refusals import Reason, Refused
from ranker.tracking.slate import LIFETIME
from ranker.tracking.visit import visitor_number

# A visitor is one row, about the first page that they saw their variant on. Any other report writes nothing.
EXPOSE = """
    INSERT INTO ranker_participant AS stored (experiment_id, visitor, period, variant, at, day, seconds)
    SELECT id, %s, %s, %s, %s, %s, CAST(%s AS float8) FROM ranker_experiment
    WHERE salt = %s AND status IN ('running', 'paused')
    ON CONFLICT (visitor, experiment_id) DO UPDATE SET
        at = excluded.at, seconds = excluded.seconds, revision = stored.revision + 1, pending = true
    WHERE excluded.variant = stored.variant AND (
        excluded.at < stored.at OR excluded.at = stored.at AND excluded.seconds > COALESCE(stored.seconds, -1)
    )
"""
GOAL = "INSERT INTO ranker_goalevent (visitor, name, at, day, pending) VALUES (%s, %s, %s, %s, true)"


def exposure_write(visitor_id: str, token: str, seconds: float | None, now: float) -> Statement | None:
    """Raises `Refused` or `BadSignature` for a token that does not count."""
    salt, period, variant, assigned_at, at = TOKEN.unpack(signing.unsign("exposure", token, visitor_id))
    if now - at > LIFETIME:
        raise Refused(Reason.EXPIRED)
    if not countable(assigned_at, now):
        return None
    return EXPOSE, (visitor_number(visitor_id), period, variant, at, day_of(at), seconds, salt)


def goal_name(text: str) -> str:
    """Admin and code may spell it differently: "Sign up", "sign_up" and "sign-up" are one goal."""
    return slugify(text.replace("_", " "), allow_unicode=True)


def goal_write(visitor: int | None, name: str, roster: Roster, now: float) -> Statement | None:
    """None unless an experiment is waiting for this goal. A repeat adds a row, but a visitor converts once."""
    name = goal_name(name)
    return (GOAL, (visitor, name, now, day_of(now))) if visitor is not None and name in roster.goals else None


def record_goal(visitor: int | None, name: str, roster: Roster, now: float) -> bool:
    """Whether anything was stored."""
    if write := goal_write(visitor, name, roster, now):
        execute_all([write])
    return bool(write)


def recount(visitors: Iterable[int]) -> None:
    """Has the next fold look again at visitors whose sales or goals have changed."""
    for some in chunks(list(visitors), IN_LIMIT):
        Participant.objects.filter(visitor__in=some).update(pending=True, revision=F("revision") + 1)


def erase(visitor: int) -> None:
    for model in (Participant, GoalEvent):
        model.objects.filter(visitor=visitor).delete()


def prune(before_day: int) -> None:
    for model in (Participant, GoalEvent):
        delete_some(model.objects.filter(day__lt=before_day, pending=False))
