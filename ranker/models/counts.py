"""Anonymous totals, which outlast the events that they came from."""

from django.db import models

from ranker.models.catalogue import Item


class Counts(models.Model):
    views = models.BigIntegerField(db_default=0)  # cards really seen
    clicks = models.BigIntegerField(db_default=0)
    sales = models.BigIntegerField(db_default=0)  # views that led to a purchase, on the day of the view
    units = models.BigIntegerField(db_default=0)  # everything sold, on the day of the order, less full refunds
    revenue = models.DecimalField(max_digits=22, decimal_places=3, db_default=0)  # less all refunds

    class Meta:
        abstract = True
        default_permissions = ()


class Total(Counts):
    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="total")


class DailyCount(Counts):
    item = models.ForeignKey(Item, models.CASCADE, db_index=False, related_name="days")
    day = models.DateField(db_index=True)

    class Meta(Counts.Meta):
        constraints = [models.UniqueConstraint(fields=["item", "day"], name="ranker_dailycount_once")]


class DailyTotal(Counts):
    """The whole shop's day."""

    day = models.DateField(primary_key=True)
    visits = models.BigIntegerField(db_default=0)  # different visitors
    page_views = models.BigIntegerField(db_default=0)


class LeftOut(models.Model):
    """Beacons that counted for nothing."""

    class Reason(models.TextChoices):
        CRAWLER = "crawler", "Crawlers and robots"
        STAFF = "staff", "Staff"
        PREFETCH = "prefetch", "Pages loaded ahead and not seen"
        NO_COOKIE = "no_cookie", "No cookie"
        BAD_TOKEN = "bad_token", "Forged or another visitor's token"
        EXPIRED = "expired", "Page open for over a day"
        MALFORMED = "malformed", "Malformed or oversized"
        TOO_FAST = "too_fast", "Over the rate limit"

    day = models.DateField()
    reason = models.CharField(max_length=20, choices=Reason)
    beacons = models.BigIntegerField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["day", "reason"], name="ranker_leftout_once")]


class History(models.Model):
    """Imported analytics: views of the product's own page, and sales. An import replaces a product's row."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="history")
    views = models.PositiveBigIntegerField()
    sales = models.PositiveBigIntegerField()

    class Meta:
        default_permissions = ("change",)
        verbose_name_plural = "history"
