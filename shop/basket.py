"""The basket, which lives in a signed cookie so that browsing stores nothing on the server."""

import hashlib
import secrets
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse

from shop.models import Product, Variant

COOKIE = "basket"
COOKIE_SECONDS = 90 * 24 * 3600
# A full basket stays well inside a cookie's 4 KB.
MAX_LINES = 60
MAX_UNITS = 999


class BasketError(Exception):
    """Carries a sentence for the shopper."""


class Entry(NamedTuple):
    units: int
    price_seen: str


@dataclass
class Line:
    """An entry beside today's catalogue. `product` is None when it is no longer sold."""

    item: str
    units: int
    price_seen: Decimal
    product: Product | None
    variant: Variant | None

    @property
    def stocked(self) -> Product | Variant:
        assert self.product is not None
        return self.variant or self.product

    @property
    def name(self) -> str:
        if self.product is None:
            return "A product that is no longer sold"
        return f"{self.product.name} – {self.variant.name}" if self.variant else self.product.name

    @property
    def price(self) -> Decimal:
        return self.stocked.price if self.product else Decimal(0)

    @property
    def total(self) -> Decimal:
        return self.price * self.units

    @property
    def problem(self) -> str:
        """Why this line cannot be ordered, if it cannot."""
        if self.product is None:
            return "Remove it to continue."
        stock = self.stocked.stock
        if stock is None or stock >= self.units:
            return ""
        return f"Only {stock} left. Lower the quantity to continue." if stock else "Sold out. Remove it to continue."


@dataclass
class Basket:
    # `owner` outlasts each order and proves who may read it. `key` is renewed by every change.
    owner: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    key: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    # By item: "12" is product 12, and "12-7" its variant 7.
    entries: dict[str, Entry] = field(default_factory=dict)

    @classmethod
    def of(cls, request: HttpRequest) -> "Basket":
        try:
            owner, key, entries = signing.loads(request.COOKIES.get(COOKIE, ""), salt=COOKIE)
        except signing.BadSignature:
            return cls()
        return cls(owner, key, {item: Entry(*entry) for item, entry in entries.items()})

    def save(self, response: HttpResponse) -> HttpResponse:
        value = signing.dumps([self.owner, secrets.token_urlsafe(16), self.entries], salt=COOKIE, compress=True)
        secure = settings.SESSION_COOKIE_SECURE
        response.set_cookie(COOKIE, value, max_age=COOKIE_SECONDS, httponly=True, samesite="Lax", secure=secure)
        return response

    def add(self, product: Product, variant: Variant | None, units: int) -> None:
        item = f"{product.pk}-{variant.pk}" if variant else str(product.pk)
        stocked = variant or product
        held = self.entries[item].units if item in self.entries else 0
        already = f", and your basket already has {held}" if held else ""
        if not stocked.in_stock:
            raise BasketError("Sorry, that has just sold out.")
        if stocked.stock is not None and held + units > stocked.stock:
            raise BasketError(f"We have only {stocked.stock} left{already}.")
        if held + units > MAX_UNITS:
            raise BasketError(f"An order can hold {MAX_UNITS} of each product{already}.")
        if not held and len(self.entries) >= MAX_LINES:
            raise BasketError(f"A basket holds {MAX_LINES} different products. Please order these first.")
        self.entries[item] = Entry(held + units, str(stocked.price))

    def set_units(self, item: str, units: int) -> None:
        if units == 0:
            self.entries.pop(item, None)
        elif item in self.entries:
            self.entries[item] = self.entries[item]._replace(units=units)

    @property
    def product_ids(self) -> set[int]:
        return {int(item.partition("-")[0]) for item in self.entries}

    def lines(self) -> list[Line]:
        products = Product.objects.filter(published=True).with_options().in_bulk(self.product_ids)
        lines = []
        for item, entry in self.entries.items():
            product_id, _, variant_id = item.partition("-")
            product = products.get(int(product_id))
            options = product.options if product else []
            variant = next((option for option in options if str(option.pk) == variant_id), None)
            if variant is None and (variant_id or options):
                product = None
            lines.append(Line(item, entry.units, Decimal(entry.price_seen), product, variant))
        return lines


def units_in_basket(request: HttpRequest) -> int:
    if COOKIE not in request.COOKIES:
        return 0
    return sum(entry.units for entry in Basket.of(request).entries.values())


def total_of(lines: list[Line]) -> Decimal:
    return sum((line.total for line in lines), Decimal(0))


def quote_of(lines: list[Line]) -> str:
    """A fingerprint of what the checkout page showed. An order is placed only if it still holds."""
    return hashlib.sha256(repr([(line.item, line.units, line.price) for line in lines]).encode()).hexdigest()[:32]
