"""Puts a product's figures and prior on the host's own product page."""

import logging
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from ranker.admin import bulk
from ranker.admin.base import EDIT, address
from ranker.admin.fields import RateField, WorthField
from ranker.catalogue.sync import sync
from ranker.db import savepoint
from ranker.merchandising import explain, outlook, priors, products
from ranker.models import Item, Prior

log = logging.getLogger(__name__)

PRIOR_FIELDS = ("prior_rate", "prior_worth")


class PriorFields(forms.ModelForm):
    # Compared with what the page showed, so that saving an old tab does not put back an old prior.
    prior_rate = RateField(label="Prior: sales per 1,000 views", required=False, show_hidden_initial=True)
    prior_worth = WorthField(required=False, show_hidden_initial=True)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk is not None and (prior := Prior.objects.filter(item__product=self.instance.pk).first()):
            self.initial.update(prior_rate=prior.rate, prior_worth=prior.worth)

    def clean(self) -> dict[str, Any] | None:
        for name, other in (PRIOR_FIELDS, PRIOR_FIELDS[::-1]):
            if self.cleaned_data.get(other) and name not in self.errors and not self.cleaned_data.get(name):
                self.add_error(name, "A prior needs both numbers. Leave both empty for no prior.")
        return super().clean()


class RankingAdminMixin(admin.ModelAdmin):
    """List it before `ModelAdmin` in the bases of the admin class for `ENDCAP_PRODUCT_MODEL`."""

    class Media:
        css = {"all": ["ranker/workbench/workbench.css"]}
        js = ["ranker/workbench/workbench.js"]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        if self._may_set_prior(request, obj):
            form = kwargs.get("form", self.form)
            kwargs["form"] = type(form.__name__, (PriorFields, form), {"Meta": getattr(form, "Meta", object)})
        return super().get_form(request, obj, change, **kwargs)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        ours = ("ranking_figures", *PRIOR_FIELDS)
        fieldsets = [
            (title, {**options, "fields": [name for name in options["fields"] if name not in ours]})
            for title, options in super().get_fieldsets(request, obj)
        ]
        fields = ["ranking_figures"] if obj and request.user.has_perm("ranker.view_item") else []
        fields += PRIOR_FIELDS if self._may_set_prior(request, obj) else ()
        return [*fieldsets, ("Homepage ranking", {"fields": fields, "classes": ["wb-host"]})] if fields else fieldsets

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [*super().get_readonly_fields(request, obj), "ranking_figures"]

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions = super().get_actions(request)
        if self.actions is not None and "_popup" not in request.GET and request.user.has_perms(EDIT["prior"]):
            actions["set_prior"] = (_set_prior, "set_prior", "Set a prior for the selected products")
        return actions

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if not set(PRIOR_FIELDS) & set(form.changed_data):
            return
        rate, worth = (form.cleaned_data[name] for name in PRIOR_FIELDS)
        sync([form.instance.pk])
        if item := Item.objects.filter(product=form.instance.pk).first():
            priors.set_priors([(priors.Subject(item.id), (rate, worth) if rate else None)], request.user)
        else:
            messages.warning(request, "The prior was not saved, because this product has no card of its own.")

    @admin.display(description="How it is doing")
    def ranking_figures(self, product: Model) -> str:
        try:
            with savepoint():
                return _panel(self.admin_site, product)
        except Exception:
            # The host's own page must not depend on the ranker.
            log.exception("Could not show the ranking's figures for product %s", product.pk)
            return "The ranking's figures could not be read."

    def _may_set_prior(self, request: HttpRequest, obj: Any) -> bool:
        return request.user.has_perms(EDIT["prior"]) and (obj is None or self.has_change_permission(request, obj))


def _set_prior(model_admin: admin.ModelAdmin, request: HttpRequest, products: QuerySet[Any]) -> HttpResponse:
    items = Item.objects.filter(product__in=products.order_by().values("pk"), removed=False)
    return bulk.run(model_admin.admin_site, request, list(items.order_by("id").values_list("id", flat=True)))


def _panel(site: admin.AdminSite, product: Model) -> str:
    item = Item.objects.filter(product=product.pk).values_list("id", flat=True).first()
    view = outlook.current()
    if item is None or item >= view.size:
        return "It is not in the ranking yet."
    found = products.load(view, [item])[0]
    context = {"product": found, "headline": explain.headline(found)}
    if site.is_registered(Item):
        context |= {"why": address(site, "item_change", item), "suppose": address(site, "prior_suppose")}
    return render_to_string("ranker/workbench/host_panel.html", context)
