"""Fills an empty shop with every kind of row, through the product's own paths. Runs inside `manage.py shell`."""

import json
import zlib
from datetime import timedelta
from decimal import Decimal

from django.conf import settings
from django.contrib.admin.models import ADDITION, LogEntry
from django.contrib.auth.models import Group, Permission, User
from django.test import Client
from django.utils import timezone

from ranker import api
from ranker.merchandising import priors, rules
from ranker.models import ApiKey, Change, History, RankingSettings, Rule, Upload
from shop import orders
from shop.models import Order, Product
from tests.experiments import support
from tests.helpers import Shopper, catch_up, item, make_products, refreshed
from tests.operations import readings
from tests.shop.customers import Customer


def main():
    staff = add_staff()
    add_catalogue()
    merchandise(staff)
    support.create()
    support.create("ranking", [{"name": "Endcap"}, {"name": "Chosen", "order": "manual", "skus": "P0003"}], goal="join")
    for number in range(12):
        shop(number)
    orders.cancel_order(Order.objects.earliest("id"), staff)
    Shopper("Googlebot/2.1").send()
    refreshed()
    # What follows is left for a later refresh to fold.
    shopper, order_page = shop(0)
    order = Order.objects.latest("id")
    orders.refund_order(order, {order.lines.get().pk: Decimal("1.25")}, Decimal(0), staff)
    known = {
        "secret_key": settings.SECRET_KEY,
        "api_key": ApiKey(name="Checkout server").issue(),
        "cookies": {name: cookie.value for name, cookie in shopper.client.cookies.items()},
        "order_page": order_page,
        "stored": readings.read(),
    }
    print(json.dumps(known))


def add_staff():
    staff = User.objects.create_user("merchandiser", is_staff=True)
    staff.groups.add(Group.objects.get(name="Merchandisers"))
    staff.user_permissions.add(Permission.objects.get(codename="view_order"))
    Client().force_login(staff)
    Client().post("/admin/login/", {"username": "merchandiser", "password": "wrong"})
    LogEntry.objects.log_actions(staff.pk, [staff], ADDITION)
    Upload.objects.create(user=staff, kind="priors", name="priors.csv", content=zlib.compress(bytes(range(256))))
    return staff


def add_catalogue():
    make_products(8, stock=50, cost=Decimal("4.05"))
    awkward = Product.objects.create(sku="007", name="Café “Ünï” 靴 \\N 'a'\t\"b\"", price=0, description="One\nTwo")
    awkward.variants.create(name="Small", price=Decimal("19.99"), stock=0)
    awkward.variants.create(name="Large", price=Decimal("1234567.89"))
    # The highest id, which must never be given out again: its item and counts outlive it.
    Product.objects.create(sku="DELETED", name="Deleted", price=1).delete()
    History.objects.create(item=item("P0001"), views=4_000, sales=31)


def merchandise(staff):
    RankingSettings(objective="revenue").save()
    subjects = [priors.Subject(item("P0002").id), priors.Subject(category="Hats"), priors.Subject(brand="West")]
    priors.set_priors([(subject, (0.004, 500.0)) for subject in subjects], staff)
    priors.set_priors([(subjects[0], (0.1, 20.0))], staff)
    priors.store.undo(Change.objects.latest("id"), staff)
    now = timezone.now()
    wanted = [
        Rule(kind="pin", item=item("P0000"), slot=1, starts=now - timedelta(1), ends=now + timedelta(36_500)),
        Rule(kind="boost", brand="South", factor=1.5, note="Spring"),
        Rule(kind="bury", category="Bags"),
        Rule(kind="hide", item=item("P0007")),
    ]
    rules.save_rules(wanted, staff)
    catch_up()


def shop(number):
    """Every second shopper buys."""
    shopper, sku = Shopper(), f"P{number % 7:04}"
    page = support.look(shopper)
    assert shopper.report(page, page.skus, [sku], seconds=5 + 7 * number).status_code == 200
    if number % 2:
        return shopper, None
    assert api.record_goal(shopper.id, "join")
    return shopper, Customer(shopper.client).buy(Product.objects.get(sku=sku), 1 + number % 3)
