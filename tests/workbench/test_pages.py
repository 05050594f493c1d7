import re
import time
from datetime import timedelta

import numpy as np
import pytest
from django.contrib.auth.models import Group, Permission
from django.core.management import call_command
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from ranker.clock import date_of
from ranker.merchandising import outlook, products, rules
from ranker.merchandising.priors import Subject, set_priors
from ranker.models import Change, DailyCount, DailyTotal, Head, LeftOut, PageView, Prior, Rule, Total
from ranker.serving import preview
from shop.demo import filling
from shop.models import Product
from tests.helpers import Shopper, make_products, refreshed, use_textbook
from tests.workbench.desk import ADMIN, add_rule, count, homepage, skus, text

LISTS = ["dashboard/", "item/", "preview/", "rule/", "prior/", "change/", "rankingsettings/"]


def every_page():
    rule, prior, change = (model.objects.latest("id").id for model in (Rule, Prior, Change))
    forms = ["rule/add/", f"rule/{rule}/change/", "prior/add/", f"prior/{prior}/change/", f"change/{change}/change/"]
    live = ["prior/suppose/?item=0&prior_rate=5&prior_worth=9", "rule/suppose/?kind=pin&slot=1&item=0"]
    return [ADMIN + address for address in (*LISTS, "item/0/change/", *forms, *live)]


def decide(category="Hats"):
    set_priors([(Subject(category=category), (0.01, 100)), (Subject(0), (0.5, 1_000))])
    rules.save_rules([Rule(kind="pin", slot=9, category=category), Rule(kind="pin", slot=1, item_id=0)])


def test_an_empty_shop_has_every_page(desk):
    for address in (*LISTS, "rule/add/", "prior/add/", "prior/suppose/?category=x&prior_rate=5&prior_worth=9"):
        assert desk.get(ADMIN + address).status_code == 200


def test_tiny_shops_with_impossible_counts_have_every_page(desk):
    use_textbook()
    make_products(3)
    decide()
    count("P0000", 8, 10)
    count("P0001", 0, 1)
    refreshed()
    assert all(desk.get(address).status_code == 200 for address in every_page())
    assert "more sales or clicks than views for 2 products" in text(desk.get(f"{ADMIN}dashboard/"))
    Product.objects.all().delete()
    assert all(desk.get(address).status_code == 200 for address in every_page())
    assert skus(desk.get(f"{ADMIN}item/")) == []


def test_mistyped_addresses_give_a_page_or_a_404(desk):
    make_products(3)
    for address in (
        "item/3/change/",
        "item/-1/change/",
        "item/²/change/",
        "rule/x/change/",
        f"prior/{'9' * 30}/delete/",
    ):
        assert desk.get(ADMIN + address).status_code == 404
    queries = "?p=x&sort=x&show=x&figure=views&least=nan&days=0&q=%00&at_0=x&page=-1&seed=x&item=x&category=%00&slot=x"
    for address in (*LISTS, "rule/add/", "prior/add/", "prior/suppose/", "rule/suppose/"):
        assert desk.get(ADMIN + address + queries).status_code == 200


def test_a_host_without_a_product_admin_has_every_page(desk, settings):
    make_products(3)
    decide()
    settings.ROOT_URLCONF = "tests.workbench.own_site"
    for address in every_page():
        response = desk.get(address.replace("/admin/", "/office/"))
        assert response.status_code == 200 and b'"/admin/' not in response.content


def test_markup_in_product_text_stays_text(desk):
    markup = '"><script>alert(1)</script>'
    make_products(3, name=markup, category=markup, brand=markup, image="javascript:alert(1)")
    decide(markup)
    refreshed()
    pages = [desk.get(address) for address in every_page()]
    pages += [
        add_rule(desk, "hide", "P0000", note=markup),
        desk.get(f"/admin/shop/product/{Product.objects.first().pk}/change/"),
    ]
    pages.append(desk.post(f"{ADMIN}item/", {"action": "set_prior", "_selected_action": [0, 1]}))
    for page in pages:
        assert page.status_code == 200
        assert b"<script>alert" not in page.content and b'src="javascript' not in page.content


