"""A batch of events, each stored or refused by itself."""

from django.http import HttpRequest

from ranker.headless import visitors
from ranker.headless.schemas import Events, Outcome
from ranker.tracking.beacon import record_all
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
        tally.add(refusal)
        if refusal.reason == Reason.TOO_FAST:
            raise
        return [_outcome(refusal)] * len(batch.events)
    return [_outcome(refusal) for refusal in record_all(visitor_id, batch.events)]


def _outcome(refusal: Refused | None) -> Outcome:
    return Outcome(status="refused", reason=refusal.reason.value, error=str(refusal)) if refusal else STORED
