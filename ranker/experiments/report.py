"""An analysis as a page, as text and as JSON."""

import textwrap
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from django.template.loader import render_to_string

from ranker import charts
from ranker.experiments import pictures, wording
from ranker.experiments.analysis import Analysis, Mixture, Study, Verdict
from ranker.stats.ab.posterior import Comparison, Estimate

MODEL_NAMES = {
    "per-variant": "Each variant has its own share of accidental visitors",
    "shared": "All variants have the same share of accidental visitors",
    "accidental-buyers": "Each variant has its own share, and accidental visitors can convert",
}


class Cell(NamedTuple):
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Table:
    """One row for each variant."""

    names: list[str]
    columns: dict[str, list[Cell]]

    def rows(self) -> list[tuple[str, str, list[tuple[str, Cell]]]]:
        return [
            (name, pictures.colour(i), [(heading, cells[i]) for heading, cells in self.columns.items()])
            for i, name in enumerate(self.names)
        ]

    def text(self) -> str:
        columns = [["Variant", *self.names]] + [
            [heading, *(f"{cell.value} ({cell.detail})" if cell.detail else cell.value for cell in cells)]
            for heading, cells in self.columns.items()
        ]
        padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
        return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def page_context(analysis: Analysis) -> dict[str, Any]:
    """For `ranker/experiments/report.html`."""
    study, names = analysis.study, analysis.study.names
    context: dict[str, Any] = {"status": analysis.verdict.value, "verdict": wording.verdict(analysis)}
    if analysis.verdict is Verdict.NO_DATA:
        return context
    context |= {
        "notes": wording.notes(analysis),
        "table": _all_visitors_table(analysis),
        "charts": [
            pictures.rates(analysis),
            pictures.differences(names, analysis.rates, "Difference in percentage points", 100),
        ],
        "allocation": study.live and pictures.allocation(study),
    }
    if revenue := analysis.revenue:
        places = 2 if revenue.values[0].mean >= 1 else 3
        columns = _columns(
            revenue, "Per visitor", lambda x: f"{x:,.{places}f}", lambda x: wording.signed(x, places), ""
        )
        across = charts.Axis("Net revenue per visitor")
        context["revenue"] = {
            "table": Table(names, columns),
            "charts": [
                pictures.spread(names, revenue.draws, across),
                pictures.differences(names, revenue, "Difference"),
            ],
        }
    if mixture := analysis.mixture:
        context["mixture"] = _mixture_context(study, mixture)
    return context


def as_html(analysis: Analysis, title: str) -> str:
    """One file that needs no other."""
    return render_to_string("ranker/experiments/standalone.html", {"title": title, "report": page_context(analysis)})


def as_text(analysis: Analysis) -> str:
    parts = [*map(_wrap, [wording.verdict(analysis), *wording.notes(analysis)])]
    parts.append("All visitors, with 95% intervals\n" + _all_visitors_table(analysis).text())
    if mixture := analysis.mixture:
        parts += map(_wrap, [wording.mixture_finding(mixture), *wording.mixture_notes(analysis.study, mixture)])
        if table := _bona_fide_table(analysis.study, mixture):
            parts.append(f"Bona fide visitors only ({mixture.model} model)\n{table.text()}")
        parts.append(_convergence(mixture))
    # Windows consoles may lack the true minus sign.
    return "\n\n".join(filter(None, parts)).replace("\N{MINUS SIGN}", "-")


def as_json(analysis: Analysis) -> dict[str, Any]:
    study, tally = analysis.study, analysis.study.recent
    variants = _variants_json(study.names, analysis.rates)
    for i, figures in enumerate(variants.values()):
        figures |= {"visitors": int(tally.visitors[:, i].sum()), "conversions": int(tally.conversions[:, i].sum())}
    data: dict[str, Any] = {
        "verdict": {
            "status": analysis.verdict.value,
            "winner": None if analysis.winner is None else study.names[analysis.winner],
            "sentence": wording.verdict(analysis),
            "visitors_needed": analysis.visitors_needed,
            "notes": wording.notes(analysis),
        },
        "baseline": study.names[0],
        "all_visitors": {"variants": variants},
    }
    if mixture := analysis.mixture:
        convergence = mixture.convergence
        data["bona_fide"] = _bona_fide_json(study, mixture)
        data["mixture"] = {
            "model": mixture.model,
            "second_group": mixture.groups is not None,
            "sentence": wording.mixture_finding(mixture),
            "notes": wording.mixture_notes(study, mixture),
            "convergence": convergence and {"converged": convergence.ok, **asdict(convergence)},
        }
    return data


def _wrap(text: str) -> str:
    return textwrap.fill(text, 100, break_on_hyphens=False)


