"""Tags and filters for the workbench's templates."""

import re
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.conf import settings
from django.urls import NoReverseMatch, reverse
from django.utils import timezone

from ranker.conf import conf
from ranker.merchandising import health, words
from ranker.merchandising.host_pages import host_page
from ranker.models import Change, Head, Item, RankingSettings
from ranker.money import money, whole_money

register = template.Library()
for each in (words.amount, words.per_thousand, words.counted, words.chance, words.when, words.belief, words.schedule):
    register.filter(each)
register.filter(money)
register.filter(whole_money)

# The model behind each tab, its name, and the permission that it needs.
TABS = (
    ("dashboard", "Dashboard", "item"),
    ("item", "Ranking", "item"),
    ("preview", "Preview", "item"),
    ("rule", "Rules", "rule"),
    ("prior", "Priors", "prior"),
    ("experiment", "Experiments", "experiment"),
    ("change", "History", "change"),
    ("rankingsettings", "Settings", "rankingsettings"),
)


@register.inclusion_tag("ranker/workbench/parts/tabs.html", takes_context=True)
def workbench_tabs(context: Any) -> dict[str, Any]:
    request, tabs = context["request"], []
    for model, name, permission in TABS:
        try:
            url = reverse(f"admin:ranker_{model}_changelist", current_app=getattr(request, "current_app", None))
        except NoReverseMatch:
            continue  # a host's own admin site may not have it
        if request.user.has_perm(f"ranker.view_{permission}"):
            tabs.append((name, url, model == context["tab"] if "tab" in context else request.path.startswith(url)))
    return {"tabs": tabs}


@register.simple_tag(takes_context=True)
def ranking_health(context: Any) -> dict[str, Any]:
    if not Item.objects.filter(removed=False).exists():
        # There is nothing to rank or to track yet, so an alarm would only frighten.
        request = context["request"]
        pages = {page: host_page(request.current_app, request, page, "add") for page in ("import", "add")}
        return {"empty": True, **pages}
    head = Head.read()
    last = Change.objects.exclude(kind=Change.Kind.RULE).order_by("-id").values_list("at", flat=True).first()
    return {
        "alarms": health.alarms(head),
        "order": RankingSettings.read().order,
        "observe_only": conf().observe_only,
        "waiting": last and last.timestamp() > (head.refreshed_at or 0),
        "refresh": words.span(conf().refresh_seconds),
    }


@register.simple_tag
def shop_calendar() -> dict[str, Any]:
    """The time zone, and the days behind the schedule's shortcuts."""
    today = words.local(timezone.now()).date()
    sunday = today + timedelta(6 - today.weekday())
    spans = {
        "Today": (today, today),
        "This weekend": (sunday - timedelta(1), sunday),
        "Next weekend": (sunday + timedelta(6), sunday + timedelta(7)),
        "7 days": (today, today + timedelta(6)),
    }
    return {"zone": settings.TIME_ZONE, "spans": spans}


@register.simple_tag
def shop_currency() -> str:
    return conf().currency or "the shop's currency"


@register.filter
def at_query(moment: datetime | None) -> str:
    """The query string that previews that moment."""
    return f"at_0={words.local(moment):%Y-%m-%d}&at_1={words.local(moment):%H:%M}" if moment else ""


@register.filter
def percent_of(value: float, whole: float = 1) -> str:
    """A CSS length."""
    return f"{100 * min(1, max(0, value / whole)):.1f}%"


@register.filter
def signed_percent(change: float) -> str:
    return f"{'▲' if change >= 0 else '▼'} {abs(change):.0%}"


@register.filter
def web_address(text: str) -> str:
    """A host's link or picture, unless it is something like `javascript:`."""
    return text if re.match(r"(?i)https?://|/", text) else ""


@register.filter
def get(mapping: dict[str, str], key: str) -> str:
    return mapping.get(key, "")
