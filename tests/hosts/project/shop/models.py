import uuid

from django.conf import settings
from django.db import models

KEYS = {
    "integer": models.AutoField(primary_key=True),
    "uuid": models.UUIDField(primary_key=True, default=uuid.uuid4),
    "string": models.CharField(primary_key=True, max_length=40),
}


class Maker(models.Model):
    name = models.CharField(max_length=40)


class Ware(models.Model):
    code = KEYS[settings.KEY]
    title = models.CharField(max_length=40)
    listed = models.BooleanField(default=True)
    parent = models.ForeignKey("self", models.CASCADE, null=True)

    class Meta:
        ordering = ["title"]
