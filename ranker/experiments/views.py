"""The experiments' own admin pages."""

import time
from typing import Any

from django.contrib import messages
from django.contrib.admin import ModelAdmin
from django.contrib.auth.mixins import PermissionRequiredMixin
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.views import View

from ranker.conf import conf
from ranker.experiments import banner, lifecycle, periods, pictures, publishing, report
from ranker.experiments.analysis import Analysis
from ranker.experiments.assignment import preview_query
from ranker.experiments.forms import FileForm, HoldoutForm
from ranker.experiments.from_file import read_study
from ranker.models import Experiment, Head
from ranker.stats.ab.accidental import DEFAULT_MODEL
from ranker.stats.ab.tally import Tally
from ranker.tables import TableError

Kind = Experiment.Kind
STALE_SECONDS = 15 * 60
SILENT_GOAL_VISITORS = 500
STEPS = {"start": (lifecycle.start, "Started"), "pause": (lifecycle.pause, "Paused"), "end": (lifecycle.end, "Ended")}


# A fit takes a moment, for which no transaction should be held, whatever the host's ATOMIC_REQUESTS.
@method_decorator(transaction.non_atomic_requests, name="dispatch")
class AdminView(PermissionRequiredMixin, View):
    raise_exception = True
    admin: ModelAdmin = None  # type: ignore[assignment]

    def page(self, template: str, **context: Any) -> HttpResponse:
        site = self.admin.admin_site
        self.request.current_app = site.name
        context |= site.each_context(self.request) | {"opts": self.admin.opts}
        return TemplateResponse(self.request, f"ranker/experiments/{template}", context)

    def url(self, name: str, *args: object) -> str:
        return reverse(f"admin:ranker_experiment_{name}", args=args, current_app=self.admin.admin_site.name)


class ResultsView(AdminView):
    def has_permission(self) -> bool:
        return self.admin.has_view_or_change_permission(self.request)

    def get(self, request: HttpRequest, key: int) -> HttpResponse:
        experiment = get_object_or_404(Experiment.objects.prefetch_related("variants"), id=key)
        context: dict[str, Any] = {"experiment": experiment, "title": experiment.name}
        if experiment.started_at:
            model = request.GET.get("model", "")
            model = model if model in report.MODEL_NAMES else DEFAULT_MODEL
            analysis = Analysis(periods.study_of(experiment, with_times=True), model)
            if "download" in request.GET:
                title = experiment.name + " (includes simulated visitors)" * experiment.simulated
                return _download(report.as_html(analysis, title))
            context |= {
                "report": report.page_context(analysis),
                "warning": _warning(experiment, analysis.study.tally),
                "winner": analysis.winner,
                "leader": analysis.leader,
                "model": model,
                "other_models": [each for each in report.MODEL_NAMES.items() if each[0] != model],
                "counts_revenue": not experiment.goal,
            }
        return self.page(
            "results.html",
            **context,
            variants=self.variants(experiment),
            can_change=self.admin.has_change_permission(request, experiment),
            can_drop=publishing.served_by_plan(experiment),
        )

    def variants(self, experiment: Experiment) -> list[dict[str, Any]]:
        home = self.admin.admin_site.each_context(self.request)["site_url"] or "/"
        previewable = experiment.status != Experiment.Status.ENDED
        fixed = experiment.allocation == Experiment.Allocation.FIXED
        shares = sum(variant.share for variant in experiment.variants.all())
        return [
            {
                "name": variant.name,
                "colour": pictures.colour(place),
                "percent": 100 * variant.share / shares if fixed and shares else None,
                "kept": place == experiment.kept,
                "banner": experiment.kind == Kind.BANNER and (banner.render(variant) or "No banner"),
                "order": experiment.kind == Kind.RANKING and variant.get_order_display(),
                "preview": previewable and f"{home}?{preview_query(experiment.salt, place)}",
            }
            for place, variant in enumerate(experiment.variants.all())
        ]


