"""The page's maps and charts, as SVG."""

import base64
import io
import math
from collections.abc import Iterable
from html import escape
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from PIL import Image

from .._checks import Point
from .._maps.grid import Grid
from .floor import corners
from .story import clock, value_range
from .track import Interruption

ROBOTS = ('#ff7a1a', '#e8269c', '#00b8d9', '#ffffff', '#8d5524', '#b8e000', '#000000', '#9aa0ff')
LINES = ('#c25100', '#b3106f', '#007a91', '#555555', '#8d5524', '#5f7a00', '#000000', '#4b52c7')
AIRFLOW = '#0064c8'
_MOST_POINTS = 3000  # of a line
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _BOTTOM = 900, 200, 84, 30, 24  # of a chart


def png(pixels: np.ndarray) -> str:
    content = io.BytesIO()
    Image.fromarray(pixels[::-1]).save(content, 'PNG')
    return 'data:image/png;base64,' + base64.b64encode(content.getvalue()).decode()


def path(points: np.ndarray, breaks: np.ndarray, decimals: int = 2) -> str:
    return ''.join(f'{"M" if new else "L"}{x:.{decimals}f} {y:.{decimals}f}' + 'h0' * bool(new)
                   for (x, y), new in zip(points.tolist(), breaks.tolist(), strict=True))


def thinned(breaks: np.ndarray) -> np.ndarray:
    """The rows to draw of a long line: some of all, and both sides of each gap."""
    kept = np.arange(len(breaks)) % math.ceil(max(1, len(breaks)) / _MOST_POINTS) == 0
    return kept | breaks | np.r_[breaks[1:], True][:len(breaks)]


class FloorView:
    """SVG's y runs down, so a point (x, y) of the map is drawn at (x, -y)."""

    def __init__(self, frame: Grid) -> None:
        self._frame, (self._low, self._high) = frame, corners(frame)
        self.unit = float((self._high - self._low).max()) / 50  # the height of a letter

    def mark(self, kind: str, point: Point, text: str = '') -> str:
        """Black on white, so that it shows on any colour and in grey."""
        size, shape = self.unit, {
            'best': '<circle r="1"/>', 'true': '<path d="M-.7-.7L.7.7M-.7.7L.7-.7"/>',
            'spot': '<path d="M0-1.1L1.1 0L0 1.1L-1.1 0Z"/>',
            'undecided': '<path d="M-.8-.8H.8V.8H-.8Z"/>'}[kind]
        label = f'<text x="1.3" y="-.6" font-size="1.3">{text}</text>' * bool(text)
        return (f'<g class="mark {kind}" transform="translate({point[0]:.2f} {-point[1]:.2f}) '
                f'scale({size:.3f})"><g class="halo">{shape}</g>{shape}{label}</g>')

    def circle(self, point: Point, metres: float, text: str) -> str:
        """It is to scale, unlike a mark."""
        shape = f'<circle r="{metres:.2f}"/>'
        return (f'<g class="mark source" transform="translate({point[0]:.2f} {-point[1]:.2f})">'
                f'<g class="halo">{shape}</g>{shape}<text x="{0.7 * metres + self.unit / 2:.2f}" '
                f'y="{-0.7 * metres:.2f}" font-size="{1.3 * self.unit:.2f}" style="stroke-width: '
                f'{0.3 * self.unit:.2f}">{text}</text></g>')

    def arrows(self, ends: np.ndarray) -> str:
        """`ends` are in pairs, one for each line."""
        lines = path(ends * (1, -1), np.arange(len(ends)) % 2 == 0)
        return (f'<path class="airflow" d="{lines}" fill="none" stroke="{AIRFLOW}" '
                f'stroke-width="{self.unit / 10:.3f}"/>') * bool(lines)

    def svg(self, name: str, title: str, image: str, inside: str) -> str:
        frame, unit, (left, bottom), (right, top) = self._frame, self.unit, self._low, self._high
        (x, y, yaw), (rows, columns) = frame.origin, frame.data.shape
        ticks = [f'<text x="{tick}" y="{1.4 * unit - bottom}" text-anchor="middle">{tick:.10g}'
                 '</text>' for tick in _ticks(left, right, (right - left) / unit / 6)]
        ticks += [f'<text x="{left - unit / 2}" y="{unit / 3 - tick}" text-anchor="end">{tick:.10g}'
                  '</text>' for tick in _ticks(bottom, top, (top - bottom) / unit / 5)]
        return (
            f'<svg class="floor" id="{name}" tabindex="0" role="application" aria-label="'
            f'{escape(title)}. The arrow keys choose a place." viewBox="{left - 4.5 * unit} '
            f'{-top - 1.6 * unit} {right - left + 6 * unit} {top - bottom + 4.8 * unit}">'
            f'<image href="{image}" width="{columns}" height="{rows}" y="{-rows}" transform="'
            f'translate({x} {-y}) rotate({-math.degrees(yaw)}) scale({frame.resolution})"/>'
            f'<g class="axis" font-size="{1.25 * unit}">{"".join(ticks)}<text x="{right}" '
            f'y="{2.8 * unit - bottom}" text-anchor="end">x (m)</text><text x="{left - 4 * unit}" '
            f'y="{-top - 0.5 * unit}">y (m)</text></g>{inside}'
            f'<circle class="cursor" r="{0.45 * unit}" visibility="hidden"/></svg>')


