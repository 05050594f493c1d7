"""The charts of the results page. A variant has one colour in all of them."""

from datetime import datetime

import numpy as np
from django.utils.timezone import get_default_timezone

from ranker import charts
from ranker.charts import Axis, Html
from ranker.clock import date_of
from ranker.experiments.analysis import Analysis, Mixture, Study
from ranker.stats import mixture as times
from ranker.stats.ab.posterior import Comparison
from ranker.stats.types import DAY, Floats

BLUE, ORANGE, GREEN, PURPLE, ROSE = charts.PALETTE[:5]
CHALLENGERS = (GREEN, BLUE, ORANGE, PURPLE, ROSE, *charts.PALETTE[5:])
NO_AXIS = Axis(ticks=())
TIME_TICKS = {np.log(1): "1 s", np.log(10): "10 s", np.log(60): "1 min", np.log(600): "10 min", np.log(3600): "1 h"}


def colour(variant: int) -> str:
    """The baseline is grey."""
    return CHALLENGERS[(variant - 1) % len(CHALLENGERS)] if variant else charts.GREY


def rates(analysis: Analysis) -> Html:
    curves = [
        charts.beta_curve(analysis.alpha[i], analysis.beta[i], name, colour(i))
        for i, name in enumerate(analysis.study.names)
    ]
    across = Axis("Conversion rate", charts.percent)
    return charts.chart(curves, "How likely each conversion rate is, for each variant", across, NO_AXIS)


def spread(names: list[str], draws: Floats, across: Axis) -> Html:
    curves = [charts.sample_curve(draws[:, i], name, colour(i)) for i, name in enumerate(names)]
    return charts.chart(curves, f"{across.title}: how likely each value is, for each variant", across, NO_AXIS)


def differences(names: list[str], comparison: Comparison, title: str, scale: float = 1) -> Html:
    """With two variants, the 95% interval is shaded darker."""
    gaps = scale * (comparison.draws - comparison.draws[:, :1])
    curves = [charts.sample_curve(gaps[:, i], f"{names[i]} minus {names[0]}", colour(i)) for i in range(1, len(names))]
    if len(curves) == 1:
        x = scale * np.linspace(*comparison.differences[1].interval, 80)
        curves.append(charts.band(x, 0, np.interp(x, curves[0].x, curves[0].y), "95% interval", colour(1)))
    across = Axis(title, lambda value: ("+" if value > 0 else "") + charts.number(value))
    description = f"{title}: how likely each difference from {names[0]} is"
    return charts.chart(curves, description, across, NO_AXIS, marks=[(0, "no difference")], height=166)


def allocation(study: Study) -> Html:
    assert study.until is not None
    edges = np.array([*study.period_starts, max(study.until, study.period_starts[-1] + 1)])
    x = np.repeat(edges, 2)[1:-1]
    lines = [
        # Equal shares lie on one another, so every other line is dashed.
        charts.line(x, np.repeat(study.tally.shares[:, i], 2), name, colour(i), dashed=i % 2 == 1)
        for i, name in enumerate(study.names)
    ]
    in_days = edges[-1] - edges[0] > 3 * DAY

    def label(at: float) -> str:
        if in_days:
            return f"{date_of(at).day} {date_of(at):%b}"
        return f"{datetime.fromtimestamp(at, get_default_timezone()):%a %H:%M}"

    across = Axis(format=label, ticks=np.linspace(edges[0], edges[-1], 4 if in_days else 3).tolist())
    up = Axis(format=charts.percent, high=1, ticks=[0, 0.25, 0.5, 0.75, 1])
    return charts.chart(lines, "Each variant's share of new visitors over time", across, up, height=140)


def histogram(mixture: Mixture) -> Html:
    by_variant = mixture.counts[..., : times.BINS].sum(axis=1)
    counts = by_variant.sum(axis=0)
    used = np.flatnonzero(counts)
    shown = slice(max(0, used[0] - 2), used[-1] + 3)
    x = times.CENTRES[shown]
    series = [charts.bars(x, counts[shown], "Visitors", charts.GREY + "80")]
    if fit := mixture.fit:
        real = by_variant.sum(axis=1) @ fit.shares.mean(axis=0)
        masses = times.accidental_mass(fit.mu[::20], fit.sigma[::20]).mean(axis=0)[:, shown]
        series.append(charts.area(x, real * masses[0], "Bona fide", BLUE))
        series.append(charts.area(x, (counts.sum() - real) * masses[1], "Accidental", ROSE))
    across = Axis("Time on the page (log scale)", TIME_TICKS.__getitem__, ticks=list(TIME_TICKS))
    return charts.chart(series, "How many visitors stayed how long", across)
