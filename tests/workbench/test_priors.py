import math
import time

import numpy as np
import pytest
from django.core.exceptions import ValidationError

from ranker.learning.inputs import read_products
from ranker.merchandising import outlook, suppose
from ranker.merchandising.priors import Subject, set_priors
from ranker.models import Change, History, Prior
from shop.demo import filling
from shop.models import Product
from tests.helpers import figures_of, item, make_products, refreshed, use_textbook
from tests.workbench.desk import ADMIN, count, homepage, skus, text


@pytest.fixture
def products(desk):
    use_textbook()
    return make_products(120)


def save_product(desk, product, rate, worth, **more):
    """The shop's own product form."""
    address = f"/admin/shop/product/{product.pk}/change/" if product.pk else "/admin/shop/product/add/"
    fields = {"sku": product.sku, "name": product.name, "price": 5, "published": "on"}
    inline = {"variants-TOTAL_FORMS": 0, "variants-INITIAL_FORMS": 0}
    return desk.post(address, fields | inline | {"prior_rate": rate, "prior_worth": worth} | more)


def test_a_prior_saved_with_the_product_leads_the_page_after_one_refresh(desk, products):
    count("P0000", 1_000, 30)
    refreshed()
    assert save_product(desk, products[0], 300, 5_000).status_code == 302
    assert "at the next refresh" in text(desk.get(f"{ADMIN}item/0/change/"))
    refreshed()
    assert homepage()[0] == "P0000"
    page = text(desk.get(f"/admin/shop/product/{products[0].pk}/change/"))
    assert "Views 1,000" in page and "Sales 30" in page and "255 95% sure: 244 to 266" in page
    assert "about 300 sales per 1,000 views, worth 5,000 views" in page


def test_a_new_product_can_be_given_its_prior_at_once(desk, products):
    save_product(desk, Product(sku="NEW", name="New"), 5, 200)
    assert Prior.objects.values_list("item__sku", "rate", "worth").get() == ("NEW", 0.005, 200)


@pytest.mark.parametrize(("rate", "worth", "beta"), [(500, 2, (1, 1)), (90.9090909, 22, (2, 20))])
def test_the_textbook_priors_can_be_typed(desk, products, rate, worth, beta):
    save_product(desk, products[0], rate, worth)
    refreshed()
    assert (figures_of("P0000")["alpha"], figures_of("P0000")["beta"]) == pytest.approx(beta)


def test_an_impossible_prior_gets_an_error_on_its_field(desk, products):
    for bad in (-1, 0, "nan", "inf", "1e999", "many", ""):
        assert list(save_product(desk, products[0], bad, 200).context["adminform"].errors) == ["prior_rate"]
        assert list(save_product(desk, products[0], 5, bad).context["adminform"].errors) == ["prior_worth"]
    for rate, worth in ((1000, 200), ("1e-323", 200), (5, 1e10)):
        response = desk.post(f"{ADMIN}prior/add/", {"item": 0, "prior_rate": rate, "prior_worth": worth})
        assert len(response.context["form"].errors) == 1
    assert not Prior.objects.exists()


def test_saving_an_old_product_tab_keeps_a_newer_prior_and_emptying_removes_it(desk, products):
    set_priors([(Subject(0), (0.009, 900))])
    as_opened = {"initial-prior_rate": 5, "initial-prior_worth": 200}
    save_product(desk, products[0], 5, 200, **as_opened)
    assert Prior.objects.get().rate == 0.009
    save_product(desk, products[0], "", "", **as_opened)
    assert not Prior.objects.exists()


def test_one_bad_prior_in_a_bulk_change_writes_none(products):
    with pytest.raises(ValidationError):
        set_priors([(Subject(0), (0.005, 200)), (Subject(1), (math.nan, 200))])
    assert not Prior.objects.exists() and not Change.objects.exists()


def test_a_selection_gets_a_prior_from_either_list(desk, products):
    belief = {"action": "set_prior", "apply": 1, "prior_rate": 5, "prior_worth": 200}
    desk.post("/admin/shop/product/", belief | {"_selected_action": [products[0].pk, products[2].pk]})
    assert sorted(Prior.objects.values_list("item", flat=True)) == [0, 2]
    desk.post(f"{ADMIN}item/?category=Hats", belief | {"select_across": 1})
    assert Prior.objects.filter(item__category="Hats").count() == 30
    assert list(Change.objects.order_by("id").values_list("size", "who")) == [(2, "mer"), (30, "mer")]