def _ticks(low: float, high: float, count: float, steps: Any = (1, 2, 5, 10)) -> list[float]:
    ticks = MaxNLocator(max(2, int(count)), steps=steps).tick_values(low, high)
    return [tick + 0.0 for tick in ticks if low <= tick <= high]


class TimeView:
    def __init__(self, end: float, timed: bool) -> None:
        self._end, self._timed = end or 1.0, timed
        self.scale = (_WIDTH - _LEFT - _RIGHT) / self._end

    def _x(self, time: Any) -> Any:
        return _LEFT + time * self.scale

    def _frame(self, title: str, height: float, inside: Iterable[str]) -> str:
        ticks = [f'<text x="{self._x(tick):.1f}" y="{height - 6}" text-anchor="middle">'
                 f'{clock(tick) if self._timed else f"row {tick + 1:.0f}"}</text>'
                 for tick in _ticks(0, self._end, 7, [1, 3, 6])]
        return (f'<figure><figcaption>{escape(title)}</figcaption><svg class="chart" role="img" '
                f'aria-label="{escape(title)} over time" viewBox="0 0 {_WIDTH} {height}">'
                f'{"".join(inside)}{"".join(ticks)}<line class="now" x1="{_LEFT}" x2="{_LEFT}" '
                f'y2="{height - _BOTTOM}" transform="translate({self._end * self.scale})"/></svg>'
                '</figure>')

    def chart(self, title: str, lines: list[tuple[np.ndarray, np.ndarray, float]],
              number: Any, level: float | None = None) -> str:
        """Each line is times, values, and the longest gap in time that is drawn across."""
        low, high = value_range(*(values for _, values, _ in lines),
                                None if level is None else np.array([level]))
        floor = _HEIGHT - _BOTTOM

        def y_of(value: Any) -> Any:
            return floor - (value - low) / (high - low) * (floor - 8)

        parts = [f'<path class="rule" d="M{_LEFT} {y_of(tick):.1f}H{_WIDTH - _RIGHT}"/><text '
                 f'x="{_LEFT - 6}" y="{y_of(tick) + 4:.1f}" text-anchor="end">{number(tick)}</text>'
                 for tick in _ticks(low, high, 5)]
        if level is not None:
            parts.append(f'<path class="level" d="M{_LEFT} {y_of(level):.1f}H{_WIDTH - _RIGHT}"/>')
        for index, (times, values, gap) in enumerate(lines):
            known = np.flatnonzero(np.isfinite(values))
            breaks = np.diff(times[known], prepend=-np.inf) > gap
            breaks |= np.diff(known, prepend=-2) > 1
            rows = known[kept := thinned(breaks)]
            line = path(np.c_[self._x(times[rows]), y_of(values[rows])], breaks[kept], 1)
            parts.append(f'<path class="line" stroke="{LINES[index % len(LINES)]}" d="{line}"/>')
        return self._frame(title, _HEIGHT, parts)

    def timeline(self, rows: list[tuple[str, float, list[Interruption]]]) -> str:
        """For each robot its name, the end of its log and its interruptions."""
        parts = []
        for index, (name, end, interruptions) in enumerate(rows):
            top = 6 + 28 * index
            parts.append(f'<text x="{_LEFT - 6}" y="{top + 15}" text-anchor="end">'
                         f'{escape(name[-10:])}</text><rect class="working" x="{_LEFT}" y="{top}" '
                         f'height="20" width="{end * self.scale:.1f}"/>')
            for start, stop, kind, _ in interruptions:
                width = max(2.0, (stop - start) * self.scale)
                parts.append(f'<rect class="{"pause" if stop > start else "moment"}" height="20" '
                             f'x="{self._x(start):.1f}" y="{top}" width="{width:.1f}"><title>'
                             f'{escape(kind)}</title></rect>')
                if width > 7 * len(kind):
                    parts.append(f'<text class="on" x="{self._x(start) + 3:.1f}" y="{top + 15}">'
                                 f'{escape(kind)}</text>')
        return self._frame('Timeline', 6 + 28 * len(rows) + _BOTTOM, parts)
