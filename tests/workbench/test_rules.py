import time
from datetime import UTC, datetime

import pytest
from django.utils import timezone

from ranker.models import Rule
from ranker.serving.live import live
from shop.models import Product
from tests.helpers import Shopper, item, make_products, refreshed, use_textbook
from tests.workbench.desk import ADMIN, add_rule, homepage, skus, text

WEEKEND = {"starts_0": "2100-06-05", "ends_0": "2100-06-06"}  # a Saturday and a Sunday


@pytest.fixture(autouse=True)
def products(desk):
    make_products(120)


def preview(desk, day, at="", **more):
    return skus(desk.get(f"{ADMIN}preview/", {"at_0": day, "at_1": at, **more}))


def set_stock(sku, stock):
    product = Product.objects.get(sku=sku)
    product.stock = stock
    product.save()


def test_a_sold_out_pin_is_refilled_explained_and_restored(desk):
    add_rule(desk, "pin", "P0000", slot=3)
    assert homepage()[2] == "P0000"
    set_stock("P0000", 0)
    page = homepage()
    assert len(page) == 48 and "P0000" not in page
    for address in ("rule/", "dashboard/", "item/0/change/"):
        assert "sold out or unpublished. The rule resumes" in text(desk.get(ADMIN + address))
    set_stock("P0000", 5)
    assert homepage()[2] == "P0000"
    assert "In force" in text(desk.get(f"{ADMIN}rule/"))


def test_a_hidden_product_leaves_open_pagination_with_no_refresh(desk):
    shopper = Shopper()
    first = shopper.open()
    recalled = shopper.open(first.next).skus[5]
    desk.post(f"{ADMIN}item/{item(recalled).id}/change/")
    time.sleep(1.1)
    second = shopper.open(first.next).skus
    assert len(second) == 48 and recalled not in second
    assert "Hidden by a rule" in text(desk.get(f"{ADMIN}item/{item(recalled).id}/change/"))


def test_through_sunday_includes_all_of_sunday_in_the_shops_zone(desk):
    with timezone.override("Asia/Tokyo"):  # the merchandiser's own zone does not count
        saved = add_rule(desk, "hide", category="hats", **WEEKEND)
    assert "from Sat 5 Jun 2100 through Sun 6 Jun 2100" in text(saved)
    rule = Rule.objects.get()
    assert (rule.starts, rule.ends) == (datetime(2100, 6, 5, 4, tzinfo=UTC), datetime(2100, 6, 7, 4, tzinfo=UTC))
    moments = [("2100-06-04", "23:59"), ("2100-06-05", ""), ("2100-06-06", "23:59"), ("2100-06-07", "00:00")]
    assert [len(preview(desk, *moment, category="Hats")) for moment in moments] == [30, 0, 0, 30]
    hats = live.state.shelf.category == live.state.shelf.category[1]
    assert not live.current(rule.ends.timestamp() - 1).shown[hats].any()
    assert live.current(rule.ends.timestamp()).shown[hats].all()


def test_opening_a_rule_and_saving_it_changes_nothing(desk):
    add_rule(desk, "boost", brand="North", factor=1.5, **WEEKEND, starts_1="09:30")
    address = f"{ADMIN}rule/{Rule.objects.get().pk}/change/"
    page = desk.get(address).content.decode()
    assert all(f'value="{value}"' in page for value in ("2100-06-05", "09:30", "2100-06-06", "1.5"))
    again = {"kind": "boost", "brand": "North", "factor": 1.5, "starts_1": "09:30", **WEEKEND}
    assert "Nothing changed" in text(desk.post(address, again, follow=True))


