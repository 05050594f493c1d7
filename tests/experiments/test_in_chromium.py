import time

import pytest

from ranker.models import Experiment, Participant
from ranker.serving.live import live
from ranker.tracking.visit import COOKIE, visitor_number
from tests.experiments.support import create, totals
from tests.helpers import make_products

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def wait_until_counted(tab):
    deadline = time.monotonic() + 20
    while not Participant.objects.exists() and time.monotonic() < deadline:
        tab.wait_for_timeout(50)


def test_a_merchandiser_runs_a_banner_test_that_a_shopper_takes_part_in(live_server, new_tab, admin_client):
    make_products(60)
    admin, shopper = new_tab(), new_tab()
    cookie = admin_client.cookies["sessionid"]
    admin.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_server.url}])
    admin.goto(f"{live_server}/admin/ranker/experiment/add/")
    assert admin.locator("#id_variants-0-order").is_hidden()
    admin.fill("#id_name", "Delivery offer")
    for place, name in enumerate(("Grey", "Green")):
        admin.fill(f"#id_variants-{place}-name", name)
        admin.fill(f"#id_variants-{place}-text", f"{name} delivery")
    admin.set_viewport_size({"width": 360, "height": 700})
    assert admin.locator(".field-kind").evaluate("row => row.scrollWidth <= row.clientWidth")
    admin.click("[name=_save]")
    admin.get_by_role("button", name="Start").click()
    admin.get_by_role("button", name="Pause").wait_for()

    live._due = 0.0
    shopper.goto(live_server.url)
    assert shopper.locator(".endcap-banner").inner_text().endswith("delivery")
    wait_until_counted(shopper)
    assert totals(Experiment.objects.get()) == (1, 0, 0)

    admin.get_by_role("button", name="End or keep a winner").click()
    admin.select_option("[name=variant]", "1")
    admin.get_by_role("button", name="Keep this variant").click()
    admin.get_by_text("kept “Green”").wait_for()
    assert admin.evaluate("document.documentElement.scrollWidth") <= 360
    live._due = 0.0
    shopper.goto(live_server.url)
    assert shopper.locator(".endcap-banner").inner_text() == "Green delivery"


def test_against_no_banner_only_the_visitor_who_had_its_place_on_screen_counts(live_server, new_tab):
    make_products(60)
    create(variants=[{"name": "None", "share": 1_000}, {"name": "Offer", "text": "Offer", "share": 1}])
    scroller, reader = new_tab(), new_tab()
    scroller.add_init_script("addEventListener('DOMContentLoaded', () => scrollTo({top: 2000, behavior: 'instant'}))")
    for tab in (scroller, reader):
        tab.goto(live_server.url)
    wait_until_counted(reader)
    reader.wait_for_timeout(500)
    (cookie,) = (each["value"] for each in reader.context.cookies() if each["name"] == COOKIE)
    assert Participant.objects.get().visitor == visitor_number(cookie)
