"""Visitors who carry their own id, because a cookie of ours would not reach them."""

from urllib.parse import parse_qsl, urlencode

from django.http import HttpRequest

from ranker.headless.schemas import OWN_COOKIE
from ranker.tracking.visit import COOKIE, Visit, has_consent, visit_of


def receive(request: HttpRequest, visitor: str, memo: str = "") -> Visit:
    """Sending no id is giving no consent. Global Privacy Control and the consent hook can overrule one that is sent."""
    if visitor == OWN_COOKIE:
        return visit_of(request)
    consent = bool(visitor) and has_consent(request)
    visit = request.endcap_visit = Visit(request, consent, visitor if consent else None)  # type: ignore[attr-defined]
    if consent and memo:
        visit.cookies.update((name, value) for name, value in parse_qsl(memo) if name.startswith(f"{COOKIE}_"))
        request.COOKIES.update(visit.cookies)
    return visit


def take_memo(visit: Visit, visitor: str) -> str:
    """What would have been set as cookies, for the client to keep and send back."""
    visit.personal = True  # even with no experiment running, or a cache would keep that answer past its start
    if visitor == OWN_COOKIE or not visit.cookies:
        return ""
    memo = urlencode(visit.cookies)
    visit.cookies.clear()
    return memo
