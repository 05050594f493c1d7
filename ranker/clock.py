"""Events carry Unix time, and are counted by the shop's own calendar day."""

from datetime import date, datetime

from django.utils.timezone import get_default_timezone


def day_of(at: float) -> int:
    """The day as an ordinal, which `date.fromordinal` reads."""
    return date_of(at).toordinal()


def date_of(at: float) -> date:
    return datetime.fromtimestamp(at, get_default_timezone()).date()
