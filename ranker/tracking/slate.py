"""The token that a page carries: which cards it showed, and to whom."""

import struct
from typing import NamedTuple

from ranker import signing
from ranker.stats.types import DAY

LIFETIME = DAY
HEAD = struct.Struct("<dQI?")
TIME_BYTES = 8


class Slate(NamedTuple):
    at: float
    page: int  # the same when Back renders the same cards again
    first_slot: int
    on_category: bool
    items: bytes

    @property
    def size(self) -> int:
        return len(self.items) // 4


def sign_slate(visitor_id: str, at: float, seed: int, first_slot: int, on_category: bool, items: list[int]) -> str:
    payload = HEAD.pack(at, seed, first_slot, on_category) + struct.pack(f"<{len(items)}I", *items)
    return signing.sign("slate", payload, visitor_id)


def read_slate(visitor_id: str, token: str) -> Slate:
    payload = signing.unsign("slate", token, visitor_id)
    at, _, first_slot, on_category = HEAD.unpack_from(payload)
    return Slate(at, signing.number_of(payload[TIME_BYTES:]), first_slot, on_category, payload[HEAD.size :])
