"""The secrets with which a shop's own server calls the JSON API."""

import hashlib
import secrets
from datetime import timedelta

from django.db import models
from django.utils import timezone

PREFIX = "endcap_"
HINT_LENGTH = len(PREFIX) + 8
USE_PRECISION = timedelta(minutes=5)  # so that a busy key is not a write on every call


def _digest(secret: str) -> str:
    # The secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class ApiKeyQuerySet(models.QuerySet["ApiKey"]):
    def authenticate(self, secret: str) -> "ApiKey | None":
        """Reads the database each time, so a revoked key stops at once on every server."""
        key = self.filter(digest=_digest(secret), revoked_at=None).first()
        now = timezone.now()
        if key and (key.used_at is None or now - key.used_at > USE_PRECISION):
            self.filter(pk=key.pk).update(used_at=now)
        return key

    def revoke(self) -> int:
        return self.filter(revoked_at=None).update(revoked_at=timezone.now())


class ApiKey(models.Model):
    name = models.CharField(max_length=100, help_text="What will use it, such as “Checkout server”.")
    hint = models.CharField("starts with", max_length=HINT_LENGTH, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    made_at = models.DateTimeField("made", default=timezone.now, editable=False)
    used_at = models.DateTimeField("last used", null=True, editable=False)
    revoked_at = models.DateTimeField("revoked", null=True, editable=False)

    objects = ApiKeyQuerySet.as_manager()

    class Meta:
        verbose_name = "API key"
        default_permissions = ("add", "change", "view")

    def __str__(self) -> str:
        return self.name

    def issue(self) -> str:
        """Saves the key with a new secret, and returns the only copy of that."""
        secret = PREFIX + secrets.token_hex(32)
        self.hint, self.digest = secret[:HINT_LENGTH], _digest(secret)
        self.save()
        return secret
