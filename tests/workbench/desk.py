"""What the workbench's tests share."""

import html
import re

from django.utils.html import strip_tags

from ranker.models import Total
from ranker.serving.live import live
from tests.helpers import Shopper, item

ADMIN = "/admin/ranker/"


def text(response):
    assert response.status_code == 200
    return " ".join(html.unescape(strip_tags(response.content.decode().replace("><", "> <"))).split())


def skus(response):
    assert response.status_code == 200
    return re.findall(r'data-sku="([^"]*)"', response.content.decode())


def add_rule(desk, kind, sku=None, **fields):
    subject = {"item": item(sku).id} if sku else {}
    return desk.post(f"{ADMIN}rule/add/", {"kind": kind, **subject, **fields}, follow=True)


def count(sku, views, sales, clicks=0):
    """Counts that the textbook model reads at the next refresh."""
    Total.objects.update_or_create(item=item(sku), defaults={"views": views, "sales": sales, "clicks": clicks})


def homepage():
    """A shopper's first page, a second from now."""
    live._due = 0.0
    return Shopper().open().skus
