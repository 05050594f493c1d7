"""The shop's own tables: what it sells and what was ordered."""

import re
import secrets
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple

from django.conf import settings
from django.core.validators import MinValueValidator, RegexValidator
from django.db import models
from django.utils import timezone
from django.utils.functional import cached_property

from ranker.money import money

# A web address or a path on this site. Anything else, such as `javascript:`, is never put in a page.
PICTURE_ADDRESS = re.compile(r"(?i)^(https?://|/)\S")
picture_address = RegexValidator(PICTURE_ADDRESS.pattern, "Enter an address that starts with https://, http:// or /.")


def amount_field(**options: Any) -> Any:
    return models.DecimalField(max_digits=12, decimal_places=2, validators=[MinValueValidator(Decimal(0))], **options)


class Stocked(models.Model):
    """What can be put in a basket: a product without variants, or one variant."""

    price: Decimal = amount_field()
    stock = models.PositiveIntegerField(null=True, blank=True, help_text="Leave empty if you do not count stock.")

    # django-stubs never finishes analysing an abstract model that has no manager.
    objects = models.Manager()

    class Meta:
        abstract = True

    @property
    def in_stock(self) -> bool:
        return self.stock is None or self.stock > 0


class Offer(NamedTuple):
    """What a card says of a product: its lowest price, and whether other variants cost more."""

    price: Decimal
    varies: bool
    available: bool

    def __str__(self) -> str:
        return f"From {money(self.price)}" if self.varies else money(self.price)


class ProductQuerySet(models.QuerySet["Product"]):
    def with_options(self) -> "ProductQuerySet":
        # Prefetching into a list is several times cheaper than building a queryset for each product.
        return self.prefetch_related(models.Prefetch("variants", to_attr="options"))

    def holds_demo(self) -> bool:
        return self.filter(simulated=True).exists()


class Product(Stocked):
    """One card. If it has variants, their prices and stock apply in place of its own."""

    sku = models.CharField("SKU", max_length=255, unique=True)
    name = models.CharField(max_length=255)
    description = models.TextField(blank=True, help_text="Plain text.")
    category = models.CharField(max_length=255, blank=True, db_index=True)
    brand = models.CharField(max_length=255, blank=True, db_index=True)
    cost: Decimal | None = amount_field(null=True, blank=True, help_text="What one unit costs you. Never shown.")
    image = models.CharField("picture address", max_length=2000, blank=True, validators=[picture_address])
    published = models.BooleanField(default=True)
    simulated = models.BooleanField(default=False, editable=False)

    objects: ClassVar = ProductQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["simulated"], condition=models.Q(simulated=True), name="shop_simulated")]
        constraints = [models.CheckConstraint(condition=models.Q(price__gte=0), name="shop_product_price")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return self.url

    @property
    def url(self) -> str:
        # `reverse` would take a quarter of the time that a card needs.
        return f"/products/{self.pk}/"

    @cached_property
    def options(self) -> list["Variant"]:
        return list(self.variants.all())

    @property
    def offer(self) -> Offer:
        choices: Sequence[Stocked] = self.options or [self]
        in_stock = [choice for choice in choices if choice.in_stock]
        prices = {choice.price for choice in in_stock or choices}
        return Offer(min(prices), len(prices) > 1, self.published and bool(in_stock))

    @property
    def picture(self) -> str:
        """The image's address if it is safe to show. Bulk writes skip the field's validator."""
        return self.image if PICTURE_ADDRESS.match(self.image) else ""


class Variant(Stocked):
    """A size or colour of a product. Real exports leave its SKU blank or repeat it, so it need not be unique."""

    product = models.ForeignKey(Product, models.CASCADE, related_name="variants")
    sku = models.CharField("SKU", max_length=255, blank=True, db_index=True)
    name = models.CharField(max_length=255)

    class Meta:
        ordering = ["pk"]
        constraints = [models.CheckConstraint(condition=models.Q(price__gte=0), name="shop_variant_price")]

    def __str__(self) -> str:
        return self.name


def new_reference() -> str:
    """Short enough to read over the phone, and no clue to how many orders the shop takes."""
    return "".join(secrets.choice("23456789ABCDEFGHJKMNPQRSTVWXYZ") for _ in range(10))


class Order(models.Model):
    class Status(models.TextChoices):
        PLACED = "placed"
        DELIVERED = "delivered"
        CANCELLED = "cancelled"

    reference = models.CharField(max_length=10, unique=True, default=new_reference, editable=False)
    # One state of one basket. Being unique, it turns a second submission into the first.
    basket_key = models.CharField(max_length=64, unique=True, editable=False)
    # The secret in the basket cookie of the only browser that may read this order.
    owner = models.CharField(max_length=64, db_index=True, editable=False)
    placed_at = models.DateTimeField(default=timezone.now, db_index=True, editable=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.PLACED, editable=False)
    currency = models.CharField(max_length=3, editable=False)
    total = models.DecimalField(max_digits=18, decimal_places=2, editable=False)
    name = models.CharField("full name", max_length=200)
    email = models.EmailField()
    phone = models.CharField(max_length=40, blank=True)
    address = models.TextField("delivery address", max_length=1000)

    class Meta:
        ordering = ["-placed_at"]

    def __str__(self) -> str:
        return f"Order {self.reference}"

    @property
    def refunded(self) -> Decimal:
        return sum((line.refunded for line in self.lines.all()), Decimal(0))


class OrderLine(models.Model):
    """Keeps its own SKU, name and price, so it outlives edits to the catalogue."""

    order = models.ForeignKey(Order, models.CASCADE, related_name="lines")
    product = models.ForeignKey(Product, models.SET_NULL, null=True, related_name="+")
    variant = models.ForeignKey(Variant, models.SET_NULL, null=True, blank=True, related_name="+")
    sku = models.CharField("SKU", max_length=255)
    name = models.CharField(max_length=520)
    price: Decimal = amount_field()
    units = models.PositiveIntegerField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.units} × {self.name}"

    @property
    def total(self) -> Decimal:
        return self.price * self.units

    @property
    def refunded(self) -> Decimal:
        return sum((refund.amount for refund in self.refunds.all()), Decimal(0))

    @property
    def refundable(self) -> Decimal:
        return self.total - self.refunded


class Refund(models.Model):
    line = models.ForeignKey(OrderLine, models.CASCADE, related_name="refunds")
    amount = models.DecimalField(max_digits=18, decimal_places=2)
    made_at = models.DateTimeField(default=timezone.now)
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Refund of {self.amount}"


class LoginAttempt(models.Model):
    """A recent login that has not succeeded. The username and the address are kept only as keyed hashes."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    username = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=64, db_index=True)

    def __str__(self) -> str:
        return f"Login attempt at {self.at}"
