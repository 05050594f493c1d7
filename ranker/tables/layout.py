"""The columns that a kind of file has, and how a header is matched against them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


def simplified(heading: str) -> str:
    """Case, spaces and punctuation do not tell headings apart."""
    return "".join(filter(str.isalnum, heading[:200].casefold()))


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
            for name in map(simplified, names):
                if name and name in headings:
                    found[field] = headings.index(name)
                    break
        return found
