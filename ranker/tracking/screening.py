"""Tells shoppers from the traffic that must count for nothing."""

import re
from functools import cache, lru_cache

from django.http import HttpRequest

from ranker.tracking.limits import within_limits
from ranker.tracking.refusals import Reason, Refused

MAX_USER_AGENT = 500


def screen(request: HttpRequest, visitor_id: str | None) -> str:
    """Returns the shopper's id, or raises `Refused`."""
    meta = request.META
    if is_crawler(meta.get("HTTP_USER_AGENT", "")[:MAX_USER_AGENT]):
        raise Refused(Reason.CRAWLER)
    if "prefetch" in meta.get("HTTP_SEC_PURPOSE", meta.get("HTTP_PURPOSE", "")):
        raise Refused(Reason.PREFETCH)
    if visitor_id is None:
        raise Refused(Reason.NO_COOKIE)
    if not within_limits(request, visitor_id):
        raise Refused(Reason.TOO_FAST)
    if is_staff(request):
        raise Refused(Reason.STAFF)
    return visitor_id


def is_staff(request: HttpRequest) -> bool:
    return bool(getattr(getattr(request, "user", None), "is_staff", False))


@lru_cache(maxsize=4_096)
def is_crawler(user_agent: str) -> bool:
    return any(pattern.search(user_agent) for pattern in _patterns())


@cache
def _patterns() -> list[re.Pattern[str]]:
    # Imported late: the list takes a while to load, and only beacons need it.
    from crawleruseragents import CRAWLER_USER_AGENTS_DATA

    # Separate patterns can each skip ahead to their literal prefix, which one large alternation cannot.
    return [re.compile(crawler["pattern"]) for crawler in CRAWLER_USER_AGENTS_DATA]
