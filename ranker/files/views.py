"""Admin pages: upload a file, see what it would do, confirm. And downloads."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any

from django import forms
from django.apps import apps
from django.contrib import messages
from django.contrib.admin import AdminSite
from django.contrib.auth.mixins import PermissionRequiredMixin
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.utils.html import format_html
from django.views import View

from ranker.files.report import Importer, Job
from ranker.models import Upload
from ranker.tables import MAX_BYTES, Problem, Rows, TableError, csv_bytes, xlsx_bytes

MAX_UPLOAD_MB = MAX_BYTES // 2**20
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class UploadForm(forms.Form):
    file = forms.FileField(
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx"}),
        error_messages={"required": "Choose a file.", "empty": "The file is empty."},
    )

    def clean_file(self) -> Any:
        if self.cleaned_data["file"].size > MAX_BYTES:
            raise ValidationError(f"The file is larger than {MAX_UPLOAD_MB} MB. Split it into several.")
        return self.cleaned_data["file"]


# An import keeps its own transaction as short as it can, whatever the host's ATOMIC_REQUESTS.
@method_decorator(transaction.non_atomic_requests, name="dispatch")
class ImportView(PermissionRequiredMixin, View):
    """Give the attributes below to `as_view`, with `permission_required`, and wrap it in `site.admin_view`."""

    raise_exception = True
    site: AdminSite | None = None
    title = ""
    importer: Importer | None = None
    help_template = ""
    tab = "item"  # the model whose list in the workbench it belongs under, and leads back to

    @property
    def user(self) -> Any:
        """Of the host's own model, and signed in."""
        return self.request.user

    def get(self, request: HttpRequest) -> HttpResponse:
        return self.page()

    def post(self, request: HttpRequest) -> HttpResponse:
        Upload.delete_stale()
        if "upload" in request.POST:
            return self.confirm(request.POST["upload"])
        form = UploadForm(request.POST, request.FILES)
        if not form.is_valid():
            return self.page(problems=[Problem(str(message)) for message in form.errors["file"]])
        return self.preview(form.cleaned_data["file"].name, form.cleaned_data["file"].read())

    def preview(self, name: str, content: bytes) -> HttpResponse:
        assert self.importer
        try:
            report = self.importer(Job(content, save=False, user=self.user, name=name))
        except TableError as error:
            return self.page(name=name, problems=error.problems)
        if not report.total_changes:
            return self.page(name=name, report=report)
        # In the database, because the confirmation may reach another web server.
        upload = Upload.objects.create(user=self.user, kind=self.title, name=name, content=zlib.compress(content, 1))
        return self.page(name=name, report=report, upload=upload.pk)

    def confirm(self, key: str) -> HttpResponse:
        assert self.importer and self.site
        upload = self.claim(key)
        if "cancel" in self.request.POST:
            return redirect(self.request.path)
        if upload is None:
            messages.warning(self.request, "That preview was already used, or is over an hour old.")
            return redirect(self.request.path)
        try:
            report = self.importer(Job(zlib.decompress(upload.content), user=self.user, name=upload.name))
        except TableError as error:
            return self.page(name=upload.name, problems=error.problems)
        message = format_html("Imported {}. {}", upload.name, report.summary)
        if report.undo and (undo := self.address("change", "change", report.undo)):
            message += format_html(' <a href="{}">Undo its priors</a>', undo)
        messages.success(self.request, message)
        return redirect(self.address(self.tab, "changelist") or reverse("admin:index", current_app=self.site.name))

    def address(self, model: str, page: str, *args: int) -> str:
        """Of a page of the workbench, if the site has it and the person may see it."""
        assert self.site
        if self.site.is_registered(apps.get_model("ranker", model)) and self.user.has_perm(f"ranker.view_{model}"):
            return reverse(f"admin:ranker_{model}_{page}", args=args, current_app=self.site.name)
        return ""

    def claim(self, key: str) -> Upload | None:
        """Of two clicks on the button, only the one that deletes the row goes on."""
        try:
            mine = Upload.objects.filter(pk=key, user=self.user, kind=self.title)
        except ValidationError:
            return None
        upload = mine.first()
        return upload if upload and mine.delete()[0] else None

    def page(self, problems: Sequence[Problem] = (), **context: Any) -> HttpResponse:
        assert self.site
        context |= {
            **self.site.each_context(self.request),
            "title": self.title,
            "tab": self.tab,
            "is_nav_sidebar_enabled": False,
            "form": UploadForm(),
            "problems": problems,
            "help_template": self.help_template,
            "limit": MAX_UPLOAD_MB,
        }
        self.request.current_app = self.site.name
        return TemplateResponse(self.request, "ranker/files/import.html", context)


class ExportView(PermissionRequiredMixin, View):
    """A CSV download, or with `?format=xlsx` an Excel one."""

    raise_exception = True
    name = ""
    rows: Callable[[], Rows] | None = None

    def get(self, request: HttpRequest) -> HttpResponse:
        assert self.rows
        if request.GET.get("format") == "xlsx":
            suffix, response = "xlsx", HttpResponse(xlsx_bytes(self.rows()), XLSX)
        else:
            suffix, response = "csv", HttpResponse(csv_bytes(self.rows()), "text/csv; charset=utf-8")
        response["Content-Disposition"] = f'attachment; filename="{self.name}-{timezone.localdate()}.{suffix}"'
        return response
