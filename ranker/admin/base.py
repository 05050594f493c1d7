"""What every page of the workbench shares."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin import AdminSite
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import url_has_allowed_host_and_scheme

from ranker.admin.fields import whole
from ranker.models import Change

PER_PAGE = 50
# One change can add, alter and remove at once, and so can undoing it.
EDIT = {
    kind: tuple(f"ranker.{action}_{kind}" for action in ("add", "change", "delete")) for kind in ("prior", "rule")
} | {"rankingsettings": ("ranker.change_rankingsettings",)}


def require(request: HttpRequest, *permissions: str) -> None:
    if not request.user.has_perms(permissions):
        raise PermissionDenied


def render(site: AdminSite, request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    request.current_app = site.name
    context = site.each_context(request) | {"title": title, "is_nav_sidebar_enabled": False} | context
    return TemplateResponse(request, f"ranker/workbench/{template}.html", context)


def address(site: AdminSite, name: str, *args: Any) -> str:
    return reverse(f"admin:ranker_{name}", args=args, current_app=site.name)


def report(site: AdminSite, request: HttpRequest, change: Change | None) -> None:
    """Says what was done, with the way to take it back."""
    if change is None:
        messages.info(request, "Nothing changed.")
    elif site.is_registered(Change):
        link = address(site, "change_change", change.id)
        messages.success(request, format_html('{}. <a href="{}">Undo</a>', change.summary, link))
    else:
        messages.success(request, change.summary)


def back(request: HttpRequest, otherwise: str) -> HttpResponse:
    """To the page that sent the merchandiser here, if it said so."""
    wanted = request.GET.get("next", "")
    return HttpResponseRedirect(
        wanted if wanted[:1] == "/" and url_has_allowed_host_and_scheme(wanted, None) else otherwise
    )


def page_of(request: HttpRequest, rows: Any) -> Any:
    return Paginator(rows, PER_PAGE).get_page(request.GET.get("p"))


def selected(request: HttpRequest) -> list[int]:
    ids = (whole(text) for text in request.POST.getlist("_selected_action"))
    return list(dict.fromkeys(each for each in ids if each is not None))


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def one(rows: QuerySet[Any], object_id: str) -> Any:
    if found := rows.filter(pk=whole(object_id)).first():
        return found
    raise Http404("It does not exist, or has been removed.")


class WorkbenchAdmin(admin.ModelAdmin):
    """Takes its addresses, menu entry and permissions from ModelAdmin. Each page is a subclass's own."""

    def page(self, request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
        return render(self.admin_site, request, template, title, **context)

    def address(self, name: str, *args: Any) -> str:
        return address(self.admin_site, name, *args)

    def require_view(self, request: HttpRequest) -> None:
        if not self.has_view_permission(request):
            raise PermissionDenied

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *_: Any, **__: Any) -> Any:
        raise Http404

    def delete_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> Any:
        raise Http404

    def history_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> Any:
        return HttpResponseRedirect(self.address("change_changelist"))


class ReadOnlyAdmin(WorkbenchAdmin):
    permission = "ranker.view_item"

    def has_view_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return request.user.has_perm(self.permission)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False
