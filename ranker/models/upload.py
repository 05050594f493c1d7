import uuid
from datetime import timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone

KEPT_FOR = timedelta(hours=1)


class Upload(models.Model):
    """A file that waits between its preview and its confirmation, where any web server can reach it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    kind = models.TextField()  # which import it was previewed for
    name = models.TextField()
    made_at = models.DateTimeField(default=timezone.now)
    content = models.BinaryField()  # compressed with zlib

    class Meta:
        default_permissions = ()

    @classmethod
    def delete_stale(cls) -> None:
        cls.objects.filter(made_at__lt=timezone.now() - KEPT_FOR).delete()
