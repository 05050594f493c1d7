"""What the refresh and the admin publish, and the web processes read."""

import secrets
from typing import Any, Self

from django.db import models


def new_epoch() -> int:
    return secrets.randbits(63)


class Singleton(models.Model):
    id = models.IntegerField(primary_key=True, default=1, editable=False)

    class Meta:
        abstract = True
        default_permissions = ()

    def save(self, *args: Any, **kwargs: Any) -> None:
        # Django would always insert a new instance whose key has a default.
        self._state.adding = False
        super().save(*args, **kwargs)

    @classmethod
    def read(cls) -> Self:
        """The row, or its defaults before there is one."""
        return cls._default_manager.first() or cls()

    @classmethod
    def lock(cls) -> Self:
        """Holds the row until the transaction ends. A write, as SQLite ignores `select_for_update`."""
        rows = cls._default_manager
        while not rows.update(id=1):
            rows.bulk_create([cls()], ignore_conflicts=True)
        return rows.get()


class Head(Singleton):
    """The newest version of everything: the one row that a web process checks each second.

    Versions are handed out under this row's lock, so they commit in order.
    """

    epoch = models.BigIntegerField(default=new_epoch)  # tells a new database from the one before
    catalogue = models.BigIntegerField(default=0)
    arrival = models.BigIntegerField(default=0)
    snapshot = models.BigIntegerField(default=0)
    plan = models.BigIntegerField(default=0)
    refreshed_at = models.FloatField(null=True)  # when the newest snapshot's counts were read, in Unix time
    reconciled_at = models.FloatField(null=True)
    reconcile_seconds = models.FloatField(default=0)


class Published(models.Model):
    """Never changed once written, and kept until no pagination link can name it."""

    id = models.BigIntegerField(primary_key=True)
    at = models.FloatField()

    class Meta:
        abstract = True
        default_permissions = ()


class StoredSnapshot(Published):
    arrival = models.BigIntegerField()  # the last one that it already includes
    data = models.BinaryField()


class StoredPlan(Published):
    data = models.JSONField()


class Learning(Singleton):
    """The model's running statistics. Its lock lets one fold run at a time."""

    revision = models.BigIntegerField(default=0)
    evidence = models.BinaryField(default=bytes)


class StoredFigures(Singleton):
    """Counts and honest posteriors as of the newest snapshot, for people to read."""

    data = models.BinaryField(default=bytes)
