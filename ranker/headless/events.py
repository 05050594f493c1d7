"""A batch of events, each stored or refused by itself."""

import time
from typing import Any

from django.http import HttpRequest

from ranker.headless import visitors
from ranker.headless.schemas import Events, Outcome
from ranker.tracking.beacon import record
from ranker.tracking.refusals import Reason, Refused, tally
from ranker.tracking.screening import screen

STORED = Outcome(status="stored")
NO_CONSENT = Outcome(status="refused", reason="no_consent", error="No visitor is given, or they have not consented.")


def store_events(request: HttpRequest, batch: Events) -> list[Outcome]:
    """Raises `Refused` only for a batch that should be sent again later."""
    visit = visitors.receive(request, batch.visitor)
    if not visit.consent:
        return [NO_CONSENT] * len(batch.events)
    try:
        visitor_id = screen(request, visit.id)
    except Refused as refusal:
        outcome = _refused(refusal)
        if refusal.reason == Reason.TOO_FAST:
            raise
        return [outcome] * len(batch.events)
    now = time.time()
    outcomes = [_store(visitor_id, event, now) for event in batch.events]
    tally.flush()
    return outcomes


def _store(visitor_id: str, event: Any, now: float) -> Outcome:
    try:
        record(visitor_id, event, now)
    except Refused as refusal:
        return _refused(refusal)
    return STORED


def _refused(refusal: Refused) -> Outcome:
    tally.add(refusal)
    return Outcome(status="refused", reason=refusal.reason.value, error=str(refusal))
