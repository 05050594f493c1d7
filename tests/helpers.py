"""A small shop and its shoppers, for tests that use the real database."""

import html
import itertools
import re
from dataclasses import dataclass
from decimal import Decimal

from django.test import Client

from ranker import api
from ranker.catalogue.sync import reconcile
from ranker.figures import Figures
from ranker.learning.refresh import refresh
from ranker.models import Item, RankingSettings
from ranker.serving import plan
from ranker.serving.live import live
from ranker.tracking import limits
from ranker.tracking.refusals import tally
from shop.models import Product

BROWSER = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/150.0.0.0 Safari/537.36"
_lines = itertools.count()


def forget():
    live.reset()
    limits.visitors.levels.clear()
    limits.addresses.levels.clear()
    tally.__init__()


def make_products(count, start=0, **fields):
    """Products P0000, P0001, ... in four categories and three brands."""
    products = Product.objects.bulk_create(
        Product(
            **{
                "sku": f"P{number:04}",
                "name": f"Product {number}",
                "price": Decimal(10 + number % 50),
                "category": ("Shoes", "Hats", "Bags", "Coats")[number % 4],
                "brand": ("North", "South", "West")[number % 3],
            }
            | fields
        )
        for number in range(start, start + count)
    )
    catch_up()
    return products


def catch_up():
    """What commit hooks and the passing of a second do outside tests. It does not refresh."""
    reconcile()
    plan.publish()
    live._due = 0.0


def refreshed(now=None):
    done = refresh(now)
    live._due = 0.0
    return done


def use_textbook(**settings):
    RankingSettings(model="textbook", **settings).save()


def item(sku):
    return Item.objects.get(sku=sku)


def figures_of(sku):
    """The product's figures, as of the last refresh, as a dict."""
    place = item(sku).id
    return {name: values[place] for name, values in vars(Figures.load()).items() if name != "attention"}


@dataclass
class Listing:
    response: object

    def _find(self, pattern):
        found = re.search(pattern, self.response.content.decode())
        return html.unescape(found[1]) if found else None

    @property
    def skus(self):
        return [html.unescape(sku) for sku in re.findall(r'data-product="([^"]*)"', self.response.content.decode())]

    @property
    def token(self):
        return self._find(r'data-endcap-token="([^"]*)"')

    @property
    def next(self):
        link = self._find(r'(<a [^>]*rel="next"[^>]*>)')
        href = link and re.search(r'href="([^"]*)"', link)[1]
        return self.response.wsgi_request.path + href if href and href.startswith("?") else href


class Shopper:
    """One visitor, who does by hand what the browser script does."""

    def __init__(self, user_agent=BROWSER, **headers):
        self.client = Client(headers={"user-agent": user_agent} | headers)

    @property
    def id(self):
        return self.client.cookies["endcap"].value

    def open(self, url="/"):
        response = self.client.get(url)
        assert response.status_code == 200
        return Listing(response)

    def send(self, *events):
        return self.client.post("/endcap/beacon", {"events": events}, content_type="application/json")

    def report(self, page, seen=(), clicked=(), seconds=30.0):
        """`seen` and `clicked` are SKUs."""
        skus = page.skus
        places = {"seen": [skus.index(sku) for sku in seen], "clicked": [skus.index(sku) for sku in clicked]}
        return self.send({"token": page.token, "seconds": seconds, **places})

    def see(self, *skus, click=False):
        page = self.open()
        assert self.report(page, skus, skus if click else ()).status_code == 200
        return page

    def buy(self, sku, units=1, revenue=10, line_id=None):
        line_id = line_id or f"line-{next(_lines)}"
        product = Product.objects.get(sku=sku)
        assert api.record_sale(self.id, line_id=line_id, product=product, units=units, revenue=revenue)
        return line_id
