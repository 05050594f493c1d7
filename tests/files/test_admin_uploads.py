from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse, reverse_lazy
from django.utils import timezone

from ranker.models import Change, History, Prior, Total, Upload
from ranker.tables import xlsx_bytes
from shop.models import Product
from tests.helpers import make_products, refreshed, use_textbook

pytestmark = pytest.mark.django_db
PRODUCTS = reverse_lazy("admin:shop_product_import")
MUG = b"sku,name,price\nA1,<script>alert(1)</script>,5\n"
MAY_IMPORT = ("add_product", "change_product")
MAY_SET_PRIORS = ("add_prior", "change_prior", "delete_prior")


def staff(*permissions):
    user = User.objects.create(username=f"staff{User.objects.count()}", is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
    client = Client()
    client.force_login(user)
    return client


def preview(client, content=MUG, url=PRODUCTS):
    return client.post(url, {"file": SimpleUploadedFile("mine.csv", content)})


def test_nothing_is_saved_until_the_preview_is_confirmed_and_then_only_once():
    client = staff(*MAY_IMPORT)
    page = preview(client)
    assert "1 new" in page.text
    assert "&lt;script&gt;alert" in page.text
    assert "<script>alert" not in page.text
    assert not Product.objects.exists()
    confirmation = {"upload": page.context["upload"]}
    assert "Imported mine.csv" in client.post(PRODUCTS, confirmation, follow=True).text
    Product.objects.update(price=6)
    assert "already used" in client.post(PRODUCTS, confirmation, follow=True).text
    assert Product.objects.get().price == 6
    assert not Upload.objects.exists()


def test_a_bad_file_shows_its_rows_and_columns_and_cannot_be_confirmed():
    client = staff(*MAY_IMPORT)
    page = preview(client, b"sku,name,Price\nA1,Mug,cheap\n")
    assert "<td>2</td><td>Price</td><td>&quot;cheap&quot; is not a number.</td>" in page.text
    assert "The file is empty" in preview(client, b"").text
    assert "Choose a file" in client.post(PRODUCTS).text
    assert not Upload.objects.exists()


def test_a_preview_serves_only_its_own_user_and_page_for_an_hour_and_can_be_cancelled():
    client = staff(*MAY_IMPORT, "change_history")
    confirmation = {"upload": preview(client).context["upload"]}
    staff(*MAY_IMPORT).post(PRODUCTS, confirmation)
    client.post(reverse("admin:ranker_import_history"), confirmation)
    client.post(PRODUCTS, {"upload": "nonsense"})
    assert Upload.objects.update(made_at=timezone.now() - timedelta(minutes=61)) == 1
    client.post(PRODUCTS, confirmation)
    client.post(PRODUCTS, {"upload": preview(client).context["upload"], "cancel": "Cancel"})
    assert (Product.objects.count(), Upload.objects.count()) == (0, 0)


@pytest.mark.parametrize(
    ("name", "permissions"),
    [
        ("shop_product_import", MAY_IMPORT),
        ("ranker_import_priors", MAY_SET_PRIORS),
        ("ranker_import_history", ["change_history"]),
        ("ranker_export_priors", ["view_prior"]),
        ("ranker_export_ranking", ["view_item"]),
    ],
)
def test_each_page_needs_all_of_its_permissions(name, permissions):
    url = reverse(f"admin:{name}")
    assert "login" in Client().get(url).url
    assert staff(*permissions[1:]).get(url).status_code == 403
    assert preview(staff(*permissions[1:]), url=url).status_code == 403
    assert staff(*permissions).get(url).status_code == 200


def test_a_product_file_is_no_way_round_the_permission_to_set_priors():
    content = b"sku,name,price,sales per 1000 views,worth views\nA1,Mug,5,900,1000\n"
    assert "may not change" in preview(staff(*MAY_IMPORT), content).text
    assert "Confirm import" in preview(staff(*MAY_IMPORT, *MAY_SET_PRIORS), content).text


def test_a_file_is_checked_again_when_it_is_confirmed():
    make_products(1)
    client, url = staff("change_history"), reverse("admin:ranker_import_history")
    page = preview(client, b"sku,views,sales\nP0000,10,1\n", url)
    Product.objects.all().delete()
    make_products(0)
    assert "Nothing was imported" in client.post(url, {"upload": page.context["upload"]}).text
    assert not History.objects.exists()


def test_downloads_open_in_a_spreadsheet():
    make_products(1, name="Crème")
    client, url = staff("view_item"), reverse("admin:ranker_export_ranking")
    response = client.get(url)
    assert response.content.startswith(b"\xef\xbb\xbfsku,name,")
    assert "P0000,Crème," in response.text
    assert client.get(url, {"format": "xlsx"})["Content-Disposition"].endswith('.xlsx"')


@pytest.mark.browser
@pytest.mark.django_db(transaction=True)
def test_a_merchandiser_loads_products_with_priors_from_excel(live_server, tab, tmp_path):
    header = ["SKU", "Name", "Price", "Sales per 1,000 views", "Worth views"]
    (tmp_path / "spring.xlsx").write_bytes(xlsx_bytes([header, *([f"S{n}", "Vase", 9.5, 4, 200] for n in range(80))]))
    session = staff(*MAY_IMPORT, *MAY_SET_PRIORS).cookies["sessionid"].value
    tab.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    tab.goto(live_server.url + reverse("admin:shop_product_changelist"))
    tab.get_by_role("link", name="Import products").click()
    tab.set_input_files("input[type=file]", tmp_path / "spring.xlsx")
    tab.get_by_role("button", name="Preview").click()
    assert tab.inner_text(".summary") == "80 products: 80 new, 0 changed, 0 unchanged."
    tab.get_by_role("button", name="Confirm import").click()
    assert "Imported spring.xlsx" in tab.inner_text(".messagelist")
    assert Product.objects.count() == Prior.objects.count() == 80
    assert Change.objects.get().who == "staff0"


def test_an_import_stays_in_the_workbench_and_offers_to_undo_its_priors():
    client = staff(*MAY_IMPORT, *MAY_SET_PRIORS, "view_item", "view_change")
    page = preview(client, b"sku,name,price,sales per 1000 views,worth views\nA1,Mug,5,4,100\n")
    assert 'aria-current="page">Ranking</a>' in page.text
    done = client.post(PRODUCTS, {"upload": page.context["upload"]}, follow=True)
    assert done.request["PATH_INFO"] == reverse("admin:ranker_item_changelist")
    assert f'/change/{Change.objects.get().id}/change/">Undo its priors' in done.text


@pytest.mark.parametrize(("count", "rate", "warned"), [(20, 5, True), (20, 1, False), (3, 5, False)])
def test_a_preview_warns_of_priors_that_would_crowd_the_first_page(count, rate, warned):
    use_textbook()
    make_products(60)
    make_products(count, start=60, category="Lamps")
    Total.objects.bulk_create(Total(item_id=item, views=10_000, sales=20) for item in range(60))
    refreshed()
    client = staff(*MAY_IMPORT, *MAY_SET_PRIORS)
    rows = "".join(f"N{number},Vase,5,{rate},200\n" for number in range(count))
    pages = [
        preview(client, f"sku,name,price,sales per 1000,worth\n{rows}".encode()),
        preview(
            client, f"category,sales per 1000,worth\nLamps,{rate},200".encode(), "/admin/ranker/prior/import-priors/"
        ),
    ]
    warning = f"expect {count} products to outsell a typical first-page product, which makes 2 sales"
    assert [warning in page.text for page in pages] == [warned, warned]
