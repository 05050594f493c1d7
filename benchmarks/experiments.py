"""Simulated experiments: do the verdicts, intervals and forecasts keep their promises?"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ranker.stats.ab import posterior, sequential
from ranker.stats.ab.tally import Tally

DAYS = 30
VISITORS = 50_000
Rule = Callable[[Tally], int | None]


@dataclass(frozen=True)
class Outcome:
    tally: Tally
    winner: int | None  # the first that was named
    lost: float  # expected conversions given up against always showing the best variant
    split_alarm: bool


def drift(day: int) -> float:
    """The overall rate more than doubles through the month, and weekends add 30%."""
    return (0.6 + 0.8 * day / DAYS) * (1.3 if day % 7 > 4 else 1.0)


def simulate(
    rates: ArrayLike,
    rng: np.random.Generator,
    thompson: bool = False,
    drifting: bool = False,
    visitors: int = VISITORS,
    rule: Rule = sequential.winner,
) -> Outcome:
    """Thirty days, with a new split and a look at the verdict after each."""
    true = np.asarray(rates, dtype=float)
    shares, seen, converted = np.zeros((3, DAYS, len(true)))
    split = np.full(len(true), 1 / len(true))
    named, alarm = None, False
    for day in range(DAYS):
        shares[day], seen[day] = split, rng.multinomial(round(visitors / DAYS), split)
        converted[day] = rng.binomial(seen[day].astype(int), true * (drift(day) if drifting else 1))
        tally = Tally.of(seen[: day + 1], converted[: day + 1], shares[: day + 1])
        broken = sequential.split_is_broken(tally)
        alarm |= broken
        if named is None and not broken:
            named = rule(tally)
        if thompson:
            split = posterior.thompson_shares(tally, None, rng)
    return Outcome(tally, named, float(seen.sum(axis=0) @ (true.max() - true)), alarm)


def pooled_rule(tally: Tally) -> int | None:
    """The usual rule, for contrast: a 95% chance of being best, from the plain totals of two variants."""
    visitors, conversions = tally.visitors.sum(axis=0), tally.conversions.sum(axis=0)
    rate = (conversions + 1) / (visitors + 2)
    z = (rate[1] - rate[0]) / np.sqrt((rate * (1 - rate) / (visitors + 3)).sum())
    return int(z > 0) if abs(z) > 1.645 else None


def file_rule(tally: Tally) -> int | None:
    return sequential.winner(Tally.of(tally.visitors.sum(axis=0), tally.conversions.sum(axis=0)), open_ended=False)


def difference_covered(tally: Tally, truth: float, rng: np.random.Generator) -> bool:
    draws = rng.beta(*posterior.rate_posterior(tally), size=(4_000, 2))
    low, high = posterior.Estimate.of(draws[:, 1] - draws[:, 0]).interval
    return low <= truth <= high


def revenue_covered(visitors: int, rng: np.random.Generator) -> tuple[bool, bool]:
    """Whether the intervals for one variant, and for the difference, hold the truth. Orders are lognormal."""
    rates, mean_order = np.array([0.04, 0.05]), np.exp(3.5 + 0.5)
    orders = [rng.lognormal(3.5, 1.0, max(buyers, posterior.MIN_BUYERS)) for buyers in rng.binomial(visitors, rates)]
    sums = [np.array([[(spent**power).sum() for spent in orders]]) for power in (0, 1, 2)]
    tally = Tally(np.full((1, 2), 0.5), np.full((1, 2), float(visitors)), *sums)
    draws = posterior.revenue_draws(tally, rng.beta(*posterior.rate_posterior(tally), size=(4_000, 2)), rng)
    assert draws is not None
    result = posterior.Comparison.of(draws)
    (low, high), (least, most) = result.values[0].interval, result.differences[1].interval
    return low <= rates[0] * mean_order <= high, least <= np.diff(rates)[0] * mean_order <= most


def decided_within_forecast(rng: np.random.Generator) -> bool | None:
    """Forecast after 4,000 visitors, then run on for that many. None when there was nothing to forecast."""
    rates = 0.04 * np.array([1, np.exp(rng.choice([-1, 1]) * rng.lognormal(np.log(0.2), 0.8))]).clip(max=9)
    seen, converted = [[2_000, 2_000]], [rng.binomial(2_000, rates)]
    tally = Tally.of(seen, converted)
    needed = sequential.visitors_needed(tally, rng)
    if needed is None or sequential.winner(tally) is not None:
        return None
    step = int(needed / 40) + 1
    for _ in range(20):
        seen.append([step, step])
        converted.append(rng.binomial(step, rates))
        tally = Tally.of(seen, converted)
        if sequential.winner(tally) is not None or sequential.all_alike(tally):
            return True
    return False


def run(repeats: int = 1_000) -> None:
    rng = np.random.default_rng(0)

    def many(rates: list[float], count: int = repeats, **options: Any) -> list[Outcome]:
        return [simulate(rates, rng, **options) for _ in range(count)]

    def show(what: str, hits: ArrayLike, target: str) -> None:
        print(f"{what:<68}{np.asarray(hits).mean():>7.1%}   {target}")

    def named(outcomes: list[Outcome]) -> list[bool]:
        return [outcome.winner is not None for outcome in outcomes]

    print(f"Simulated experiments: {repeats:,} runs each, {VISITORS:,} visitors over {DAYS} days, checked daily")
    same, apart = [0.04, 0.04], [0.04, 0.05]
    alike_even, alike_drifting = many(same), many(same, thompson=True, drifting=True)
    show("Identical variants given a winner: even split", named(alike_even), "at most 5%")
    show("  Thompson allocation, drifting rate", named(alike_drifting), "at most 5%")
    show("  the same, four variants", named(many(same * 2, thompson=True, drifting=True)), "at most 5%")
    show("  the same, 3,000 visitors", named(many(same, thompson=True, drifting=True, visitors=3_000)), "at most 5%")
    show("  a growing file, analysed daily", named(many(same, rule=file_rule)), "at most 5%")
    show("  for contrast, a 95% chance of being best: even split", named(many(same, rule=pooled_rule)), "")
    show("A sound split called broken", [one.split_alarm for one in alike_even + alike_drifting], "at most 1%")

    even, thompson = many(apart), many(apart, thompson=True)
    show("5% named over 4%: even split", [one.winner == 1 for one in even], "at least 90%")
    show("  Thompson allocation", [one.winner == 1 for one in thompson], "")
    lost = np.mean([one.lost for one in thompson]) / np.mean([one.lost for one in even])
    show("Conversions lost by Thompson allocation, against an even split", lost, "at most 50%")

    for what, outcomes, truth in [
        ("95% intervals holding the true difference: even split", even, 0.01),
        ("  Thompson allocation", thompson, 0.01),
        ("  Thompson allocation, drifting rate, identical variants", alike_drifting, 0.0),
    ]:
        show(what, [difference_covered(one.tally, truth, rng) for one in outcomes], "about 95%")
    for visitors in (500, 25_000):
        level, difference = np.array([revenue_covered(visitors, rng) for _ in range(repeats)]).T
        show(f"  revenue per visitor, {visitors:,} visitors a variant", level, "about 95%")
        show("    its difference", difference, "about 95%")
    forecasts = [decided_within_forecast(rng) for _ in range(repeats)]
    show(
        "Decided within the forecast number of visitors", [one for one in forecasts if one is not None], "half or more"
    )


if __name__ == "__main__":
    run()
