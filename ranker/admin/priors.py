"""The pages for priors."""

from typing import Any
from urllib.parse import urlencode

import numpy as np
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import path

from ranker.admin.base import EDIT, WorkbenchAdmin, back, one, page_of, posted, report, require, selected
from ranker.admin.fields import SUBJECT, whole
from ranker.admin.forms import BeliefForm, PriorForm, SearchForm
from ranker.catalogue.labels import Target
from ranker.files.urls import admin_urls
from ranker.merchandising import outlook, priors, products, suppose
from ranker.models import Prior

VIEWS = {
    "": ("All", Q()),
    "product": ("Products", Q(item__isnull=False)),
    "category": ("Categories", ~Q(category="")),
    "brand": ("Brands", ~Q(brand="")),
    "contradicted": ("Contradicted", Q()),
}
MOST_CONTRADICTED = 5_000  # ids in one query


class PriorAdmin(WorkbenchAdmin):
    def get_urls(self) -> list[Any]:
        live = path("suppose/", self.admin_site.admin_view(self.suppose_view), name="ranker_prior_suppose")
        return [live, *admin_urls(self.admin_site), *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        self.require_view(request)
        if request.method == "POST":
            return self._remove(request, Prior.objects.filter(id__in=selected(request)), request.get_full_path())
        form, show, view = SearchForm(request.GET), request.GET.get("show", ""), outlook.current()
        typed = view.typed()
        doubted = typed.prior[products.contradicted(view)]
        found = Prior.objects.exclude(item__removed=True).filter(VIEWS.get(show, VIEWS[""])[1])
        if show == "contradicted":
            found = found.filter(id__in=np.unique(doubted)[-MOST_CONTRADICTED:].tolist())
        if text := form.values().get("q"):
            found = found.filter(
                Q(category__icontains=text) | Q(brand__icontains=text) | products.matching(text, "item__")
            )
        page = page_of(request, found.prefetch_related("item").order_by("-id"))
        views, sales = view.figures.own_views, view.figures.own_sales
        rows = []
        for prior in page:
            governs = typed.prior == prior.id
            seen = views[governs].sum()
            rows.append(
                {
                    "prior": prior,
                    "size": int(governs.sum()),
                    "doubted": int((doubted == prior.id).sum()),
                    "seen": sales[governs].sum() / seen if seen >= 1 else None,
                    "views": view.figures.views[governs].sum(),
                }
            )
        chips = [(key, name) for key, (name, _) in VIEWS.items()]
        return self.page(request, "priors", "Priors", form=form, page=page, rows=rows, chips=chips)

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *_: Any, **__: Any) -> Any:
        if request.method == "POST" or not object_id:
            require(request, *EDIT["prior"])
        self.require_view(request)
        prior = one(Prior.objects.all(), object_id) if object_id else None
        initial: dict[str, Any] = {name: request.GET[name] for name in SUBJECT if name in request.GET}
        if prior:
            initial = {"prior_rate": prior.rate, "prior_worth": prior.worth}
        form = PriorForm(self.admin_site, posted(request), initial=initial, ask_subject=not prior)
        if form.is_valid():
            subject = _subject(prior) if prior else form.subject()
            report(self.admin_site, request, priors.set_priors([(subject, form.belief())], request.user))
            return back(request, self.address("prior_changelist"))
        may_save = request.user.has_perms(EDIT["prior"])
        return self.page(
            request,
            "prior_form",
            str(prior or "Add a prior"),
            form=form,
            about=urlencode([pair for pair in zip(SUBJECT, _subject(prior), strict=True) if pair[1] not in (None, "")])
            if prior
            else "",
            may_save=may_save,
            cancel=self.address("prior_changelist"),
            remove=prior and may_save and self.address("prior_delete", prior.pk),
        )

    def delete_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> Any:
        require(request, "ranker.delete_prior")
        prior = one(Prior.objects.all(), object_id)
        if request.method == "POST":
            return self._remove(request, [prior], self.address("prior_changelist"))
        return HttpResponseRedirect(self.address("prior_change", prior.pk))

    def suppose_view(self, request: HttpRequest) -> HttpResponse:
        """The chart beside a prior that is being typed. It saves nothing."""
        require(request, "ranker.view_item")
        view, form, query = outlook.current(), BeliefForm(request.GET), request.GET
        ids = {whole(text) for text in query.getlist("item")}
        items, overruled = np.array([each for each in ids if each is not None and each < view.size], np.int64), 0
        category, brand = query.get("category", "").strip(), query.get("brand", "").strip()
        if not len(items) and (category or brand):
            items, overruled = suppose.governed(view, Target.of(None, category, brand))
        belief = form.belief() if form.is_valid() else None
        partial = belief and len(items) and "quick" in query and view.size > suppose.QUICK_REFIT
        context = {
            "supposed": suppose.suppose(view, items, belief, refit=not partial),
            "typed": belief,
            "partial": partial,
            "overruled": overruled,
            "errors": [error for name, errors in form.errors.items() if query.get(name) for error in errors],
            "ranked": view.ranked,
        }
        request.current_app = self.admin_site.name
        return TemplateResponse(request, "ranker/workbench/supposed.html", context)

    def _remove(self, request: HttpRequest, found: Any, then: str) -> HttpResponse:
        require(request, "ranker.delete_prior")
        report(self.admin_site, request, priors.set_priors([(_subject(prior), None) for prior in found], request.user))
        return back(request, then)


def _subject(prior: Prior) -> priors.Subject:
    return priors.Subject(prior.item_id, prior.category, prior.brand)
