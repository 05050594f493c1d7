from decimal import Decimal

import pytest
from django.core.management import CommandError

from ranker.models import Item
from shop.models import Product, Variant

SHOPIFY = """\
Handle,Title,Body (HTML),Vendor,Type,Published,Option1 Name,Option1 Value,Option2 Value,Variant SKU,\
Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Price,\
Variant Compare At Price,Image Src
tee,Tee,"<p>Soft
cotton</p>",Acme,Tops,TRUE,Size,S,Red,'001,shopify,0,deny,20.00,30.00,https://example.com/1.jpg
tee,,,,,,,M,Red,'002,shopify,3,deny,18.00,,https://example.com/2.jpg
tee,,,,,,,,,,,,,,,https://example.com/3.jpg
gone,Gone,,,,true,Title,Default Title,,,shopify,-2,deny,5,,
backorder,Backorder,,,,true,Title,Default Title,,,shopify,0,continue,5,,
uncounted,Uncounted,,,,true,Title,Uncounted,,,,0,deny,5,,
draft,Draft,,,,false,Title,Default Title,,,shopify,9,deny,5,,
"""
WOOCOMMERCE = """\
ID,Type,SKU,Name,Published,Visibility in catalog,Description,Date sale price ends,In stock?,Stock,\
Backorders allowed?,Sale price,Regular price,Categories,Images,Parent,Grouped products,Attribute 1 value(s)
2,variation,hood-s,Hoodie - S,1,visible,,,1,parent,0,,40,,,hood,,S
1,variable,hood,Hoodie,1,visible,One\\nTwo,,1,5,0,,,"Men > Tops &amp; tees, Sale",\
"https://e.test/a, https://e.test/b",,,"S, M"
3,variation,,Hoodie - M,1,visible,,,1,parent,0,35,40,,,id:1,,M
4,variation,,Hoodie - L,0,visible,,,1,,0,,1,,,id:1,,L
5,simple,cap,Cap,1,visible,,2001-01-31 23:59:59,0,,0,8,10,,,,,
6,"simple, virtual",,Song,1,visible,,2999-01-01 0:00:00,backorder,0,notify,1,2,,,,,
7,simple,draft,Draft,'-1,visible,,,1,,0,,3,,,,,
8,simple,secret,Secret,1,hidden,,,1,,0,,3,,,,,
9,simple,unpriced,Unpriced,1,visible,,,1,,0,,,,,,,
10,grouped,set,Set,1,visible,,,1,,0,,,,,,"cap, id:1",
"""
GOOGLE = """\
id\ttitle\tprice\tsale_price\tsale_price_effective_date\tavailability\tproduct_type\titem_group_id\tsize\tquantity
oud\tعطر "عود"\t352 USD\t252 USD\t\tin stock\tHome > Scent\t\t\t100 ML
old\tOld sale\t10.00 USD\t5.00 USD\t2001-01-01T00:00-0800/2001-02-01T00:00-0800\tout_of_stock\t\t\t\t
boot-8\tBoot\t90.00 USD\t\t\tout of stock\tShoes\tboot\t8\t
boot-9\tBoot\t95.00 USD\t\t\tpreorder\tShoes\tboot\t9\t
"""


def catalogue():
    return {sku: rest for sku, *rest in Product.objects.values_list("sku", "price", "stock", "published")}


def variants():
    return list(Variant.objects.values_list("product__sku", "name", "sku", "price", "stock"))


def on_sale():
    return set(Item.objects.filter(on_sale=True).values_list("sku", flat=True))


def test_shopify_s_variant_rows_fold_into_one_card_and_its_inventory_rules_hold(run):
    run("import_products", SHOPIFY)
    assert catalogue() == {
        "tee": [18, 3, True],
        "gone": [5, 0, True],
        "backorder": [5, None, True],
        "uncounted": [5, None, True],
        "draft": [5, 9, False],
    }
    assert variants() == [("tee", "S / Red", "001", 20, 0), ("tee", "M / Red", "002", 18, 3)]
    assert on_sale() == {"tee", "backorder", "uncounted"}
    tee = Product.objects.values_list("description", "brand", "category", "image").get(sku="tee")
    assert tee == ("Soft cotton", "Acme", "Tops", "https://example.com/1.jpg")


