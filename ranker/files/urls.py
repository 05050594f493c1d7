"""The admin addresses of the ranker's imports and exports."""

from django.contrib.admin import AdminSite
from django.urls import URLPattern, path

from ranker.files.history import import_history
from ranker.files.priors import PERMISSIONS, export_priors, import_priors
from ranker.files.ranking import export_ranking
from ranker.files.views import ExportView, ImportView


def admin_urls(site: AdminSite) -> list[URLPattern]:
    views = {
        "import_priors": ImportView.as_view(
            site=site,
            title="Import priors",
            importer=import_priors,
            help_template="ranker/files/priors_help.html",
            permission_required=PERMISSIONS,
            tab="prior",
        ),
        "import_history": ImportView.as_view(
            site=site,
            title="Import past views and sales",
            importer=import_history,
            help_template="ranker/files/history_help.html",
            permission_required="ranker.change_history",
        ),
        "export_priors": ExportView.as_view(name="priors", rows=export_priors, permission_required="ranker.view_prior"),
        "export_ranking": ExportView.as_view(
            name="ranking", rows=export_ranking, permission_required="ranker.view_item"
        ),
    }
    return [
        path(f"{name.replace('_', '-')}/", site.admin_view(view), name=f"ranker_{name}") for name, view in views.items()
    ]