def test_the_most_specific_prior_wins_and_the_page_says_which(desk, products):
    for subject, rate in (({"category": " hats"}, 3), ({"brand": "SOUTH"}, 4), ({"item": 13}, 5)):
        desk.post(f"{ADMIN}prior/add/", subject | {"prior_rate": rate, "prior_worth": 100})
    refreshed()
    expected = {
        5: "about 3 sales per 1,000 views, worth 100 views. It is from category Hats.",
        1: "about 4 sales per 1,000 views, worth 100 views. It is from brand South, which comes before",
        13: "about 5 sales per 1,000 views, worth 100 views. It is its own, which comes before",
        0: "about 2 sales per 1,000 views, worth 1,000 views. No merchandiser has set one",
    }
    for place, sentence in expected.items():
        assert sentence in text(desk.get(f"{ADMIN}item/{place}/change/"))
    supposed = text(desk.get(f"{ADMIN}prior/suppose/?category=Hats&prior_rate=50&prior_worth=5000"))
    assert "Of these 20 products" in supposed and "20.0 with this prior" in supposed
    assert "10 products with a more specific prior" in supposed


def test_only_a_prior_that_sales_contradict_is_pointed_out(desk, products):
    set_priors([(Subject(place), (0.05, 1_000)) for place in range(3)])
    count("P0000", 5_000, 4)
    count("P0001", 5_000, 240)
    count("P0002", 20, 0)
    refreshed()
    assert skus(desk.get(f"{ADMIN}item/?show=contradicted")) == ["P0000"]
    assert "sells clearly worse" in text(desk.get(f"{ADMIN}item/0/change/"))
    assert "contradict the prior of 1 product" in text(desk.get(f"{ADMIN}dashboard/"))
    listed = text(desk.get(f"{ADMIN}prior/?show=contradicted"))
    assert "P0000" in listed and "P0001" not in listed


def test_the_chance_shown_while_typing_is_the_one_that_saving_gives(desk):
    filling.fill(150)
    now = time.time()
    refreshed(now)
    before = outlook.current()
    place = int(np.argsort(before.usual_place)[110])
    belief = (float(np.sort(before.rate)[-15]), 20_000.0)
    supposed = suppose.suppose(before, np.array([place]), belief)
    set_priors([(Subject(place), belief)])
    refreshed(now)
    assert supposed.then == pytest.approx(outlook.current().chance[place], abs=0.03)
    assert supposed.then > supposed.now + 0.1


def test_a_large_shop_gets_the_chart_before_the_chance(desk, products, monkeypatch):
    monkeypatch.setattr(suppose, "QUICK_REFIT", 100)
    address = f"{ADMIN}prior/suppose/?item={item('P0003').id}&prior_rate=50&prior_worth=5000"
    assert "% now → working it out" in text(desk.get(f"{address}&quick=1"))
    assert "over 99% with this prior" in text(desk.get(address))


@pytest.mark.parametrize(("rate", "worth"), [("1e-300", "1e-300"), (999.999999, 1e9), (1e-6, 1e9), (500, 1e-3)])
def test_the_strangest_priors_break_no_page(desk, products, rate, worth):
    belief = {"item": 0, "prior_rate": rate, "prior_worth": worth}
    pages = [desk.get(f"{ADMIN}prior/suppose/", belief), desk.post(f"{ADMIN}prior/add/", belief, follow=True)]
    refreshed()
    pages += [desk.get(ADMIN + address) for address in ("item/0/change/", "item/?sort=name", "dashboard/")]
    assert Prior.objects.exists()
    for page in pages:
        assert page.status_code == 200 and b"nan" not in page.content


def test_a_refit_starts_from_what_a_refresh_reads(desk):
    make_products(8)
    [product] = make_products(1, start=8, cost=3, published=False)
    for price in (5, 6):
        product.price = price
        product.save()
        for views in (90, 100):
            History(item_id=4, views=views, sales=7).save()
            refreshed()
            np.testing.assert_equal(vars(suppose._inputs(outlook.current())[1]), vars(read_products()))
