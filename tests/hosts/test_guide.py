"""The ten-minute guide, word for word, in an empty folder and a new virtual environment."""

import pytest

from tests.hosts.guides import ranking

pytestmark = [pytest.mark.slow, pytest.mark.browser]


def test_a_newcomer_ends_with_a_ranked_page_that_learns_from_a_purchase(reader, tab):
    def browse(address):
        orders = set()
        for _ in range(3):
            tab.goto(address)
            orders.add(tuple(tab.locator("li a").all_inner_texts()))
        assert len(orders) == 3 and {len(order) for order in orders} == {12}
        with tab.expect_response("**/endcap/beacon"):
            pass  # the page is read before anything is clicked
        tab.click("text=Green mug")
        tab.click("button")
        tab.wait_for_selector("text=Thank you")

    reader.follow("practice-shop.md")
    reader.lines_written = 0
    reader.follow("integrate.md", browse)

    assert reader.lines_written < 30
    (name, best), *others = ranking(reader.output).items()
    assert (name, best["views"], best["clicks"], best["sales"]) == ("Green mug", "1", "1", "1")
    assert all(row["sales"] == "0" and float(row["rate"]) < float(best["rate"]) for _, row in others)

    # The reader's app is called `shop`, as Endcap's storefront is.
    where = "import shop; print(shop.__path__[0])"
    assert reader.python(where).strip() == str(reader.folder / "shop")
    assert "endcap_storefront" in reader.shell(f"cd mysite && python -c '{where}'")
    reader.shell("""echo "$PWD" > "$(python -c 'import site; print(site.getsitepackages()[0])')/editable.pth" """)
    assert reader.shell(f"cd mysite && python -c '{where}'").strip() == str(reader.folder / "shop")
    reader.shell("python manage.py makemigrations --check")
    (reader.folder / "shop/__init__.py").unlink()
    assert "Give it an __init__.py" in reader.shell("! python manage.py check 2>&1")
