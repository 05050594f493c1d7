"""Gives each visitor a variant and keeps it, from memory alone. This runs on every homepage."""

import struct
import time
from bisect import bisect_right
from hashlib import blake2b
from itertools import accumulate
from typing import Any, NamedTuple

from django.utils.safestring import SafeString

from ranker import signing
from ranker.conf import conf
from ranker.stats.types import DAY
from ranker.tracking.visit import Visit

COOKIE = "endcap_ab"
PREVIEW = "endcap-preview"
MAX_RUNNING = 20
MAX_REMEMBERED = 40  # experiments in one cookie

ENTRY = struct.Struct("<qIBI")  # the experiment's salt, period, variant, and Unix time of assignment
TOKEN = struct.Struct("<qIBId")  # the same, then when the page was rendered


class Choice(NamedTuple):
    """A visitor's variant. They count only once an element with `attributes`, or the `marker`, has been on screen."""

    name: str = ""
    token: str = ""  # empty when this visitor is not being counted

    def __str__(self) -> str:
        return self.name

    @property
    def attributes(self) -> SafeString:
        return SafeString(f'data-endcap-exposure="{self.token}"' if self.token else "")

    @property
    def marker(self) -> SafeString:
        """An empty element, for a variant that has nothing of its own to show."""
        return SafeString(f"<div {self.attributes}></div>" if self.token else "")


class Trial:
    """One experiment as the plan describes it."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.key: str = data["key"]
        self.kind: str = data["kind"]
        self.salt: int = data["salt"]
        self.variants: list[dict[str, Any]] = data["variants"]
        self.kept: int | None = data["kept"]
        self.period: int | None = data["period"]  # None unless it is running
        self.all_have_banners = all(variant.get("html") for variant in self.variants)
        self._bounds = [int(bound * 2**64) for bound in accumulate(data["shares"][:-1])]
        self._hash = blake2b(digest_size=8, key=self.salt.to_bytes(8))

    def draw(self, visitor_id: str) -> int:
        """A keyed hash, so that two tabs agree before either has its cookie, and two experiments never do."""
        digest = self._hash.copy()
        digest.update(visitor_id.encode())
        return bisect_right(self._bounds, int.from_bytes(digest.digest()))


class Roster:
    """All the experiments of one plan."""

    def __init__(self, data: dict[str, Any] | None) -> None:
        trials = [Trial(each) for each in (data or {}).get("trials", ())]
        self.goals = frozenset((data or {}).get("goals", ()))
        self.by_key = {trial.key: trial for trial in trials}
        self.by_salt = {trial.salt: trial for trial in trials}
        # A running experiment takes the place of a kept winner.
        self.by_kind = {trial.kind: trial for trial in trials if trial.kept is not None}
        self.by_kind |= {trial.kind: trial for trial in trials if trial.period is not None}
        self.manual_orders = {
            variant["order"]: tuple(variant["items"])
            for trial in trials
            for variant in trial.variants
            if "items" in variant
        }

    def previewed(self, visit: Visit) -> tuple[Trial, int] | None:
        """The variant that a preview link asks for. A preview counts for nothing."""
        if PREVIEW not in visit.request.META.get("QUERY_STRING", ""):
            return None
        try:
            salt, _, variant, _ = ENTRY.unpack(signing.unsign(PREVIEW, visit.request.GET.get(PREVIEW, "")))
        except signing.BadSignature:
            return None
        trial = self.by_salt.get(salt)
        return (trial, variant) if trial and variant < len(trial.variants) else None

    def assign(self, visit: Visit, trial: Trial) -> tuple[int, str]:
        """The visitor's variant, and the token that reports seeing it. Those left out get the baseline."""
        if trial.period is None:
            return trial.kept or 0, ""
        visitor = visit.identify()
        if visitor is None:
            return 0, ""
        now = time.time()
        entries = _entries(visit, visitor)
        entry = entries.get(trial.salt)
        if entry is None:
            entry = entries[trial.salt] = (trial.salt, trial.period, trial.draw(visitor), int(now))
            self._remember(visit, visitor, entries)
        return entry[2], signing.sign("exposure", TOKEN.pack(*entry, now), visitor) if countable(entry[3], now) else ""

    def _remember(self, visit: Visit, visitor: str, entries: dict[int, tuple[int, ...]]) -> None:
        if len(entries) > MAX_REMEMBERED:
            del entries[min(entries, key=lambda salt: salt in self.by_salt and self.by_salt[salt].period is not None)]
        visit.cookies[COOKIE] = signing.sign(
            COOKIE, b"".join([ENTRY.pack(*each) for each in entries.values()]), visitor
        )


def countable(assigned_at: float, now: float) -> bool:
    """After the retention period a visitor's row may be gone, and they would be counted a second time."""
    return now - assigned_at < conf().retention_days * DAY - 3_600  # an hour less, for a change of clocks


def preview_query(salt: int, variant: int) -> str:
    return f"{PREVIEW}={signing.sign(PREVIEW, ENTRY.pack(salt, 0, variant, 0))}"


def _entries(visit: Visit, visitor: str) -> dict[int, tuple[int, ...]]:
    """The cookie's assignments, read once a request. One that is damaged, or another visitor's, is as good as none."""
    request: Any = visit.request
    if not hasattr(request, "endcap_variants"):
        cookie = request.COOKIES.get(COOKIE)
        try:
            payload = signing.unsign(COOKIE, cookie, visitor) if cookie else b""
        except signing.BadSignature:
            payload = b""
        request.endcap_variants = {entry[0]: entry for entry in ENTRY.iter_unpack(payload)}
    return request.endcap_variants
