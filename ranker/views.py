import logging

from django.db import DatabaseError, InterfaceError, transaction
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from ranker.serving.live import NotReady
from ranker.tracking import beacon as beacons
from ranker.tracking.refusals import Reason, Refused, tally
from ranker.tracking.screening import screen
from ranker.tracking.visit import visit_of

log = logging.getLogger(__name__)


@csrf_exempt  # the token is signed for the visitor's own cookie, which does the same job
@transaction.non_atomic_requests
@require_POST
def beacon(request: HttpRequest) -> HttpResponse:
    """Answers 200 only after the events are committed."""
    visit = visit_of(request)
    if not visit.consent:
        return _text("")
    try:
        visitor_id = screen(request, visit.id)
        body = request.read(beacons.MAX_BYTES + 1)
        if len(body) > beacons.MAX_BYTES:
            raise Refused(Reason.MALFORMED, f"A beacon may hold {beacons.MAX_BYTES:,} bytes.")
        refused = next(filter(None, beacons.record_all(visitor_id, beacons.read_events(body))), None)
    except Refused as refusal:
        tally.add(refusal)
        return _text(str(refusal), refusal.status)
    except (DatabaseError, InterfaceError, NotReady) as error:
        log.warning("A beacon could not be stored: %r", error)
        return _text("Not stored; send it again.", 503)
    return _text(str(refused), refused.status) if refused else _text("")


def _text(body: str, status: int = 200) -> HttpResponse:
    return HttpResponse(body, "text/plain; charset=utf-8", status)