def test_a_card_goes_off_sale_with_its_last_variant(run):
    run("import_products", SHOPIFY)
    assert "1 changed, 4 unchanged" in run("import_products", SHOPIFY.replace("shopify,3,", "shopify,0,"))
    assert "tee" not in on_sale()


def test_variants_keep_their_identity_through_a_new_name_or_sku(run):
    run("import_products", SHOPIFY)
    small, medium = Variant.objects.values_list("pk", flat=True)
    run("import_products", SHOPIFY.replace(",S,Red", ",Small,Red").replace("'002", "'009"))
    assert list(Variant.objects.values_list("pk", "name")) == [(small, "Small / Red"), (medium, "M / Red")]
    run("import_products", SHOPIFY.replace(",S,Red,'001", ",XL,Red,'005"))
    assert [pk == medium for pk in Variant.objects.values_list("pk", flat=True)] == [True, False]
    assert not Variant.objects.filter(pk=small).exists()


def test_shopify_s_newer_headings_are_read_and_missing_quantities_are_left_alone(run):
    run("import_products", SHOPIFY)
    newer = """\
Title,URL handle,Product category,Type,Published on online store,Status,SKU,Option1 value,Price,Inventory tracker
,tee,,,,,002,M / Red,19,shopify
Tee,tee,Apparel > Shirts,,TRUE,Archived,001,S / Red,21,shopify
"""
    assert "no quantities" in run("import_products", newer)
    assert variants() == [("tee", "S / Red", "001", 21, 0), ("tee", "M / Red", "002", 19, 3)]
    assert Product.objects.values_list("category", "published").get(sku="tee") == ("Shirts", False)


def test_woocommerce_s_variations_fold_and_only_what_it_would_sell_is_on_sale(run):
    output = run("import_products", WOOCOMMERCE)
    assert catalogue() == {
        "hood": [35, 5, True],
        "cap": [10, 0, True],
        "id:6": [1, None, True],
        "draft": [3, None, False],
        "secret": [3, None, False],
        "unpriced": [0, None, False],
        "set": [10, None, False],
    }
    assert variants() == [("hood", "S", "hood-s", 40, 3), ("hood", "M", "", 35, 2)]
    hoodie = Product.objects.values_list("category", "image", "description").get(sku="hood")
    assert hoodie == ("Tops & tees", "https://e.test/a", "One\nTwo")
    assert "switched off or have no price: 5." in output
    assert 'having no price: "unpriced"' in output
    assert "7 unchanged" in run("import_products", WOOCOMMERCE)


def test_a_google_feed_gives_today_s_price_and_groups_its_variants(run):
    run("import_products", GOOGLE)
    assert catalogue() == {"oud": [252, None, True], "old": [10, 0, True], "boot": [90, None, True]}
    assert variants() == [("boot", "8", "boot-8", 90, 0), ("boot", "9", "boot-9", Decimal(95), None)]
    assert Product.objects.values_list("name", "category").get(sku="oud") == ('عطر "عود"', "Scent")


def test_a_feed_that_says_in_stock_keeps_a_count_and_ends_a_sell_out(run):
    run("import_products", "sku,name,price,stock\noud,Oud,1,7\nold,Old,1,0\n")
    run("import_products", GOOGLE.replace("out_of_stock", "in_stock"))
    assert (catalogue()["oud"][1], catalogue()["old"][1]) == (7, None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SHOPIFY.replace("tee,Tee,", "tee,,"), 'Row 2, column "Title": No row gives a title'),
        (SHOPIFY.replace("18.00", ""), 'Row 3, column "Variant Price"'),
        (SHOPIFY.replace("backorder,", "gone,"), "Row 6.*also in row 5"),
        (WOOCOMMERCE.replace(",hood,,S", ",coat,,S"), 'Row 2, column "Parent": The file has no product "coat"'),
        (WOOCOMMERCE.replace("2001-01-31 23:59:59", "01/02/2001"), "Row 6.*more than one day"),
        (GOOGLE.replace("boot-9", "boot-8"), "Row 5.*also in row 4"),
        (GOOGLE.replace("preorder", "soon"), 'Row 5, column "availability"'),
    ],
    ids=lambda text: text[:20],
)
def test_a_broken_export_is_refused_by_row(run, content, message):
    with pytest.raises(CommandError, match=message):
        run("import_products", content)
    assert not Product.objects.exists()
