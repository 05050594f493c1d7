"""Concurrent shoppers, who note in a ledger of their own all that the shop acknowledged."""

import itertools
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.faults.browser import Browser
from tests.shop.servers import wait_until

# One visitor's views of one product count five times a day at most, so nobody here opens more pages.
MOST_PAGES = 5
DUPLICATES = 0.25  # of beacons and of checkouts
DETAILS = {"name": "Test Customer", "email": "customer@example.com", "address": "1 Test Street"}


class Visit:
    """One visitor. `counts` is keyed by (what, SKU), or by (what, "") for the whole shop."""

    def __init__(self, number, ports, headers):
        self.random = random.Random(number)
        # As a proxy would name them, from a range kept for examples, so that the limit on new visitors is in play.
        self.browser = Browser(ports, headers | {"X-Forwarded-For": f"2001:db8:{number % 2_000:x}::1"})
        self.counts, self.references, self.duplicates = Counter(), [], 0
        self.seen, self.clicked, self.delayed = set(), [], []

    def browse(self, buying):
        page = None
        for _ in range(self.random.randint(1, MOST_PAGES)):
            elsewhere = [f"/category/C{self.random.randrange(3)}/", page.next or "/"] if page else []
            page = self.browser.open(self.random.choice(["/", *elsewhere]))
            self.look_at(page, buying)

    def look_at(self, page, buying):
        skus = page.skus
        assert page.token, "A page came unranked"
        seen = list(range(self.random.randint(1, len(skus))))
        clicked = self.random.sample(seen, 1) if buying or self.random.random() < 0.2 else []
        early = [{"token": page.token, "seen": seen[:4], "seconds": 2}]
        full = [{"token": page.token, "seen": seen, "clicked": clicked, "seconds": self.random.uniform(3, 90)}]
        if page.exposure:
            full.append({"exposure": page.exposure, "seconds": 20})
            self.counts["participants", ""] = 1
        # Reports come in part and in full, twice, out of order, and after the order that they led to.
        again = self.random.random() < DUPLICATES
        self.duplicates += again
        reports = [full] * (1 + again) + [early] * (self.random.random() < 0.25)
        self.random.shuffle(reports)
        for events in reports:
            if buying and self.random.random() < 0.3:
                self.delayed.append(events)
            else:
                self.browser.report(*events)
        self.counts["page views", ""] += 1
        self.counts.update([("views", skus[place]) for place in seen] + [("clicks", skus[place]) for place in clicked])
        self.seen.update(skus[place] for place in seen)
        self.clicked += [skus[place] for place in clicked]

    def buy(self):
        # P1 may or may not have been seen, and is a success only if it was.
        wanted = {self.random.choice(self.clicked), *["P1"] * (self.random.random() < 0.3)}
        for sku in sorted(wanted):
            units, number = self.random.randint(1, 3), int(sku[1:])
            page = self.browser.open(f"/products/{number}/")
            self.browser.submit(f"/products/{number}/", page.form | {"quantity": units})
            amounts = {"sales": sku in self.seen, "units": units, "revenue": units * (number % 90 + 1)}
            amounts |= {"units ordered": units, "stock taken": units}
            self.counts.update({(name, sku): int(amount) for name, amount in amounts.items()})
        form = self.browser.open("/checkout/").form | DETAILS
        # A double click: both are on their way at once, to different servers.
        browsers = [self.browser, self.browser.twin()][: 1 + (self.random.random() < DUPLICATES)]
        self.duplicates += len(browsers) - 1
        with ThreadPoolExecutor() as pool:
            places = list(pool.map(lambda browser: browser.submit("/checkout/", form), browsers))
        assert all(place.startswith("/orders/") for place in places), places
        self.references = [place.split("/")[2] for place in places]
        self.counts["orders", ""] = self.counts["converted", ""] = 1

    def leave(self):
        for events in self.delayed:
            self.browser.report(*events)
        self.counts["visitors", ""] = 1


class Shoppers:
    """Shop from entering the `with` block until leaving it, and then finish the visits that they have begun."""

    def __init__(self, ports, buyers, threads=8, headers=None):
        self.ports, self.buyers, self.headers = ports, buyers, headers or {}
        self.ledger, self.references = Counter(), set()
        self.retries = self.duplicates = self.at_tills = 0
        self.numbers, self.lock = itertools.count(), threading.Lock()
        self.open = self.tills_open = True
        self.errors = []
        self.threads = [threading.Thread(target=self._shop, daemon=True) for _ in range(threads)]

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, failure, *_):
        self.open = False
        if not failure:
            for thread in self.threads:
                thread.join()
            self._raise_errors()

    def wait_for(self, page_views, orders=0):
        def reached():
            self._raise_errors()
            return self.ledger["page views", ""] >= page_views and self.ledger["orders", ""] >= orders

        wait_until(reached, seconds=1_800)

    @contextmanager
    def only_browsing(self):
        with self.lock:
            self.tills_open = False
        wait_until(lambda: not self.at_tills)
        yield
        self.tills_open = True

    def _raise_errors(self):
        if self.errors:
            raise self.errors[0]

    def _shop(self):
        try:
            while self.open:
                self._visit(Visit(next(self.numbers), self.ports, self.headers))
        except Exception as error:
            self.errors.append(error)

    def _visit(self, visit):
        with self.lock:
            buying = visit.random.random() < self.buyers and self.tills_open
            self.at_tills += buying
        visit.browse(buying)
        if buying:
            visit.buy()
        visit.leave()
        with self.lock:
            self.at_tills -= buying
            self.ledger.update(visit.counts)
            self.references.update(visit.references)
            self.retries += visit.browser.retries
            self.duplicates += visit.duplicates
