"""Charts as inline SVG: no script, no stylesheet, no Django.

A chart fills its container's width while its text keeps its size, so it reads on a phone. Axes take the page's text
colour and the palette is mid-toned, so it reads in light and dark mode. Every label is escaped.

    chart([line(days, sales, "Sales")], "Sales by day", x=date_axis(first, last), y=Axis(title="Sales"))
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from html import escape
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, betaln, xlog1py, xlogy

from ranker.stats.types import Floats

PALETTE = ("#3585d6", "#d9731a", "#1f9e78", "#b868c9", "#d9536f", "#a38f1c", "#22a0b5", "#7d78e0")
GREY = "#8a8f98"


class Html(str):
    """Markup that templates print as it is."""

    def __html__(self) -> str:
        return self


@dataclass(frozen=True)
class Axis:
    """Limits and ticks that are left out are taken from the data. The y axis starts at zero unless told otherwise."""

    title: str = ""
    format: Callable[[float], str] = lambda value: number(value)
    low: float | None = None
    high: float | None = None
    ticks: Sequence[float] | None = None  # () for none


@dataclass(frozen=True)
class Series:
    kind: Literal["line", "area", "band", "bars"]
    x: Floats
    y: Floats
    base: Floats  # where a fill starts
    label: str = ""  # for the legend; "" stays out of it
    colour: str | None = None
    dashed: bool = False


def number(value: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e4, "k")):
        if abs(value) >= size:
            return f"{value / (1e3 if suffix == 'k' else size):.4g}{suffix}"
    return f"{value:,.0f}" if abs(value) >= 1000 else np.format_float_positional(value, 4, fractional=False, trim="-")


def percent(value: float) -> str:
    return f"{number(100 * value)}%"


def date_axis(first: date, last: date) -> Axis:
    """For x values that are `date.toordinal()`."""
    step = max(1, math.ceil((last - first).days / 4))
    return Axis(format=_day, ticks=range(first.toordinal(), last.toordinal() + 1, step))


def line(x: ArrayLike, y: ArrayLike, label: str = "", colour: str | None = None, dashed: bool = False) -> Series:
    """A NaN leaves a gap."""
    return _series("line", x, y, 0, label, colour, dashed)


def area(x: ArrayLike, y: ArrayLike, label: str = "", colour: str | None = None, dashed: bool = False) -> Series:
    """A line with a light fill down to zero."""
    return _series("area", x, y, 0, label, colour, dashed)


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, label: str = "", colour: str | None = None) -> Series:
    """A light fill between two lines, such as an interval."""
    return _series("band", x, high, low, label, colour)


def bars(x: ArrayLike, y: ArrayLike, label: str = "", colour: str | None = None, base: ArrayLike = 0) -> Series:
    """Bars centred on x, from `base` up to y. Stack them by passing the last tops as `base`."""
    return _series("bars", x, y, base, label, colour)


def beta_curve(alpha: float, beta: float, label: str = "", colour: str | None = None, dashed: bool = False) -> Series:
    """The density of a Beta distribution, over all but its outermost 0.1%."""
    low, high = betaincinv(alpha, beta, [0.0005, 0.9995])
    x = np.linspace(low, high, 120)
    # A parameter under 1 makes the density infinite at an end, so the ends are read a little way in.
    inside = np.clip(x, low + (high - low) / 200, high - (high - low) / 200)
    density = np.exp(xlogy(alpha - 1, inside) + xlog1py(beta - 1, -inside) - betaln(alpha, beta))
    return area(x, density, label, colour, dashed)


def sample_curve(draws: Floats, label: str = "", colour: str | None = None) -> Series:
    """A smoothed density of random draws."""
    low, high = np.quantile(draws, [0.0005, 0.9995])
    counts, edges = np.histogram(draws, 100, range=(low, high), density=True)
    kernel = np.exp(-0.5 * (np.arange(-12, 13) / 4.0) ** 2)
    smooth = np.convolve(np.pad(counts, 12, mode="symmetric"), kernel / kernel.sum(), mode="valid")
    return area((edges[1:] + edges[:-1]) / 2, smooth, label, colour)


def chart(
    series: Sequence[Series],
    description: str,
    x: Axis | None = None,
    y: Axis | None = None,
    marks: Sequence[tuple[float, str]] = (),
    height: int = 180,
) -> Html:
    """A <figure>. Screen readers say `description`; `marks` are labelled upright lines; `Axis(ticks=())` hides y."""
    series = [replace(one, colour=one.colour or PALETTE[i % len(PALETTE)]) for i, one in enumerate(series)]
    across = _Scale(x or Axis(), [_extent(one) for one in series] + [np.array([at for at, _ in marks])], headroom=0)
    up = _Scale(y or Axis(), [np.append(one.y, one.base) for one in series] + [np.zeros(1)], headroom=0.06)
    y_labels = [(100 - up(tick), up.axis.format(tick)) for tick in up.ticks]

    parts = [_rule(0, at, 100, at, 0.12) + _text(0, at, label, "end", -6, 4) for at, label in y_labels]
    parts.append('<svg viewBox="0 0 100 100" preserveAspectRatio="none" width="100%" height="100%">')
    parts += [_draw(one, across, up) for one in series]
    parts.append("</svg>" + _rule(0, 100, 100, 100, 0.45))
    parts += [_text(across(tick), 100, across.axis.format(tick), "middle", 0, 16) for tick in across.ticks]
    for at, label in marks:
        place = across(at)
        anchor = "start" if place < 15 else "end" if place > 85 else "middle"
        parts.append(_rule(place, 0, place, 100, 0.7, dashed=True) + _text(place, 0, label, anchor, 0, -5))
    left = max([18] + [10 + 7 * len(label) for _, label in y_labels])
    if across.axis.title:
        parts.append(_text(50, 100, across.axis.title, "middle", 0, 34))
    if up.axis.title:
        parts.append(_text(0, 0, up.axis.title, "start", -left, -10))
    top, bottom = 24 if marks or up.axis.title else 10, 40 if across.axis.title else 22
    return Html(
        f'<figure class="endcap-chart" style="margin:0"><div style="padding:{top}px 18px {bottom}px {left}px">'
        f'<svg role="img" aria-label="{escape(description)}" width="100%" height="{height}" font-size="12" '
        f'style="display:block;overflow:visible">{"".join(parts)}</svg></div>{_legend(series)}</figure>'
    )


class _Scale:
    """Turns data values into percentages of the plot."""

    def __init__(self, axis: Axis, data: list[Floats], headroom: float) -> None:
        values = np.concatenate(data)
        values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
        self.axis = axis
        self.low = float(values.min()) if axis.low is None else axis.low
        self.high = float(values.max() + headroom * (values.max() - self.low)) if axis.high is None else axis.high
        if self.high - self.low < 1e-12:
            self.high = self.low + 1
        ticks = _round_ticks(self.low, self.high) if axis.ticks is None else axis.ticks
        self.ticks = [tick for tick in ticks if -0.01 <= self(tick) <= 100.01]

    def __call__(self, value: float) -> float:
        return 100 * (value - self.low) / (self.high - self.low)


def _round_ticks(low: float, high: float) -> list[float]:
    power = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 5.5)
    return [i * step for i in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


def _series(
    kind: Literal["line", "area", "band", "bars"],
    x: ArrayLike,
    y: ArrayLike,
    base: ArrayLike,
    label: str,
    colour: str | None,
    dashed: bool = False,
) -> Series:
    xs, ys, bases = np.broadcast_arrays(*(np.asarray(values, dtype=float) for values in (x, y, base)))
    return Series(kind, xs, ys, bases, label, colour, dashed)


def _spacing(series: Series) -> float:
    return float(np.diff(series.x).min()) if len(series.x) > 1 else 1.0


def _extent(series: Series) -> Floats:
    half = _spacing(series) / 2 if series.kind == "bars" else 0
    return np.append(series.x - half, series.x + half)


def _draw(series: Series, across: _Scale, up: _Scale) -> str:
    def point(x: float, y: float) -> str:
        return f"{across(x):.2f} {100 - up(y):.2f}"

    colour = escape(series.colour or GREY)
    known = np.flatnonzero(np.isfinite(series.x + series.y + series.base))
    if series.kind == "bars":
        half = 0.44 * _spacing(series)
        boxes = "".join(
            f"M{point(x - half, base)} {point(x - half, y)} {point(x + half, y)} {point(x + half, base)}Z"
            for x, y, base in zip(series.x[known], series.y[known], series.base[known], strict=True)
        )
        return f'<path d="{boxes}" fill="{colour}" fill-opacity=".85"/>'
    stroke = fill = ""
    for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if len(known) else []:
        top = " ".join(map(point, series.x[run], series.y[run]))
        stroke += f"M{top}h0"  # the empty segment makes a lone point show as a dot
        fill += f"M{top} {' '.join(map(point, series.x[run[::-1]], series.base[run[::-1]]))}Z"
    drawn = "" if series.kind == "line" else f'<path d="{fill}" fill="{colour}" fill-opacity=".18"/>'
    if series.kind != "band":
        drawn += (
            f'<path d="{stroke}" fill="none" stroke="{colour}" stroke-width="2" stroke-linecap="round" '
            f'stroke-linejoin="round" vector-effect="non-scaling-stroke"{_dashes(series.dashed)}/>'
        )
    return drawn


def _dashes(dashed: bool) -> str:
    return ' stroke-dasharray="4 5"' if dashed else ""


def _rule(x1: float, y1: float, x2: float, y2: float, opacity: float, dashed: bool = False) -> str:
    ends = f'x1="{x1:.2f}%" y1="{y1:.2f}%" x2="{x2:.2f}%" y2="{y2:.2f}%"'
    return f'<line {ends} stroke="currentColor" opacity="{opacity}"{_dashes(dashed)}/>'


def _text(x: float, y: float, label: str, anchor: str, dx: int, dy: int) -> str:
    place = f'x="{x:.2f}%" y="{y:.2f}%" dx="{dx}" dy="{dy}" text-anchor="{anchor}"'
    return f'<text {place} fill="currentColor" opacity=".8">{escape(label)}</text>'


def _legend(series: Sequence[Series]) -> str:
    keys = "".join(
        f'<span style="overflow-wrap:anywhere"><svg width="22" height="10" aria-hidden="true"><path d="M0 5h17" '
        f'stroke="{escape(one.colour or GREY)}" stroke-width="{3 if one.kind in ("line", "area") else 10}" '
        f'opacity="{0.3 if one.kind == "band" else 1}"{_dashes(one.dashed)}/></svg>{escape(one.label)}</span>'
        for one in series
        if one.label
    )
    style = "display:flex;flex-wrap:wrap;gap:2px 16px;justify-content:center;font-size:13px;margin-top:4px"
    return f'<figcaption style="{style}">{keys}</figcaption>' if keys else ""


def _day(ordinal: float) -> str:
    day = date.fromordinal(round(ordinal))
    return f"{day.day} {day:%b}"
