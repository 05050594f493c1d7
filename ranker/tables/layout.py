"""The columns that a kind of file has, and how a header is matched against them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ranker.tables.numbers import is_currency

BRACKETED = re.compile(r"[(\[]([^()\[\]]{1,8})[)\]]$")


def simplified(heading: str) -> str:
    """Case, spaces, punctuation and a currency, as in "Price (EUR)", do not tell headings apart."""
    heading = BRACKETED.sub(lambda match: "" if is_currency(match[1]) else match[0], heading[:200])
    return "".join(filter(str.isalnum, heading.casefold()))


_known = lru_cache(maxsize=1024)(simplified)


@dataclass(frozen=True, eq=False)
class Layout:
    """`columns` maps each field to the headings it may go by, best first."""

    name: str
    columns: Mapping[str, Sequence[str]]
    required: Sequence[str]
    max_rows: int = 5_000_000

    def positions(self, headings: Sequence[str]) -> dict[str, int]:
        """Where each field stands among simplified headings."""
        found = {}
        for field, names in self.columns.items():
            for name in map(_known, names):
                if name and name in headings:
                    found[field] = headings.index(name)
                    break
        return found
