"""Run by test_other_hosts.py inside this host, once for each kind of key."""

import re
import time
from datetime import timedelta
from importlib.util import find_spec

import pytest
from django.conf import settings
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from ranker import api
from ranker.experiments import lifecycle
from ranker.models import ApiKey, Item, Participant, Rule, Sale, Total
from ranker.serving.live import live
from shop.models import Ware

pytestmark = pytest.mark.django_db(transaction=True)
TITLES = [f"Ware {number:02}" for number in range(25)]


@pytest.fixture(autouse=True)
def wares(transactional_db):
    live.reset()
    for title in reversed(TITLES):
        make(title)


def make(title, **fields):
    return Ware.objects.create(title=title, **fields, **({"code": f"0/{title}, é"} if settings.KEY == "string" else {}))


class Visitor(Client):
    def __init__(self, **headers):
        super().__init__(raise_request_exception=False, headers={"user-agent": "Mozilla/5.0 Firefox/140.0"} | headers)

    def look(self, address="/"):
        live._due = 0
        self.page = self.get(address).text
        return self.find("data-product")

    def find(self, attribute):
        return re.findall(f'{attribute}="([^"]*)"', self.page)

    def see_first(self):
        title = self.look()[0]
        events = [{"token": self.find("data-endcap-token")[0], "seen": [0], "seconds": 20}]
        events += [{"exposure": token} for token in self.find("data-endcap-exposure")]
        assert self.post("/endcap/beacon", {"events": events}, "application/json").status_code == 200
        return Ware.objects.get(title=title)

    def walk(self):
        titles = self.look()
        while link := re.search(r'rel="next" href="([^"]*)"', self.page):
            titles += self.look(f"/{link[1]}")
        return titles


def counts(ware):
    call_command("refresh_ranking", verbosity=0)
    return Total.objects.filter(item__product=ware).values_list("views", "sales").get()


def test_the_host_is_sound_and_has_no_part_of_endcaps_storefront():
    assert find_spec("shop.catalogue") is None
    call_command("check", fail_level="WARNING")
    call_command("makemigrations", check=True)


def test_a_variants_sale_is_credited_to_its_parent_and_refunded():
    visitor = Visitor()
    ware = visitor.see_first()
    visitor.post("/buy", {"line": 1, "key": make("Variant", parent=ware).pk})
    assert counts(ware) == (1, 1)
    api.record_refund(line_id=1)
    assert counts(ware) == (1, 0)
    assert sorted(visitor.walk()) == TITLES


def test_a_failed_checkout_keeps_its_sale_only_if_the_host_keeps_its_own_writes():
    assert Visitor().post("/buy", {"line": 1, "key": Ware.objects.first().pk, "declined": 1}).status_code == 500
    assert Sale.objects.exists() != settings.DATABASES["default"]["ATOMIC_REQUESTS"]
    assert Visitor().post("/buy", {"line": 2, "key": "no such key"}).status_code == 200


def test_bulk_updates_arrive_at_once_when_told_and_otherwise_with_the_refresh():
    Ware.objects.filter(title__in=TITLES[:2]).update(listed=False)
    api.sync_products(Ware.objects.filter(title=TITLES[0]))
    assert sorted(Visitor().walk()) == TITLES[1:]
    call_command("refresh_ranking", verbosity=0)
    Ware.objects.get(title=TITLES[2]).delete()
    assert sorted(Visitor().walk()) == TITLES[3:]


def test_behind_djangos_caches_no_visitor_gets_anothers_card():
    french, english = Visitor(**{"accept-language": "fr"}), Visitor()
    french.cookies["currency"], english.cookies["currency"] = "EUR", "GBP"
    newcomers = [Visitor(), Visitor()]
    visitors = [french, english, *newcomers]
    assert len({tuple(visitor.look()) for visitor in visitors * 2}) == 8
    assert french.page.count("EUR lundi") == english.page.count("GBP Monday") == 10
    assert len({visitor.cookies["endcap"].value for visitor in visitors}) == 4
    for visitor in visitors:
        strict = Client(enforce_csrf_checks=True)
        for cookies, status in ((visitor.cookies, 200), (visitors[visitors.index(visitor) - 1].cookies, 403)):
            strict.cookies = cookies
            form = {"line": 1, "key": Ware.objects.first().pk, "csrfmiddlewaretoken": visitor.find("data-csrf")[0]}
            assert strict.post("/buy", form).status_code == status
    assert french.get("/headless/v1/grid").text.count("EUR lundi") == 10
    assert english.get("/headless/v1/grid").text.count("GBP Monday") == 10


def test_a_scheduled_rule_holds_in_the_shops_time():
    now, hour = timezone.now(), timedelta(hours=1)
    for title, starts in zip(TITLES, (now - 3 * hour, now - hour, now + hour), strict=False):
        Rule.objects.create(kind="hide", item=Item.objects.get(sku=title), starts=starts, ends=starts + 2 * hour)
    assert set(TITLES) - set(Visitor().walk()) == {TITLES[1]}


def test_observing_changes_nothing_and_learns_and_a_holdout_rolls_the_ranking_out(settings):
    settings.ENDCAP_OBSERVE_ONLY = True
    visitor = Visitor()
    ware = visitor.see_first()
    visitor.post("/buy", {"line": 1, "key": ware.pk})
    assert counts(ware) == (1, 1) and visitor.walk() == TITLES

    lifecycle.start_holdout("own", percent=50)
    visitors = [Visitor() for _ in range(30)]
    ranked = [each.look() != TITLES[:10] for each in visitors]
    assert 0 < sum(ranked) < 30 and ranked == [each.look() != TITLES[:10] for each in visitors]
    assert Visitor(**{"sec-gpc": "1"}).look() == TITLES[:10]
    visitor.see_first()
    call_command("refresh_ranking", verbosity=0)
    assert Participant.objects.count() == 1


def test_the_json_api_works_under_the_hosts_own_prefix():
    key = {"authorization": f"Bearer {ApiKey(name='Server').issue()}"}
    ware, client = Ware.objects.last(), Visitor()
    page = client.get("/headless/v1/rank", {"visitor": "a" * 32, "product": [ware.pk, "unknown"]}).json()
    assert [product["id"] for product in page["products"]] == [str(ware.pk)]
    events = {"visitor": "a" * 32, "events": [{"token": page["token"], "seen": [0]}]}
    client.post("/headless/v1/events", events, "application/json")
    order = {"order_id": 1, "visitor": "a" * 32, "lines": [{"line_id": 1, "product": str(ware.pk), "revenue": 5}]}
    assert client.post("/headless/v1/orders", order, "application/json", headers=key).status_code == 200
    assert counts(ware) == (1, 1)
    assert "/headless/v1/rank" in client.get("/headless/v1/openapi.json").json()["paths"]


def test_the_hosts_own_celery_app_runs_the_refresh_as_the_guide_schedules_it():
    from celery.contrib.testing.worker import start_worker

    from shop.celery import app

    with open("celery_lines.py") as guide:
        exec(guide.read(), {"app": app})
    Visitor().see_first()
    app.loader.import_default_modules()
    (entry,) = app.conf.beat_schedule.values()
    with start_worker(app, perform_ping_check=False):
        app.send_task(entry["task"], **entry["options"])
        deadline = time.monotonic() + 60
        while not Total.objects.filter(views=1).exists():
            assert time.monotonic() < deadline
            time.sleep(0.1)