def _estimate(estimate: Estimate, show: Callable[[float], str], unit: str = "") -> Cell:
    return Cell(show(estimate.mean) + unit, " to ".join(map(show, estimate.interval)))


def _columns(
    comparison: Comparison,
    heading: str,
    show: Callable[[float], str],
    show_gap: Callable[[float], str],
    unit: str,
) -> dict[str, list[Cell]]:
    draws, baseline = comparison.draws, [Cell("baseline")]
    # The median, since a ratio's mean runs away when the baseline may be near zero.
    lifts = np.quantile(draws[:, 1:] / np.maximum(draws[:, :1], 1e-9) - 1, [0.5, 0.025, 0.975], axis=0).T
    return {
        heading: [_estimate(value, show) for value in comparison.values],
        "Difference": baseline + [_estimate(gap, show_gap, unit) for gap in comparison.differences[1:]],
        "Lift": baseline + [_estimate(Estimate(lift, (low, high)), _lift) for lift, low, high in lifts],
        "Chance of being best": [Cell(wording.chance(value)) for value in comparison.p_best],
        "Expected loss": [Cell(show_gap(value).lstrip("+") + unit) for value in comparison.expected_loss],
    }


def _lift(value: float) -> str:
    return wording.signed(100 * value, 0 if abs(value) >= 0.1 else 1) + "%" if value < 10 else "over +1,000%"


def _rate_columns(rates: Comparison) -> dict[str, list[Cell]]:
    scale = max(value.mean for value in rates.values)
    return _columns(rates, "Conversion rate", wording.rate, lambda x: wording.points(x, scale), " points")


def _all_visitors_table(analysis: Analysis) -> Table:
    names, tally = analysis.study.names, analysis.study.recent
    counts = {"Visitors": tally.visitors, "Converted": tally.conversions}
    columns = {heading: [Cell(f"{n:,.0f}") for n in values.sum(axis=0)] for heading, values in counts.items()}
    return Table(names, columns | _rate_columns(analysis.rates))


def _bona_fide_table(study: Study, mixture: Mixture) -> Table | None:
    if mixture.fit is None:
        return None
    shares = [_estimate(Estimate.of(draws), "{:.0%}".format) for draws in mixture.fit.shares.T]
    return Table(study.names, {"Bona fide share": shares} | _rate_columns(mixture.fit.rates))


def _convergence(mixture: Mixture) -> str:
    if not (found := mixture.convergence):
        return ""
    return (
        f"The fit {'converged' if found.ok else 'did not converge'}: R-hat {found.r_hat:.3f}, "
        f"effective sample size {found.effective_draws:,.0f} from {found.draws:,} draws."
    )


def _mixture_context(study: Study, mixture: Mixture) -> dict[str, Any]:
    drawn, accidental_rate = [pictures.histogram(mixture)] if mixture.timed else [], None
    if fit := mixture.fit:
        across = charts.Axis("Conversion rate among bona fide visitors", charts.percent)
        drawn.append(pictures.spread(study.names, fit.rates.draws, across))
        if fit.accidental_rate is not None:
            accidental_rate = _estimate(Estimate.of(fit.accidental_rate), wording.rate)
    return {
        "finding": wording.mixture_finding(mixture),
        "notes": wording.mixture_notes(study, mixture),
        "table": _bona_fide_table(study, mixture),
        "charts": drawn,
        "accidental_rate": accidental_rate,
        "model": mixture.groups and {"key": mixture.model, "name": MODEL_NAMES[mixture.model]},
        "convergence": _convergence(mixture),
    }


def _variants_json(names: list[str], comparison: Comparison) -> dict[str, dict[str, Any]]:
    return {
        name: {
            **asdict(comparison.values[i]),
            "p_best": float(comparison.p_best[i]),
            "expected_loss": float(comparison.expected_loss[i]),
            "difference": asdict(comparison.differences[i]) if i else None,
        }
        for i, name in enumerate(names)
    }


def _bona_fide_json(study: Study, mixture: Mixture) -> dict[str, Any] | None:
    if (fit := mixture.fit) is None:
        return None
    variants = _variants_json(study.names, fit.rates)
    for figures, share in zip(variants.values(), map(Estimate.of, fit.shares.T), strict=True):
        figures |= {"share": share.mean, "share_interval": share.interval}
    groups = zip(
        ("bona_fide", "accidental"), fit.mu.mean(axis=0).tolist(), fit.sigma.mean(axis=0).tolist(), strict=True
    )
    return {
        "variants": variants,
        "groups": {name: {"typical_seconds": float(np.exp(mu)), "mu": mu, "sigma": sd} for name, mu, sd in groups},
        "accidental_rate": None if fit.accidental_rate is None else asdict(Estimate.of(fit.accidental_rate)),
    }
