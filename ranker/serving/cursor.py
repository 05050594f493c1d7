"""The next-page link: all that is needed to make the first page's draw again, and where to go on from."""

import struct
from typing import NamedTuple

from ranker import signing

LIFETIME = 30 * 60  # seconds from the first page
FIXED = struct.Struct("<QdqqqqqIIiB")


class Cursor(NamedTuple):
    seed: int
    at: float  # when the first page was drawn, which says what rules held
    epoch: int
    snapshot: int
    arrival: int
    plan: int
    order: int  # see `rank.ORDERS`
    offset: int = 0  # into the draw, before filtering
    slot: int = 0  # cards shown so far
    after: int = -1  # the last item shown, in a host's own list: see `take_within`
    pinned: tuple[int, ...] = ()  # shown on the first page, so skipped wherever the draw has them

    def encode(self, listing: str) -> str:
        fixed = FIXED.pack(*self[:-1], len(self.pinned))
        return signing.sign("cursor", fixed + struct.pack(f"<{len(self.pinned)}I", *self.pinned), listing)

    @classmethod
    def decode(cls, text: str, listing: str, now: float) -> "Cursor | None":
        """None for a link that is forged, expired or from another listing."""
        try:
            payload = signing.unsign("cursor", text, listing)
        except signing.BadSignature:
            return None
        *fixed, pins = FIXED.unpack_from(payload)
        cursor = cls._make([*fixed, struct.unpack_from(f"<{pins}I", payload, FIXED.size)])
        return cursor if now - cursor.at <= LIFETIME else None
