from collections.abc import Callable

from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponseBase
from django.urls import NoReverseMatch, get_script_prefix, resolve, reverse


class RankMiddleware:
    """Optional, and last of all. Answers `/rank` without resolving its address, or any middleware's `process_view`."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response
        try:
            self.path = "/" + reverse("endcap-api:rank").removeprefix(get_script_prefix())
        except NoReverseMatch:
            raise MiddlewareNotUsed("The JSON API is not in the URLs.") from None
        self.view = resolve(self.path).func

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        return self.view(request) if request.path_info == self.path else self.get_response(request)