class StepView(AdminView):
    permission_required = "ranker.change_experiment"

    def post(self, request: HttpRequest, key: int) -> HttpResponse:
        experiment = get_object_or_404(Experiment, id=key)
        try:
            done = self.take(experiment, request.POST.get("step", ""))
        except lifecycle.NotNow as refusal:
            messages.error(request, str(refusal))
        else:
            self.admin.log_change(request, experiment, done)
            messages.success(request, done)
        return redirect(self.url("results", key))

    def take(self, experiment: Experiment, step: str) -> str:
        if step in STEPS:
            action, done = STEPS[step]
            action(experiment)
            return f"{done} “{experiment}”."
        if step == "drop":
            lifecycle.keep(experiment, None)
            return f"“{experiment}” no longer decides what visitors see."
        places = {str(place): (place, variant) for place, variant in enumerate(experiment.variants.all())}
        if step != "keep" or self.request.POST.get("variant") not in places:
            raise lifecycle.NotNow("Choose one of the buttons on this page.")
        # Keeping an order changes the ranking settings.
        if experiment.kind == Kind.RANKING and not self.request.user.has_perm("ranker.change_rankingsettings"):
            raise PermissionDenied
        place, variant = places[self.request.POST["variant"]]
        lifecycle.keep(experiment, place)
        return f"Ended “{experiment}” and kept “{variant}”."


class HoldoutView(AdminView):
    permission_required = ("ranker.add_experiment", "ranker.change_experiment")

    def post(self, request: HttpRequest) -> HttpResponse:
        form = HoldoutForm({"percent": lifecycle.HOLDOUT_PERCENT, "order": "bestsellers"} | request.POST.dict())
        try:
            if not form.is_valid():
                raise lifecycle.NotNow("Choose a share and an order from the lists.")
            experiment = lifecycle.start_holdout(**form.cleaned_data)
        except lifecycle.NotNow as refusal:
            messages.error(request, str(refusal))
            return redirect(self.url("changelist"))
        self.admin.log_addition(request, experiment, "Started a holdout.")
        messages.success(request, "The holdout has started.")
        return redirect(self.url("results", experiment.id))


class FileView(AdminView):
    """Analyses an upload and keeps nothing of it."""

    def has_permission(self) -> bool:
        return self.admin.has_view_or_change_permission(self.request)

    def get(self, request: HttpRequest) -> HttpResponse:
        return self.page("upload.html", title="Analyse a file", form=FileForm())

    def post(self, request: HttpRequest) -> HttpResponse:
        form = FileForm(request.POST, request.FILES)
        if form.is_valid():
            options = dict(form.cleaned_data)
            file, model = options.pop("file"), options.pop("model")
            try:
                analysis = Analysis(read_study(file.read(), **options), model)
            except TableError as error:
                form.add_error("file", str(error).splitlines()[:20])
            else:
                if "download" in request.POST:
                    return _download(report.as_html(analysis, file.name))
                return self.page("upload.html", title=f"Results: {file.name}", report=report.page_context(analysis))
        return self.page("upload.html", title="Analyse a file", form=form)


def _download(html: str) -> HttpResponse:
    return HttpResponse(html, headers={"Content-Disposition": 'attachment; filename="experiment-results.html"'})


def _warning(experiment: Experiment, tally: Tally) -> str:
    """Why a running experiment may be getting nowhere."""
    if experiment.status != Experiment.Status.RUNNING or experiment.started_at is None:
        return ""
    if experiment.kind == Kind.RANKING and publishing.ranking_is_switched_off():
        return "The ranking settings show bestsellers to everyone, so this experiment is getting no new visitors."
    patience = max(STALE_SECONDS, 3 * conf().refresh_seconds)
    if time.time() - experiment.started_at.timestamp() < patience:
        return ""
    if time.time() - (Head.read().refreshed_at or 0) > patience:
        return "These results are out of date, because the background refresh is not running. Tell an engineer."
    if not tally.visitors.any():
        needs = {Kind.BANNER: "the banner tag", Kind.RANKING: "a ranked list"}.get(
            Kind(experiment.kind), "the variant's marker"
        )
        return f"Nobody has been counted. If the shop has had visitors, check that its page has {needs} and the script."
    if experiment.goal and not tally.conversions.any() and tally.visitors.sum() >= SILENT_GOAL_VISITORS:
        return f"Nobody has reached “{experiment.goal}”. Check that the shop records a goal of exactly that name."
    return ""
