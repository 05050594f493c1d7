"""Reads what the browser script reports, and stores it.

A page view is reported several times, each time in full. Reports merge, so their number and order do not matter.
"""

import json
import time
from typing import Any

from ranker.clock import day_of
from ranker.db import Statement, execute_all
from ranker.experiments import hooks
from ranker.serving.live import live
from ranker.signing import BadSignature
from ranker.stats.types import DAY
from ranker.tracking.refusals import Reason, Refused, tally
from ranker.tracking.slate import LIFETIME, read_slate
from ranker.tracking.turns import turn
from ranker.tracking.visit import visitor_number

MAX_BYTES = 64 * 1024  # also the most that browsers will queue
MAX_EVENTS = 50

# Time stops at the first click. A report that adds nothing writes nothing.
MERGE = """
    INSERT INTO ranker_pageview AS stored
        (visitor, page, at, day, on_category, first_slot, slate, seen, clicked, seconds)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
    ON CONFLICT (visitor, page) DO UPDATE SET
        seen = stored.seen | excluded.seen,
        clicked = stored.clicked | excluded.clicked,
        seconds = CASE WHEN {longer} THEN excluded.seconds ELSE stored.seconds END,
        revision = stored.revision + 1,
        pending = true
    WHERE (excluded.seen & ~stored.seen) <> 0 OR (excluded.clicked & ~stored.clicked) <> 0 OR ({longer})
""".format(longer="stored.clicked = 0 AND excluded.seconds > COALESCE(stored.seconds, -1)")


def read_events(body: bytes) -> list[Any]:
    try:
        events = json.loads(body)["events"]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise Refused(Reason.MALFORMED, 'Expected JSON such as {"events": [...]}.') from None
    if not isinstance(events, list) or len(events) > MAX_EVENTS:
        raise Refused(Reason.MALFORMED, f"events must be a list of at most {MAX_EVENTS}.")
    return events


def record_all(visitor_id: str, events: list[Any]) -> list[Refused | None]:
    """Stores each event that counts, whatever becomes of the others, and says why any did not."""
    now = time.time()
    writes: list[Statement | None] = []
    refusals: list[Refused | None] = []
    for event in events:
        try:
            writes.append(_write_for(visitor_id, event, now))
        except Refused as refusal:
            tally.add(refusal)
            refusals.append(refusal)
        else:
            refusals.append(None)
    if statements := [write for write in writes if write]:
        with turn:
            execute_all(statements)
    tally.flush()
    return refusals


def _write_for(visitor_id: str, event: Any, now: float) -> Statement | None:
    """What stores one event: a page view, or an experiment's exposure or goal. Raises `Refused`."""
    if isinstance(event, dict) and isinstance(goal := event.get("goal"), str):
        return hooks.goal_write(visitor_number(visitor_id), goal, live.current(now).plan.experiments, now)
    token = event.get("token", event.get("exposure")) if isinstance(event, dict) else None
    if not isinstance(token, str):
        raise Refused(Reason.MALFORMED, "An event needs a token, an exposure or a goal.")
    seconds = _seconds(event.get("seconds"))
    try:
        if "token" not in event:
            return hooks.exposure_write(visitor_id, token, seconds, now)
        slate = read_slate(visitor_id, token)
    except BadSignature:
        raise Refused(Reason.BAD_TOKEN) from None
    if now - slate.at > LIFETIME:
        raise Refused(Reason.EXPIRED)
    clicked = _bits(event, "clicked", slate.size)
    if not (seen := _bits(event, "seen", slate.size) | clicked):
        return None
    page = (slate.page, slate.at, day_of(slate.at), slate.on_category, slate.first_slot, slate.items)
    return MERGE, (visitor_number(visitor_id), *page, seen, clicked, seconds)


def _bits(event: dict[str, Any], name: str, size: int) -> int:
    places = event.get(name, [])
    if not isinstance(places, list) or not all(type(place) is int and 0 <= place < size for place in places):
        raise Refused(Reason.MALFORMED, f"{name} must list places on the page, from 0 to {size - 1}.")
    return sum(1 << place for place in set(places))


def _seconds(value: Any) -> float | None:
    if value is None:
        return None
    if type(value) not in (int, float) or not value >= 0:
        raise Refused(Reason.MALFORMED, "seconds must be a number, 0 or more.")
    return float(min(value, DAY))
