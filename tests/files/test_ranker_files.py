import csv
import io

import pytest
from django.core.management import CommandError

from ranker.merchandising.priors import store
from ranker.models import Change, History, Prior
from shop.models import Product
from tests.helpers import catch_up, figures_of, item, make_products, refreshed, use_textbook

PRIORS = "sku,category,brand,sales per 1000 views,worth views\n"
ANALYTICS = """\
# ----------------------------------------
# Ecommerce purchases: Item ID, all users
# Start date: 20250101
# ----------------------------------------

Item ID,Items viewed,Items added to cart,Items purchased,Item revenue
,"3,050",80,41,900.5,Grand total
P0000,"1,200",50,30,600.5
P0001,800,20,0,0
P0001,50,0,1,10
P0002,1,0,4,40
(not set),1000,10,6,250
"""


@pytest.fixture(autouse=True)
def products(db):
    make_products(4)


def priors():
    return set(Prior.objects.values_list("item__sku", "category", "brand", "rate", "worth"))


def history():
    return set(History.objects.values_list("item__sku", "views", "sales"))


def test_imported_priors_reach_the_ranking_and_are_one_change_to_undo(run):
    use_textbook()
    output = run("import_priors", PRIORS + 'P0000,Shoes,North,5,200\n,hats,,0.5,"1,000"\n,,Nroth,3,50\nP0003,,,,\n')
    assert 'No product has this category or brand yet: "Nroth"' in output
    refreshed()
    assert (figures_of("P0000")["alpha"], figures_of("P0000")["beta"]) == (1, 199)
    assert figures_of("P0001")["alpha"] == 0.5
    change = Change.objects.get()
    assert change.summary == "Imported 3 priors from table.csv"
    store.undo(change, None)
    assert priors() == set()


def test_a_file_changes_or_removes_only_the_priors_it_names(run):
    run("import_priors", PRIORS + "P0000,,,5,200\nP0001,,,5,200\nP0002,,,5,200\n,Hats,,1,10\n")
    before = priors()
    edit = PRIORS + "P0000,,,remove,\nP0001,,,,\n, HATS ,,2,10\n"
    assert "1 changed, 1 removed" in run("import_priors", edit, "--dry-run")
    assert priors() == before
    run("import_priors", edit)
    assert priors() == {("P0001", "", "", 0.005, 200), ("P0002", "", "", 0.005, 200), (None, "HATS", "", 0.002, 10)}


@pytest.mark.parametrize("name", ["priors.csv", "priors.xlsx", None])
def test_priors_come_back_from_an_export_unchanged(run, tmp_path, name):
    Product.objects.filter(sku="P0001").update(sku="007")
    Product.objects.filter(sku="P0002").update(sku="=A1", name="Crème")
    catch_up()
    for sku, rate, worth in [("P0000", 0.001234, 1000), ("007", 2 / 22, 22), ("=A1", 1e-9, 1.125)]:
        Prior.objects.create(item=item(sku), rate=rate, worth=worth)
    Prior.objects.create(category="Hats, caps", rate=0.0057, worth=1e9)
    Prior.objects.create(brand="+Plus", rate=0.999, worth=0.5)
    before, printed = priors(), run("export_priors")
    if name:
        run("export_priors", None, "--output", tmp_path / name)
    content = (tmp_path / name).read_bytes() if name else printed
    assert "5 unchanged" in run("import_priors", content)
    Prior.objects.all().delete()
    run("import_priors", content)
    assert run("export_priors") == printed
    assert {row[:3]: row[3:] for row in priors()} == {row[:3]: pytest.approx(row[3:], 1e-14, 0) for row in before}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("P0001,,,-1,200", "above 0 and below 1,000"),
        ("P0001,,,1000,200", "above 0 and below 1,000"),
        ("P0001,,,NaN,200", "not a number"),
        ("P0001,,,5%,200", "not a number"),
        ("P0001,,,5,inf", "not a number"),
        ("P0001,,,5,0", "more than 0 views"),
        ("P0001,,,5,", "blank"),
        ("P9999,,,5,200", "No product has the SKU"),
        (",Hats,North,5,200", "Say what the prior is for"),
        ("P0000,,,6,200", "Row 2 gives"),
    ],
)
def test_an_impossible_prior_is_refused_by_row_and_none_is_saved(run, row, message):
    with pytest.raises(CommandError, match=f"Row 3.*{message}"):
        run("import_priors", f"{PRIORS}P0000,,,5,200\n{row}\n")
    assert priors() == set()


