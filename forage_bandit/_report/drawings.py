"""The page's maps and charts, as SVG.

Only what is to scale lies in an inner drawing. Letters and marks are placed over it by per cents,
so that they keep their size on a phone, on paper and under zoom.
"""

import base64
import io
import math
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from PIL import Image

from .._checks import Point
from .._maps.grid import Grid
from .contours import Contour
from .floor import corners
from .interruptions import Interruption
from .story import value_range
from .wording import clock

ROBOTS = ('#ff7a1a', '#e8269c', '#00b8d9', '#ffffff', '#8d5524', '#b8e000', '#000000', '#9aa0ff')
LINES = ('#c25100', '#b3106f', '#007a91', '#555555', '#8d5524', '#5f7a00', '#000000', '#4b52c7')
AIRFLOW = '#0064c8'
# Their sizes are in pixels.
SHAPES = {'best': '<circle r="9"/>', 'true': '<path d="M-7-7L7 7M-7 7L7-7"/>',
          'spot': '<path d="M0-10L10 0L0 10L-10 0Z"/>', 'undecided': '<path d="M-7-7H7V7H-7Z"/>',
          'exceedance': '<path class="solid" d="M0-6L6 5H-6Z"/>',
          'refuted': '<path d="M0 6L6-5H-6Z"/>', 'source': '<path d="M-4 0H4M0-4V4"/>',
          'change': '<path d="M0-9L8 6H-8Z"/>'}
_GRAIN = 1000  # The width and the height of a chart's inner drawing.


def png(pixels: np.ndarray) -> str:
    content = io.BytesIO()
    Image.fromarray(pixels[::-1]).save(content, 'PNG')
    return 'data:image/png;base64,' + base64.b64encode(content.getvalue()).decode()


def path(points: np.ndarray, breaks: np.ndarray, decimals: int = 2) -> str:
    return ''.join(('M{}h0' if new else 'L{}').format(f'{x:.{decimals}f} {y:.{decimals}f}')
                   for (x, y), new in zip(points.tolist(), breaks.tolist(), strict=True))


def outline(cells: np.ndarray) -> str:
    """A path round the true cells, in their columns and negated rows."""
    padded = np.pad(cells, 1)
    strokes = []
    for across, form in ((padded, 'M{start} -{line}h{length}'),
                         (padded.T, 'M{line} -{start}v-{length}')):
        lines, ends = np.nonzero(np.diff(across[1:] != across[:-1], axis=1))
        strokes += [form.format(line=line, start=start, length=end - start) for line, start, end
                    in np.column_stack([lines[::2], ends[::2], ends[1::2]]).tolist()]
    return ''.join(strokes)


def shape(kind: str) -> str:
    """Black on white, so that it shows on any colour and in grey."""
    return f'<g class="halo">{SHAPES[kind]}</g>{SHAPES[kind]}'


class FloorView:
    """The inner drawing is in metres to the right of its `corner`, and down from it."""

    def __init__(self, frame: Grid) -> None:
        self._frame = frame
        self._low, self._high = corners(frame)
        self.corner = np.array([self._low[0], self._high[1]])
        self.size = self._high - self._low

    def drawn(self, points: Any) -> np.ndarray:
        return (np.asarray(points) - self.corner) * (1, -1)

    def _placed(self, point: Point) -> str:
        return 'x="{:.3%}" y="{:.3%}"'.format(*self.drawn(point) / self.size)

    def mark(self, kind: str, point: Point, text: str = '') -> str:
        below = kind in ('exceedance', 'refuted')  # It often lies on a hot spot's own mark.
        label = f'<text x="10" y="{18 if below else -7}">{text}</text>' if text else ''
        return f'<svg class="mark {kind}" {self._placed(point)}>{shape(kind)}{label}</svg>'

    def circle(self, point: Point, metres: float) -> str:
        """It is to scale, unlike a mark."""
        ring = '<circle cx="{:.2f}" cy="{:.2f}" r="{:.2f}"/>'.format(*self.drawn(point), metres)
        return f'<g class="mark"><g class="halo">{ring}</g>{ring}</g>'

    def contours(self, contours: list[Contour]) -> tuple[str, str]:
        """The lines, which are to scale, and their labels."""
        lines = labels = ''
        for level, is_limit, pieces in contours:
            strokes = ''.join(path(self.drawn(each), np.arange(len(each)) == 0) for each in pieces)
            lines += f'<path class="contour{" limit" if is_limit else ""}" d="{strokes}"/>'
            labels += (f'<text {self._placed(pieces[0][len(pieces[0]) // 2])} dy="4" '
                       f'text-anchor="middle">{level:.12g}</text>')
        return f'<g class="contours">{lines}</g>', f'<g class="axis contours">{labels}</g>'

    def arrows(self, ends: np.ndarray) -> str:
        """`ends` are in pairs, one for each line."""
        lines = path(self.drawn(ends), np.arange(len(ends)) % 2 == 0)
        return f'<path class="airflow" d="{lines}" stroke="{AIRFLOW}"/>' if lines else ''

    def svg(self, name: str, title: str, image: str, to_scale: str, marks: str) -> str:
        left, bottom = self._low
        right, top = self._high
        width, height = self.size
        frame = self._frame
        rows, columns = self._frame.data.shape
        across = 4 if max(abs(left), abs(right)) < 1e4 and width > 0.7 * height else 2
        ticks = [f'<text x="{(tick - left) / width:.2%}" y="100%" dy="-3" text-anchor="middle">'
                 f'{tick:.10g}</text>' for tick in _inner_ticks(left, right, across)]
        ticks += [f'<text x="3" y="{(top - tick) / height:.2%}" dy="4">{tick:.10g}</text>'
                  for tick in _inner_ticks(bottom, top, 4 if height > 0.5 * width else 2)]
        x, y = self.drawn(frame.origin[:2])
        return (
            f'<div class="floor" id="{name}" tabindex="0" role="application" aria-label="'
            f'{escape(title)}. The arrow keys choose a place." style="--aspect: '
            f'{width / height:.5f}"><svg class="sheet"><svg viewBox="0 0 {width} {height}" '
            f'preserveAspectRatio="none"><g transform="translate({x} {y}) '
            f'rotate({-math.degrees(frame.origin[2])}) scale({frame.resolution})"><image '
            f'href="{image}" width="{columns}" height="{rows}" y="{-rows}"/><use class="walls" '
            f'href="#walls"/></g>{to_scale}</svg><g class="axis">{"".join(ticks)}</g>{marks}'
            '<g class="robots"></g><circle class="cursor" r="5" visibility="hidden"/></svg></div>')


