"""Who changed which prior, rule or setting, with enough of the old values to undo it."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from ranker.models.catalogue import Item


class Change(models.Model):
    """One action by one person, however many things it touched."""

    class Kind(models.TextChoices):
        PRIOR = "prior", "Priors"
        RULE = "rule", "Rules"
        SETTINGS = "rankingsettings", "Settings"

    at = models.DateTimeField("when", default=timezone.now)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    who = models.TextField(blank=True)  # outlives the account; empty for a command
    kind = models.CharField(max_length=20, choices=Kind)
    summary = models.TextField()
    size = models.PositiveIntegerField()  # how many edits it has
    undoes = models.OneToOneField("self", models.PROTECT, null=True, related_name="undo")

    class Meta:
        default_permissions = ("view",)
        verbose_name_plural = "change history"

    def __str__(self) -> str:
        return self.summary


class Edit(models.Model):
    """One prior, rule or the settings, before and after. Null where it did not exist."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="edits")
    key = models.CharField(max_length=40)  # the same for every edit of one thing
    item = models.ForeignKey(Item, models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    before = models.JSONField(null=True)
    after = models.JSONField(null=True)

    class Meta:
        default_permissions = ()
