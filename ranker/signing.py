"""Compact signed blobs. Django's signer costs several times as much, on every homepage."""

import hashlib
import hmac
from base64 import b64decode, urlsafe_b64encode
from functools import lru_cache

from django.conf import settings
from django.utils.encoding import force_bytes

MAC_BYTES = 16
MAX_LENGTH = 2_000


class BadSignature(ValueError):
    pass


@lru_cache(maxsize=64)
def _keyed(secret: str | bytes, purpose: str) -> hashlib.blake2b:
    key = hashlib.sha256(f"endcap:{purpose}:".encode() + force_bytes(secret)).digest()
    return hashlib.blake2b(key=key, digest_size=MAC_BYTES)


def _mac(secret: str | bytes, purpose: str, owner: str, payload: bytes) -> bytes:
    mac = _keyed(secret, purpose).copy()
    mac.update(owner.encode() + b"\0" + payload)
    return mac.digest()


def sign(purpose: str, payload: bytes, owner: str = "") -> str:
    """URL-safe text that only `owner` can use. The owner is signed but not included, so it cannot leak."""
    return urlsafe_b64encode(payload + _mac(settings.SECRET_KEY, purpose, owner, payload)).rstrip(b"=").decode()


def unsign(purpose: str, text: str, owner: str = "") -> bytes:
    if len(text) > MAX_LENGTH:
        raise BadSignature("too long")
    try:
        raw = b64decode(text + "=" * (-len(text) % 4), b"-_", validate=True)
    except ValueError as error:
        raise BadSignature("not base64") from error
    payload, mac = raw[:-MAC_BYTES], raw[-MAC_BYTES:]
    for secret in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS):
        if hmac.compare_digest(mac, _mac(secret, purpose, owner, payload)):
            return payload
    raise BadSignature("wrong signature")


def number_of(data: bytes) -> int:
    """A stable hash that fits a signed 64-bit column."""
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest()) >> 1
