"""The deployment page's own settings and commands, as separate processes on one PostgreSQL and Redis."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults import audit
from tests.faults.browser import Browser
from tests.faults.shoppers import Shoppers
from tests.faults.site import PATIENCE, Site
from tests.operations import manual
from tests.shop.servers import wait_until

pytestmark = pytest.mark.slow

PRODUCTS = 300
PROXY = {"Host": "shop.example.com", "X-Forwarded-Proto": "https", "Origin": "https://shop.example.com"}
PIN_AND_HOLD_OUT = """
from ranker.experiments import lifecycle
from ranker.models import Item, Rule
Rule.objects.create(kind="pin", slot=1, item=Item.objects.get(sku="P1"))
lifecycle.start_holdout(percent=50)
"""
HIDE = """
import time
from ranker.merchandising.rules import save_rules
from ranker.models import Item, Rule
save_rules([Rule(kind="hide", item=item) for item in Item.objects.filter(sku__in={skus})])
print(time.time())
"""


@pytest.fixture
def site(tmp_path, new_database, redis):
    with Site(tmp_path, new_database(), redis, **manual.production_settings()) as site:
        yield site


def test_the_deployment_check_is_clean_and_misses_a_shared_key(site):
    assert "no issues" in manual.shell(site, manual.block("deployment.md", "check --deploy"))
    del site.environment["ENDCAP_SECRET_KEY"]
    with pytest.raises(AssertionError, match=r"shop\.W001"):
        site.manage("check", "--deploy", "--fail-level", "WARNING")


def test_two_web_servers_and_two_workers_act_as_one_shop(site):
    site.open_shop(PRODUCTS)
    for machine in ("first", "second"):
        site.environment["ENDCAP_HOME"] = str(site.folder / machine)
        manual.start_web_server(site)
        manual.start(site, "celery worker", "--hostname", machine, "--loglevel", "info")
    manual.start(site, "celery beat")
    # These probes are plain HTTP with an IP address as Host, which any other page refuses.
    site.wait_for_servers()
    assert Browser(site.ports).request("/").status == 400
    assert Browser(site.ports, {"Host": "shop.example.com"}).request("/").location == "https://shop.example.com/"

    with Shoppers(site.ports, buyers=0.2, threads=4, headers=PROXY) as shoppers:
        # Each page comes from the other server, and after a newer snapshot.
        browser, link, shown = Browser(site.ports, PROXY), "/", []
        while link:
            page = browser.open(link)
            link, shown, newest = page.next, shown + page.skus, site.newest_snapshot()
            wait_until(lambda newest=newest: site.newest_snapshot() > newest, PATIENCE)
        assert sorted(shown) == sorted(f"P{number}" for number in range(1, PRODUCTS + 1))
        wait_until(lambda: sum("succeeded" in log for log in site.logs().values()) == 2, PATIENCE)
        shoppers.wait_for(page_views=500, orders=25)

    assert audit.discrepancies(site, shoppers) == []
    status = site.status()
    assert (status["problems"], sum(status["rejections"].values())) == ([], 0)
    assert not any(any((site.folder / machine).iterdir()) for machine in ("first", "second"))


def test_a_hidden_product_is_gone_from_every_process_in_two_seconds_without_celery(site):
    site.open_shop(PRODUCTS)
    site.python(PIN_AND_HOLD_OUT)
    for _ in range(3):
        manual.start_web_server(site, "--workers", "1")
    site.wait_for_servers()
    second_page = Browser(site.ports, PROXY).open("/").next
    skus = ["P1", Browser(site.ports, PROXY).open(second_page).skus[0]]
    places = [(port, path) for port in site.ports for path in ("/", second_page, "/api/rank")]

    def showing():
        """Each request is a new visitor's, so half of the homepages are the holdout's."""
        texts = {(port, path): Browser([port], PROXY).open(path).text for port, path in places}
        return {place for place, text in texts.items() if any(f'"{sku}"' in text for sku in skus)}

    assert showing() == set(places)
    with ThreadPoolExecutor() as pool:
        hiding = pool.submit(site.python, HIDE.format(skus=skus))
        # Kept busy, since an idle process would check at its next request anyway.
        while not hiding.done() or time.time() < float(hiding.result()) + 2:
            showing()
    assert [showing() for _ in range(10)] == [set()] * 10
    assert site.newest_snapshot() == 1


def test_a_process_is_unhealthy_only_until_it_has_a_ranking(site):
    manual.start_web_server(site, "--workers", "1")
    wait_until(lambda: Browser(site.ports, PROXY).attempt("/static/ranker/track.js"), PATIENCE)
    assert Browser(site.ports).request("/endcap/health").status == 503
    assert [problem["name"] for problem in site.status()["problems"]] == ["migrations"]
    site.manage("migrate")
    site.wait_for_servers()
