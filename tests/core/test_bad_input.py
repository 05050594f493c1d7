import json
import time

import pytest
from django.test import RequestFactory
from hypothesis import given
from hypothesis import strategies as st

from ranker import signing
from ranker.models import LeftOut, PageView, Sale
from ranker.serving.cursor import Cursor
from ranker.tracking import beacon, limits
from ranker.tracking.refusals import Refused
from ranker.tracking.slate import read_slate, sign_slate
from tests.helpers import Shopper, make_products

pytestmark = pytest.mark.django_db
VISITOR = "a" * 32
counts, versions = st.integers(0, 2**32 - 1), st.integers(0, 2**63 - 1)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(st.binary(max_size=300), st.data())
def test_changing_any_character_never_gives_another_payload(payload, data):
    text = signing.sign("test", payload, VISITOR)
    assert signing.unsign("test", text, VISITOR) == payload
    place = data.draw(st.integers(0, len(text) - 2))
    changed = (
        text[:place] + data.draw(st.characters().filter(lambda new: new not in text[place] + "+/")) + text[place + 1 :]
    )
    for attempt in [("test", changed, VISITOR), ("other", text, VISITOR), ("test", text, "b" * 32)]:
        with pytest.raises(signing.BadSignature):
            signing.unsign(*attempt)


def test_a_rotated_secret_key_still_reads_open_pages(settings):
    text = signing.sign("test", b"page")
    settings.SECRET_KEY_FALLBACKS, settings.SECRET_KEY = [settings.SECRET_KEY], "another"
    assert signing.unsign("test", text) == b"page"


@given(st.integers(0, 2**64 - 1), versions, counts, st.lists(counts, max_size=63))
def test_cursors_and_slates_read_back_whole(seed, version, count, items):
    cursor = Cursor(seed, 100.0, version, version, version, version, -1, count, count, -1, tuple(items))
    assert Cursor.decode(cursor.encode(""), "", 100.0) == cursor
    slate = read_slate(VISITOR, sign_slate(VISITOR, 100.0, seed, count, True, items))
    assert (slate.at, slate.first_slot, slate.size) == (100.0, count, len(items))


@given(st.text())
def test_any_other_text_is_no_cursor(text):
    assert Cursor.decode(text, "", 0.0) is None


@given(st.binary() | json_values.map(lambda value: json.dumps({"events": value}).encode()))
def test_any_body_gives_a_list_or_a_refusal(body):
    try:
        assert isinstance(beacon.read_events(body), list)
    except Refused as refusal:
        assert refusal.status == 400


@given(st.fixed_dictionaries({}, optional=dict.fromkeys(["seen", "clicked", "seconds", "token"], json_values)))
def test_any_event_is_stored_within_its_slate_or_refused(fields):
    token = sign_slate(VISITOR, time.time(), 1, 0, False, [0, 1, 2])
    (refusal,) = beacon.record_all(VISITOR, [{"token": token, "seen": [0]} | fields])
    assert refusal is None or 400 <= refusal.status < 500
    assert not PageView.objects.exclude(seen__range=(1, 7), clicked__range=(0, 7)).exists()


def test_forged_stolen_expired_and_oversized_beacons_store_nothing(shopper):
    make_products(3)
    token, thief = shopper.open().token, Shopper()
    thief.open()
    old = sign_slate(shopper.id, time.time() - 2 * 86_400, 1, 0, False, [0])
    replies = [
        shopper.send({"token": token[:20] + token[:19:-1], "seen": [0]}),
        thief.send({"token": token, "seen": [0]}),
        shopper.send({"token": old, "seen": [0]}),
        shopper.send({"token": token, "seen": [3]}),
        shopper.send({"token": token, "seen": [0] * 100_000}),
        shopper.send(*[{"token": token, "seen": [0]}] * 51),
        shopper.client.post("/endcap/beacon", b"[" * 60_000, content_type="text/plain"),
        shopper.client.get("/endcap/beacon"),
    ]
    assert [reply.status_code for reply in replies] == [403, 403, 410, 400, 400, 400, 400, 405]
    assert not PageView.objects.exists()


