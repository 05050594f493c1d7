import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest
from django.core.management import CommandError
from django.db import connection

from benchmarks.importing import command
from ranker.files.report import Job
from ranker.models import History, Item, Prior
from ranker.tables import xlsx_bytes
from shop.importing import cells, saving
from shop.importing.products import import_products
from shop.models import Product, Variant
from tests.helpers import item

FULL = """SKU,Name,Price,Category,Brand,Stock,Cost,Image,Description
A1 ,Mug,12.50,Kitchen,Acme,4,3.10,https://example.com/mug.jpg,<p>Tea &amp; coffee</p><p>Fits <b>all</b></p>
007,Lamp,89,,,,,pictures/my lamp.jpg,Under <5 kg
"""
WITH_PRIORS = "sku,name,price,Sales per 1000 views,Worth (views)\nA1,Mug,5,4.5,200\nB2,Cup,6,,\n"


def stored(*fields):
    return list(Product.objects.values_list(*fields))


def test_a_plain_table_becomes_products_that_the_ranker_knows(run):
    assert "2 products: 2 new, 0 changed, 0 unchanged" in run("import_products", FULL)
    assert stored("sku", "name", "price", "category", "brand", "stock", "cost", "published") == [
        ("A1", "Mug", Decimal("12.50"), "Kitchen", "Acme", 4, Decimal("3.10"), True),
        ("007", "Lamp", 89, "", "", None, None, True),
    ]
    assert stored("image", "description") == [
        ("https://example.com/mug.jpg", "Tea & coffee\n\nFits all"),
        ("/pictures/my%20lamp.jpg", "Under <5 kg"),
    ]
    assert list(Item.objects.order_by("id").values_list("sku", "on_sale")) == [("A1", True), ("007", True)]


def test_a_semicolon_file_with_a_byte_order_mark_keeps_its_prices(run):
    run("import_products", "sku;name;price\r\nA1;Crème;12,50\r\n".encode("utf-8-sig"))
    assert stored("sku", "name", "price") == [("A1", "Crème", Decimal("12.50"))]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (" ,Cup,5,,", 'Row 3, column "sku": This cell is blank'),
        ("A1,Cup,5,,", 'Row 3, column "sku": "A1" is also in row 2'),
        ("B2,,5,,", 'Row 3, column "name"'),
        ('B2,Cup,"1,250",,', 'Row 3, column "price": "1,250" is ambiguous'),
        ("B2,Cup,,,", 'Row 3, column "price"'),
        ("B2,Cup,99999999999,,", "too large"),
        ("B2,Cup,5,2.5,", "not a whole number"),
        ("B2,Cup,5,9999999999,", "too large"),
        (f"B2,{'x' * 256},5,,", "limit is 255"),
        ("B2,Cup,5,,javascript:alert(1)", "not a web address"),
        ("B2,Cup,5,,file:///etc/hosts", "not a web address"),
        ("B2,Cup,5 EUR,,\nC3,Jug,£5,,", "several currencies"),
    ],
    ids=lambda text: text[:30],
)
def test_one_bad_row_is_named_and_nothing_is_written(run, row, message):
    with pytest.raises(CommandError, match=message):
        run("import_products", f"sku,name,price,stock,image\nA1,Mug,5,,\n{row}\n")
    assert not Product.objects.exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("date,visits\n2025-01-01,4\n", 'No column is headed "sku"'),
        ("sku,name,amount\nA1,Mug,5\n", 'no column is headed "price"'),
        ("sku,name,price\n", "no products"),
        ("sku,name,price,worth views\nA1,Mug,5,200\n", "A prior needs two columns"),
    ],
)
def test_another_kind_of_table_is_refused(run, content, message):
    with pytest.raises(CommandError, match=message):
        run("import_products", content)


def test_a_dry_run_lists_the_changes_and_saves_none(run):
    run("import_products", FULL)
    output = run("import_products", "sku,name,price,colour\nA1,Mug,14,red\nC3,Jug,2 EUR,\n", "--dry-run")
    assert "Row 2: A1 (changed) price 12.50 → 14.00" in output
    assert 'Row 3: C3 (new) "Jug"; price 2.00' in output
    assert 'Columns not used: "colour"' in output
    assert "The prices are in EUR" in output
    assert stored("price") == [(Decimal("12.50"),), (89,)]


