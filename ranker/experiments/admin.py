from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from ranker.experiments import lifecycle, views
from ranker.experiments.forms import ExperimentForm, HoldoutForm, VariantForm, VariantFormSet
from ranker.models import Experiment, Variant
from ranker.stats.ab.tally import MAX_VARIANTS


def _started(experiment: Experiment | None) -> bool:
    """From then on, what is being measured may not change."""
    return experiment is not None and experiment.status != Experiment.Status.DRAFT


class VariantInline(admin.StackedInline):
    """Variants are part of their experiment, and go by its permissions."""

    model = Variant
    form = VariantForm
    formset = VariantFormSet
    fields = ("name", "text", "colour", "link", "order", "skus", "share", ("prior_percent", "prior_worth"))
    verbose_name_plural = "Variants (the first is the baseline)"
    extra, min_num, max_num = 0, 2, MAX_VARIANTS

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        return super().get_formset(
            request, obj, validate_min=not _started(obj), validate_max=not _started(obj), **kwargs
        )

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("name", "text", "colour", "link", "order", "skus") if _started(obj) else ()

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("ranker.change_experiment" if obj else "ranker.add_experiment")

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request, obj) and not _started(obj)

    has_delete_permission = has_add_permission


@admin.register(Experiment)
class ExperimentAdmin(admin.ModelAdmin):
    form = ExperimentForm
    inlines = (VariantInline,)
    fields = ExperimentForm.Meta.fields
    list_display = ("results", "status", "visitors_so_far", "verdict")
    list_display_links = None
    list_filter = ("status", "kind")
    search_fields = ("name", "key")
    ordering = ("-id",)
    change_list_template = "ranker/experiments/list.html"
    change_form_template = "ranker/experiments/form.html"

    class Media:
        css = {"all": ["ranker/experiments/admin.css"]}
        js = ["ranker/experiments/form.js"]

    @admin.display(description="experiment", ordering="name")
    def results(self, experiment: Experiment) -> str:
        label = " (simulated)" * experiment.simulated
        return format_html('<a href="{}"><b>{}</b></a>{}', self._results_url(experiment), experiment.name, label)

    @admin.display(description="visitors", ordering="visitors")
    def visitors_so_far(self, experiment: Experiment) -> str:
        return f"{experiment.visitors:,}"

    def get_urls(self) -> list[URLPattern]:
        pages = [
            ("<int:key>/results/", "results", views.ResultsView),
            ("<int:key>/step/", "step", views.StepView),
            ("holdout/", "holdout", views.HoldoutView),
            ("file/", "file", views.FileView),
        ]
        return [
            path(route, self.admin_site.admin_view(view.as_view(admin=self)), name=f"ranker_experiment_{name}")
            for route, name, view in pages
        ] + super().get_urls()

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("kind", "key", "goal") if _started(obj) else ()

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        taken = Experiment.objects.filter(kind=Experiment.Kind.RANKING, status=Experiment.Status.RUNNING).first()
        allowed = request.user.has_perms(views.HoldoutView.permission_required)
        context = {"title": "Experiments", "holdout": HoldoutForm() if allowed else None, "order_test": taken}
        return super().changelist_view(request, context | (extra_context or {}))

    def save_model(self, request: HttpRequest, obj: Experiment, form: ModelForm, change: bool) -> None:
        # Only the form's fields, so that a start or a refresh at the same moment is not undone.
        obj.save(update_fields=list(form.fields) if change else None)

    def save_related(self, request: HttpRequest, form: ModelForm, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        lifecycle.edited(form.instance)

    def response_post_save_add(self, request: HttpRequest, obj: Experiment) -> Any:
        return redirect(self._results_url(obj))

    response_post_save_change = response_post_save_add

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would list every participant."""
        doomed = [f"{experiment}, with its variants and results" for experiment in objs]
        return doomed, {"experiments": len(doomed)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Experiment) -> None:
        lifecycle.delete(Experiment.objects.filter(id=obj.id))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Experiment]) -> None:
        lifecycle.delete(queryset)

    def _results_url(self, experiment: Experiment) -> str:
        return reverse("admin:ranker_experiment_results", args=[experiment.id], current_app=self.admin_site.name)
