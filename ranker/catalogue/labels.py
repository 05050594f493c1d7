"""Categories and brands as numbers that every process agrees on without a table."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ranker.signing import number_of
from ranker.stats.types import Ints

NO_LABEL = -1


@lru_cache(maxsize=4096)
def label_code(name: str) -> int:
    """Case and spacing do not tell two labels apart."""
    plain = " ".join(name.casefold().split())
    return number_of(plain.encode(errors="replace")) if plain else NO_LABEL


def label_codes(names: Sequence[str]) -> Ints:
    codes = {name: label_code(name) for name in set(names)}
    return np.array([codes[name] for name in names], dtype=np.int64)


class Target(NamedTuple):
    """What a prior or rule applies to. Sorted, the most specific comes last."""

    level: int
    code: int  # a label code, or an item id

    @classmethod
    def of(cls, item: int | None, category: str, brand: str) -> "Target":
        if item is not None:
            return cls(PRODUCT, item)
        return cls(BRAND, label_code(brand)) if brand else cls(CATEGORY, label_code(category))

    def select(self, category: Ints, brand: Ints) -> Ints | slice:
        """An index to the items that it covers, given every item's labels."""
        if self.level == PRODUCT:
            return slice(self.code, self.code + 1)
        return np.flatnonzero((brand if self.level == BRAND else category) == self.code)


CATEGORY, BRAND, PRODUCT = range(3)
