"""The shop-wide settings page."""

from typing import Any

from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from ranker.admin.base import EDIT, WorkbenchAdmin, posted, report, require
from ranker.admin.forms import SettingsForm
from ranker.merchandising import products
from ranker.merchandising.settings import change_settings
from ranker.models import RankingSettings

HINTS = {
    "ranked": "Shows what sells, and keeps trying what might.",
    "bestsellers": "The fallback: most units sold first. Rules still apply, and Endcap keeps learning.",
    "own": "The order the shop had before. Pins, buries and hides still apply.",
    "sales": "Every sale counts the same.",
    "revenue": "A sale counts by its price.",
    "margin": "A sale counts by its price less its cost.",
    "default": "Learns from clicks and from similar products too, so it finds good sellers much sooner.",
    "textbook": "Prior plus sales in views, and nothing else. Slower to learn, but easy to check by hand.",
}


class SettingsAdmin(WorkbenchAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        self.require_view(request)
        if request.method == "POST":
            require(request, *EDIT["rankingsettings"])
        form = SettingsForm(posted(request), initial=model_to_dict(RankingSettings.read()))
        if form.is_valid():
            changed = {name: form.cleaned_data[name] for name in form.changed_data}
            report(self.admin_site, request, change_settings(request.user, **changed))
            return HttpResponseRedirect(request.path)
        return self.page(
            request,
            "settings",
            "Ranking settings",
            form=form,
            hints=HINTS,
            without_cost=products.without_cost().count(),
            may_save=self.has_change_permission(request),
        )

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *_: Any, **__: Any) -> Any:
        return self.changelist_view(request)