@pytest.mark.parametrize("junk", ["", "x", "A" * 5_000, "from-3", "\x00", "é=="])
def test_a_bad_cursor_or_cookie_gets_a_first_page(shopper, junk):
    make_products(3)
    shopper.client.cookies["endcap"] = junk
    page = shopper.client.get("/", {"cursor": junk})
    assert page.content.count(b"data-product=") == 3
    assert len(shopper.id) == 32


@pytest.mark.parametrize("how", ["Global Privacy Control", "the consent hook"])
def test_without_consent_the_page_paginates_and_nothing_is_set_or_stored(settings, how):
    make_products(60)
    earlier = Shopper()
    token = earlier.open().token
    shopper = Shopper(**{"sec-gpc": "1"})
    if how == "the consent hook":
        settings.ENDCAP_CONSENT, shopper = "operator.not_", Shopper()
    first = shopper.open()
    assert len(set(first.skus + shopper.open(first.next).skus)) == 60
    assert first.token is None and not shopper.client.cookies
    shopper.client.cookies["endcap"] = earlier.id
    shopper.send({"token": token, "seen": [0]})
    assert not any(model.objects.exists() for model in (PageView, LeftOut, Sale))


def test_minting_visitors_is_limited_but_an_office_is_not(settings):
    make_products(1)
    settings.ENDCAP_NEW_VISITORS_PER_HOUR = 20

    def status(shopper):
        return shopper.report(shopper.open(), ["P0000"]).status_code

    # The client writes what it likes on the left; the proxy appends the true address.
    minted = [Shopper(**{"x-forwarded-for": f"198.51.100.{number}, 203.0.113.7"}) for number in range(30)]
    assert [status(shopper) for shopper in minted] == [200] * 20 + [429] * 10
    office = [Shopper(**{"x-forwarded-for": "203.0.113.8"}) for _ in range(15)]
    assert {status(shopper) for shopper in office * 10} == {200}


def test_one_visitor_is_limited(shopper, monkeypatch):
    make_products(1)
    monkeypatch.setattr(limits, "VISITOR_BURST", 5)
    monkeypatch.setattr(limits, "VISITOR_PER_HOUR", 1)
    assert [shopper.report(shopper.open(), ["P0000"]).status_code for _ in range(7)] == [200] * 5 + [429] * 2


@pytest.mark.parametrize(
    ("peer", "forwarded", "client"),
    [
        ("203.0.113.7", "198.51.100.1", "203.0.113.7"),
        ("10.0.0.2", "198.51.100.1, 203.0.113.7:4711, 10.0.0.1", "203.0.113.7"),
        ("::ffff:127.0.0.1", "[2001:db8::1]:80", "2001:db8::/64"),
        ("", "203.0.113.7", "203.0.113.7"),
        ("127.0.0.1", "", None),
        # Hosting platforms call from these, and a Unix socket has no address.
        ("169.254.1.1", "198.51.100.1, 203.0.113.7", "203.0.113.7"),
        ("100.64.0.2", "203.0.113.7", "203.0.113.7"),
        ("fe80::1%eth0", "203.0.113.7", "203.0.113.7"),
        ("localhost", "198.51.100.1, 203.0.113.7, unix:", "203.0.113.7"),
    ],
)
def test_the_client_is_the_nearest_hop_that_is_not_our_proxy(peer, forwarded, client):
    request = RequestFactory().get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)
    assert limits.client_address(request) == client


def test_naming_only_a_cdn_does_not_make_the_proxy_on_this_machine_the_client(settings):
    settings.ENDCAP_TRUSTED_PROXIES = ["198.51.100.0/24"]
    request = RequestFactory().get("/", HTTP_X_FORWARDED_FOR="192.0.2.1, 203.0.113.7, 198.51.100.9")
    assert limits.client_address(request) == "203.0.113.7"


def test_a_proxy_that_hides_addresses_shuts_nobody_out_and_is_logged_once(settings, caplog):
    make_products(1)
    settings.ENDCAP_NEW_VISITORS_PER_HOUR = 3
    limits.warn_of_missing_addresses.cache_clear()
    warnings = []
    for shopper in (Shopper() for _ in range(6)):
        shopper.see("P0000")
        warnings.append(caplog.text.count("X-Forwarded-For"))
    assert warnings == [0, 0, 0, 1, 1, 1]
