"""A run as one picture, or as an animation. Both paint the page's own layers."""

import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from PIL import Image

from .circumstances import warnings
from .floor import corners
from .layers import Drawing, Layers
from .marks import SIGNS, Line, Sign
from .particulars import site_and_date
from .plan import Plan
from .replay import Replay
from .simulation import against_the_truth
from .stories import story_of
from .wording import clock

FRAMES = 70
TONES = {'found': '#9c1420', 'mapped': '#174e8c', 'clear': '#17692d', 'incomplete': '#8a5a00'}
_FRAME_MS = 130
_LAST_FRAME_MS = 2500
_DPI = 72  # A point is then one of the page's pixels.
_MAP = 560  # The width of a map, in points.
_MARGIN = 20
_MOST_PLACES = 12
_WIDEST_COVERAGE = 1  # Pillow's way to choose a palette that keeps the rare colours.


def _plain(text: str) -> str:
    """Matplotlib would read what lies between two dollar signs as a formula."""
    return text.replace('$', r'\$')


def _pen(line: Line) -> dict[str, Any]:
    dashes = (0, [each / line.width for each in line.dashes]) if line.dashes else '-'
    return {'color': line.colour, 'linewidth': line.width, 'linestyle': dashes,
            'dash_capstyle': 'round', 'solid_capstyle': 'round'}


def _stamp(sign: Sign, size: float = 1.0) -> dict[str, Any]:
    return {'marker': np.r_[sign.outline, sign.outline[:2]], 'linestyle': '', 'color': sign.fill,
            'markersize': 2 * size * abs(sign.outline).max(), 'markeredgecolor': sign.edge}


def _paint(axes: Any, drawing: Drawing, plan: Plan) -> None:
    (left, bottom), (right, top) = corners(plan.frame)
    axes.imshow(np.array(drawing.layer.picture.convert('RGB')), extent=(left, right, bottom, top))
    for line in (*drawing.layer.lines, *drawing.rings):
        axes.plot(*line.points.T, **_pen(line))
    for mark, size, text, offset, leader in (*drawing.own, *drawing.places):
        if mark.kind:
            axes.plot(*mark.point, **_stamp(SIGNS[mark.kind], size))
        if text:
            axes.annotate(text, mark.point, offset, textcoords='offset points', ha='center',
                          va='center', fontsize=11.5 if mark.kind else 10,
                          fontweight='bold' if mark.kind else 'normal',
                          arrowprops={'arrowstyle': '-'} if leader else None,
                          path_effects=[withStroke(linewidth=3, foreground='white')])
    axes.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[])
    axes.set_title(_plain(drawing.layer.title), fontsize=13, loc='left')


class _Canvas:
    """It is filled from the top down, in points, and then cut to its length."""

    def __init__(self, maps: int, plan: Plan, room_for_text: float) -> None:
        rows, columns = plan.frame.data.shape
        self.map_height = _MAP * rows / columns
        self._size = np.array([maps * (_MAP + _MARGIN) + _MARGIN,
                               self.map_height + 2 * _MARGIN + room_for_text])
        self.figure = Figure(self._size / _DPI, dpi=_DPI)
        self.depth: float = _MARGIN

    def axes(self, column: int, depth: float, height: float) -> Any:
        box = np.array([(_MARGIN + column * (_MAP + _MARGIN), self._size[1] - depth - height),
                        (_MAP, height)])
        return self.figure.add_axes((box / self._size).ravel())

    def write(self, text: str, size: float, **style: Any) -> None:
        lines = textwrap.wrap(text, int(1.65 * self._size[0] / size), max_lines=4)
        self.figure.text(_MARGIN / self._size[0], 1 - self.depth / self._size[1],
                         _plain('\n'.join(lines)), fontsize=size, va='top', **style)
        self.depth += size * (1.25 * len(lines) + 0.45)

    def image(self, magnified: float = 1.0) -> Image.Image:
        self.figure.set_dpi(_DPI * magnified)
        canvas = FigureCanvasAgg(self.figure)
        canvas.draw()
        pixels = np.array(canvas.buffer_rgba())
        return Image.fromarray(pixels[:round(self.depth * magnified), :, :3])


def _write_key(canvas: _Canvas, column: int, drawing: Drawing, plain: Any) -> float:
    """Return the depth at which it ends."""
    layer = drawing.layer
    depth = canvas.depth
    if layer.ramp:
        axes = canvas.axes(column, depth, 10)
        axes.imshow(layer.ramp.colours[None], aspect='auto', extent=(0, 1, 0, 1))
        axes.set(xticks=(0, 0.5, 1), xticklabels=layer.ramp.labels(), yticks=[])
        for label, side in zip(axes.get_xticklabels(), ('left', 'center', 'right'), strict=True):
            label.set_horizontalalignment(side)
        depth += 32
    entries = [*(Line2D([], [], label=plain(sign.meaning), **_stamp(sign, 0.7))
                 for sign in drawing.signs),
               *(Line2D([], [], label=_plain(line.meaning), **_pen(line))
                 for line in layer.lines if line.meaning),
               *(Patch(facecolor=np.divide(look.colour, 255), edgecolor='grey',
                       label=_plain(look.name)) for look in layer.looks)]
    axes = canvas.axes(column, depth, 1)
    axes.axis('off')
    axes.legend(handles=entries, loc='upper left', ncol=2, fontsize=10.5, frameon=False,
                borderaxespad=0, borderpad=0, handlelength=2.6)
    return depth + 8.5 * (len(entries) + 1) + 10


