"""A run as one HTML page that needs no network."""

import base64
import io
import json
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from PIL import Image

from .._maps.grid import to_cells
from .floor import colour_scale, painted
from .replay import Replay, clock, value_range

_MOST_POINTS = 5000  # of the trail and the charts
_MOST_FAULTS = 500
_WIDTH, _HEIGHT, _LEFT, _BOTTOM = 640, 190, 56, 22  # of a chart


def write_html(replay: Replay, path: Path, title: str) -> None:
    shown = np.unique(np.linspace(0, len(replay.times) - 1, _MOST_POINTS).astype(int))
    estimate, deviations = replay.estimates()
    data = {'times': replay.times[shown].round(1).tolist(),
            'trail': _pixels(replay, replay.trail[shown]),
            'patches': _pixels(replay, replay.search.patches.waypoints),
            'labels': [f'({x:.2f}, {y:.2f}): '
                       + (f'{mean:.4g} ± {deviation:.2g}' if np.isfinite(mean) else 'not read')
                       for (x, y), mean, deviation
                       in zip(replay.search.patches.waypoints, estimate, deviations, strict=True)]}
    charts = [_chart(name, replay.times[shown], values[shown])
              for name, values in (('Reading', replay.values), ('Regret', replay.regret))
              if values is not None]
    faults = [(clock(time), text) for time, text in replay.faults[:_MOST_FAULTS]]
    if len(replay.faults) > _MOST_FAULTS:
        faults.append(('later', f'{len(replay.faults) - _MOST_FAULTS:,} more are in the log'))
    template, script = (Path(__file__).with_suffix(suffix).read_text(encoding='utf-8')
                        for suffix in ('.html', '.js'))
    path.write_text(Template(template).substitute(
        title=escape(title), facts=_rows(replay.facts().items()), last=len(shown) - 1,
        floors=''.join(_floor(replay, *layer) for layer in replay.layers()), charts=''.join(charts),
        fault_count=len(replay.faults), faults=_rows(faults),
        settings=_rows(replay.log.settings.items()), data=json.dumps(data), script=script),
        encoding='utf-8', errors='replace')


def _rows(pairs: Any) -> str:
    return ''.join(f'<tr><th>{escape(str(name))}</th><td>{escape(str(text))}</td></tr>'
                   for name, text in pairs)


def _pixels(replay: Replay, points: np.ndarray) -> list[list[float]]:
    frame = replay.raster.frame
    rows, columns = to_cells(frame, *points.T)
    return np.column_stack([columns, len(frame.data) - rows]).round(1).tolist()


def _png(pixels: np.ndarray) -> str:
    content = io.BytesIO()
    Image.fromarray(pixels[::-1]).save(content, 'PNG')
    return 'data:image/png;base64,' + base64.b64encode(content.getvalue()).decode()


def _floor(replay: Replay, title: str, values: np.ndarray, colours: str) -> str:
    frame, (low, high) = replay.raster.frame, value_range(values)
    scale, (rows, columns) = colour_scale(colours, low, high), frame.data.shape
    ramp = _png(scale.to_rgba(np.linspace(low, high, 64)[None], bytes=True))
    size = max(rows, columns) / 70
    marks = ''.join(f'<circle class="best" cx="{x}" cy="{y}" r="{1.6 * size:.1f}"/>' for x, y in
                    _pixels(replay, np.array([(best.x, best.y)]))) if (best := replay.best) else ''
    return (f'<figure><figcaption>{title} <small>{columns * frame.resolution:.0f} by '
            f'{rows * frame.resolution:.0f} m</small></figcaption>'
            f'<svg class="floor" viewBox="0 0 {columns} {rows}" role="img" aria-label="{title}">'
            f'<image width="{columns}" height="{rows}" '
            f'href="{_png(painted(replay.raster, values, scale))}"/>'
            f'<polyline class="trail"/>{marks}'
            f'<circle class="robot" r="{0.8 * size:.1f}"/></svg>'
            f'<div class="ramp">{low:.4g}<img alt="" src="{ramp}">{high:.4g}</div></figure>')


def _chart(title: str, times: np.ndarray, values: np.ndarray) -> str:
    (low, high), end = value_range(values), times[-1] or 1.0
    floor = _HEIGHT - _BOTTOM

    def x_of(time: Any) -> Any:
        return _LEFT + time / end * (_WIDTH - _LEFT - 26)

    def y_of(value: Any) -> Any:
        return floor - (value - low) / (high - low) * (floor - 8)

    marks = [f'<path class="rule" d="M{_LEFT} {y_of(tick):.1f}H{x_of(end)}"/><text x="{_LEFT - 6}" '
             f'y="{y_of(tick) + 4:.1f}" text-anchor="end">{tick:.6g}</text>'
             for tick in MaxNLocator(5).tick_values(low, high) if low <= tick <= high]
    marks += [f'<text x="{x_of(tick):.1f}" y="{_HEIGHT - 4}" text-anchor="middle">{clock(tick)}'
              '</text>' for tick in MaxNLocator(6, steps=[1, 3, 6]).tick_values(0, end)
              if tick <= end]
    line = ' '.join(f'{x:.1f},{y:.1f}' for x, y in zip(x_of(times), y_of(values), strict=True))
    return (f'<figure><figcaption>{title}</figcaption><svg class="chart" role="img" '
            f'aria-label="{title} over time" viewBox="0 0 {_WIDTH} {_HEIGHT}">{"".join(marks)}'
            f'<polyline points="{line}"/><line class="now" y2="{floor}"/></svg></figure>')