IMPOSSIBLE = [
    ({"kind": "pin", "item": 1}, "needs a slot"),
    ({"kind": "pin", "item": 1, "slot": 49}, "from 1 to 48"),
    ({"kind": "boost", "item": 1, "factor": "nan"}, "Enter a number"),
    ({"kind": "boost", "item": 1, "factor": -2}, "above 0"),
    ({"kind": "hide"}, "Choose one product"),
    ({"kind": "hide", "item": 1, "brand": "North"}, "Choose one product"),
    ({"kind": "hide", "item": "x"}, "Select a valid choice"),
    ({"kind": "hide", "category": "Shoos"}, "Did you mean “Shoes”?"),
    ({"kind": "hide", "item": 1, "starts_0": "2100-06-05", "ends_0": "2100-06-04"}, "end after it starts"),
    ({"kind": "hide", "item": 1, "ends_0": "2001-01-01"}, "already over"),
    ({"kind": "hide", "item": 1, "ends_0": "9999-12-31"}, "Give a year"),
    ({"kind": "hide", "item": 1, "ends_1": "10:00"}, "Give a day"),
    ({"kind": "hide", "item": 1, "starts_0": "2100-03-14", "starts_1": "02:30"}, "clocks go forward"),
]


def test_an_impossible_rule_is_refused_with_its_reason(desk):
    for fields, message in IMPOSSIBLE:
        assert message in text(desk.post(f"{ADMIN}rule/add/", fields)), fields
    assert not Rule.objects.exists()


def test_two_pins_for_one_slot_need_a_second_look(desk):
    add_rule(desk, "pin", "P0001", slot=1)
    refused = text(add_rule(desk, "pin", "P0002", slot=1, **WEEKEND))
    assert "wants the same slot. While both apply, this one wins, as it is newer" in refused
    assert Rule.objects.count() == 1
    add_rule(desk, "pin", "P0002", slot=1, anyway="on", **WEEKEND)
    assert (homepage()[0], preview(desk, "2100-06-06")[0]) == ("P0001", "P0002")
    assert "Another pin has this slot" in text(desk.get(f"{ADMIN}preview/?at_0=2100-06-06"))


def test_rules_that_never_hold_together_do_not_conflict(desk):
    add_rule(desk, "pin", "P0001", slot=1, **WEEKEND)
    assert "The rule" not in text(add_rule(desk, "pin", "P0002", slot=1, starts_0="2100-06-07"))
    assert Rule.objects.count() == 2


def test_a_hide_is_never_held_up_and_beats_a_pin(desk):
    add_rule(desk, "pin", "P0001", slot=1)
    saved = text(add_rule(desk, "hide", category="Hats"))
    assert "does nothing for a product while this rule hides it" in saved
    assert "Hidden by another rule" in saved
    assert "P0001" not in homepage()


def test_a_more_specific_boost_beats_a_bury_and_says_so(desk):
    add_rule(desk, "boost", "P0001", factor=1000)
    assert "that one wins, as it is more specific" in text(add_rule(desk, "bury", category="Hats"))
    page = homepage()
    assert page[0] == "P0001" and not any(int(sku[1:]) % 4 == 1 for sku in page[1:])


def test_a_selection_is_pinned_to_slots_in_a_row(desk):
    chosen = {"action": "add_rule", "_selected_action": [0, 7, 9]}
    assert "Add a rule for 3 products" in text(desk.post(f"{ADMIN}item/", chosen))
    assert "from 1 to 48" in text(desk.post(f"{ADMIN}item/", chosen | {"apply": 1, "kind": "pin", "slot": 47}))
    desk.post(f"{ADMIN}item/", chosen | {"apply": 1, "kind": "pin", "slot": 2})
    assert homepage()[1:4] == ["P0000", "P0007", "P0009"]


def test_a_pins_cost_is_shown_before_and_after_saving(desk):
    use_textbook(default_rate=0.01, default_worth=1e9)
    desk.post(f"{ADMIN}prior/add/", {"item": 5, "prior_rate": 0.001, "prior_worth": 1e6})
    desk.post(f"{ADMIN}prior/add/", {"item": 6, "prior_rate": 58, "prior_worth": 1e6})
    add_rule(desk, "bury", "P0006")
    refreshed()
    # One of 48 equal cards gives way to one that sells nothing, or to one that sells 5.8 times as much.
    cost = "Costs about 2.1% of the first page's sales −10 sales per 1,000 shoppers"
    assert cost in text(desk.get(f"{ADMIN}rule/suppose/?kind=pin&slot=4&item=5"))
    assert "Gains about 10%" in text(desk.get(f"{ADMIN}rule/suppose/?kind=pin&slot=4&item=6"))
    assert cost in text(add_rule(desk, "pin", "P0005", slot=4, **WEEKEND))
