"""Actions on a selection of products. Each asks for its details, then posts the same selection back."""

from django import forms
from django.contrib import messages
from django.contrib.admin import AdminSite
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse

from ranker.admin.fields import RateField, WorthField
from ranker.merchandising import priors

SET_PRIORS = ("ranker.add_prior", "ranker.change_prior", "ranker.delete_prior")


class BeliefForm(forms.Form):
    prior_rate = RateField()
    prior_worth = WorthField()


def set_prior(site: AdminSite, request: HttpRequest, items: list[int]) -> HttpResponse:
    form = BeliefForm(request.POST if "apply" in request.POST else None)
    if form.is_valid():
        belief = form.cleaned_data["prior_rate"], form.cleaned_data["prior_worth"]
        change = priors.set_priors([(priors.Subject(item), belief) for item in items], request.user)
        messages.success(request, change.summary if change else "Nothing changed.")
        return HttpResponseRedirect(request.get_full_path())
    carried = [
        (name, value)
        for name in ("action", "select_across", "_selected_action")
        for value in request.POST.getlist(name)
    ]
    context = {"title": "Set a prior", "form": form, "carried": carried}
    return TemplateResponse(request, "ranker/workbench/bulk.html", site.each_context(request) | context)
