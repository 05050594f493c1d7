"""Results in plain words, for readers who know no statistics."""

import math

import numpy as np

from ranker.experiments.analysis import Analysis, Mixture, Study, Verdict
from ranker.stats.ab import accidental, sequential
from ranker.stats.mixture import EDGES, MIN_VISITORS
from ranker.stats.types import DAY


def rate(value: float) -> str:
    return f"{value:.1%}" if value >= 0.1 else f"{value:.2%}" if value >= 0.001 else f"{value:.3%}"


def points(value: float, scale: float) -> str:
    """A difference in percentage points, as precise as rates of about `scale` are shown."""
    return signed(100 * value, 1 if scale >= 0.1 else 2 if scale >= 0.001 else 3)


def signed(value: float, places: int) -> str:
    return f"{value:+z,.{places}f}".replace("-", "\N{MINUS SIGN}")


def chance(value: float) -> str:
    """Never 0% or 100%, which no amount of data can show."""
    if not 0.001 <= value <= 0.999:
        return "over 99.9%" if value > 0.5 else "under 0.1%"
    return f"{value:.0%}" if 0.02 < value < 0.98 else f"{value:.1%}"


def duration(seconds: float) -> str:
    if seconds < EDGES[0]:
        return f"under {EDGES[0]:.1f} s"
    if seconds < 10:
        return f"{seconds:.1f} s"
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def verdict(analysis: Analysis) -> str:
    """One sentence."""
    names, means = _names(analysis.study), analysis.means
    leader, second = analysis.leader, int(np.argsort(means)[-2])
    match analysis.verdict:
        case Verdict.NO_DATA:
            return "No visitors were counted." if analysis.study.ended else "No visitors have been counted yet."
        case Verdict.BROKEN_SPLIT:
            return "No verdict: visitors were not split as planned, so the variants cannot be compared fairly."
        case Verdict.WINNER:
            rival = names[second] if len(names) == 2 else f"the next best, {names[second]}"
            against = f"against {rate(means[second])} for {rival}"
            return f"{names[leader]} wins: it converts {rate(means[leader])} of visitors, {against}."
        case Verdict.CHANGED:
            since = "in recent days" if analysis.study.window_start else "once your priors are counted"
            proven = names[analysis.proven or 0]
            return f"No winner: {proven} did best over the whole test, but {names[leader]} leads {since}."
        case Verdict.ALIKE:
            return f"No real difference: the variants convert within {sequential.NEGLIGIBLE:.0%} of each other's rate."
    return _too_early(analysis, names[leader] if means[leader] > means[second] else None)


def _too_early(analysis: Analysis, leader: str | None) -> str:
    study, needed = analysis.study, analysis.visitors_needed
    if study.ended:
        return "No winner: the test ended while the differences could still be chance."
    if needed is None:
        return "Too early to tell: there is too little data even to say how many more visitors it needs."
    state = f"{leader} leads, but that could still be chance" if leader else "the leaders are level"
    return f"Too early to tell: {state}, and it needs about {needed:,} more visitors{_wait(study, needed)}."


def _wait(study: Study, needed: int) -> str:
    """At the pace of the last week or so."""
    if study.until is None:
        return ""
    first = max(0, int(np.searchsorted(study.period_starts, study.until - 7 * DAY)) - 1)
    visitors, days = study.tally.visitors[first:].sum(), (study.until - study.period_starts[first]) / DAY
    if days < 1 or not visitors:
        return ""
    wait = math.ceil(needed * days / visitors)
    return f" ({'over a year' if wait > 365 else 'a day' if wait == 1 else f'{wait} days'} at this pace)"


