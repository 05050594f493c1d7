"""Thompson sampling in which a product's value depends on the seed and that product alone.

Slower for each product than `Sampler`, but adding or removing others does not move it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from ranker.stats.types import Floats, Ints


@dataclass(frozen=True)
class KeyedSampler:
    keys: Ints
    alpha: Floats
    beta: Floats
    weight: Floats

    def top(self, seed: int, count: int) -> Ints:
        chance = _uniform(seed, self.keys)
        # Tiny alphas give exact zeros, which the uniform then orders.
        return np.lexsort((-chance, -self.weight * betaincinv(self.alpha, self.beta, chance)))[:count]


def _uniform(seed: int, keys: Ints) -> Floats:
    """The SplitMix64 generator, which can jump straight to its output for each key."""
    mixed = np.uint64(seed) + (keys.astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> 27) * np.uint64(0x94D049BB133111EB)
    return (((mixed ^ mixed >> 31) >> 12) + 0.5) / 2**52
