"""docs/privacy.md is true, and erasing does what it says."""

import io
import re
import time

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command

from ranker import api
from ranker.conf import Conf
from ranker.experiments import lifecycle
from ranker.learning import retention
from ranker.models import Experiment, Sale
from ranker.models.upload import KEPT_FOR
from ranker.serving import cursor
from ranker.stats.types import DAY
from ranker.tracking import limits
from ranker.tracking.visit import visitor_number
from shop.models import Product
from tests.helpers import BROWSER, Shopper, catch_up, figures_of, make_products, refreshed
from tests.shop.servers import CHECKOUT

PAGE = (CHECKOUT / "docs/privacy.md").read_text()
MODELS = {model.__name__: model for model in apps.get_app_config("ranker").get_models() if not model._meta.proxy}
PERSONAL = {name for name, model in MODELS.items() if hasattr(model, "visitor")}
ADDRESS = "203.0.113.77"


def table(heading):
    """Each name in a table's first column, with the other cells of its row."""
    section = PAGE.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    rows = (line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("| `"))
    return {name: rest for first, *rest in rows for name in re.findall(r"`(\w+)`", first)}


def holding(shopper):
    return {name for name in PERSONAL if MODELS[name].objects.filter(visitor=visitor_number(shopper.id)).exists()}


def erase(*arguments):
    call_command("erase_visitor", *arguments, stdout=io.StringIO())


@pytest.fixture
def shoppers(db):
    """Two who have each left a row in every table that can hold one."""
    make_products(3)
    holdout = lifecycle.start_holdout()
    Experiment.objects.filter(pk=holdout.pk).update(goal="sign-up")
    catch_up()
    both = [Shopper(**{"x-forwarded-for": ADDRESS}) for _ in range(2)]
    for number, shopper in enumerate(both):
        page = shopper.see("P0000", click=True)
        shopper.send({"exposure": re.search(r'data-endcap-exposure="(.*?)"', page.response.text)[1], "seconds": 9})
        api.record_goal(shopper.id, "sign-up")
        api.record_sale(shopper.id, line_id=number, order_id=f"O{number}", product=Product.objects.first(), revenue=5)
        assert holding(shopper) == PERSONAL
    return both


def test_every_table_is_listed_and_every_column_about_a_visitor():
    visitors, staff = table("Rows about a visitor"), table("Rows about staff")
    assert sorted([*visitors, *staff, *table("Rows about nobody")]) == sorted(MODELS)
    assert visitors.keys() >= PERSONAL
    assert staff.keys() >= {name for name, model in MODELS.items() if hasattr(model, "user")}
    for name, (columns, _) in visitors.items():
        listed, actual = set(re.findall(r"`(\w+)`", columns)), {field.name for field in MODELS[name]._meta.fields}
        assert listed <= actual
        assert [each for each in actual - listed if not re.fullmatch(r"id|pending|revision|counted_\w+", each)] == []


def test_the_periods_are_those_in_the_code():
    kept = table("Rows about nobody") | table("Rows about staff")
    assert f"`ENDCAP_RETENTION_DAYS`: {Conf.retention_days} days" in PAGE
    assert f"`ENDCAP_COOKIE_DAYS`: {Conf.cookie_days} days" in PAGE
    assert f"last {limits.REMEMBERED:,} addresses" in PAGE
    assert kept["DailyCount"][-1] == f"{retention.DAILY_COUNT_DAYS} days"
    assert kept["StoredSnapshot"][-1].startswith(f"{(cursor.LIFETIME + retention.GRACE) // 60} minutes")
    assert kept["Upload"][-1] == f"{KEPT_FOR.seconds // 3_600} hour"


def test_the_cookies_are_those_that_the_server_and_the_script_set(shoppers):
    in_script = re.findall(r'"(endcap_\w+)"', (CHECKOUT / "ranker/static/ranker/track.js").read_text())
    assert table("Cookies").keys() == {*shoppers[0].client.cookies, *in_script}


def test_no_table_holds_an_address_a_user_agent_or_a_cookie(shoppers):
    refreshed()
    stored = str([list(model.objects.values_list()) for model in MODELS.values()])
    assert str(visitor_number(shoppers[0].id)) in stored
    assert [secret for secret in (ADDRESS, BROWSER[:30], shoppers[0].id) if secret in stored] == []


@pytest.mark.parametrize("by", ["id", "order"])
def test_erasing_removes_one_visitors_rows_and_keeps_the_totals(shoppers, by):
    gone, other = shoppers
    erase(*([f" {gone.id.upper()}"] if by == "id" else ["--order", "O0"]))
    assert (holding(gone), holding(other)) == (set(), PERSONAL)
    erase("--order", "O0")
    refreshed()
    assert [figures_of("P0000")[name] for name in ("views", "clicks", "sales")] == [2, 2, 2]
    api.record_refund(line_id=0)
    refreshed()
    assert figures_of("P0000")["sales"] == 1


def test_a_mistyped_request_erases_nobody(shoppers):
    shoppers[0].buy("P0001")
    for arguments in ([], [shoppers[0].id, "me"], [shoppers[0].id, "--order", "O9"], ["--order", ""]):
        with pytest.raises(CommandError):
            erase(*arguments)
    assert holding(shoppers[0]) == PERSONAL


def test_retention_ends_as_the_page_says(shoppers):
    refreshed()
    refreshed(time.time() + (Conf.retention_days - 1) * DAY)
    assert holding(shoppers[0]) == PERSONAL
    refreshed(time.time() + (Conf.retention_days + 2) * DAY)
    fates = table("Rows about a visitor")
    assert holding(shoppers[0]) == set() and not Sale.objects.exclude(view=None).exists()
    assert {name: MODELS[name].objects.exists() for name in PERSONAL} == {
        name: fates[name][-1] != "Deleted" for name in PERSONAL
    }
    assert figures_of("P0000")["sales"] == 2


@pytest.mark.parametrize(
    ("method", "site", "given"),
    [("post", "cross-site", False), ("post", "same-origin", True), ("get", "cross-site", True)],
)
def test_coming_back_from_a_payment_page_by_post_does_not_replace_the_id(db, rf, method, site, given):
    make_products(3)
    request = getattr(rf, method)("/", headers={"Sec-Fetch-Site": site})
    assert len(api.rank(request).keys) == 3
    assert bool(api.visitor_id(request)) == given
