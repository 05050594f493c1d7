"""Figures and times as a merchandiser would say them."""

from datetime import datetime, time, timedelta

import numpy as np
from django.utils import dateformat, timezone

UNITS = ((86_400, "day"), (3_600, "hour"), (60, "minute"), (1, "second"))


def amount(value: float, digits: int = 2) -> str:
    """That many digits that matter, and every whole one."""
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return np.format_float_positional(round(value, 6), digits, fractional=False, trim="-")


def per_thousand(rate: float) -> str:
    return amount(1000 * rate)


def counted(count: float, noun: str, digits: int = 2) -> str:
    text = amount(count, digits)
    return f"{text} {noun}{'' if text == '1' else 's'}"


def belief(rate: float, worth: float, digits: int = 3) -> str:
    return f"about {counted(1000 * rate, 'sale', digits)} per 1,000 views, worth {counted(worth, 'view')}"


def chance(share: float) -> str:
    """Never rounds a possibility to nothing or to a certainty."""
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def local(moment: datetime) -> datetime:
    """In the shop's time zone, whichever one is active for the person asking."""
    return moment.astimezone(timezone.get_default_timezone())


def stored(moment: datetime) -> datetime:
    """As the database takes it, which is without a zone where a host has USE_TZ off."""
    return moment if timezone.is_aware(timezone.now()) else local(moment).replace(tzinfo=None)


def when(moment: datetime) -> str:
    moment = local(moment)
    day = "D j M" if moment.year == local(timezone.now()).year else "D j M Y"
    return dateformat.format(moment, day if moment.time() == time() else f"{day}, H:i")


def schedule(starts: datetime | None, ends: datetime | None) -> str:
    start = f"from {when(starts)}" if starts else ""
    if ends is None:
        return start or "until removed"
    ends = local(ends)
    end = f"through {when(ends - timedelta(days=1))}" if ends.time() == time() else f"until {when(ends)}"
    return f"{start} {end}".strip()


def span(seconds: float) -> str:
    size, unit = next((size, unit) for size, unit in UNITS if seconds >= 2 * size or size == 1)
    return counted(max(0, seconds) // size, unit)
