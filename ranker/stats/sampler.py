"""The best products of one Thompson draw, in time that follows the count and not the catalogue.

The order has exactly the distribution of drawing every product and sorting; docs/sampler.md says why.
"""

import math
import struct
import threading
from hashlib import blake2b

import numpy as np
from numpy.random import SFC64, Generator
from numpy.typing import ArrayLike

from ranker.stats.sampler_band import Band, Direct
from ranker.stats.types import Floats, Ints

# The first band holds this many products, plus SAFETY standard deviations so that it seldom falls short.
USUAL_COUNT = 56
SAFETY = 2.3
BAND_GROWTH = 4
# A band that would hold more than this share of the catalogue draws all of it instead.
LAST_BAND_SHARE = 0.2
LOWEST_FLOOR = 1e-250  # clear of where floats lose precision
MAX_TRIALS = 6
TRIAL_VALUES = 60_000
SHUFFLE_BATCH = 68

_DRAW, _TRIAL = range(2)  # independent streams of one seed
_pack_seed = struct.Struct("<QB").pack
_unpack_state = struct.Struct("<4Q").unpack


class _Streams(threading.local):
    """One generator for each thread: setting its state is many times quicker than making a new one."""

    def __init__(self) -> None:
        self.rng = Generator(SFC64(0))

    def start(self, seed: int, stream: int) -> Generator:
        """The thread's generator, at the start of a stream. The next call takes it over."""
        words = _unpack_state(blake2b(_pack_seed(int(seed) % 2**64, stream), digest_size=32).digest())
        rng = self.rng
        rng.bit_generator.state = {"bit_generator": "SFC64", "state": {"state": words}, "has_uint32": 0, "uinteger": 0}
        return rng


_streams = _Streams()


class Sampler:
    """Orders products by `weight * Beta(alpha, beta)`, one draw for each seed. Immutable and thread-safe."""

    def __init__(self, alpha: ArrayLike, beta: ArrayLike, weight: ArrayLike) -> None:
        self._parameters = alpha, beta, weight = _checked(alpha=alpha, beta=beta, weight=weight)
        self._size = len(alpha)
        self._all_alike = all((values == values[:1]).all() for values in self._parameters)
        self._floors = [] if self._all_alike else _floors(alpha, beta, weight)
        self._bands: dict[int, Band] = {}
        if self._floors:
            self._band(0)

    def __len__(self) -> int:
        return self._size

    def top(self, seed: int, count: int) -> Ints:
        """The indexes of the best `count` products in the draw that `seed` names, best first.

        A larger count continues the same order.
        """
        if count < 0:
            raise ValueError(f"count must not be negative, but is {count}")
        count = min(count, self._size)
        rng = _streams.start(seed, _DRAW)
        if self._all_alike:
            return _shuffled(rng, self._size, count)
        level, band = 0, self._bands[0]
        ids, scores = band.draw(rng)
        order = band.rank(rng, ids, scores)
        while len(order) < count:
            level += 1
            ceiling, band = band.floor, self._band(level)
            more_ids, more_scores = self._draw_below(rng, ceiling, band, known=np.concatenate((order, ids)))
            unplaced = scores <= ceiling
            ids, scores = np.concatenate((ids[unplaced], more_ids)), np.concatenate((scores[unplaced], more_scores))
            order = np.concatenate((order, band.rank(rng, ids, scores)))
        return order[:count]

    def _band(self, level: int) -> Band:
        # Threads that race here build equal bands, so no lock is needed.
        if level not in self._bands:
            self._bands[level] = Band(self._floors[level], *self._parameters)
        return self._bands[level]

    def _draw_below(self, rng: Generator, ceiling: float, band: Band, known: Ints) -> tuple[Ints, Floats]:
        """A band's draw of the products that have no score yet, given that they are at or below `ceiling`."""
        ids, scores = band.draw(rng)
        is_known = np.zeros(self._size, dtype=bool)
        is_known[known] = True
        new = ~is_known[ids]
        ids, scores = ids[new], scores[new]
        alpha, beta, weight = self._parameters
        over = np.flatnonzero(scores > ceiling)
        while len(over):
            again = ids[over]
            scores[over] = redrawn = rng.beta(alpha[again], beta[again]) * weight[again]
            over = over[redrawn > ceiling]
        return ids, scores


def _checked(**named: ArrayLike) -> tuple[Floats, ...]:
    """Private copies of the parameters."""
    arrays = tuple(np.array(values, dtype=np.float64) for values in named.values())
    for name, values in zip(named, arrays, strict=True):
        if values.ndim != 1 or values.shape != arrays[0].shape:
            raise ValueError(f"{name} must hold one number for each product, but has shape {values.shape}")
        valid = np.isfinite(values) & (values > 0)
        if not valid.all():
            index = valid.argmin()
            raise ValueError(f"{name} must be finite and above zero, but {name}[{index}] is {values[index]}")
    return arrays


def _floors(alpha: Floats, beta: Floats, weight: Floats) -> list[float]:
    """Falling scores, one for each band, read from trial draws. Any floors give exact results; good ones are quick."""
    size = len(alpha)
    floors = []
    if size * LAST_BAND_SHARE > USUAL_COUNT:
        trials = min(MAX_TRIALS, math.ceil(TRIAL_VALUES / size))
        rng = _streams.start(0, _TRIAL)
        ids = np.tile(np.arange(size), trials)
        scores = Direct(ids, alpha, beta, weight).scores(rng)
        falling = np.sort(scores)[::-1]
        # The number that exceed a floor has variance sum(p * (1 - p)): as many as exceed it once, but not again.
        usual = falling[USUAL_COUNT * trials]
        again = Direct(ids[scores > usual], alpha, beta, weight).scores(rng)
        variance = np.count_nonzero(again <= usual) / trials
        depth = USUAL_COUNT + SAFETY * math.sqrt(variance * (1 + 1 / trials))
        while depth < size * LAST_BAND_SHARE and (floor := float(falling[int(depth * trials)])) > LOWEST_FLOOR:
            floors.append(floor)
            depth *= BAND_GROWTH
    return [*floors, -math.inf]


def _shuffled(rng: Generator, size: int, count: int) -> Ints:
    """The start of a uniformly random order, which is what equal products come in."""
    seen: dict[int, None] = {}
    if size * LAST_BAND_SHARE > SHUFFLE_BATCH:
        while len(seen) < min(count, size * LAST_BAND_SHARE):
            seen.update(dict.fromkeys((rng.random(SHUFFLE_BATCH) * size).astype(np.int64).tolist()))
    head = np.fromiter(seen, np.int64, len(seen))
    if len(head) >= count:
        return head[:count]
    unseen = np.ones(size, dtype=bool)
    unseen[head] = False
    rest = unseen.nonzero()[0]
    rng.shuffle(rest)
    return np.concatenate((head, rest))[:count]
