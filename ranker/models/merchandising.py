"""What merchandisers decide."""

from django.db import models
from django.db.models import Q

from ranker.catalogue.labels import Target
from ranker.models.catalogue import Item
from ranker.models.published import Singleton
from ranker.stats.types import DEFAULT_RATE, DEFAULT_WORTH

MAX_WORTH = 1e9
MAX_FACTOR = 1_000
MAX_WINDOW_DAYS = 365
ONE_TARGET = (
    Q(item__isnull=False, category="", brand="")
    | Q(item__isnull=True, brand="") & ~Q(category="")
    | Q(item__isnull=True, category="") & ~Q(brand="")
)


class RankingSettings(Singleton):
    class Order(models.TextChoices):
        RANKED = "ranked", "Ranked by Endcap"
        BESTSELLERS = "bestsellers", "Bestsellers first"
        OWN = "own", "The shop's own order"

    class Model(models.TextChoices):
        DEFAULT = "default", "Endcap's model"
        TEXTBOOK = "textbook", "Textbook formula"

    class Objective(models.TextChoices):
        SALES = "sales", "Most sales"
        REVENUE = "revenue", "Most revenue"
        MARGIN = "margin", "Most margin"

    order = models.CharField(max_length=20, choices=Order, default=Order.RANKED)
    model = models.CharField(max_length=20, choices=Model, default=Model.DEFAULT)
    objective = models.CharField(max_length=20, choices=Objective, default=Objective.SALES)
    window_days = models.PositiveIntegerField(null=True, blank=True)  # the textbook model's; null for all days
    default_rate = models.FloatField(default=DEFAULT_RATE)
    default_worth = models.FloatField(default=DEFAULT_WORTH)

    class Meta:
        default_permissions = ("view", "change")
        verbose_name = verbose_name_plural = "ranking settings"
        constraints = [
            models.CheckConstraint(
                condition=Q(default_rate__gt=0, default_rate__lt=1, default_worth__gt=0, default_worth__lte=MAX_WORTH),
                name="ranker_default_prior_possible",
            )
        ]

    def __str__(self) -> str:
        return "Ranking settings"


class Targeted(models.Model):
    """Applies to one product, brand or category. Where several do, that is their order of precedence."""

    item = models.ForeignKey(Item, models.CASCADE, null=True, blank=True, verbose_name="product")
    category = models.TextField(blank=True)
    brand = models.TextField(blank=True)

    objects = models.Manager()

    class Meta:
        abstract = True

    @property
    def target(self) -> Target:
        return Target.of(self.item_id, self.category, self.brand)

    @property
    def subject(self) -> str:
        """What it applies to, in words."""
        if self.item_id is not None:
            return str(self.item)
        return f"brand {self.brand}" if self.brand else f"category {self.category}"


class Prior(Targeted):
    """Beta(rate * worth, (1 - rate) * worth)."""

    rate = models.FloatField()  # sales per view
    worth = models.FloatField()  # in views

    class Meta:
        constraints = [
            models.CheckConstraint(condition=ONE_TARGET, name="ranker_prior_one_target"),
            models.CheckConstraint(
                condition=Q(rate__gt=0, rate__lt=1, worth__gt=0, worth__lte=MAX_WORTH), name="ranker_prior_possible"
            ),
            models.UniqueConstraint(fields=["item"], name="ranker_prior_item_once"),
            models.UniqueConstraint(fields=["category"], condition=~Q(category=""), name="ranker_prior_category_once"),
            models.UniqueConstraint(fields=["brand"], condition=~Q(brand=""), name="ranker_prior_brand_once"),
        ]

    def __str__(self) -> str:
        return f"Prior for {self.subject}"


class Rule(Targeted):
    class Kind(models.TextChoices):
        PIN = "pin", "Pin to a slot"
        BOOST = "boost", "Boost"
        BURY = "bury", "Bury"
        HIDE = "hide", "Hide"

    kind = models.CharField(max_length=10, choices=Kind)
    slot = models.PositiveIntegerField(null=True, blank=True)  # a pin's, from 1
    factor = models.FloatField(null=True, blank=True)  # a boost's
    starts = models.DateTimeField(null=True, blank=True)
    ends = models.DateTimeField(null=True, blank=True)  # the first moment at which it no longer holds
    note = models.CharField(max_length=200, blank=True)  # a campaign's name, or the reason

    class Meta:
        constraints = [
            models.CheckConstraint(condition=ONE_TARGET, name="ranker_rule_one_target"),
            models.CheckConstraint(
                condition=~Q(kind="pin") | Q(slot__isnull=False, slot__gte=1), name="ranker_pin_has_slot"
            ),
            models.CheckConstraint(
                condition=~Q(kind="boost") | Q(factor__isnull=False, factor__gt=0, factor__lte=MAX_FACTOR),
                name="ranker_boost_has_factor",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.action}: {self.subject}"

    @property
    def action(self) -> str:
        if self.kind == self.Kind.PIN:
            return f"Pin to slot {self.slot}"
        return f"Boost ×{self.factor:g}" if self.kind == self.Kind.BOOST else self.get_kind_display()


class Dashboard(Item):
    """Gives the page a line in the admin's menu."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = verbose_name_plural = "dashboard"


class Preview(Item):
    """Gives the page a line in the admin's menu."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = verbose_name_plural = "homepage preview"
