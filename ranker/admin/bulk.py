"""Actions on a selection of products. Each asks for its details, then posts the same selection back."""

from typing import Any

from django.contrib import messages
from django.contrib.admin import AdminSite
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from ranker.admin.base import EDIT, render, report, require
from ranker.admin.forms import BeliefForm, RuleForm
from ranker.admin.rules import save_and_report
from ranker.merchandising import priors, rules, words
from ranker.models import Item

NAMED = 6  # products that the page names
MOST_SUPPOSED = 300  # products whose ids fit in the live chart's address


def set_prior(site: AdminSite, request: HttpRequest, items: list[int]) -> HttpResponse:
    require(request, *EDIT["prior"])
    form = BeliefForm(_details(request))
    if form.is_valid():
        return _write_priors(site, request, items, form.belief())
    about = "&".join(f"item={item}" for item in items) if len(items) <= MOST_SUPPOSED else ""
    return _ask(site, request, items, "prior_form", "Set a prior", form=form, about=about)


def remove_prior(site: AdminSite, request: HttpRequest, items: list[int]) -> HttpResponse:
    require(request, *EDIT["prior"])
    return _write_priors(site, request, items, None)


def add_rule(site: AdminSite, request: HttpRequest, items: list[int]) -> HttpResponse:
    require(request, "ranker.add_rule")
    if len(items) > rules.MAX_AT_ONCE:
        messages.error(
            request, f"Select at most {rules.MAX_AT_ONCE:,} products, or add a rule for a category or brand."
        )
        return HttpResponseRedirect(request.get_full_path())
    form = RuleForm(site, _details(request), items=items, initial={"factor": 2.0})
    if form.is_valid():
        save_and_report(site, request, form.rules, form.conflicts)
        return HttpResponseRedirect(request.get_full_path())
    return _ask(site, request, items, "rule_form", "Add a rule", form=form)


ACTIONS = {"set_prior": set_prior, "remove_prior": remove_prior, "add_rule": add_rule}


def run(site: AdminSite, request: HttpRequest, items: list[int]) -> HttpResponse:
    action = ACTIONS.get(_asked(request))
    if action and items:
        return action(site, request, items)
    messages.warning(request, "Nothing was done. Tick some products, then choose what to do with them.")
    return HttpResponseRedirect(request.get_full_path())


def _asked(request: HttpRequest) -> str:
    """A host's list may have an action bar at each end, and both are sent."""
    return next((name for name in request.POST.getlist("action") if name in ACTIONS), "")


def _write_priors(site: AdminSite, request: HttpRequest, items: list[int], belief: Any) -> HttpResponse:
    report(site, request, priors.set_priors([(priors.Subject(item), belief) for item in items], request.user))
    return HttpResponseRedirect(request.get_full_path())


def _details(request: HttpRequest) -> Any:
    return request.POST if "apply" in request.POST else None


def _ask(site: AdminSite, request: HttpRequest, items: list[int], template: str, title: str, **context: Any) -> Any:
    selection = [
        (name, value) for name in ("select_across", "_selected_action") for value in request.POST.getlist(name)
    ]
    return render(
        site,
        request,
        template,
        f"{title} for {words.counted(len(items), 'product')}",
        carried=[("action", _asked(request)), *selection],
        selection=Item.objects.filter(id__in=items[:NAMED]).values_list("name", flat=True),
        unnamed=max(0, len(items) - NAMED),
        cancel=request.get_full_path(),
        may_save=True,
        **context,
    )
