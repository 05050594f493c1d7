"""Links from the workbench to the host's own product admin."""

from typing import Any

from django.contrib.auth import get_permission_codename
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse

from ranker.catalogue.host import product_model


def host_page(site: str | None, request: HttpRequest, page: str, action: str, *args: Any) -> str:
    """Its address, if the admin site of that name has the page and the person may use it."""
    opts = product_model()._meta
    if not request.user.has_perm(f"{opts.app_label}.{get_permission_codename(action, opts)}"):
        return ""
    try:
        return reverse(f"admin:{opts.app_label}_{opts.model_name}_{page}", args=args, current_app=site)
    except NoReverseMatch:
        return ""
