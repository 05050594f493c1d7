"""The dashboard and the homepage preview."""

import secrets
import time
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_POST

from ranker.admin.base import EDIT, ReadOnlyAdmin, back, report, require
from ranker.admin.forms import PreviewForm
from ranker.admin.rules import described
from ranker.clock import date_of
from ranker.conf import conf
from ranker.merchandising import dashboard, outlook, products, rules, words
from ranker.merchandising.settings import change_settings
from ranker.models import RankingSettings
from ranker.serving import preview

PERIODS = ("7", "30", "90")
MOST_RULES = 12  # beside a preview


class DashboardAdmin(ReadOnlyAdmin):
    def get_urls(self) -> list[Any]:
        views = {"switch": self.switch_view, "refresh": self.refresh_view}
        wrap = self.admin_site.admin_view
        ours = [path(f"{name}/", wrap(require_POST(view)), name=f"ranker_{name}") for name, view in views.items()]
        return [*ours, *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        self.require_view(request)
        days = int(asked if (asked := request.GET.get("days", "")) in PERIODS else PERIODS[1])
        view, today, settings = outlook.current(), date_of(time.time()), RankingSettings.read()
        refreshed = view.state.head.refreshed_at
        statuses = described(rules.not_ended().filter(kind="pin").order_by("slot"), view, time.time(), costs=False)
        return self.page(
            request,
            "dashboard",
            "Dashboard",
            days=str(days),
            periods=PERIODS,
            settings=settings,
            refreshed=refreshed and words.span(time.time() - refreshed),
            shown=int(view.shown.sum()),
            totals=dashboard.totals(today, days),
            split=view.split(),
            left_out=dashboard.left_out(today, days),
            idle_pins=[row for row in statuses if row["status"].why][:MOST_RULES],
            contradicted=int(products.contradicted(view).sum()),
            impossible=len(view.figures.impossible),
            without_cost=settings.objective == "margin" and products.without_cost().count(),
            **dashboard.highlights(view, today),
        )

    def switch_view(self, request: HttpRequest) -> HttpResponse:
        require(request, *EDIT["rankingsettings"])
        order = request.POST.get("order")
        report(
            self.admin_site,
            request,
            change_settings(request.user, order=order) if order in RankingSettings.Order.values else None,
        )
        return back(request, self.address("dashboard_changelist"))

    def refresh_view(self, request: HttpRequest) -> HttpResponse:
        """For when Celery is down."""
        # Here, since the model is too heavy to load into every web process.
        from ranker.learning.refresh import refresh

        require(request, *EDIT["rankingsettings"])
        messages.success(request, f"Refreshed the ranking of {words.counted(refresh().products, 'product')}.")
        return back(request, self.address("dashboard_changelist"))


class PreviewAdmin(ReadOnlyAdmin):
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        self.require_view(request)
        form = PreviewForm(request.GET)
        form.is_valid()
        asked = form.cleaned_data
        moment = asked.get("at") or timezone.now()
        at, number = moment.timestamp(), asked.get("page") or 1
        seed = secrets.randbits(32) if asked.get("seed") is None else asked["seed"]
        state = preview.state_at(at)
        view = outlook.Outlook(state, outlook.current().figures)
        form.fields["category"].widget.choices = [("", "Homepage"), *((name, name) for name in state.categories)]
        category = asked.get("category") or None
        page = preview.page_of(state, at, category, seed, number)
        holding = rules.with_items().filter(rules.holding(moment)).order_by("-id")
        later = rules.with_items().filter(starts__gt=timezone.now()).order_by("starts")
        return self.page(
            request,
            "preview",
            "Homepage preview",
            form=form,
            moment=asked.get("at"),
            seed=seed,
            number=number,
            more=page.next is not None and number < form.fields["page"].max_value,  # type: ignore[attr-defined]
            first_place=(number - 1) * conf().page_size,
            cards=products.load(view, page.items),
            pinned=set() if category else set(view.pins_for(seed).values()),
            rules=described(holding[:MOST_RULES], view, at),
            more_rules=max(0, holding.count() - MOST_RULES),
            upcoming=list({rule.starts: rule for rule in later[:100]}.values())[:4],
        )
