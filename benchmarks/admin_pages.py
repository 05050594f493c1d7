"""The part of `benchmarks.admin` that runs inside the throwaway shop."""

import time

from django.contrib.auth.models import Group, User
from django.db import connection
from django.db.models import F
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks import jobs
from ranker.learning.refresh import refresh
from ranker.merchandising import group, priors, rules
from ranker.models import Change, Head, Item, Rule, StoredSnapshot

TARGET = 1.0  # seconds


def prepare(products: int) -> None:
    """A busy merchandiser's shop: a prior on every product, rules of each kind, and ten pins."""
    jobs.fill(products)
    jobs.switch_everything_on()
    user = User.objects.create_user("merchandiser", is_staff=True)
    user.groups.add(Group.objects.get(name=group.NAME))
    rules.save_rules([Rule(kind="pin", item_id=item, slot=item) for item in range(10, 18)], user)
    priors.set_priors([(priors.Subject(item), ((1 + item % 20) / 10_000, 500)) for item in range(products)], user)
    refresh()


def pages() -> dict[str, str]:
    item, change = Item.objects.get(id=20), Change.objects.latest("id")
    prior = f"ranker/prior/suppose/?item={item.id}&prior_rate=5&prior_worth=200"
    return {
        "Dashboard": "ranker/dashboard/",
        "Ranking": "ranker/item/",
        "Ranking, by name, page 900": "ranker/item/?sort=name&p=900",
        "Ranking, search, by chance": "ranker/item/?q=striped+sage&sort=-chance",
        "Ranking, contradicted priors": "ranker/item/?show=contradicted",
        "Why is it here?": f"ranker/item/{item.id}/change/",
        "Preview": "ranker/preview/",
        "Rules": "ranker/rule/",
        "Add a rule": "ranker/rule/add/",
        "A pin's cost, while typing": "ranker/rule/suppose/?kind=pin&slot=3&item=20",
        "Product picker": "autocomplete/?app_label=ranker&model_name=rule&field_name=item&term=stool",
        "Priors": "ranker/prior/",
        "Add a prior": "ranker/prior/add/",
        "A prior's chart, while typing": f"{prior}&quick=1",
        "Its chance, which follows (a refit)": prior,
        "History": "ranker/change/",
        "Undo page, a prior on every product": f"ranker/change/{change.id}/change/",
        "Settings": "ranker/rankingsettings/",
        "The shop's product list": "shop/product/",
        "The shop's product page": f"shop/product/{item.product_id}/change/",
    }


def measure() -> None:
    client = Client(headers={"host": "localhost"})
    client.force_login(User.objects.get(username="merchandiser"))
    started = time.perf_counter()
    client.get("/")
    print(f"\nAdmin pages with {Item.objects.count():,} simulated products")
    print(f"A new web process first reads the catalogue, once, in {time.perf_counter() - started:.2f} s.")
    print(f"{'':<38}{'just after a refresh':>22}{'again':>9}{'queries':>9}  target")
    for name, address in pages().items():
        _republish()
        first, cpu, queries = _get(client, address)
        again = _get(client, address)[0]
        verdict = "met" if first <= TARGET else "MISSED"
        print(f"{name:<38}{first:>9.2f} s ({cpu:4.2f} CPU){again:>7.2f} s{queries:>9}  ≤ {TARGET:g} s: {verdict}")


def _republish() -> None:
    """Makes everything that a process has worked out stale, as a refresh does."""
    snapshot = StoredSnapshot.objects.latest("id")
    snapshot.id += 1
    snapshot.save()
    Head.objects.update(snapshot=F("snapshot") + 1)


def _get(client: Client, address: str) -> tuple[float, float, int]:
    started, cpu = time.perf_counter(), time.process_time()
    with CaptureQueriesContext(connection) as queries:
        response = client.get(f"/admin/{address}")
    if response.status_code != 200:
        raise RuntimeError(f"{address} answered {response.status_code}")
    return time.perf_counter() - started, time.process_time() - cpu, len(queries)