def write_png(replay: Replay, path: Path, files: str) -> None:
    story = story_of(replay)
    layers = Layers(story)
    first, *others = layers.at_the_end()
    second = next(each for each in others if each.name in ('estimate', 'trail'))
    drawings = [layers.drawing(first), layers.drawing(second)]
    canvas = _Canvas(len(drawings), layers.plan, 2400)
    canvas.write('{}: {}, {}'.format(story.title, *site_and_date(replay, files)), 15)
    canvas.write(f'{story.claim.verdict.upper()}. {story.finding()}', 19, fontweight='bold',
                 color=TONES[story.tone])
    canvas.write(story.next_step(), 16)
    for _, text in filter(None, (story.progress(), against_the_truth(story))):
        canvas.write(text, 13)
    canvas.depth += 28
    for column, drawing in enumerate(drawings):
        axes = canvas.axes(column, canvas.depth, canvas.map_height)
        _paint(axes, drawing, layers.plan)
        if replay.main.log.earth:
            _draw_compass(axes, layers.scale_bar)
    canvas.depth += canvas.map_height + 10
    canvas.depth = max(_write_key(canvas, column, drawing, story.words.plain)
                       for column, drawing in enumerate(drawings))
    for mark, level, note, _ in story.places[:_MOST_PLACES]:
        canvas.write(f'{mark.name} at {story.words.as_place(mark.point)}: {level}. {note}', 12)
    if len(story.places) > _MOST_PLACES:
        canvas.write(f'The page lists {len(story.places) - _MOST_PLACES} more places.', 12)
    for text in [*story.further_steps(), *warnings(story), *story.limits()][:_MOST_PLACES]:
        canvas.write(text, 12, color='0.25')
    canvas.depth += _MARGIN / 2
    canvas.image(1.25).save(path, 'PNG')


def _draw_compass(axes: Any, metres: float) -> None:
    """With a scale bar."""
    share = metres / np.ptp(axes.get_xlim())
    axes.plot((0.02, 0.02 + share), (0.02, 0.02), 'k', linewidth=3, transform=axes.transAxes,
              solid_capstyle='butt')
    axes.text(0.02, 0.035, f'{metres:,.12g} m', transform=axes.transAxes)
    axes.text(0.99, 0.015, '↑ N', ha='right', fontsize=14, transform=axes.transAxes)


def write_gif(replay: Replay, path: Path, stages: Iterable[tuple[float, Replay]]) -> None:
    """`stages` is `replay.stages(FRAMES)`, perhaps behind a progress bar."""
    story = story_of(replay)
    layers = Layers(story)
    truth = [] if replay.truth is None else [layers.drawing(layers.truth(), [])]
    frames: list[Any] = []
    for time, moment in stages:
        layer = layers.estimate(moment)
        trails = layers.trail_lines(time)
        layer = layer._replace(title=f'{layer.title} after {clock(time)}',
                               lines=[*layer.lines, *layers.airflow(moment), *trails])
        marks = story.marks_of(moment.claim, moment.best)
        canvas = _Canvas(len(truth) + 1, layers.plan, 0)
        canvas.depth += 8
        for column, drawing in enumerate([*truth, layers.drawing(layer, marks)]):
            axes = canvas.axes(column, canvas.depth, canvas.map_height)
            _paint(axes, drawing, layers.plan)
            if replay.main.log.earth:
                _draw_compass(axes, layers.scale_bar)
        for trail in trails:  # A line ends with a gap, so the robot is at the point before.
            axes.plot(*trail.points[-2:].T, 'o', color=trail.colour, markersize=11,
                      markeredgecolor='white')
        canvas.depth += canvas.map_height + _MARGIN / 2
        frames.append(canvas.image(0.8))
    # All frames have one palette, so that only their changes are stored.
    palette = Image.fromarray(np.vstack(frames[::-1][::len(frames) // 4 or 1])).quantize(
        256, _WIDEST_COVERAGE)
    first, *rest = (frame.quantize(palette=palette, dither=0) for frame in frames)
    first.save(path, 'GIF', save_all=True, append_images=rest, loop=0,
               duration=[_FRAME_MS] * len(rest) + [_LAST_FRAME_MS] if rest else _LAST_FRAME_MS)
