"""A browser's part over real HTTP, with a load balancer that sends each request to the next server."""

import html
import http.client
import json
import re
import time
from base64 import urlsafe_b64decode
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urlencode

from ranker.serving.cursor import FIXED, Cursor

AGENT = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/150.0.0.0 Safari/537.36"
FAILURES = (OSError, http.client.HTTPException)
INSIST_SECONDS = 300


class Answer(NamedTuple):
    status: int
    text: str
    location: str

    def find(self, pattern):
        found = re.search(pattern, self.text)
        return found and html.unescape(found[1])

    @property
    def skus(self):
        return re.findall(r'data-product="([^"]*)"', self.text)

    @property
    def token(self):
        return self.find(r'data-endcap-token="([^"]*)"')

    @property
    def exposure(self):
        return self.find(r'data-endcap-exposure="([^"]*)"')

    @property
    def next(self):
        return self.find(r'rel="next" href="([^"]*)"')

    @property
    def snapshot(self):
        """Which one the page was drawn from, as its link to the next page says."""
        payload = urlsafe_b64decode(self.next.partition("cursor=")[2] + "==")
        return Cursor(*FIXED.unpack_from(payload)[:-1]).snapshot

    @property
    def form(self):
        return dict(re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', self.text))


class Browser:
    def __init__(self, ports, headers=None, cookies=None, timeout=60):
        self.ports, self.timeout = list(ports), timeout
        self.headers = {"User-Agent": AGENT} | (headers or {})
        self.cookies = dict(cookies or {})
        self.retries = 0

    def twin(self):
        """The same browser as it is now, for a request that is sent before another's answer arrives."""
        return Browser(self.ports[::-1], self.headers, self.cookies, self.timeout)

    def request(self, path, body=None, kind=None):
        self.ports.append(self.ports.pop(0))
        headers = self.headers | {"Cookie": "; ".join(map("=".join, self.cookies.items()))}
        with closing(http.client.HTTPConnection("127.0.0.1", self.ports[0], timeout=self.timeout)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers | (kind or {}))
            response = connection.getresponse()
            answer = Answer(response.status, response.read().decode(), response.getheader("Location", ""))
        for cookie in response.headers.get_all("Set-Cookie", []):
            name, _, value = cookie.partition(";")[0].strip().partition("=")
            self.cookies[name] = value
        return answer

    def insist(self, expected, path, body=None, kind=None):
        """Sends it again after no answer or a server's error. What failed may still have been stored."""
        deadline = time.monotonic() + INSIST_SECONDS
        while True:
            try:
                answer = self.request(path, body, kind)
            except FAILURES as error:
                answer = Answer(599, repr(error), "")
            if answer.status == expected:
                return answer
            passing = answer.status >= 500 or answer.status == 429
            assert passing and time.monotonic() < deadline, f"{path} gave {answer.status}: {answer.text[:300]}"
            self.retries += 1
            time.sleep(0.25)

    def open(self, path):
        return self.insist(200, path)

    def submit(self, path, form):
        """Gives the address that the form leads to."""
        return self.insist(302, path, urlencode(form), {"Content-Type": "application/x-www-form-urlencoded"}).location

    def report(self, *events):
        answer = self.insist(200, "/endcap/beacon", json.dumps({"events": events}), {"Content-Type": "text/plain"})
        assert not answer.text, f"A beacon was left out: {answer.text}"

    def attempt(self, path):
        """One try, which gives None unless it is answered with 200."""
        try:
            answer = self.request(path)
        except FAILURES:
            return None
        return answer if answer.status == 200 else None

    def healthy(self):
        return self.attempt("/endcap/health") is not None