def test_the_group_has_just_these_permissions_and_keeps_a_shops_edits(merchandiser):
    everything = [
        f"ranker.{action}_{model}"
        for action in ("view", "add", "change", "delete")
        for model in ("prior", "rule", "experiment")
    ]
    assert merchandiser.get_all_permissions() == {
        *everything,
        *("ranker.view_item", "ranker.view_change", "ranker.change_history"),
        *("ranker.view_rankingsettings", "ranker.change_rankingsettings"),
        *("shop.view_product", "shop.add_product", "shop.change_product"),
    }
    group = Group.objects.get()
    group.permissions.remove(Permission.objects.get(codename="delete_rule"))
    call_command("migrate", verbosity=0)
    assert not group.permissions.filter(codename="delete_rule").exists()


def test_every_page_and_action_needs_its_permission(desk, client, merchandiser):
    make_products(3)
    decide()
    rule, prior = Rule.objects.first().id, Prior.objects.first().id
    form = {"kind": "hide", "item": 1, "prior_rate": 5, "prior_worth": 9, "order": "own", "apply": 1}
    writes = [
        *("dashboard/switch/", "dashboard/refresh/", "rankingsettings/", "item/1/change/"),
        *("rule/", "rule/add/", f"rule/{rule}/change/", f"rule/{rule}/delete/"),
        *("prior/", "prior/add/", f"prior/{prior}/change/", f"prior/{prior}/delete/"),
        *(f"change/{change.id}/change/" for change in Change.objects.all()),
    ]
    merchandiser.groups.clear()
    for address in every_page():
        assert (desk.get(address).status_code, client.get(address).status_code) == (403, 302)
    merchandiser.user_permissions.set(Permission.objects.filter(codename__startswith="view_"))
    assert [address for address in every_page() if desk.get(address).status_code != 200] == [
        f"{ADMIN}rule/add/",
        f"{ADMIN}prior/add/",
    ]
    assert (
        "prior_rate"
        not in desk.get(f"/admin/shop/product/{Product.objects.first().pk}/change/").context["adminform"].form.fields
    )
    for address in writes:
        assert desk.post(ADMIN + address, form).status_code == 403, address
    for action in ("set_prior", "remove_prior", "add_rule"):
        assert desk.post(f"{ADMIN}item/", form | {"action": action, "_selected_action": 0}).status_code == 403
    assert Change.objects.count() == 2


