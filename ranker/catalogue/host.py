"""What a host tells the ranker about its products."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.template.loader import get_template
from django.utils import timezone, translation
from django.utils.module_loading import import_string

from ranker.conf import conf


@dataclass(frozen=True, slots=True)
class Facts:
    sku: str
    name: str
    price: Decimal | float | None = None
    on_sale: bool = True
    category: str = ""
    brand: str = ""
    cost: Decimal | float | None = None
    image: str = ""
    url: str = ""


class Catalogue(ABC):
    """Subclass it, and name the subclass in `ENDCAP_CATALOGUE`."""

    # Renders one product, given as `product`, as one element.
    card_template: str = "ranker/card.html"
    # True renders each card once, with no request, and serves it from memory.
    shared_cards: bool = False
    # Models, as "app_label.Model", whose changes can change what `describe` says of their `parent`.
    related_models: Sequence[str] = ()

    def products(self) -> QuerySet[Any]:
        """Everything that has a card, on sale or not, in the shop's own order."""
        return product_model()._default_manager.all()

    @abstractmethod
    def describe(self, product: Any) -> Facts: ...

    def parent(self, obj: Any) -> Any:
        """The product whose card stands for a variant or a related row."""
        return obj

    def save_products(self, changes: Sequence[Mapping[str, Any]]) -> Iterable[Any]:
        """Adds or updates products by `sku` for the JSON API, and gives their keys. A ValueError refuses them all."""
        raise NotImplementedError


def product_model() -> type[Model]:
    return apps.get_model(conf().product_model)


def catalogue() -> Catalogue:
    return _instance(conf().catalogue)


@cache
def _instance(path: str) -> Catalogue:
    return import_string(path)()


def own_order() -> QuerySet[Any]:
    products = catalogue().products()
    return products if products.ordered else products.order_by("pk")


def key_of(product: Any) -> Any:
    """A product's primary key in its own type, from the product or from the key in any spelling."""
    return product.pk if isinstance(product, Model) else product_model()._meta.pk.to_python(product)


def render_cards(products: Iterable[Any], request: HttpRequest | None) -> list[str]:
    template = get_template(catalogue().card_template)
    return [template.render({"product": product}, request).strip() for product in products]


def render_shared_cards(products: Iterable[Any]) -> list[str]:
    # Whoever saved the product may have their own language and time zone active.
    with translation.override(settings.LANGUAGE_CODE), timezone.override(None):
        return render_cards(products, None)
