"""One run: two `serve` commands on one database, and so two web servers, two workers and two beats."""

import time
from contextlib import ExitStack, contextmanager

from tests.faults import audit
from tests.faults.faults import wait_for_recovery
from tests.faults.shoppers import Shoppers
from tests.faults.site import Site
from tests.services import Postgres, Redis
from tests.shop.servers import MANAGE

PRODUCTS = 300
PAGES_A_VISIT = 3  # on average


@contextmanager
def serving(folder, postgresql, servers=2, **variables):
    (folder / "traps").mkdir(parents=True)
    variables |= {"DJANGO_SETTINGS_MODULE": "tests.faults.settings", "FAULTS_TRAPS": str(folder / "traps")}
    with ExitStack() as stack:
        services = [stack.enter_context(service()) for service in (Postgres, Redis) if postgresql]
        site = stack.enter_context(Site(folder, *services, **variables))
        site.open_shop(PRODUCTS)
        for _ in range(servers):
            site.start([*MANAGE, "serve", "--workers", "1", "--port", str(site.new_port())])
        site.wait_for_servers()
        yield site


def run(site, faults, page_views, orders, say=print):
    """Spreads the faults over at least this much traffic. Gives the figures that differ from the ledger."""
    started = time.monotonic()
    with Shoppers(site.ports, buyers=PAGES_A_VISIT * orders / page_views) as shoppers:
        for done, fault in enumerate(faults):
            shoppers.wait_for(page_views * done // len(faults))
            say(f"{shoppers.ledger['page views', '']:>9,} page views: {fault.__name__.replace('_', ' ')}")
            fault(site, shoppers)
            wait_for_recovery(site)
        shoppers.wait_for(page_views, orders)
    found = audit.discrepancies(site, shoppers)
    found += [f"ranking_status says: {problem['text']}" for problem in site.status()["problems"]]
    ledger = shoppers.ledger
    say(
        f"{ledger['page views', '']:,} page views and {ledger['orders', '']:,} orders from "
        f"{ledger['visitors', '']:,} visitors in {time.monotonic() - started:.0f} s, with {shoppers.duplicates:,} "
        f"requests sent twice and {shoppers.retries:,} retried. {len(found)} of {len(+ledger):,} figures differ."
    )
    return found
