"""Times the default model on simulated evidence: `python -m benchmarks.refit`."""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np

from ranker.stats import model
from ranker.stats.evidence import Evidence
from ranker.stats.types import DAY, Products, Successes, Views

# Products, categories, and the most seconds that a refit may take.
CASES = ((1_000, 20, 0.3), (10_000, 100, 3.0), (100_000, 1_000, 10.0))
NOW = 1.8e9
PAGE_VIEWS, CARDS = 100_000, 20


def traffic(size: int, rng: np.random.Generator) -> tuple[Views, Successes]:
    """Page views over two years, so that every period is in use."""
    at = NOW - DAY * 730 ** rng.random(PAGE_VIEWS) + DAY
    seconds = rng.lognormal(np.where(rng.random(PAGE_VIEWS) < 0.2, 0.5, 3.5), 0.8)
    view, slot = np.divmod(np.arange(PAGE_VIEWS * CARDS), CARDS)
    product = rng.integers(size, size=len(view))
    clicked = rng.random(len(view)) < rng.lognormal(-3.5, 0.6, size)[product]
    sold = clicked & (rng.random(len(view)) < rng.lognormal(-3, 0.6, size)[product])
    viewed_at = at[view[sold]]
    return (
        Views(at, seconds, rng.random(PAGE_VIEWS) < 0.3, view, product, slot, clicked),
        Successes(product[sold], viewed_at, viewed_at + rng.exponential(3_600, len(viewed_at)), clicked[sold]),
    )


def catalogue(size: int, categories: int, rng: np.random.Generator) -> Products:
    """With brands, typed priors and imported history, which each add work."""
    page_views = rng.poisson(rng.lognormal(4, 1, size))
    return Products.plain(
        size,
        category=rng.integers(categories, size=size),
        brand=rng.integers(3 * categories, size=size),
        price=rng.lognormal(3, 1, size),
        prior_rate=np.where(rng.random(size) < 0.05, 0.004, np.nan),
        prior_worth=np.full(size, 500.0),
        page_views=page_views.astype(float),
        page_sales=rng.binomial(page_views, rng.beta(2, 60, size)).astype(float),
    )


def seconds_of(job: Callable[[], object]) -> float:
    started = time.process_time()
    job()
    return time.process_time() - started


def run() -> None:
    print(f"{'Products':>9}{'Add 100,000 page views':>25}{'Refit':>9}{'Target':>9}{'Peak memory':>14}{'Evidence':>11}")
    for size, categories, target in CASES:
        rng = np.random.default_rng(size)
        (views, successes), evidence = traffic(size, rng), Evidence()
        adding = seconds_of(partial(evidence.add_views, views, evidence.weigh(views)))
        evidence.add_successes(successes)
        refit = partial(model.fit, evidence, catalogue(size, categories, rng), NOW, value=np.ones(size))
        fitting = min(seconds_of(refit) for _ in range(3))
        stored = sum(array.nbytes for array in evidence.to_arrays().values())
        tracemalloc.start()
        refit()
        peak = tracemalloc.get_traced_memory()[1] + stored
        tracemalloc.stop()
        print(f"{size:9,}{adding:23.2f} s{fitting:7.3f} s{target:7.1f} s{peak / 1e6:11.0f} MB{stored / 1e6:8.1f} MB")


if __name__ == "__main__":
    run()
