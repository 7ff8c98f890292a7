"""Line and bar charts as SVG and HTML.

Gradio's plots have no log axis and no horizontal bars, and cannot go into a report that opens offline.
Coordinates are percentages, so a chart fills any width and its labels keep their size.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from markupsafe import Markup

from tokenizer_lib.render.parts.html import joined, plain

SERIES_COLOURS = 6
# Each line also has its own dashes, in charts.css, and its own mark. The first has dots.
_MARKS = (
    "M-4-4h8v8h-8z",
    "M0-5 5 4H-5z",
    "M-4-4 4 4M-4 4 4-4",
    "M0 5 5-4H-5z",
    "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
    "M0-6V6M-6 0H6",
    "M-4-4h8l-8 8h8z",
)
_LINE_STYLES = 1 + len(_MARKS)
_BAND_NAME = Markup('<span class="tw-band-name">{}</span>')


class Line(NamedTuple):
    name: str
    points: Sequence[tuple[float, float]]


class Point(NamedTuple):
    """A labelled mark: a ring if it is ``chosen`` on a line, else a diamond."""

    name: str
    x: float
    y: float
    chosen: bool = False


class Level(NamedTuple):
    """A dashed line across the chart."""

    name: str
    y: float


class Band(NamedTuple):
    """A shaded range of the horizontal axis, which the legend names."""

    name: str
    low: float
    high: float


class Bar(NamedTuple):
    label: str
    value: float
    shown: str
    """The value in words, at the end of the bar."""
    series: int = 0
    hatched: bool = False
    """For a value that cannot be taken at face value, such as the tokens of a lossy tokenizer."""


def short_number(value: float) -> str:
    """8000 is "8k", and 2.50 is "2.5"."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.4g}{suffix}"
    return f"{value:.4g}"


@dataclass(frozen=True)
class Axis:
    title: str
    log: bool = False
    from_zero: bool = False
    format: Callable[[float], str] = short_number

    def labelled(self, ticks: Sequence[float]) -> list[tuple[float, str]]:
        """Where short numbers would round a tick, as 15,292 to "15.29k", all are written in full."""
        rounded = any(not math.isclose(float(f"{tick:.4g}"), tick) for tick in ticks)
        spell = "{:,.10g}".format if rounded and self.format is short_number else self.format
        return [(tick, spell(tick)) for tick in ticks]


class _Scale:
    def __init__(self, axis: Axis, values: Sequence[float]) -> None:
        self._log = axis.log
        spread = [self._stretch(value) for value in values] + ([0.0] if axis.from_zero else []) or [0.0]
        margin = (max(spread) - min(spread)) * 0.06 or abs(spread[0]) * 0.1 or 1
        self._low = 0.0 if axis.from_zero and min(spread) == 0 else min(spread) - margin
        self._high = max(spread) + margin

    def share(self, value: float) -> float:
        return 100 * (self._stretch(value) - self._low) / (self._high - self._low)

    def ticks(self) -> list[float]:
        span = self._high - self._low
        if self._log:
            steps = (1, 2, 5) if span < 1.9 else (1, 3) if span < 3.2 else (1,)
            powers = range(math.floor(self._low), math.ceil(self._high) + 1)
            return [tick for power in powers for step in steps if 0 <= self.share(tick := step * 10.0**power) <= 100]
        unit = 10.0 ** math.floor(math.log10(span / 5))
        gap = next(unit * factor for factor in (1, 2, 5, 10) if span / (unit * factor) <= 6)
        return [gap * count for count in range(math.ceil(self._low / gap), math.floor(self._high / gap) + 1)]

    def _stretch(self, value: float) -> float:
        return math.log10(max(value, 1e-9)) if self._log else value


def line_chart(
    lines: Sequence[Line],
    x: Axis,
    y: Axis,
    *,
    label: str,
    points: Sequence[Point] = (),
    levels: Sequence[Level] = (),
    bands: Sequence[Band] = (),
) -> Markup:
    """``label`` says in a sentence what the chart shows, for a screen reader."""
    pairs = [pair for line in lines for pair in line.points] + [(point.x, point.y) for point in points]
    across = _Scale(x, [pair[0] for pair in pairs] + [end for band in bands for end in (band.low, band.high)])
    up = _Scale(y, [pair[1] for pair in pairs] + [level.y for level in levels])
    shapes = [*_grid(x, across, y, up), *(_band(band, across) for band in bands)]
    for level in levels:
        shapes.append(
            Markup(
                '<line class="tw-level" x1="0" x2="100%" y1="{0:.2f}%" y2="{0:.2f}%"/>'
                '<text x="4" y="{0:.2f}%" dy="-6">{1}</text>'
            ).format(100 - up.share(level.y), plain(level.name))
        )
    for series, line in enumerate(lines):
        shapes.append(_curve(line, series, x, across, y, up))
    shapes += _marks(points, x, across, y, up)
    return Markup(
        '<figure class="tw-chart"><figcaption><span>{}</span>{}</figcaption>'
        '<div class="tw-plot"><svg role="img" aria-label="{}">{}</svg></div><p>{}</p></figure>'
    ).format(
        y.title,
        _legend([line.name for line in lines]) + joined(_BAND_NAME.format(plain(band.name)) for band in bands),
        label,
        joined(shapes),
        x.title,
    )


