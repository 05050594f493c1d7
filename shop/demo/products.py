"""Believable products, the same on every run."""

import itertools
import random
from decimal import Decimal

from django.urls import reverse

from shop.demo.kinds import COLOURS, PATTERNS, kinds
from shop.models import Product, Variant

RANGES = (
    "Alder Arden Ashby Bay Birch Bramble Brook Cairn Cove Dale Dune Ember Fable Fern Fjord Flint Glen Harbour Haven "
    "Heath Isle Juniper Lark Linden Marlow Meadow Moor Orchard Pebble Quay Ridge Rowan Shore Sorrel Tarn Vale Wren"
)
# Each brand, with how dear it is.
BRANDS = {"Daybreak Goods": 0.8, "Hearth & Hill": 0.9, "Northfold": 1.0, "Little Quarry": 1.15, "Studio Tern": 1.4}
BATCH = 2000


def create_products(count: int) -> None:
    rng = random.Random(1)
    looks = list(itertools.product(kinds(), COLOURS, PATTERNS))
    rng.shuffle(looks)
    for start in range(0, count, BATCH):
        numbers = range(start, min(start + BATCH, count))
        made = [_product(number, *looks[number % len(looks)], rng) for number in numbers]
        Product.objects.bulk_create(product for product, _ in made)
        Variant.objects.bulk_create(variant for _, variants in made for variant in variants)


def _product(number: int, slug: str, colour: str, pattern: str, rng: random.Random) -> tuple[Product, list[Variant]]:
    kind = kinds()[slug]
    brand = rng.choice(list(BRANDS))
    price = round(kind.price * BRANDS[brand] * rng.uniform(0.85, 1.2)) - rng.choice([Decimal(0), Decimal("0.50")])
    finish = "" if pattern == "plain" else f"{pattern} "
    product = Product(
        sku=f"DEMO-{number + 1:04}",
        name=f"{rng.choice(RANGES.split())} {finish}{kind.name}, {colour}",
        description=f"{kind.blurb}\n\nMade by {brand}, in {finish}{colour}.",
        category=kind.category,
        brand=brand,
        price=price,
        cost=round(price * rng.randint(35, 70) / 100, 2),
        stock=None if kind.sizes else rng.randint(4, 200),
        image=reverse("demo-picture", args=[slug, colour, pattern]),
        simulated=True,
    )
    variants = [
        Variant(product=product, sku=f"{product.sku}-{size}", name=size, price=price, stock=rng.randint(4, 40))
        for size in kind.sizes
    ]
    if variants and rng.random() < 0.3:
        rng.choice(variants[1:]).stock = 0
    return product, variants
