"""How fast the accidental-visitor models fit, and whether their intervals hold the truth."""

import time

import numpy as np

from ranker.stats import mixture
from ranker.stats.ab import accidental
from ranker.stats.types import Bools, Floats, Ints

SHARES, RATES = (0.9, 0.55), (0.5, 0.8)
SECONDS = {100: 0.5, 1_000_000: 5.0}


def visitors(
    size: int,
    rng: np.random.Generator,
    shares: tuple[float, float] = SHARES,
    rates: tuple[float, float] = RATES,
    accidental_rate: float = 0,
) -> tuple[Ints, Bools, Floats]:
    """Simulated visitors: variant, converted, seconds."""
    variant = rng.integers(2, size=size)
    stays = rng.random(size) < np.take(shares, variant)
    converted = rng.random(size) < np.where(stays, np.take(rates, variant), accidental_rate)
    return variant, converted, rng.lognormal(np.where(stays, 3.8, 0.8), np.where(stays, 1.0, 0.8))


def run(repeats: int = 200) -> None:
    rng = np.random.default_rng(0)
    print("Mixture models on simulated visitors: CPU time of binning, the test for a second group, and sampling")
    for size, limit in SECONDS.items():
        rows = visitors(size, rng)
        for model in accidental.MODELS:
            started = time.process_time()
            counts = accidental.count(*rows, variants=2)
            groups = accidental.find_groups(counts)
            assert groups
            _, convergence = accidental.fit(counts, groups, model, rng)
            print(
                f"{size:>9,} visitors  {model:<18}{time.process_time() - started:5.2f} s (under {limit} s)   "
                f"effective sample size {convergence.effective_draws:,.0f} (1,000 or more)"
            )
    times = mixture.histogram(rows[2])
    started = time.process_time()
    for _ in range(100):
        mixture.fit_groups(times)
    print(f"The quick fit that weights visits: {10 * (time.process_time() - started):.1f} ms")

    covered, failed = [], 0
    for _ in range(repeats):
        counts = accidental.count(*visitors(1_000, rng), variants=2)
        groups = accidental.find_groups(counts)
        fit = accidental.fit(counts, groups, accidental.DEFAULT_MODEL, rng)[0] if groups else None
        if fit is None:
            failed += 1
            continue
        low, high = np.quantile(np.hstack([fit.rates.draws, fit.shares]), [0.025, 0.975], axis=0)
        covered.append((low <= RATES + SHARES) & (high >= RATES + SHARES))
    print(f"95% intervals holding the true rates and shares, 1,000 visitors: {np.mean(covered):.1%} (about 95%)")
    print(f"No second group found, or no convergence: {failed} of {repeats}")


if __name__ == "__main__":
    run()
