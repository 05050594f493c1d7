"""Rate limits, kept in each process's memory so that no address is ever stored."""

import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from functools import cache, lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.http import HttpRequest

from ranker.conf import conf

log = logging.getLogger(__name__)

REMEMBERED = 50_000
VISITOR_BURST = 300  # beacons
VISITOR_PER_HOUR = 1_800


class Buckets:
    """Token buckets for the keys seen last."""

    def __init__(self) -> None:
        self.levels: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()
        self.lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self.levels

    def take(self, key: Hashable, burst: float, per_hour: float) -> bool:
        now = time.monotonic()
        with self.lock:
            level, then = self.levels.pop(key, (burst, now))
            level = min(burst, level + (now - then) * per_hour / 3_600)
            allowed = level >= 1
            self.levels[key] = (level - allowed, now)
            if len(self.levels) > REMEMBERED:
                self.levels.popitem(last=False)
        return allowed


visitors, addresses = Buckets(), Buckets()


def within_limits(request: HttpRequest, visitor_id: str) -> bool:
    """An address is charged only for new visitors, so an office can browse as much as it likes."""
    if visitor_id not in visitors:
        address, hourly = client_address(request), conf().new_visitors_per_hour
        if not addresses.take(address, hourly, hourly):
            if address:
                return False
            warn_of_missing_addresses()
    return visitors.take(visitor_id, VISITOR_BURST, VISITOR_PER_HOUR)


@cache  # once in a process
def warn_of_missing_addresses() -> None:
    log.warning(
        "Many new visitors have no public address, so nothing limits a client that invents them. "
        "Have your proxy send X-Forwarded-For."
    )


def client_address(request: HttpRequest) -> str | None:
    """The nearest hop that is not one of our proxies: anything further left is the client's own claim.

    None when every hop is ours, since one limit for all who come through a proxy would shut out the whole shop.
    """
    hops = [*request.META.get("HTTP_X_FORWARDED_FOR", "").split(","), request.META.get("REMOTE_ADDR", "")]
    proxies = tuple(conf().trusted_proxies)
    return next(filter(None, (_outside(hop.strip()[:60], proxies) for hop in reversed(hops))), None)


@lru_cache(maxsize=1_024)
def _outside(hop: str, proxies: Sequence[str]) -> str | None:
    try:
        address = _parse(hop)
    except ValueError:
        return None  # what servers write for a Unix socket
    if address.is_loopback or any(address in network for network in _networks(proxies)):
        return None
    # One IPv6 subscriber holds a whole /64.
    return str(address if address.version == 4 else ip_network((address, 64), strict=False))


def _parse(hop: str) -> IPv4Address | IPv6Address:
    # Some load balancers append the port.
    host = hop[1:].partition("]")[0] if hop.startswith("[") else hop.partition(":")[0] if hop.count(":") == 1 else hop
    address = ip_address(host)
    return getattr(address, "ipv4_mapped", None) or address


_networks = lru_cache(maxsize=4)(lambda proxies: [ip_network(proxy) for proxy in proxies])