def test_looking_writes_nothing_and_takes_as_many_queries_in_a_larger_shop(desk):
    def queries():
        refreshed()
        with CaptureQueriesContext(connection) as captured:
            responses = [desk.get(address) for address in every_page()]
        assert not any("endcap" in page.cookies or b"data-endcap" in page.content for page in responses)
        assert not [query for query in captured if query["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
        return len(captured)

    make_products(4)
    decide()
    few = queries()
    make_products(200, start=4)
    set_priors([(Subject(place), (0.001, 100)) for place in range(200)])
    rules.save_rules([Rule(kind="boost", factor=2, item_id=place) for place in range(60)])
    assert queries() <= few + 3


def test_a_preview_of_the_future_does_not_reach_shoppers(desk):
    make_products(20)
    add_rule(desk, "hide", category="Hats", starts_0="2100-01-01")
    assert len(skus(desk.get(f"{ADMIN}preview/?at_0=2100-01-02"))) == 15
    assert len(homepage()) == 20


def test_a_previews_pages_show_each_product_once(desk):
    make_products(110)
    decide()
    seen = [sku for page in (1, 2, 3, 4) for sku in skus(desk.get(f"{ADMIN}preview/?seed=5&page={page}"))]
    assert seen[0] == "P0000" and len(seen) == len(set(seen)) == 110


def test_chances_and_places_are_those_of_the_pages_that_shoppers_get(desk):
    filling.fill(150)
    first, second = Product.objects.values_list("category", flat=True).order_by("category").distinct()[:2]
    before = outlook.current().chance
    decide(first)
    rules.save_rules(
        [
            Rule(kind="boost", factor=2, category=second),
            *(Rule(kind=kind, item_id=len(kind) + index) for index, kind in enumerate(("hide", "bury"))),
        ]
    )
    view, now = outlook.current(), time.time()
    places = np.full((600, view.size), np.inf)
    for seed, row in enumerate(places):
        order = [
            each
            for number in (1, 2, 3, 4)
            for each in preview.page_of(view.state, now, None, 10_000 + seed, number).items
        ]
        row[order] = np.arange(1, len(order) + 1)
    assert np.abs((places <= 48).mean(axis=0) - view.chance).max() < 0.09
    assert np.abs((places <= 48).mean(axis=0) - before).max() > 0.3  # so ignoring the rules would show
    for product in products.load(view, np.flatnonzero(view.shown), places=True):
        low, high = product.likely
        real = places[:, product.item.id]
        assert ((low <= real) & (real <= high)).mean() > 0.72
        assert ((low < real) & (real < high)).mean() < 0.88


def test_the_ranking_searches_filters_and_sorts_by_its_figures(desk):
    use_textbook()
    make_products(70)
    for number in range(70):
        count(f"P{number:04}", 1_000_000 + number, 1_000 * number)
    refreshed()

    def numbers(query):
        return [int(sku[1:]) for sku in skus(desk.get(f"{ADMIN}item/?{query}"))]

    assert numbers("") == list(range(69, 19, -1))
    assert numbers("p=2") == list(range(19, -1, -1))
    assert numbers("sort=views&category=hats&brand=North") == [9, 21, 33, 45, 57, 69]
    assert numbers("q=product+p006&sort=-name")[:2] == [69, 68]
    assert numbers("figure=estimate&least=9.5&most=12.5") == [12, 11, 10]
    assert numbers("show=first&sort=sales")[0] == 22
    assert "Usually on page 2, at about place 60." in text(desk.get(f"{ADMIN}item/10/change/"))


def test_the_dashboard_finds_sellers_newcomers_risers_and_fallers(desk):
    use_textbook()
    make_products(60)
    today = date_of(time.time())
    for place, (earlier, later) in enumerate([(10, 60), (60, 10), *[(40, 40)] * 8]):
        count(f"P{place:04}", 10_000, earlier + later + 100 * (place == 5))
        for age, sales in ((10, earlier), (2, later)):
            DailyCount.objects.create(item_id=place, day=today - timedelta(age), views=5_000, sales=sales)
    count("P0020", 100, 3)
    for age in range(14):
        DailyTotal.objects.create(day=today - timedelta(age), visits=150 if age < 7 else 100, units=2, revenue=25)
    LeftOut.objects.create(day=today, reason="crawler", beacons=1_234)
    refreshed()
    response = desk.get(f"{ADMIN}dashboard/?days=7")
    found = {
        name: [row.product.item.id for row in response.context[name]]
        for name in ("proven", "promising", "risers", "fallers")
    }
    assert found.pop("proven")[0] == 5
    assert found == {"promising": [20], "risers": [0], "fallers": [1]}
    assert "10 sales in 5,000 views, then 60 in 5,000" in text(response)
    for words in ("Visits 1,050 ▲ 50%", "Items sold 14", "Revenue $175", "Crawlers and robots 1,234", "2 → 12"):
        assert words in text(response)


def test_a_stale_ranking_and_silent_tracking_are_announced_until_they_end(desk):
    def alerts():
        return [
            alarm
            for alarm in ("stale", "gone silent", "never been", "counted yet")
            if alarm in text(desk.get(f"{ADMIN}dashboard/"))
        ]

    make_products(3)
    assert alerts() == ["never been", "counted yet"]
    Shopper().see("P0000")
    refreshed()
    assert alerts() == []
    Head.objects.update(refreshed_at=F("refreshed_at") - 3_600)
    PageView.objects.update(at=F("at") - 2 * 86_400)
    assert alerts() == ["stale", "gone silent"]
    desk.post(f"{ADMIN}dashboard/refresh/")
    Shopper().see("P0000")
    assert alerts() == []


@pytest.mark.parametrize(("daily", "alarmed"), [(20, False), (20_000, True)])
def test_three_quiet_hours_alarm_only_a_busy_shop(desk, daily, alarmed):
    make_products(3)
    Shopper().see("P0000")
    PageView.objects.update(at=F("at") - 3 * 3_600)
    DailyTotal.objects.create(day=date_of(time.time()) - timedelta(1), page_views=daily)
    assert ("gone silent" in text(desk.get(f"{ADMIN}dashboard/"))) == alarmed


def test_an_empty_shop_is_asked_for_products_and_not_alarmed(desk):
    page = desk.get(f"{ADMIN}dashboard/")
    assert "no products yet" in text(page) and b'href="/admin/shop/product/import/"' in page.content
    assert b'role="alert"' not in page.content
    make_products(1)
    assert "no products yet" not in text(desk.get(f"{ADMIN}dashboard/"))


def test_an_estimate_does_not_run_into_its_range(desk):
    use_textbook()
    make_products(1)
    count("P0000", 9_000, 28)
    refreshed()
    assert " 3 (2–4.2) " in text(desk.get(f"{ADMIN}item/"))


def test_a_hidden_product_is_said_to_be_still_for_sale_until_it_is_unpublished(desk):
    [product] = make_products(1)
    assert "can still be bought" in text(desk.post(f"{ADMIN}item/0/change/", follow=True))
    product.published = False
    product.save()
    assert "can still be bought" not in text(desk.get(f"{ADMIN}item/0/change/"))


def test_admin_labels_the_demo_and_no_other_shop(desk):
    make_products(1)
    assert "simulated" not in text(desk.get(f"{ADMIN}dashboard/"))
    make_products(1, start=1, simulated=True)
    assert "past shoppers are simulated" in text(desk.get(f"{ADMIN}dashboard/"))


def test_an_error_page_leads_back_to_where_its_reader_was(desk):
    for address, status in (("/admin/shop/order/", 403), (f"{ADMIN}item/9/change/", 404), ("/admin/nowhere/", 404)):
        page = desk.get(address)
        assert page.status_code == status and 'href="/admin/">Back to admin' in page.text
    assert "Back to the shop" in desk.get("/nowhere/").text


@pytest.mark.parametrize(("currency", "sign"), [("EUR", "€"), ("CHF", "CHF "), ("", "")])
def test_money_is_shown_in_the_shops_currency_if_it_names_one(desk, settings, currency, sign):
    settings.ENDCAP_CURRENCY = currency
    use_textbook(objective="revenue")
    make_products(60, price=1_250)
    count("P0000", 1_000, 100)
    Total.objects.update(revenue=125_000)
    refreshed()
    for address, words in {
        "item/": f" {sign}125,000 ",
        "item/0/change/": f"brings {sign}1,250.00",
        "preview/": f" {sign}1,250.00 ",
        "dashboard/": f"Revenue {sign}0 ",
    }.items():
        assert words in text(desk.get(ADMIN + address))
    pin = text(desk.get(f"{ADMIN}rule/suppose/?kind=pin&slot=40&item=1"))
    assert re.search(rf"[−+]{sign}[\d.,]+ in revenue", pin)


def test_an_unseen_products_estimate_is_all_prior(desk):
    filling.fill(60)
    make_products(1)
    refreshed()
    assert outlook.current().prior_weight[60] == 1
