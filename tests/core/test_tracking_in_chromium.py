import time

import pytest

from ranker.figures import Figures
from ranker.models import Item, PageView
from tests.helpers import make_products, refreshed

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]

ON_SCREEN = """() => [...document.querySelectorAll("[data-product]")].filter((card) => {
    const box = card.getBoundingClientRect();
    return Math.min(box.bottom, innerHeight) - Math.max(box.top, 0) >= box.height / 2;
}).map((card) => card.dataset.product)"""


def order(tab):
    return tab.eval_on_selector_all("[data-product]", "cards => cards.map((card) => card.dataset.product)")


def counted(name):
    refreshed()
    values = getattr(Figures.load(), name)
    return {sku: values[place] for place, sku in Item.objects.values_list("id", "sku") if values[place]}


def eventually(tab, check):
    deadline = time.monotonic() + 15
    while not check():
        assert time.monotonic() < deadline
        tab.wait_for_timeout(200)


def scroll_to(tab, place):
    tab.locator("[data-product]").nth(place).evaluate("card => card.scrollIntoView({behavior: 'instant'})")


def test_only_cards_that_stayed_on_screen_gain_a_view(live_server, tab):
    make_products(100)
    tab.goto(live_server.url)
    tab.wait_for_timeout(1_500)
    seen = tab.evaluate(ON_SCREEN)
    tab.evaluate("""async () => {
        const cards = document.querySelectorAll("[data-product]");
        cards[20].scrollIntoView({behavior: "instant"});
        await new Promise((done) => setTimeout(done, 150));
        cards[36].scrollIntoView({behavior: "instant"});
    }""")
    tab.wait_for_timeout(1_500)
    seen += tab.evaluate(ON_SCREEN)
    passed, chosen = order(tab)[20], order(tab)[36]
    tab.click(f'[data-product="{chosen}"] a')
    eventually(tab, lambda: counted("clicks"))
    assert counted("clicks") == {chosen: 1}
    assert counted("views") == dict.fromkeys(seen, 1)
    assert passed not in seen and len(seen) >= 8
    assert 3 <= PageView.objects.get().seconds < 30


@pytest.mark.parametrize("number", [1, 3])
@pytest.mark.parametrize("cache", ["kept", "lost"])
def test_back_shows_the_same_cards_and_adds_no_views(live_server, tab, number, cache):
    make_products(200)
    if cache == "lost":
        # Intercepting requests turns the HTTP cache off, and a held lock keeps a page out of the back/forward cache.
        tab.route("**/never", lambda route: route.abort())
        tab.add_init_script("navigator.locks.request(crypto.randomUUID(), () => new Promise(() => {}))")
    tab.goto(live_server.url)
    for _ in range(number - 1):
        tab.goto(tab.eval_on_selector('a[rel="next"]', "link => link.href"))
    scroll_to(tab, 0)
    tab.wait_for_timeout(1_300)
    before = order(tab)
    tab.click(f'[data-product="{before[0]}"] a')
    tab.wait_for_url("**/product*/**")
    eventually(tab, lambda: counted("clicks"))
    views = counted("views")
    tab.evaluate("history.back()")
    tab.wait_for_timeout(2_500)
    assert order(tab) == before
    tab.click(f'[data-product="{before[1]}"] a')
    eventually(tab, lambda: len(counted("clicks")) == 2)
    assert {sku: count for sku, count in counted("views").items() if sku in before} == {
        sku: 1 for sku in views if sku in before
    }


@pytest.mark.parametrize("unseen", ["prerendering: true", "visibilityState: 'hidden'"])
def test_a_page_that_nobody_sees_records_nothing_until_shown(live_server, tab, unseen):
    make_products(20)
    tab.add_init_script(f"""for (const [name, value] of Object.entries({{{unseen}}}))
        Object.defineProperty(document, name, {{value, configurable: true}})""")
    tab.goto(live_server.url)
    scroll_to(tab, 0)
    leave = "dispatchEvent(new Event('pagehide'))"
    tab.wait_for_timeout(1_500)
    tab.evaluate(leave)
    tab.wait_for_timeout(500)
    assert not PageView.objects.exists()
    tab.evaluate("""delete document.prerendering; delete document.visibilityState;
        document.dispatchEvent(new Event("visibilitychange"))""")
    tab.wait_for_timeout(1_500)
    tab.evaluate(leave)
    eventually(tab, PageView.objects.exists)
    assert counted("views") == dict.fromkeys(tab.evaluate(ON_SCREEN), 1)


def test_a_card_far_taller_than_the_screen_is_seen_once_it_fills_half_of_it(live_server, tab):
    make_products(1)
    tab.add_init_script("""addEventListener("DOMContentLoaded", () =>
        document.querySelector("[data-product]").style.cssText = "height: 500vh; position: absolute; top: 70vh")""")
    tab.goto(live_server.url)
    leave = "dispatchEvent(new Event('pagehide'))"
    tab.wait_for_timeout(1_500)
    tab.evaluate(leave)
    tab.wait_for_timeout(500)
    assert not PageView.objects.exists()
    # Scrolling on through it does not start its second again.
    for _ in range(8):
        tab.evaluate("scrollBy({top: innerHeight * 0.3, behavior: 'instant'})")
        tab.wait_for_timeout(200)
    tab.evaluate(leave)
    eventually(tab, PageView.objects.exists)


def test_dismissing_a_cookie_notice_does_not_make_the_visit_look_accidental(live_server, tab):
    make_products(20)
    tab.add_init_script("""addEventListener("DOMContentLoaded", () =>
        document.body.insertAdjacentHTML("afterbegin", "<button id=accept onclick='this.remove()'>Accept</button>"))""")
    tab.goto(live_server.url)
    tab.click("#accept")
    tab.wait_for_timeout(3_000)
    tab.click("[data-product] a")
    eventually(tab, lambda: counted("clicks"))
    assert PageView.objects.get().seconds >= 3