def _ticks(low: float, high: float, count: float, steps: Any = (1, 2, 5, 10)) -> list[float]:
    ticks = MaxNLocator(max(2, int(count)), steps=steps).tick_values(low, high)
    return [tick + 0.0 for tick in ticks if low <= tick <= high]


def _inner_ticks(low: float, high: float, count: int) -> list[float]:
    """Those at the very edge would be cut off."""
    margin = (high - low) / 15
    return _ticks(low + margin, high - margin, count + 1)


class TimeView:
    def __init__(self, end: float, timed: bool) -> None:
        self._end = end or 1.0
        self._timed = timed

    def _frame(self, title: str, height: int, margin: int, inside: Iterable[str]) -> str:
        """The `margin` on the left holds so many letters."""
        ticks = [f'<text x="{tick / self._end:.2%}" y="100%" dy="16" text-anchor="middle">'
                 f'{clock(tick) if self._timed else f"row {tick + 1:.0f}"}</text>'
                 for tick in _ticks(0, self._end, 4, [1, 1.2, 1.8, 3, 6] if self._timed else
                                    [1, 2, 5]) if tick % 1 == 0]
        return (f'<figure><figcaption>{escape(title)}</figcaption><div class="chart" '
                f'style="padding-left: {max(margin, 3) + 1}ch"><svg role="img" aria-label="'
                f'{escape(title)} over time" height="{height}">{"".join(inside)}{"".join(ticks)}'
                '<line class="now" x1="100%" x2="100%" y2="100%"/></svg></div></figure>')

    def chart(self, title: str, series: list[np.ndarray], number: Callable[[float], str],
              level: float | None = None) -> str:
        """Each series has rows of time, value, the number of its stretch, and 1 if doubted."""
        low, high = value_range(*(rows[:, 1] for rows in series), np.array([level], float))

        def depth(value: Any) -> Any:
            return (high - value) / (high - low)

        labels = {f'{depth(tick):.2%}': number(tick) for tick in _ticks(low, high, 5)}
        parts = [f'<line class="rule" x2="100%" y1="{y}" y2="{y}"/><text x="-6" y="{y}" dy="4" '
                 f'text-anchor="end">{text}</text>' for y, text in labels.items()]
        if level is not None:
            parts.append('<line class="level" x2="100%" y1="{0:.2%}" y2="{0:.2%}"/>'.format(
                depth(level)))
        parts.append(f'<svg viewBox="0 0 {_GRAIN} {_GRAIN}" preserveAspectRatio="none">')
        for index, rows in enumerate(series):
            points = _GRAIN * np.column_stack([rows[:, 0] / self._end, depth(rows[:, 1])])
            doubted = rows[:, 3] > 0
            breaks = np.diff(rows[:, 2], prepend=-1) > 0
            breaks[1:] |= doubted[:-1]
            parts.append(f'<path class="line" stroke="{LINES[index % len(LINES)]}" '
                         f'd="{path(points[~doubted], breaks[~doubted], 1)}"/>')
            if doubted.any():
                dots = path(points[doubted], doubted[doubted], 1)
                parts.append(f'<path class="doubted" d="{dots}"/><path class="hole" d="{dots}"/>')
        return self._frame(title, 170, max(map(len, labels.values()), default=0),
                           [*parts, '</svg>'])

    def timeline(self, rows: list[tuple[str, float, float, list[Interruption]]]) -> str:
        """For each robot its name, the start and the end of its log, and its interruptions."""
        parts = []
        for index, (name, began, ended, interruptions) in enumerate(rows):
            parts.append(f'<text x="-6" y="{26 * index + 15}" text-anchor="end">'
                         f'{escape(name[-10:])}</text>'
                         + self._band('working', index, began, ended, ''))
            parts += [self._band('pause' if end > start else 'moment', index, start, end, kind)
                      for start, end, kind, *_ in interruptions]
        return self._frame('Timeline, with each interruption dark', 26 * len(rows) - 6,
                           max(len(name[-10:]) for name, *_ in rows), parts)

    def _band(self, look: str, row: int, start: float, end: float, title: str) -> str:
        return (f'<rect class="{look}" x="{start / self._end:.2%}" y="{26 * row}" height="20" '
                f'width="{max((end - start) / self._end, 0.004):.2%}"><title>{escape(title)}'
                '</title></rect>')
