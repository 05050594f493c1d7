"""A customer who fills in the storefront's forms as a browser would."""

import re

from django.test import Client

from tests.helpers import BROWSER

DETAILS = {"name": "Test Customer", "email": "customer@example.com", "address": "1 Test Street\nTestville"}


def hidden_fields(response):
    return dict(re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', response.text))


class Customer:
    def __init__(self, client=None):
        self.client = client or Client(headers={"user-agent": BROWSER})

    def add(self, product, quantity=1, variant=None):
        data = {"quantity": quantity} | ({"variant": variant.pk} if variant else {})
        return self.client.post(product.url, data)

    def open_checkout(self):
        return hidden_fields(self.client.get("/checkout/")) | DETAILS

    def submit(self, form):
        return self.client.post("/checkout/", form)

    def buy(self, product, quantity=1, variant=None):
        self.add(product, quantity, variant)
        response = self.submit(self.open_checkout())
        assert response.url.startswith("/orders/")
        return response.url

    def twin(self):
        """The same browser as it is now, for a request that is sent before another's answer arrives."""
        twin = Customer()
        twin.client.cookies.load({name: cookie.value for name, cookie in self.client.cookies.items()})
        return twin
