"""Who is asking, as far as the ranker may know: one random id, and only with consent."""

import logging
import re
import secrets
from dataclasses import dataclass, field
from typing import Any

from django.http import HttpRequest
from django.utils.module_loading import import_string

from ranker.conf import conf
from ranker.signing import number_of

log = logging.getLogger(__name__)

COOKIE = "endcap"
SCRIPT_COOKIE = "endcap_visitor"  # the id that the script keeps for a headless front end
VISITOR_ID = re.compile(r"[0-9a-f]{32}")


@dataclass(slots=True)
class Visit:
    """One request's visitor. The middleware reads it to set cookies and keep the response out of shared caches."""

    request: HttpRequest
    consent: bool
    id: str | None  # None without consent, and for a newcomer until `identify`
    personal: bool = False  # the response is for this visitor alone
    cookies: dict[str, str] = field(default_factory=dict)  # to set; an empty value deletes

    def identify(self) -> str | None:
        """The visitor's id, made now if they have none, for a response that is theirs alone."""
        self.personal = True
        # `cache_page` stores a response before any middleware can mark it private.
        self.request._cache_update_cache = False  # type: ignore[attr-defined]
        if self.id is None and self.consent and not _cookies_withheld(self.request):
            self.id = self.cookies[COOKIE] = secrets.token_hex(16)
        return self.id

    def forget(self) -> None:
        """Deletes our cookies, so that a tab still open cannot report under the old id."""
        self.personal, self.consent, self.id = True, False, None
        self.cookies = {name: "" for name in self.request.COOKIES if name.partition("_")[0] == COOKIE}


def visit_of(request: HttpRequest) -> Visit:
    # Django REST framework wraps the request, and the middleware would not see what is set on the wrapper.
    inner: Any = getattr(request, "_request", request)
    visit: Visit | None = getattr(inner, "endcap_visit", None)
    if visit is None:
        consent = has_consent(inner)
        visit = inner.endcap_visit = Visit(inner, consent, valid_id(inner.COOKIES.get(COOKIE)) if consent else None)
    return visit


def _cookies_withheld(request: HttpRequest) -> bool:
    """A POST from another site, such as a payment page, comes without our cookie. A new id would overwrite it."""
    return request.method == "POST" and request.META.get("HTTP_SEC_FETCH_SITE") == "cross-site"


def has_consent(request: HttpRequest) -> bool:
    if request.META.get("HTTP_SEC_GPC") == "1":
        return False
    hook = conf().consent
    try:
        return not hook or bool(import_string(hook)(request))
    except Exception:
        log.exception("The consent hook failed, which counts as no consent")
        return False


def valid_id(text: str | None) -> str | None:
    return text if text and VISITOR_ID.fullmatch(text) else None


def visitor_number(visitor_id: str) -> int:
    """What the database holds in place of the cookie."""
    return number_of(visitor_id.encode())
