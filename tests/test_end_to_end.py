"""An empty shop, an import, `serve`, and a shopper and a merchandiser in Chromium. Nothing is called from inside."""

import csv
import io
import os
from contextlib import nullcontext

import pytest

from tests.core.test_tracking_in_chromium import ON_SCREEN, order, scroll_to
from tests.services import Postgres, Redis
from tests.shop.servers import MANAGE, manage, running, wait_until
from tests.shop.test_browser import check_out

pytestmark = [pytest.mark.slow, pytest.mark.browser]


@pytest.fixture
def services():
    """Its own PostgreSQL and Redis when the suite runs on those."""
    real = "DATABASE_URL" in os.environ
    with Postgres() if real else nullcontext() as postgres, Redis() if real else nullcontext() as redis:
        yield {"DATABASE_URL": postgres.url, "CELERY_BROKER_URL": redis.url} if real else {}


@pytest.fixture
def catalogues(tmp_path):
    rows = (f"S{number},Stool {number},{10 + number % 9}.50,Kind {number % 7}\n" for number in range(1_100))
    (tmp_path / "products.csv").write_text("sku,name,price,category\n" + "".join(rows))
    return [tmp_path / "products.csv"]


def test_the_shop_learns_from_a_purchase_and_follows_a_prior(tmp_path, services, catalogues, new_tab):
    def command(*arguments):
        result = manage(tmp_path, *arguments, **services, DJANGO_SUPERUSER_PASSWORD="a long test password")
        assert result.returncode == 0, result.stderr
        return result.stdout

    def ranking():
        return {row["sku"]: row for row in csv.DictReader(io.StringIO(command("export_ranking")))}

    command("migrate")
    for file in catalogues:
        command("import_products", str(file))
    command("createsuperuser", "--no-input", "--username", "owner", "--email", "owner@example.com")
    before = ranking()
    with running([*MANAGE, "serve"], tmp_path, ENDCAP_REFRESH_SECONDS="1", **services) as server:
        home, tab = f"http://127.0.0.1:{server.port}/", new_tab()
        tab.goto(home)
        seen = []
        for place in (0, 24):
            scroll_to(tab, place)
            tab.wait_for_timeout(2_000)
            seen += tab.evaluate(ON_SCREEN)
        shown = order(tab)
        bought = shown[24]
        tab.click(f'[data-product="{bought}"] a')
        tab.get_by_role("button", name="Add to basket").click()
        check_out(tab)

        wait_until(lambda: ranking()[bought]["sales"] == "1")
        after = ranking()
        assert float(after[bought]["alpha"]) > float(before[bought]["alpha"])
        assert {sku: row["views"] for sku, row in after.items() if row["views"] != "0"} == dict.fromkeys(seen, "1")
        assert [sku for sku, row in after.items() if row["clicks"] != "0"] == [bought]

        admin, favourite = new_tab(), shown[-1]
        admin.goto(f"{home}admin/shop/product/?sku={favourite}")
        admin.get_by_label("Username").fill("owner")
        admin.get_by_label("Password").fill("a long test password")
        admin.get_by_role("button", name="Log in").click()
        admin.click("#result_list tbody a")
        admin.fill("#id_prior_rate", "200")
        admin.fill("#id_prior_worth", "10000")
        admin.click("[name=_save]")
        wait_until(lambda: all(tab.goto(home) and order(tab)[0] == favourite for _ in range(3)))
    assert "Traceback" not in server.output
