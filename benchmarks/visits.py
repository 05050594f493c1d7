"""What each kind of benchmark visitor does. Every one is new, and has no cookie."""

import json
import re
from collections.abc import Callable, Generator
from urllib.parse import urlencode

from benchmarks.load import Visit, get, post

SEEN = 16  # cards
COOKIE = re.compile(rb"(?i)set-cookie: *([^;]+)")
TOKEN = re.compile(rb'data-endcap-token="([^"]+)')
EXPOSURE = re.compile(rb'data-endcap-exposure="([^"]+)')
PRODUCT = re.compile(rb'href="/products/(\d+)/')
NEXT = re.compile(rb'rel="next" href="([^"]+)')
FIELD = re.compile(rb'<input type="(?:hidden|radio)" name="(\w+)" value="([^"]*)"(?![^>]*disabled)')
ADDRESS = {"name": "Benchmark", "email": "a@example.com", "address": "1 Street"}


def page(path: str) -> Callable[[], Visit]:
    request = get(path)

    def visit() -> Visit:
        yield request

    return visit


def beacon_for(response: bytes) -> bytes:
    events: list[dict[str, object]] = [
        {"exposure": each.decode(), "seconds": 20} for each in EXPOSURE.findall(response)
    ]
    token = TOKEN.findall(response)[0].decode()
    events.append({"token": token, "seen": list(range(SEEN)), "clicked": [3] * (hash(token) % 2), "seconds": 20})
    return post("/endcap/beacon", json.dumps({"events": events}), "; ".join(_cookies(response).values()))


def page_and_beacon() -> Visit:
    yield beacon_for((yield get("/")))


def textbook_page_and_beacon() -> Visit:
    response = yield get("/textbook")
    yield post("/textbook/beacon", json.dumps([int(pk) for pk in PRODUCT.findall(response)[:SEEN]]))


def walk(pages: int, links: list[str]) -> Visit:
    """Adds the link to the page that many pages in."""
    link = "/"
    for _ in range(pages - 1):
        link = NEXT.findall((yield get(link)))[0].decode()
    links.append(link)


def purchase() -> Visit:
    """Homepage, product, add to basket, checkout form, order."""
    jar: dict[str, str] = {}

    def ask(path: str, form: dict[str, str] | None = None) -> Generator[bytes, bytes, bytes]:
        cookies = "; ".join(jar.values())
        kind = "application/x-www-form-urlencoded"
        response = yield get(path, cookies) if form is None else post(path, urlencode(form), cookies, kind)
        jar.update(_cookies(response))
        if form is not None and response[9:12] != b"302":
            raise RuntimeError(f"{path} refused the form")
        return response

    product = f"/products/{PRODUCT.findall((yield from ask('/')))[-1].decode()}/"
    yield from ask(product, _fields((yield from ask(product))) | {"quantity": "1"})
    yield from ask("/checkout/", _fields((yield from ask("/checkout/"))) | ADDRESS)


def _cookies(response: bytes) -> dict[str, str]:
    pairs = (pair.decode() for pair in COOKIE.findall(response, 0, response.find(b"\r\n\r\n")))
    return {pair.partition("=")[0]: pair for pair in pairs}


def _fields(response: bytes) -> dict[str, str]:
    return {name.decode(): value.decode() for name, value in FIELD.findall(response)}
