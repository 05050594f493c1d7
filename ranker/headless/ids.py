from typing import Any

from django.core.exceptions import ValidationError

from ranker.catalogue.host import key_of


def read_key(text: str) -> Any:
    """A product's primary key from its id in JSON. Raises ValueError for text that no product could have."""
    try:
        key = key_of(text)
    except ValidationError:
        key = None
    # SQLite's driver raises on an integer that is too wide, where PostgreSQL finds nothing.
    if key is None or (isinstance(key, int) and key.bit_length() > 63):
        raise ValueError(f"{text!r} is not a product's id")
    return key