def test_an_analytics_export_is_read_as_downloaded_and_never_doubles(run):
    run("import_history", ANALYTICS, "--dry-run")
    assert history() == set()
    output = run("import_history", ANALYTICS)
    assert 'not in this shop: "(not set)"' in output
    assert 'More sales than views, so counted as one sale a view: "P0002"' in output
    wanted = {("P0000", 1200, 30), ("P0001", 850, 1), ("P0002", 1, 1)}
    assert history() == wanted
    assert "3 unchanged" in run("import_history", ANALYTICS)
    assert history() == wanted


def test_a_name_that_several_products_share_is_left_out_with_a_note(run):
    make_products(1, start=4, name="Product 1")
    output = run("import_history", "name,views,sales\nProduct 0,9,1\nProduct 1,9,1\n")
    assert 'several products go by each: "Product 1"' in output
    assert history() == {("P0000", 9, 1)}


def test_history_warms_the_ranking_without_passing_for_homepage_views(run):
    make_products(60, start=4)
    rows = "".join(f"Product {n},5000,{(250, 10, 50, 100)[n % 4 if n > 3 else n % 2]}\n" for n in range(64))
    run("import_history", "Item name,Views,Orders\n" + rows)
    refreshed()
    strong, weak = figures_of("P0000"), figures_of("P0001")
    assert strong["alpha"] / strong["beta"] > 2 * weak["alpha"] / weak["beta"]
    assert strong["views"] == strong["sales"] == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sku,views,sales\nP0000,5,1\nP0001,-5,0\n", 'Row 3, column "views"'),
        ("sku,views,sales\nP0000,500,129.99\n", "not a whole number"),
        ("sku,views,sales\nP0000,n/a,3\n", "cannot be left blank"),
        ("sku,views,sales\nX,5,1\n", "Import the products first"),
        ("day,views,sales\n1,5,1\n", 'No column is headed "sku"'),
        ("sku,views\nP0000,5\n", "No column is headed"),
    ],
)
def test_unusable_history_is_refused(run, content, message):
    with pytest.raises(CommandError, match=message):
        run("import_history", content)
    assert history() == set()


def test_the_exported_ranking_has_a_row_for_each_product_at_full_precision(run, shopper, tmp_path):
    use_textbook(default_rate=1 / 3, default_worth=10)
    Product.objects.filter(sku="P0001").update(name="=Crème()", published=False)
    Product.objects.filter(sku="P0003").delete()
    catch_up()
    shopper.see("P0002", click=True)
    shopper.buy("P0002", units=3, revenue=36)
    refreshed()
    printed = run("export_ranking")
    best, _, unpublished = csv.DictReader(io.StringIO(printed))
    shown = ("sku", "price", "views", "clicks", "sales", "units", "revenue")
    assert [best[name] for name in shown] == ["P0002", "12.00", "1", "1", "1", "3", "36.00"]
    assert float(best["alpha"]) == figures_of("P0002")["alpha"] == pytest.approx(10 / 3 + 1)
    assert (unpublished["name"], unpublished["on_sale"]) == ("'=Crème()", "no")
    run("export_ranking", None, "--output", tmp_path / "ranking.csv")
    assert (tmp_path / "ranking.csv").read_bytes() == printed.encode("utf-8-sig")