def test_importing_again_changes_only_the_file_s_columns_and_keeps_history_and_priors(run):
    run("import_products", FULL)
    mug = item("A1")
    Prior.objects.create(item=mug, rate=0.01, worth=50)
    History.objects.create(item=mug, views=10, sales=1)
    assert "2 unchanged" in run("import_products", FULL)
    run("import_products", "sku,stock\nA1,0\n")
    assert stored("name", "brand", "stock") == [("Mug", "Acme", 0), ("Lamp", "", None)]
    assert (item("A1").id, item("A1").on_sale) == (mug.id, False)
    assert Prior.objects.get().item == History.objects.get().item == mug


def test_a_sale_made_while_the_file_is_read_is_not_undone(run, monkeypatch):
    run("import_products", FULL)
    save = saving.save

    def after_a_sale(*arguments):
        Product.objects.filter(sku="A1").update(stock=3)
        return save(*arguments)

    monkeypatch.setattr(saving, "save", after_a_sale)
    run("import_products", FULL.replace("12.50", "13"))
    assert stored("price", "stock")[0] == (13, 3)


def test_a_workbook_of_products_may_carry_their_priors(run):
    header = ["SKU", "Name", "Price", "Sales per 1,000 views", "Worth in views"]
    run("import_products", xlsx_bytes([header, *([n, f"Mug {n}", 9.5, 1 + n / 8, 200] for n in range(80))]))
    priors = Prior.objects.values_list("item__sku", "rate", "worth")
    assert {sku: (rate, worth) for sku, rate, worth in priors} == {
        str(n): (pytest.approx((1 + n / 8) / 1000), 200) for n in range(80)
    }


def test_a_changed_prior_counts_as_a_change_and_a_blank_one_is_left_alone(run):
    run("import_products", WITH_PRIORS)
    assert "1 changed, 1 unchanged" in run("import_products", WITH_PRIORS.replace("4.5", "6"))
    assert "2 unchanged" in run("import_products", WITH_PRIORS.replace("4.5,200", ","))
    assert Prior.objects.get().rate == 0.006


def test_a_fault_while_saving_leaves_nothing_behind(run, monkeypatch):
    monkeypatch.setattr("ranker.files.priors.set_priors", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run("import_products", WITH_PRIORS)
    assert (Product.objects.count(), Item.objects.count()) == (0, 0)


def test_a_price_that_variants_override_is_pointed_out(run):
    run("import_products", FULL)
    Variant.objects.create(product=Product.objects.get(sku="A1"), name="Large", price=15)
    assert "Sold by variant" in run("import_products", "sku,price\nA1,3\n")
    assert Variant.objects.get().price == 15


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<style>p {}</style><!-- note -->Hi<script>alert(1)</script>", "Hi"),
        ("<ul>\n<li>One</li>\n<li>Two\nwords</li></ul>", "One\nTwo words"),
        ("<table><tr><td>Size</td><td>M</td></tr></table>", "Size M"),
        ("a<br/>b &lt;3&nbsp;c", "a\nb <3 c"),
        ("2 < 3 and 5 > 4\nR&D", "2 < 3 and 5 > 4\nR&D"),
    ],
)
def test_html_becomes_plain_text(markup, text):
    assert cells.plain_text(markup) == text


def test_checkouts_get_a_turn_at_sqlite_during_a_long_sync(transactional_db, monkeypatch):
    pauses = []
    monkeypatch.setattr("ranker.db.TURN", -1)
    monkeypatch.setattr("ranker.db.time.sleep", lambda _: pauses.append(connection.in_atomic_block))
    monkeypatch.setattr("ranker.catalogue.sync.CHUNK", 1)
    import_products(Job(FULL.encode()))
    assert set(pauses) == ({False} if connection.vendor == "sqlite" else set())
    assert Item.objects.count() == 2


@pytest.mark.slow
def test_importing_products_can_be_the_first_command_in_a_new_shop(tmp_path):
    (tmp_path / "products.csv").write_text(FULL)
    assert "Run the migrate command" in command(tmp_path / "home", "export_priors")[0]
    assert command(tmp_path / "home", "import_products", tmp_path / "products.csv")[0] == ""
    with closing(sqlite3.connect(tmp_path / "home/endcap.sqlite3")) as database:
        assert database.execute("SELECT sku FROM ranker_item ORDER BY id").fetchall() == [("A1",), ("007",)]
