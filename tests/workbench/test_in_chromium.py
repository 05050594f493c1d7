"""A merchandiser's week, as a member of the group."""

import re

import pytest
from playwright.sync_api import expect

from ranker.models import Prior, Rule
from ranker.tables import xlsx_bytes
from tests.helpers import make_products, refreshed
from tests.workbench.desk import homepage

pytestmark = pytest.mark.browser


@pytest.fixture
def sign_in(live_server, merchandiser, new_tab):
    errors = []

    def open_dashboard(**options):
        tab = new_tab(**options)
        tab.on("pageerror", lambda error: errors.append(error))
        tab.goto(f"{live_server.url}/admin/ranker/dashboard/")
        tab.get_by_label("Username").fill("mer")
        tab.get_by_label("Password").fill("secret")
        tab.get_by_role("button", name="Log in").click()
        return tab

    expect.set_options(timeout=20_000)
    yield open_dashboard
    assert not errors


def go(tab, name):
    tab.get_by_role("navigation", name="Homepage ranking").get_by_role("link", name=name).click()
    tab.wait_for_load_state()


def press(tab, name, role="button"):
    tab.get_by_role(role, name=name, exact=True).first.click()
    tab.wait_for_load_state()


def open_product(tab, name):
    go(tab, "Ranking")
    tab.get_by_role("searchbox").fill(name)
    press(tab, "Search")
    press(tab, name, "link")


def test_a_merchandiser_gets_through_the_week(sign_in, tmp_path):
    make_products(90)
    tab = sign_in()

    # Load 80 products from Excel. Their priors are above the usual 2 per 1,000, but for the last one.
    rows = [[f"X{n}", f"Lantern {n}", 20, "Lights", "Glow", 2 + (80 - n) / 10, 100_000] for n in range(80)]
    rows[79][5] = 0.8
    header = ["SKU", "Name", "Price", "Category", "Brand", "Sales per 1000 views", "Worth views"]
    (tmp_path / "spring.xlsx").write_bytes(xlsx_bytes([header, *rows]))
    go(tab, "Ranking")
    press(tab, "Import products", "link")
    tab.locator("[type=file]").set_input_files(tmp_path / "spring.xlsx")
    press(tab, "Preview")
    press(tab, "Confirm import")
    expect(tab.locator(".messagelist")).to_contain_text("80")
    assert Prior.objects.count() == 80
    refreshed()

    # Explain why one sits on page four.
    tab.goto(re.sub("/admin/.*", "/admin/ranker/dashboard/", tab.url))
    open_product(tab, "Lantern 79")
    why = tab.locator(".wb-why")
    expect(why).to_contain_text("Usually on page 4")
    expect(why).to_contain_text("0.8 sales per 1,000 views, less than")
    expect(why).to_contain_text("comes from a merchandiser's prior (its own)")

    # See what another prior would do, without saving it.
    press(tab, "Change its prior", "link")
    tab.get_by_label("Sales per 1,000 views").fill("20")
    expect(tab.locator(".wb-answer")).to_have_text(re.compile("under 1% now → over 99% with this prior"))
    press(tab, "Use this rate")
    expect(tab.get_by_label("Sales per 1,000 views")).to_have_value("2")

    # Schedule a weekend campaign, and preview it.
    go(tab, "Rules")
    press(tab, "Add a rule", "link")
    tab.get_by_label("Pin to a slot").check()
    tab.locator(".select2-selection").click()
    tab.locator(".select2-search__field").fill("Lantern 79")
    tab.get_by_role("option", name="Lantern 79").click()
    tab.get_by_label("Slot", exact=True).fill("1")
    expect(tab.locator("[data-suppose]")).to_contain_text("Costs about")
    press(tab, "Next weekend")
    tab.get_by_label("Campaign or reason").fill("Lantern weekend")
    press(tab, "Save")
    expect(tab.locator("tbody")).to_contain_text(re.compile(r"From Sat .* through Sun .*Scheduled", re.S))
    tab.locator("tbody").get_by_role("link", name="Preview").click()
    expect(tab.locator(".wb-grid li").first).to_contain_text(re.compile("Pinned.*Lantern 79", re.S))
    assert "X79" not in homepage()

    # Pull a recalled item.
    assert "X0" in homepage()
    open_product(tab, "Lantern 0")
    press(tab, "Hide now")
    expect(why).to_contain_text("Hidden by a rule")
    assert "X0" not in homepage()

    # Hide a whole brand by mistake, and undo it.
    go(tab, "Rules")
    press(tab, "Add a rule", "link")
    tab.locator("[value=hide]").check()
    tab.get_by_label("A brand").check()
    tab.get_by_label("Brand", exact=True).fill("glow")
    press(tab, "Save")
    assert not any(sku.startswith("X") for sku in homepage())
    press(tab, "Undo", "link")
    press(tab, "Undo this change")
    expect(tab.locator(".messagelist")).to_contain_text("Undid")
    assert "X1" in homepage() and "X0" not in homepage()
    assert sorted(Rule.objects.values_list("kind", flat=True)) == ["hide", "pin"]


def test_a_selection_is_handled_on_a_phone_and_no_page_is_wider_than_it(sign_in):
    make_products(60, name="Donaudampfschifffahrtsgesellschaftskapitänsmütze" * 2)
    tab = sign_in(viewport={"width": 360, "height": 740}, color_scheme="dark")
    go(tab, "Ranking")
    tab.get_by_label("All 60").check()
    press(tab, "Set a prior")
    tab.get_by_label("Sales per 1,000 views").fill("5")
    tab.get_by_label("Worth this many views").fill("200")
    expect(tab.locator(".wb-answer")).to_contain_text("Of these 60 products")
    press(tab, "Save")
    expect(tab.locator(".messagelist")).to_contain_text("Set 60 priors")
    tab.locator("tbody a").first.click()
    press(tab, "Hide now")
    for name in ("Dashboard", "Ranking", "Preview", "Rules", "Priors", "History", "Settings", None):
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), tab.url
        if name:
            go(tab, name)
