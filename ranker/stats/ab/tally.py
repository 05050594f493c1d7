"""An experiment's counts, kept apart by allocation period: a stretch of time in which the split did not change."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from ranker.stats.types import Floats

MAX_VARIANTS = 20


@dataclass(frozen=True)
class Tally:
    """Arrays of periods by variants. A visitor belongs to the period that assigned them, whenever they convert."""

    shares: Floats  # the planned split; each row adds up to 1
    visitors: Floats
    conversions: Floats
    revenue: Floats  # net, added up over visitors
    revenue_squares: Floats  # each visitor's net revenue squared, added up

    @classmethod
    def of(cls, visitors: ArrayLike, conversions: ArrayLike, shares: ArrayLike | None = None) -> "Tally":
        """A tally without revenue, evenly split unless `shares` says otherwise. Flat arrays are one period."""
        seen, converted = np.atleast_2d(np.asarray(visitors, dtype=float), np.asarray(conversions, dtype=float))
        planned = np.broadcast_to(1.0 if shares is None else shares, seen.shape)
        return cls(planned / planned.sum(axis=1, keepdims=True), seen, converted, 0 * seen, 0 * seen)

    @property
    def variants(self) -> int:
        return self.visitors.shape[1]

    def since(self, period: int) -> "Tally":
        return Tally(*(getattr(self, field.name)[period:] for field in fields(self)))

    def pool(self, counts: Floats) -> Floats:
        """Add up counts (periods by variants by anything) so that every variant gets the same mix of periods.

        A plain sum flatters the variant that had most of the traffic in a good week. Here visitors are weighted
        against their variant's share, then scaled to the number of unweighted visitors that would be as informative.
        With a split that never changed, this is the plain sum.
        """
        weights = 1 / (self.shares * (1 / self.shares).sum(axis=1, keepdims=True))
        first, second = ((weights**power * self.visitors).sum(axis=0) for power in (1, 2))
        scale = np.divide(first, second, out=np.zeros_like(first), where=second > 0)
        return np.einsum("pv,pv...->v...", weights * scale, counts)
