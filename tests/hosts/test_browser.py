"""The script on another origin, and on a page that a cache gives to everyone. The pages are those in docs/api.md."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.http import HttpResponse
from django.template import RequestContext, Template
from django.urls import include, path
from django.views.decorators.cache import cache_page

from ranker import signing
from ranker.experiments import assignment, lifecycle
from ranker.models import GoalEvent, PageView, Participant, Total
from tests.experiments.support import create, totals
from tests.helpers import catch_up, figures_of, make_products, refreshed
from tests.hosts.guides import blocks

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]
FETCHED, OWN_CARDS, EXPERIMENTS = (code for _, language, code in blocks("api.md") if language == "html")
CACHED = """<!doctype html>{% load endcap %}<p id="made">{% now "u" %}</p>
<main>{% fetched_products size=4 css_class="main" %}</main>
<aside>{% fetched_products category="Hats" size=2 more=False %}</aside>"""
CACHED_BANNER = '<!doctype html>{% load endcap %}<div data-endcap-banner="/api/banner"></div>{% endcap_script %}'
JOIN = [{"name": "plain", "share": 1}, {"name": "offer", "share": 1_000}]


@cache_page(600)
def cached(request, source=CACHED):
    return HttpResponse(Template(source).render(RequestContext(request)))


urlpatterns = [path("cached", cached), path("offer", cached, {"source": CACHED_BANNER}), path("", include("shop.urls"))]


@pytest.fixture
def front(live_server, settings):
    """Serves any HTML on an origin of its own, and returns its address."""
    pages = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(pages.get(self.path.partition("?")[0], "A product").encode())

        def log_message(self, *_):
            pass

    def serve(html):
        pages["/"] = "<!doctype html>" + html.replace("https://endcap.example.com", live_server.url)
        return origin

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        origin = f"http://127.0.0.1:{http.server_port}"
        settings.ENDCAP_CORS_ORIGINS = [origin]
        threading.Thread(target=http.serve_forever).start()
        make_products(30)
        yield serve
        http.shutdown()


def eventually(tab, check):
    deadline = time.monotonic() + 20
    while not check():
        assert time.monotonic() < deadline
        tab.wait_for_timeout(100)


def cookies(tab):
    return {cookie["name"]: cookie["value"] for cookie in tab.context.cookies()}


def skus(tab, within="body"):
    tab.wait_for_selector(f"{within} [data-product]")
    return tab.eval_on_selector_all(f"{within} [data-product]", "cards => cards.map((card) => card.dataset.product)")


def test_a_headless_front_end_goes_from_a_view_to_a_credited_order(front, tab, server):
    lifecycle.start_holdout()
    catch_up()
    tab.goto(front(OWN_CARDS))
    sku = tab.evaluate("first")["products"][3]["sku"]
    tab.locator("li a").nth(3).click()
    eventually(tab, lambda: PageView.objects.filter(clicked=1 << 3).exists() and Participant.objects.exists())
    assert cookies(tab).keys() == {"endcap_visitor", "endcap_memo"}
    visitor = cookies(tab)["endcap_visitor"]
    server("orders", order_id=1, visitor=visitor, lines=[{"line_id": 1, "sku": sku, "revenue": 10}])
    refreshed()
    assert [figures_of(sku)[name] for name in ("views", "clicks", "sales")] == [1, 1, 1]
    with tab.expect_request("**/api/rank*") as asked:
        tab.goto(front(OWN_CARDS))
    assert visitor in asked.value.url and "memo=endcap_ab" in asked.value.url


def test_elements_reused_for_the_next_page_report_that_page_alone(front, tab):
    tab.goto(front(OWN_CARDS))
    tab.evaluate("""async () => {
        Endcap.track(products, await Endcap.rank({ size: 12, cursor: (await first).next_cursor }));
        products.querySelector("a").click();
    }""")
    eventually(tab, PageView.objects.exclude(clicked=0).exists)
    assert list(PageView.objects.exclude(clicked=0).values_list("first_slot", "clicked")) == [(12, 1)]


def test_an_origin_that_is_not_listed_cannot_read_the_api(front, tab, settings):
    settings.ENDCAP_CORS_ORIGINS = ["https://shop.example.com"]
    tab.goto(front(OWN_CARDS))
    assert tab.evaluate("first.then(() => 'read', (error) => error.name)") == "TypeError"
    with tab.expect_console_message(lambda message: "Endcap could not" in message.text):
        tab.goto(front(FETCHED.replace("></div>", ">Our bestsellers</div>")))
    assert tab.inner_text("div") == "Our bestsellers"


@pytest.mark.parametrize("why", ["waiting", "global privacy control", "cookies blocked"])
def test_without_consent_the_script_ranks_and_sets_and_sends_nothing(front, tab, why):
    page = OWN_CARDS
    if why == "waiting":
        page = page.replace("data-endcap-api", 'data-endcap-consent="wait" data-endcap-api')
    elif why == "cookies blocked":
        tab.add_init_script("Object.defineProperty(document, 'cookie', { get: () => '', set() {} })")
    else:
        tab.add_init_script("navigator.globalPrivacyControl = true")
    sent = []
    tab.on("request", lambda request: sent.append(request.url))
    tab.goto(front(page))
    assert len(tab.evaluate("first.then((page) => show(page.next_cursor))")["products"]) == 12
    tab.locator("li a").first.click()
    tab.wait_for_url("**/p/*")
    assert not cookies(tab) and not [url for url in sent if "events" in url or "visitor" in url]


def test_consent_can_be_given_and_withdrawn_on_one_page(front, tab):
    tab.goto(front(OWN_CARDS.replace("data-endcap-api", 'data-endcap-consent="wait" data-endcap-api')))
    assert tab.evaluate("first.then(() => Endcap.consent(true)).then(() => show())")["token"]
    assert tab.evaluate("Endcap.visitor()") == cookies(tab)["endcap_visitor"]
    sent = []
    tab.evaluate("Endcap.consent(false)")
    tab.on("request", lambda request: sent.append(request.method))
    tab.locator("li a").first.click()
    tab.wait_for_url("**/p/*")
    assert not cookies(tab) and "POST" not in sent


def test_a_static_page_on_another_origin_fetches_a_tracked_grid(front, tab):
    tab.goto(front(FETCHED))
    assert len(skus(tab)) == 12
    eventually(tab, PageView.objects.exists)


def test_a_cached_page_gives_each_visitor_their_own_tracked_lists(live_server, new_tab, settings):
    settings.ROOT_URLCONF = __name__
    make_products(30)
    tab, other = new_tab(), new_tab()
    for each in (other, tab):
        each.goto(f"{live_server.url}/cached?from=mail")
    assert tab.inner_text("#made") == other.inner_text("#made")
    assert skus(tab, "ol.main") != skus(other, "ol.main") and cookies(tab)["endcap"] != cookies(other)["endcap"]
    other.context.close()
    assert len(skus(tab, "aside")) == 2 and tab.locator("[rel=next]").count() == 1

    # Both of a newcomer's lists are signed for the one cookie that they end up with.
    tab.evaluate("addEventListener('click', (event) => event.preventDefault(), { once: true })")
    tab.locator("aside a").first.click()
    first = skus(tab, "main")
    tab.evaluate("addEventListener('click', (event) => event.preventDefault(), { once: true })")
    tab.locator("main a").first.click()
    eventually(tab, lambda: PageView.objects.exclude(clicked=0).count() == 2)
    refreshed()
    assert Total.objects.get(item__sku=first[0]).clicks >= 1

    # Back with the page gone from memory, so that the script must ask for the same draw again.
    tab.evaluate("addEventListener('unload', () => {})")
    tab.click("[rel=next]")
    tab.wait_for_url("**/cached?from=mail&cursor=*")
    assert not set(skus(tab, "main")) & set(first)
    with tab.expect_request(lambda request: "/api/grid" in request.url and "cursor" in request.url):
        tab.evaluate("history.back()")
    assert skus(tab, "main") == first


def test_a_headless_front_end_runs_a_banner_test_and_a_named_one_to_their_goal(front, tab):
    banner, named = create(goal="sign-up"), create("named", JOIN, name="Join button", goal="sign-up")
    tab.goto(front(EXPERIMENTS))
    eventually(tab, lambda: Participant.objects.count() == 2)
    places = dict(Participant.objects.values_list("experiment", "variant"))
    assert tab.inner_text(".endcap-banner") == ["Grey offer", "Green offer"][places[banner.id]]
    assert tab.inner_text("#join") == ["Join", "Join and save 10%"][places[named.id]]
    # Asked for at once, and both remembered.
    kept = cookies(tab)
    remembered = signing.unsign(assignment.COOKIE, kept["endcap_memo"].partition("%3D")[2], kept["endcap_visitor"])
    assert {entry[0] for entry in assignment.ENTRY.iter_unpack(remembered)} == {banner.salt, named.salt}
    tab.click("#join")
    eventually(tab, GoalEvent.objects.exists)
    tab.wait_for_timeout(400)
    tab.evaluate("dispatchEvent(new Event('pagehide'))")
    tab.wait_for_timeout(400)
    assert GoalEvent.objects.count() == 1
    assert totals(banner) == totals(named) == (1, 1, 0)


def test_a_preview_link_works_on_a_headless_front_end(front, tab):
    draft = create("named", JOIN, name="Join button", start=False)
    tab.goto(f"{front(EXPERIMENTS)}/?{assignment.preview_query(draft.salt, 1)}")
    tab.wait_for_selector("text=save 10%")


def test_a_cached_django_page_fetches_its_banner_and_reports_a_goal(live_server, tab, settings):
    settings.ROOT_URLCONF = __name__
    experiment = create(goal="sign-up")
    tab.goto(f"{live_server.url}/offer")
    eventually(tab, Participant.objects.exists)
    tab.evaluate("Endcap.goal('Sign up')")
    eventually(tab, GoalEvent.objects.exists)
    assert totals(experiment) == (1, 1, 0)
