"""One page of products, as a host's view or template uses it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.http import HttpRequest
from django.utils.safestring import SafeString

from ranker.catalogue.host import catalogue, render_cards


@dataclass
class Page:
    request: HttpRequest
    keys: list[Any]  # the products' primary keys, best first
    cursor: str = ""  # gives this same page again; only on a freshly drawn first page
    next_cursor: str | None = None
    first_slot: int = 0  # how many cards the earlier pages held
    restarted: bool = False  # the link was expired or damaged, so this is a new first page
    token: str = ""  # for the beacon; empty when nothing may be tracked
    exposure: str = ""  # reports that the visitor saw an experiment's order
    shared_cards: list[bytes] | None = field(default=None, repr=False)

    @cached_property
    def products(self) -> list[Any]:
        """Reads the database. Leaves out a product that was deleted within the last second."""
        found = {product.pk: product for product in catalogue().products().filter(pk__in=self.keys)}
        return [found[key] for key in self.keys if key in found]

    @property
    def cards(self) -> SafeString:
        """The HTML of all the cards."""
        return SafeString(self.card_bytes.decode())

    @property
    def card_bytes(self) -> bytes:
        """`cards` in UTF-8, for a view that joins its response by hand."""
        if self.shared_cards is not None:
            return b"".join(self.shared_cards)
        return "".join(render_cards(self.products, self.request)).encode()

    @property
    def attributes(self) -> SafeString:
        """For the element whose children are the cards. Tokens and cursors are URL-safe, so need no escaping."""
        text = f'data-endcap-cards="{len(self.keys)}" data-endcap-cursor="{self.cursor}"'
        if self.token:
            text += f' data-endcap-token="{self.token}"'
        if self.exposure:
            text += f' data-endcap-exposure="{self.exposure}"'
        return SafeString(text)
