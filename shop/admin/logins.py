"""Slows down password guessing. Attempts are counted in the database, so the limits hold across servers."""

from datetime import timedelta
from typing import Any

from django.contrib.admin.forms import AdminAuthenticationForm
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.crypto import salted_hmac

from ranker import api
from shop.models import LoginAttempt

WINDOW_MINUTES = 15
# The tight limit is for one account from one address, so that a stranger cannot easily lock its owner out.
PER_ACCOUNT_AND_ADDRESS = 5
PER_ADDRESS = 30
PER_ACCOUNT = 100


class ThrottledLoginForm(AdminAuthenticationForm):
    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        assert self.request is not None
        username = _hashed(self.cleaned_data["username"].casefold())
        client = api.client_address(self.request)
        address = _hashed(client) if client else ""
        attempts = LoginAttempt.objects
        attempts.filter(at__lt=timezone.now() - timedelta(minutes=WINDOW_MINUTES)).delete()
        # Stored before the password is checked, so that guesses sent at once count against each other.
        attempt = attempts.create(username=username, address=address)
        own = attempts.filter(username=username, address=address)
        if (
            own.count() > PER_ACCOUNT_AND_ADDRESS
            or attempts.filter(username=username).count() > PER_ACCOUNT
            or (address and attempts.filter(address=address).count() > PER_ADDRESS)
        ):
            attempt.delete()
            raise ValidationError(f"Too many failed logins. Try again in {WINDOW_MINUTES} minutes.")
        cleaned = super().clean()
        own.delete()
        return cleaned


def _hashed(text: str) -> str:
    return salted_hmac("shop.logins", text, algorithm="sha256").hexdigest()
