"""The pages for pins, boosts, buries and hides."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.contrib.admin import AdminSite
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import path
from django.utils import timezone

from ranker.admin.base import WorkbenchAdmin, back, one, page_of, posted, report, require, selected
from ranker.admin.fields import whole
from ranker.admin.forms import RuleForm, SearchForm
from ranker.merchandising import explain, outlook, products, rules
from ranker.merchandising.conflicts import Conflict, covered, status
from ranker.models import RankingSettings, Rule

MOST_WARNINGS = 5


class RuleAdmin(WorkbenchAdmin):
    def get_urls(self) -> list[Any]:
        live = path("suppose/", self.admin_site.admin_view(self.suppose_view), name="ranker_rule_suppose")
        return [live, *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        self.require_view(request)
        if request.method == "POST":
            return self._remove(request, selected(request), request.get_full_path())
        now, form = timezone.now(), SearchForm(request.GET)
        views = {
            "": ("All", Q()),
            "now": ("Now", rules.holding(now)),
            "scheduled": ("Scheduled", Q(starts__gt=now)),
            "ended": ("Ended", Q(ends__lte=now)),
        }
        found = rules.with_items().filter(views.get(request.GET.get("show", ""), views[""])[1]).order_by("-id")
        if text := form.values().get("q"):
            own = Q(note__icontains=text) | Q(category__icontains=text) | Q(brand__icontains=text)
            found = found.filter(own | products.matching(text, "item__"))
        page = page_of(request, found)
        rows = described(page, outlook.current(), time.time())
        chips = [(key, name) for key, (name, _) in views.items()]
        return self.page(request, "rules", "Rules", form=form, page=page, rows=rows, chips=chips)

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *_: Any, **__: Any) -> Any:
        permission = "ranker.change_rule" if object_id else "ranker.add_rule"
        if object_id and request.method != "POST":
            self.require_view(request)
        else:
            require(request, permission)
        rule = one(rules.with_items(), object_id) if object_id else None
        asked = {name: request.GET[name] for name in ("kind", "item", "category", "brand") if name in request.GET}
        initial = model_to_dict(rule) if rule else {"factor": 2.0} | asked
        form = RuleForm(self.admin_site, posted(request), initial=initial, pk=rule and rule.pk)
        if form.is_valid():
            save_and_report(self.admin_site, request, form.rules, form.conflicts)
            return back(request, self.address("rule_changelist"))
        return self.page(
            request,
            "rule_form",
            str(rule or "Add a rule"),
            form=form,
            row=rule and described([rule], outlook.current(), time.time(), costs=False)[0],
            may_save=request.user.has_perm(permission),
            cancel=self.address("rule_changelist"),
            remove=rule and self.has_delete_permission(request) and self.address("rule_delete", rule.pk),
        )

    def delete_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> Any:
        require(request, "ranker.delete_rule")
        rule = one(rules.with_items(), object_id)
        if request.method == "POST":
            return self._remove(request, [rule.pk], self.address("rule_changelist"))
        return HttpResponseRedirect(self.address("rule_change", rule.pk))

    def suppose_view(self, request: HttpRequest) -> HttpResponse:
        """What a pin that is being typed would cost. It saves nothing."""
        require(request, "ranker.view_item")
        query = request.GET
        subject = {
            "item_id": whole(query.get("item")),
            "category": query.get("category", ""),
            "brand": query.get("brand", ""),
        }
        pin, context = Rule(kind=query.get("kind", ""), slot=whole(query.get("slot")), **subject), {}
        with suppress(ValidationError):
            rules.check(pin)
            if pin.kind == Rule.Kind.PIN:
                context = {"asked": True, "effect": explain.pin_effect(outlook.current(), pin, RankingSettings.read())}
        return TemplateResponse(request, "ranker/workbench/pin_cost.html", context)

    def _remove(self, request: HttpRequest, ids: list[int], then: str) -> HttpResponse:
        require(request, "ranker.delete_rule")
        report(self.admin_site, request, rules.remove_rules(ids, request.user))
        return back(request, then)


def described(found: Iterable[Rule], view: outlook.Outlook, at: float, costs: bool = True) -> list[dict[str, Any]]:
    """Each rule with whether it is working at that time, and for a pin that is or will be, what it costs."""
    settings = RankingSettings.read()
    rows = []
    for rule in found:
        state = status(rule, view, at)
        costed = costs and rule.kind == Rule.Kind.PIN and state.tone in ("good", "info")
        rows.append(
            {
                "rule": rule,
                "status": state,
                "size": None if rule.item_id is not None else int(covered([rule], view.state.shelf).sum()),
                "effect": explain.pin_effect(view, rule, settings) if costed else None,
            }
        )
    return rows


def save_and_report(site: AdminSite, request: HttpRequest, saved: Sequence[Rule], conflicts: list[Conflict]) -> None:
    report(site, request, rules.save_rules(saved, request.user))
    warnings = [f"The rule {conflict}" for conflict in conflicts]
    shelf = outlook.current().state.shelf
    if saved[0].kind != Rule.Kind.HIDE and not shelf.on_sale[covered(saved, shelf)].any():
        warnings.append("Nothing that it covers is on sale now, so it has no effect until something is.")
    if len(warnings) > MOST_WARNINGS:
        warnings[MOST_WARNINGS - 1 :] = [f"It overlaps {len(warnings) - MOST_WARNINGS + 1:,} more rules."]
    for warning in warnings:
        messages.warning(request, warning)
