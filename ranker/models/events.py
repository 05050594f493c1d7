"""The event log. `pending` marks what the next fold must look at, since ids commit out of order.

The `counted_` columns hold what a row has added to the counts so far. A fold adds the difference, so late,
repeated and revised events all end in the same totals.
"""

from django.db import models

from ranker.models.catalogue import Item

PENDING = models.Q(pending=True)


class PageView(models.Model):
    visitor = models.BigIntegerField()  # a hash of the cookie
    page = models.BigIntegerField()  # a hash of the draw and its slate, the same after Back
    at = models.FloatField()  # when it was rendered, in Unix time
    day = models.IntegerField(db_index=True)
    on_category = models.BooleanField()
    first_slot = models.IntegerField()
    slate = models.BinaryField()  # item ids, as little-endian 32-bit integers
    seen = models.BigIntegerField()  # one bit for each card of the slate
    clicked = models.BigIntegerField()
    seconds = models.FloatField(null=True)  # active time before the first click, or until leaving
    revision = models.IntegerField(db_default=0)
    pending = models.BooleanField(db_default=True)
    counted_seen = models.BigIntegerField(db_default=0)
    counted_clicked = models.BigIntegerField(db_default=0)
    counted_seconds = models.FloatField(null=True)
    counted_weight = models.FloatField(null=True)  # null until the first fold

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["visitor", "page"], name="ranker_pageview_once")]
        indexes = [models.Index(fields=["id"], condition=PENDING, name="ranker_pageview_pending")]


class Sale(models.Model):
    """One order line."""

    line_id = models.TextField(unique=True)
    order_id = models.TextField(blank=True, db_index=True)
    item = models.ForeignKey(Item, models.PROTECT, db_index=False, related_name="+")
    visitor = models.BigIntegerField(null=True)
    at = models.FloatField()
    day = models.IntegerField()
    units = models.PositiveIntegerField()
    revenue = models.DecimalField(max_digits=18, decimal_places=3)
    pending = models.BooleanField(default=True)
    # The view that led to it, copied so that a refund can be taken back after the view is pruned.
    view = models.BigIntegerField(null=True)
    viewed_at = models.FloatField(null=True)
    viewed_day = models.IntegerField(null=True)
    clicked = models.BooleanField(default=False)
    counted_success = models.BooleanField(default=False)
    counted_units = models.PositiveIntegerField(default=0)
    counted_revenue = models.DecimalField(max_digits=18, decimal_places=3, default=0)

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(fields=["id"], condition=PENDING, name="ranker_sale_pending"),
            models.Index(fields=["visitor"], condition=models.Q(visitor__isnull=False), name="ranker_sale_visitor"),
            models.Index(fields=["day"], condition=models.Q(visitor__isnull=False), name="ranker_sale_linked_day"),
        ]


class Refund(models.Model):
    """Names its order line by id, because it may arrive before the sale."""

    line_id = models.TextField()
    refund_id = models.TextField()
    amount = models.DecimalField(max_digits=18, decimal_places=3, null=True)  # null: all that is left
    pending = models.BooleanField(default=True)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["line_id", "refund_id"], name="ranker_refund_once")]
        indexes = [models.Index(fields=["id"], condition=PENDING, name="ranker_refund_pending")]
