from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from ranker.models import ApiKey


@admin.register(ApiKey)
class ApiKeyAdmin(admin.ModelAdmin):
    list_display = ["name", "hint", "works", "made_at", "used_at", "revoked_at"]
    ordering = ["-made_at"]
    actions = ["revoke"]

    @admin.display(boolean=True)
    def works(self, key: ApiKey) -> bool:
        return key.revoked_at is None

    @admin.action(description="Revoke the selected keys", permissions=["change"])
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        working = ApiKey.objects.filter(pk__in=keys, revoked_at=None)
        for key in working:
            self.log_change(request, key, "Revoked.")
        count = working.revoke()
        self.message_user(request, f"Revoked {count} key{'s' * (count != 1)}.")

    def get_readonly_fields(self, request: HttpRequest, obj: ApiKey | None = None) -> list[str]:
        return ["hint", "made_at", "used_at", "revoked_at"] if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: ApiKey | None = None) -> bool:
        return False  # a revoked key stays, as the record of when it worked

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            obj.save(update_fields=["name"])
        else:
            obj.secret = obj.issue()

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        """A page of its own, because a message would put the secret in a cookie or the session."""
        context = {"title": f"The key for {obj}", "opts": self.opts, "secret": obj.secret}
        return TemplateResponse(request, "ranker/new_key.html", self.admin_site.each_context(request) | context)
