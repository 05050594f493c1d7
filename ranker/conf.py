"""Every setting, with its type and default. In Django's settings each is `ENDCAP_` plus its name in capitals."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache

from django.conf import settings

from ranker.stats.types import ATTRIBUTION_DAYS, FIRST_PAGE

# The cards seen on a page are the bits of one signed 64-bit column.
MAX_PAGE_SIZE = 63
MAX_WITHIN = 200  # products that one address may name
# Private, shared and link-local: nobody on the internet calls from these, and hosting platforms' proxies do.
INNER_NETWORKS = (
    *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16"),
    *("fc00::/7", "fe80::/10"),
)


@dataclass(frozen=True)
class Conf:
    product_model: str = ""  # "app_label.Model"
    catalogue: str = ""  # dotted path of a ranker.api.Catalogue subclass
    page_size: int = FIRST_PAGE
    currency: str = ""  # a three-letter code, to label money in admin
    observe_only: bool = False  # learn from the host's own order instead of changing it
    consent: str = ""  # dotted path of a function from a request to True or False
    refresh_seconds: float = 60
    attribution_days: float = ATTRIBUTION_DAYS
    retention_days: int = 30  # raw page views, and the link from a sale to its visitor
    cookie_days: int = 180
    new_visitors_per_hour: int = 600  # for one address, in one web process
    cors_origins: Sequence[str] = ()  # whose pages may call the JSON API
    # X-Forwarded-For is believed only as far as it was written by these, or on this machine.
    trusted_proxies: Sequence[str] = INNER_NETWORKS


@cache
def conf() -> Conf:
    names = {field.name: f"ENDCAP_{field.name.upper()}" for field in fields(Conf)}
    return Conf(**{name: getattr(settings, key) for name, key in names.items() if hasattr(settings, key)})