def notes(analysis: Analysis) -> list[str]:
    """What a reader should know beside the verdict."""
    study, found = analysis.study, []
    if analysis.verdict is Verdict.BROKEN_SPLIT:
        return [_broken_split(study)]
    if analysis.verdict is Verdict.TOO_EARLY and analysis.rates.p_best.max() > 0.95:
        found.append(
            "A high chance of being best is not yet a verdict. Among identical variants that figure often passes 95% "
            "on some day by luck, so the verdict waits for more."
        )
    if analysis.winner is not None and analysis.revenue:
        richest = int(analysis.revenue.p_best.argmax())
        if richest != analysis.winner and analysis.revenue.p_best[richest] > 0.8:
            found.append(f"The verdict counts buyers. {_names(study)[richest]} probably earns more for each visitor.")
    if study.window_start:
        days = "day" if study.window_days == 1 else f"{study.window_days} days"
        found.append(f"The figures below cover the last {days}. A winner must also have won over the whole test.")
    if study.priors is not None:
        found.append("The rates include your priors. Priors alone never make a winner.")
    if np.ptp(study.recent.shares, axis=0).any():
        found.append(
            "The split has changed over time, so the rates are weighted to give every variant the same mix of good "
            "and bad days. They can differ from conversions divided by visitors."
        )
    return found


def _broken_split(study: Study) -> str:
    tally = study.tally
    seen, expected = tally.visitors.sum(axis=0), tally.visitors.sum(axis=1) @ tally.shares
    worst = int(((seen - expected) / np.sqrt(expected)).argmin())
    advice = (
        "Look for something that stops some visitors from seeing it or being counted, such as an error, a redirect "
        "or a cached page. Mend that and start a new experiment."
        if study.live
        else "Rows may be missing. If the split was meant to be uneven, give the planned split and analyse it again."
    )
    return (
        f"{_names(study)[worst]} has {seen[worst]:,.0f} visitors where about {expected[worst]:,.0f} were expected, "
        f"which is too far off to be chance (a sample ratio mismatch). {advice}"
    )


def mixture_finding(mixture: Mixture) -> str:
    if mixture.timed < MIN_VISITORS:
        return f"Fewer than {MIN_VISITORS} visitors have a known time, too few to look for accidental ones."
    if mixture.groups is None:
        return "The times show no second group of accidental visitors, so there is nothing to correct for."
    if mixture.fit is None:
        return "The times suggest two groups, but the fit did not converge, so it gives no figures."
    real, quick = map(duration, np.exp(mixture.fit.mu.mean(axis=0)))
    share = (mixture.fit.shares.mean(axis=0) * mixture.counts.sum(axis=(1, 2))).sum() / mixture.counts.sum()
    return (
        f"About {share:.0%} of visitors are bona fide, and typically stay {real}. "
        f"The other {1 - share:.0%} look accidental, and typically stay {quick}."
    )


def mixture_notes(study: Study, mixture: Mixture) -> list[str]:
    if mixture.fit is None or mixture.groups is None:
        return []
    names, shares, found = _names(study), mixture.fit.shares, []
    mean = shares.mean(axis=0)
    low, high = int(mean.argmin()), int(mean.argmax())
    if mixture.model == "shared":
        found.append(
            "This model assumes that every variant keeps the same share of its visitors. It flatters a variant that "
            "drives people away; the per-variant model checks for that."
        )
    # The two extremes were picked from all the pairs, so more variants call for more certainty.
    elif (shares[:, low] < shares[:, high]).mean() > 1 - 0.025 / math.comb(len(names), 2):
        found.append(
            f"{names[low]} keeps fewer of its visitors: {mean[low]:.0%} stay, against {mean[high]:.0%} for "
            f"{names[high]}. Visitors were split at random, so the variant itself is probably turning people away. "
            "Its rate among those who stay describes a smaller, keener crowd, and does not show that it sells more. "
            "The result for all visitors counts both effects, so go by that."
        )
    expected, converted = accidental.quick_conversions(mixture.counts, mixture.groups)
    if mixture.fit.accidental_rate is None and converted >= 5 and converted > 0.4 * expected:
        found.append(
            "Many of the quickest visitors converted, which this model assumes they never do. "
            "Go by the accidental-buyers model instead."
        )
    if unknown := round(mixture.counts.sum() - mixture.timed):
        found.append(f"Visitors with no known time ({unknown:,}) are counted, and are not assumed to be accidental.")
    return found


def _names(study: Study) -> list[str]:
    return [f"“{name}”" for name in study.names]
