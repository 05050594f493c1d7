"""A/B tests: what a merchandiser sets up, who took part, and the anonymous counts."""

import secrets

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q

from ranker.models.events import PENDING
from ranker.models.merchandising import MAX_WINDOW_DAYS, MAX_WORTH


def new_salt() -> int:
    return secrets.randbits(63)


class Experiment(models.Model):
    class Kind(models.TextChoices):
        BANNER = "banner", "Homepage banner"
        RANKING = "ranking", "Order of products"
        NAMED = "named", "Something an engineer has built"

    class Allocation(models.TextChoices):
        FIXED = "fixed", "Fixed shares"
        THOMPSON = "thompson", "More to the leader (Thompson sampling)"

    class Status(models.TextChoices):
        DRAFT = "draft", "Draft"
        RUNNING = "running", "Running"
        PAUSED = "paused", "Paused"
        ENDED = "ended", "Ended"

    name = models.CharField(max_length=100)
    key = models.SlugField(max_length=100, unique=True)  # what templates and views call it
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.BANNER)
    goal = models.CharField(max_length=100, blank=True)  # an event's name as a slug; blank for a purchase
    allocation = models.CharField(max_length=10, choices=Allocation, default=Allocation.FIXED)
    window_days = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(MAX_WINDOW_DAYS)]
    )
    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT, editable=False)
    started_at = models.DateTimeField(null=True, editable=False)
    ended_at = models.DateTimeField(null=True, editable=False)
    kept = models.PositiveSmallIntegerField(null=True, editable=False)  # the variant that everyone gets since the end
    simulated = models.BooleanField(default=False, editable=False)
    # Makes its split independent of every other's, and names it in cookies and tokens.
    salt = models.BigIntegerField(default=new_salt, unique=True, editable=False)
    # As of the last refresh, for the list.
    visitors = models.BigIntegerField(default=0, editable=False)
    verdict = models.TextField(blank=True, editable=False)

    class Meta:
        constraints = [
            # The homepage has one banner and one order.
            models.UniqueConstraint(
                fields=["kind"], condition=Q(status="running") & ~Q(kind="named"), name="ranker_experiment_one_a_place"
            )
        ]

    def __str__(self) -> str:
        return self.name


class Variant(models.Model):
    """Known elsewhere by its place among its experiment's variants, which cannot change once that has started."""

    class Order(models.TextChoices):
        RANKED = "ranked", "Ranked by Endcap"
        BESTSELLERS = "bestsellers", "Bestsellers first"
        OWN = "own", "The shop's own order"
        MANUAL = "manual", "These products first, then bestsellers"

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="variants")
    name = models.CharField(max_length=50)
    share = models.PositiveIntegerField(default=50, validators=[MinValueValidator(1), MaxValueValidator(1_000)])
    prior_percent = models.FloatField(null=True, blank=True)  # the expected conversion rate
    prior_worth = models.FloatField(null=True, blank=True)  # in visitors
    text = models.CharField(max_length=200, blank=True)
    colour = models.CharField(
        max_length=7, default="#1f6f4a", validators=[RegexValidator(r"\A#[0-9a-fA-F]{6}\Z", "Write it like #1f6f4a.")]
    )
    link = models.CharField(max_length=500, blank=True)
    order = models.CharField(max_length=20, choices=Order, default=Order.RANKED)
    skus = models.TextField(blank=True)  # a manual order, one a line

    class Meta:
        default_permissions = ()
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(condition=Q(share__gte=1), name="ranker_variant_has_share"),
            models.CheckConstraint(
                condition=Q(prior_percent__gt=0, prior_percent__lt=100, prior_worth__gt=0, prior_worth__lte=MAX_WORTH),
                name="ranker_variant_prior_possible",
            ),
        ]

    def __str__(self) -> str:
        return self.name


class Period(models.Model):
    """A stretch of time with one split, and the totals of the visitors who were assigned in it."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, db_index=False, related_name="periods")
    number = models.PositiveIntegerField()  # from 0
    at = models.FloatField()  # when it began, in Unix time
    shares = models.JSONField()
    # For each variant: visitors, conversions, net revenue in thousandths, and its squares. Whole, so always exact.
    totals = models.JSONField()
    times = models.JSONField(default=dict)  # place in the flattened counts of `stats.ab.accidental` -> visitors

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["experiment", "number"], name="ranker_period_once")]


class Participant(models.Model):
    """A visitor who really saw their variant. The `counted_` columns work as in the event log."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="+")
    visitor = models.BigIntegerField()
    period = models.PositiveIntegerField()
    variant = models.PositiveSmallIntegerField()
    at = models.FloatField()  # when the first page that they saw it on was rendered
    day = models.IntegerField(db_index=True)
    seconds = models.FloatField(null=True)  # active time on that page, before their first click
    revision = models.IntegerField(db_default=0)
    pending = models.BooleanField(db_default=True)
    counted_bin = models.SmallIntegerField(null=True)  # null until the first fold
    counted_converted = models.BooleanField(db_default=False)
    counted_revenue = models.BigIntegerField(db_default=0)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["visitor", "experiment"], name="ranker_participant_once")]
        indexes = [models.Index(fields=["id"], condition=PENDING, name="ranker_participant_pending")]


class GoalEvent(models.Model):
    """Kept apart from its participant, because it may arrive before the report that they saw their variant."""

    visitor = models.BigIntegerField(db_index=True)
    name = models.CharField(max_length=100)
    at = models.FloatField()
    day = models.IntegerField(db_index=True)
    pending = models.BooleanField(default=True)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["id"], condition=PENDING, name="ranker_goalevent_pending")]
