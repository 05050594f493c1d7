"""The merchandisers' rules that hold at one moment, as arrays over the items."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ranker.catalogue.labels import Target
from ranker.stats.types import Bools, Floats, Ints


class PlannedRule(NamedTuple):
    level: int
    code: int
    kind: str
    slot: int | None
    factor: float | None
    starts: float | None
    ends: float | None

    @property
    def target(self) -> Target:
        return Target(self.level, self.code)

    def holds(self, at: float) -> bool:
        return (self.starts is None or self.starts <= at) and (self.ends is None or at < self.ends)


class Rules:
    def __init__(self, holding: Iterable[PlannedRule]) -> None:
        # The most specific comes last, and so overwrites. Among equals the newest does.
        ordered = sorted(holding, key=lambda rule: rule.level)
        self.hides = [rule.target for rule in ordered if rule.kind == "hide"]
        self.weights = [(rule.target, rule.factor or 0.0) for rule in ordered if rule.kind in ("boost", "bury")]
        # The most specific pin chooses first.
        self.pins = [(rule.slot - 1, rule.target) for rule in reversed(ordered) if rule.kind == "pin" and rule.slot]
        # Equal for any two sets of rules that give the same draw.
        self.digest = hashlib.sha256(repr((self.hides, self.weights)).encode()).digest()

    def hidden(self, category: Ints, brand: Ints) -> Bools:
        hidden = np.zeros(len(category), bool)
        for target in self.hides:
            hidden[target.select(category, brand)] = True
        return hidden

    def factors(self, category: Ints, brand: Ints) -> Floats:
        """What each item's draw is multiplied by; 0 for a buried one."""
        factors = np.ones(len(category))
        for target, factor in self.weights:
            factors[target.select(category, brand)] = factor
        return factors