def bar_chart(groups: Sequence[tuple[str, Sequence[Bar]]]) -> Markup:
    """Horizontal bars on one scale, under the title of their group, which may be empty."""
    longest = max((bar.value for _, bars in groups for bar in bars if math.isfinite(bar.value)), default=0) or 1
    rows = []
    for title, bars in groups:
        if title:
            rows.append(Markup('<b class="tw-bar-group">{}</b>').format(plain(title)))
        for bar in bars:
            rows.append(
                Markup(
                    '<span class="tw-bar-label"><bdi>{}</bdi></span><span class="tw-bar-track">'
                    '<span class="tw-bar tw-s{}{}" style="--share:{:.3f}"></span><span>{}</span></span>'
                ).format(
                    plain(bar.label),
                    bar.series % SERIES_COLOURS,
                    (" tw-hatched" if bar.hatched else ""),
                    max(bar.value, 0) / longest if math.isfinite(bar.value) else 0,
                    plain(bar.shown),
                )
            )
    return Markup('<figure class="tw-chart"><div class="tw-bars">{}</div></figure>').format(joined(rows))


def _legend(names: Sequence[str]) -> Markup:
    return joined(
        Markup(
            '<span class="tw-series tw-s{}" tabindex="0"><svg aria-hidden="true">'
            '<line x2="100%" y1="50%" y2="50%"/>{}</svg>{}</span>'
        ).format(series % _LINE_STYLES, _dot(series, 50, 50), plain(name))
        for series, name in enumerate(names if len(names) > 1 else ())
    )


def _grid(x: Axis, across: _Scale, y: Axis, up: _Scale) -> Iterator[Markup]:
    for tick, label in y.labelled(up.ticks()):
        yield Markup(
            '<line class="tw-grid" x1="0" x2="100%" y1="{0:.2f}%" y2="{0:.2f}%"/>'
            '<text x="-8" y="{0:.2f}%" dy="4" text-anchor="end">{1}</text>'
        ).format(100 - up.share(tick), label)
    for tick, label in x.labelled(across.ticks()):
        yield Markup(
            '<line class="tw-grid" x1="{0:.2f}%" x2="{0:.2f}%" y1="0" y2="100%"/>'
            '<text x="{0:.2f}%" y="100%" dy="17" text-anchor="middle">{1}</text>'
        ).format(across.share(tick), label)


def _band(band: Band, across: _Scale) -> Markup:
    left, right = across.share(band.low), across.share(band.high)
    return Markup('<rect class="tw-band" x="{:.2f}%" width="{:.2f}%" height="100%"/>').format(
        left, max(right - left, 0.2)
    )


def _curve(line: Line, series: int, x: Axis, across: _Scale, y: Axis, up: _Scale) -> Markup:
    places = [(across.share(one), 100 - up.share(other)) for one, other in line.points]
    strokes = (
        Markup('<line x1="{:.2f}%" y1="{:.2f}%" x2="{:.2f}%" y2="{:.2f}%"/>').format(*start, *end)
        for start, end in pairwise(places)
    )
    dots = (
        _dot(series, *place, f"{line.name}: {y.format(other)} at {x.format(one)}")
        for place, (one, other) in zip(places, line.points, strict=True)
        if len(places) <= 30
    )
    return Markup('<g class="tw-curve tw-s{}">{}{}</g>').format(series % _LINE_STYLES, joined(strokes), joined(dots))


def _dot(series: int, left: float, top: float, title: str = "") -> Markup:
    tip = Markup("<title>{}</title>").format(plain(title)) if title else ""
    if style := series % _LINE_STYLES:
        return Markup('<svg x="{:.2f}%" y="{:.2f}%"><path d="{}">{}</path></svg>').format(
            left, top, _MARKS[style - 1], tip
        )
    return Markup('<circle cx="{:.2f}%" cy="{:.2f}%" r="3">{}</circle>').format(left, top, tip)


def _marks(points: Sequence[Point], x: Axis, across: _Scale, y: Axis, up: _Scale) -> Iterator[Markup]:
    taken: list[tuple[float, float]] = []
    for point in sorted(points, key=lambda point: -point.y):
        left, top = across.share(point.x), 100 - up.share(point.y)
        label_top, away = (top + 9, 4) if top < 84 else (top - 5, -4)
        while any(abs(left - other_left) < 30 and abs(label_top - other_top) < 7 for other_left, other_top in taken):
            label_top += away
        taken.append((left, label_top))
        yield Markup(
            '<svg x="{left:.2f}%" y="{top:.2f}%">{shape}<title>{name}: {y} at {x}</title></svg>'
            '<text class="tw-point-name" x="{left:.2f}%" y="{label_top:.2f}%" text-anchor="{anchor}">{name}</text>'
        ).format(
            left=left,
            top=top,
            label_top=label_top,
            shape=Markup('<circle class="tw-chosen" r="7"/>' if point.chosen else '<path d="M0-6 6 0 0 6-6 0z"/>'),
            name=plain(point.name),
            x=x.format(point.x),
            y=y.format(point.y),
            anchor="end" if left > 85 else "start" if left < 15 else "middle",
        )
