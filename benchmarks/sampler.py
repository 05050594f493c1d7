"""Times the sampler against `rng.beta` + `argsort` on simulated catalogues: `python -m benchmarks.sampler`."""

import itertools
import statistics
import time
from collections.abc import Callable

import numpy as np

from ranker.stats.sampler import Sampler
from ranker.stats.types import FIRST_PAGE, Floats

Parameters = tuple[Floats, Floats, Floats]

SIZES = (1_000, 10_000, 100_000)
LEARNED_TARGETS = (1.5, 8, 50)
NO_DATA_TARGETS = (0.9, 3, 30)
NARROWING = 4
ROUNDS = 15
ROUND_SECONDS = 0.01


def learned(size: int, narrowing: float = NARROWING, *, pooled: bool = True, views: int = 1_000) -> Parameters:
    """Posteriors after 100 rounds of `views` simulated page views of a shop with log-normal rates."""
    rng = np.random.default_rng(size)
    group_rate = 0.002 * rng.lognormal(-0.18, 0.6, 40)[rng.integers(40, size=size)]
    rate = group_rate * rng.lognormal(-0.25, 0.7, size)
    prior_rate = group_rate if pooled else np.full(size, 0.002)
    alpha, beta = np.full(size, 2.0), 2 / prior_rate - 2
    for _ in range(100):
        shown = np.argpartition(-rng.beta(alpha * narrowing, beta * narrowing), FIRST_PAGE)[:FIRST_PAGE]
        sales = rng.binomial(views, rate[shown])
        alpha[shown] += sales
        beta[shown] += views - sales
    return alpha * narrowing, beta * narrowing, np.ones(size)


def no_data(size: int, narrowing: float = 1) -> Parameters:
    return np.full(size, 2.0 * narrowing), np.full(size, 998.0 * narrowing), np.ones(size)


def priced(parameters: Parameters) -> Parameters:
    alpha, beta, _ = parameters
    return alpha, beta, np.random.default_rng(0).lognormal(3, 0.8, len(alpha))


def one_typed_prior(size: int) -> Parameters:
    """One product differs, which rules out the shortcut for equal products."""
    alpha, beta, weight = no_data(size)
    alpha[0] = 20
    return alpha, beta, weight


CATALOGUES: dict[str, tuple[Callable[[int], Parameters], tuple[float, ...]]] = {
    "learned, narrowed": (learned, LEARNED_TARGETS),
    "learned, narrowed, by revenue": (lambda size: priced(learned(size)), LEARNED_TARGETS),
    "early days, narrowed": (lambda size: learned(size, views=150), LEARNED_TARGETS),
    "learned, textbook": (lambda size: learned(size, 1, pooled=False), LEARNED_TARGETS),
    "no data": (no_data, NO_DATA_TARGETS),
    "no data, narrowed": (lambda size: no_data(size, NARROWING), NO_DATA_TARGETS),
    "no data, one typed prior": (one_typed_prior, NO_DATA_TARGETS),
}


def microseconds(*jobs: Callable[[], object]) -> list[float]:
    """Each job's mean CPU time in its median round. The jobs take turns, so that noise hits them alike."""
    rounds: list[list[float]] = [[] for _ in jobs]
    for _ in range(ROUNDS):
        for job, times in zip(jobs, rounds, strict=True):
            start, calls = time.thread_time(), 0
            deadline = time.perf_counter() + ROUND_SECONDS
            while time.perf_counter() < deadline or not calls:
                job()
                calls += 1
            times.append((time.thread_time() - start) / calls * 1e6)
    return [statistics.median(times) for times in rounds]


def compare(parameters: Parameters, count: int) -> list[float]:
    """Microseconds for the baseline, for `top` with a new seed each time, and for building the sampler.

    The baseline reuses one generator and skips the weights, which favours it.
    """
    alpha, beta, _ = parameters
    rng, seeds, sampler = np.random.default_rng(0), itertools.count(), Sampler(*parameters)
    return microseconds(
        lambda: rng.beta(alpha, beta).argsort()[: -count - 1 : -1],
        lambda: sampler.top(next(seeds), count),
        lambda: Sampler(*parameters),
    )


def report(name: str, parameters: Parameters, count: int, target: float | None = None) -> None:
    baseline, ours, build = compare(parameters, count)
    verdict = "" if target is None else f"{target:>7g}x {'met' if baseline / ours >= target else 'MISSED'}"
    print(
        f"{name:<30}{len(parameters[0]):>9,}{count:>6,}{baseline:>13,.0f}{ours:>12,.1f}"
        f"{build / 1000:>10.2f}{baseline / ours:>9.1f}x{verdict}"
    )


def run() -> None:
    print(
        f"{'Sampler, simulated posteriors':<30}{'products':>9}{'top':>6}{'baseline µs':>13}{'sampler µs':>12}"
        f"{'build ms':>10}{'speed-up':>10}{'target':>8}"
    )
    for name, (make, targets) in CATALOGUES.items():
        for size, target in zip(SIZES, targets, strict=True):
            report(name, make(size), FIRST_PAGE, target)
    report("small category", learned(100), FIRST_PAGE)
    for size in SIZES[1:]:
        parameters = learned(size)
        for count in (53, 2 * FIRST_PAGE, 10 * FIRST_PAGE, 100 * FIRST_PAGE):
            report("deeper, learned, narrowed", parameters, count)


if __name__ == "__main__":
    run()
