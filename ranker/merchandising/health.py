"""What is wrong, or unusual, about the ranking right now."""

import time
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Count, Sum

from ranker.clock import date_of
from ranker.conf import conf
from ranker.merchandising import words
from ranker.models import DailyTotal, Head, PageView, Sale
from ranker.stats.types import DAY

STALE_REFRESHES = 5
LEAST_STALE = 120.0  # seconds
LEAST_SILENCE = 30 * 60.0
# Silence is alarming once it is this many times the usual gap. It is wide, since nights are quieter than days.
VIEW_GAPS, SALE_GAPS = 200, 20


class Alarm(NamedTuple):
    name: str
    title: str
    text: str


def alarms(head: Head) -> list[Alarm]:
    now = time.time()
    return [alarm for alarm in (_stale(head, now), _silent(now)) if alarm]


def _stale(head: Head, now: float) -> Alarm | None:
    advice = "Rules still work, but new sales and priors are not being used. Ask an engineer to check Celery."
    if head.refreshed_at is None:
        return Alarm("stale", "The ranking has never been refreshed", advice)
    if now - head.refreshed_at > max(LEAST_STALE, STALE_REFRESHES * conf().refresh_seconds):
        return Alarm("stale", f"The ranking is stale: last refreshed {words.span(now - head.refreshed_at)} ago", advice)
    return None


def _silent(now: float) -> Alarm | None:
    advice = "If the shop has visitors, ask an engineer to check the tracking script. Staff and robots never count."
    viewed = max(PageView.objects.order_by("-id").values_list("at", flat=True)[:100], default=None)
    if viewed is None:
        if DailyTotal.objects.filter(page_views__gt=0).exists():
            return Alarm("silent", "Tracking has gone silent: no shopper has been counted lately", advice)
        return Alarm("silent", "No shopper has been counted yet", advice)
    if now - viewed > min(DAY, _patience("page_views", viewed, VIEW_GAPS)):
        return Alarm("silent", f"Tracking has gone silent: no shopper counted for {words.span(now - viewed)}", advice)
    sold = max(Sale.objects.order_by("-id").values_list("at", flat=True)[:100], default=None)
    if sold is not None and now - sold > max(DAY / 2, _patience("units", sold, SALE_GAPS)):
        text = "Shoppers are still being counted. If orders are coming in, ask an engineer to check the checkout."
        return Alarm("silent", f"No sale has been recorded for {words.span(now - sold)}", text)
    return None


def _patience(column: str, last: float, gaps: int) -> float:
    """Seconds, from how busy the shop was in the week up to the last event."""
    day = date_of(last)
    week = DailyTotal.objects.filter(day__range=(day - timedelta(6), day)).aggregate(n=Sum(column), days=Count("day"))
    return max(LEAST_SILENCE, gaps * DAY * max(1, week["days"]) / max(1, week["n"] or 0))
