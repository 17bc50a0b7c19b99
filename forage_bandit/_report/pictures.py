"""A run as one picture, or as an animation."""

import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch
from matplotlib.ticker import FuncFormatter
from PIL import Image

from .._source_shapes import airflow_arrows
from .contours import Contour, contours
from .drawings import AIRFLOW, LINES, ROBOTS
from .floor import aspect, show
from .floor_status import FloorStatus, area_in_words
from .particulars import particulars
from .plan import LOOKS, names_in, readings_scale
from .replay import Replay
from .story import Story, true_peak
from .wording import clock

FRAMES = 70
_FRAME_MS = 130
_LAST_FRAME_MS = 2500
_MARK = {'linestyle': '', 'markersize': 13, 'color': 'white', 'markeredgecolor': 'black'}


def _plain(text: str) -> str:
    """Matplotlib would read what lies between two dollar signs as a formula."""
    return text.replace('$', r'\$')


def _with_gaps(rows: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    return np.insert(rows, np.flatnonzero(breaks), np.nan, axis=0).T


def _lines(ends: np.ndarray) -> np.ndarray:
    return _with_gaps(ends, np.arange(len(ends)) % 2 == 0)


def write_png(replay: Replay, path: Path, files: str) -> None:
    story = Story(replay)
    floor = FloorStatus(replay)
    plan = floor.plan
    coverage = plan.looks(floor.coverage(replay))
    decided = plan.looks(floor.decided)
    layers = [(f'Estimated {story.label}; dotted where not read', coverage,
               replay.field().values),
              ('What was checked', decided, None)]
    if replay.truth is not None:
        layers.append(('True field', plan.looks(), replay.truth))
    height = 4.4 * aspect(plan.frame) + 1.2
    figure = Figure((5.6 * len(layers), height + 4.4), constrained_layout=True)
    figure.suptitle(_plain(textwrap.fill(f'{replay.claim.verdict.upper()}. {story.headline()}',
                                         55 * len(layers))), fontweight='bold')
    cells = figure.add_gridspec(2, len(layers), height_ratios=[height, 3.2])
    for column, (title, looks, values) in enumerate(layers):
        axes = figure.add_subplot(cells[0, column], title=_plain(title), xlabel='x (m)',
                                  ylabel='y (m)')
        show(axes, plan.frame, plan.picture(looks, values, story.scale))
        if values is None:
            _draw_trails(axes, replay, {name: floor.names[name] for name in names_in(looks)})
        else:
            figure.colorbar(readings_scale(*story.scale), ax=axes, shrink=0.7,
                            format=FuncFormatter(lambda value, _: story.number(value)))
            _draw_contours(axes, contours(plan, values, replay.settings.patch_size,
                                          replay.settings.threshold))
        _draw_marks(axes, replay, values is not None and values is replay.truth)
    _draw_readings(figure.add_subplot(cells[1, :-1]), replay, story)
    _write_notes(figure.add_subplot(cells[1, -1]), replay, story, floor, files)
    with rc_context({'axes.unicode_minus': False}):
        figure.savefig(path, dpi=110, format='png')


def _draw_contours(axes: Any, found: list[Contour]) -> None:
    for level, is_limit, lines in found:
        for line in lines:
            axes.plot(*line.T, color='r' if is_limit else '0.15', linewidth=2 if is_limit else 0.6)
        axes.text(*lines[0][len(lines[0]) // 2], f'{level:.12g}', fontsize=7, ha='center',
                  va='center', bbox={'color': 'white', 'pad': 0.5})


def _draw_trails(axes: Any, replay: Replay, key: dict[str, str]) -> None:
    for index, track in enumerate(replay.tracks):
        rows = track.trail(replay.patches.sight)
        axes.plot(*_with_gaps(rows[:, 1:3], rows[:, 3] > 0), color=ROBOTS[index % len(ROBOTS)],
                  linewidth=1)
    axes.legend(handles=[Patch(color=np.divide(LOOKS[name].colour, 255), label=words)
                         for name, words in key.items()], fontsize=8, ncol=2, frameon=False,
                loc='upper center', bbox_to_anchor=(0.5, -0.16))


def _draw_marks(axes: Any, replay: Replay, truth: bool) -> None:
    if truth:
        points = list(filter(None, [true_peak(replay)]))
        marker = 'X'
    elif replay.search.steers_by_best:
        points = [replay.best.point] if replay.best else []
        marker = '*'
    else:
        points = [spot.point for spot in replay.claim.hotspots]
        marker = 'D'
    axes.plot(*np.reshape(points, (-1, 2)).T, marker=marker, **_MARK)
    axes.plot(*np.reshape([each.point for each in replay.claim.exceedances], (-1, 2)).T,
              '^', color='black', markeredgecolor='white')
    for source in replay.claim.sources:
        axes.add_patch(Circle(source.point, source.radius, fill=False, color='m', lw=2))
    axes.plot(*_lines(airflow_arrows(replay.posterior)), color=AIRFLOW, linewidth=0.6)


def _draw_readings(axes: Any, replay: Replay, story: Story) -> None:
    timed = replay.main.log.timed
    axes.set(xlabel='minutes; interruptions are shaded, and readings that were set aside are rings'
             if timed else 'row',
             ylabel=_plain(story.label))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: story.number(value)))
    if replay.settings.threshold is not None:
        axes.axhline(replay.settings.threshold, color='black', linestyle='--', linewidth=0.8)
    for index, track in enumerate(replay.tracks):
        rows = track.series()
        points = np.c_[rows['time'] / 60 if timed else rows['time'] + 1, rows['value']]
        doubted = rows['doubted']
        breaks = np.diff(rows['stretch'], prepend=0) + np.r_[0, doubted[:-1]][:len(rows)] > 0
        axes.plot(*_with_gaps(points[doubted == 0], breaks[doubted == 0]), linewidth=0.8,
                  color=LINES[index % len(LINES)])
        axes.plot(*points[doubted > 0].T, 'o', color='0.4', markersize=3, markerfacecolor='none')
        for start, end, *_ in track.interruptions() if timed else ():
            axes.axvspan(start / 60, end / 60, color='0.8')


def _write_notes(axes: Any, replay: Replay, story: Story, floor: FloorStatus, files: str) -> None:
    certainty = story.certainty()
    areas = {words.partition(':')[0]: area_in_words(area) for words, area in floor.areas().items()}
    lines = [', '.join(f'{name}: {text}' for name, text in particulars(replay, files).items()),
             *(words for _, words in story.remarks()[:4]), *(certainty[1:] if certainty else ()),
             story.extreme(),
             *(f'{name}: within {radius} m of {at}, {strength} at 1 m'
               for name, at, radius, strength, _ in story.sources()),
             *(f'{name}: {story.place(spot)}, {story.of_spot(spot)}'
               for name, spot, _ in story.spots()[:4]),
             *('{} (triangle): {}, {}. {}'.format(*row) for row in story.exceedances()[:3]),
             *(f'{name}: {text}' for name, text in (areas | story.facts()).items()),
             f'Interruptions: {sum(len(track.interruptions()) for track in replay.tracks)}']
    axes.axis('off')
    axes.text(0, 1, _plain('\n'.join(textwrap.fill(str(line), 72) for line in lines)), va='top',
              fontsize=8.5, linespacing=1.35).set_in_layout(False)


def write_gif(replay: Replay, path: Path, stages: Iterable[tuple[float, Replay]]) -> None:
    """`stages` is `replay.stages(FRAMES)`, perhaps behind a progress bar."""
    floor = FloorStatus(replay)
    scale = Story(replay).scale
    truth = replay.truth
    plan = floor.plan
    panels = 1 if truth is None else 2
    width = 4.6 if panels == 2 else 6.4
    figure = Figure((width * panels, width * aspect(plan.frame) + 0.35), dpi=100)
    canvas = FigureCanvasAgg(figure)
    figure.subplots_adjust(0.005, 0.005, 0.995, 1 - 0.35 / figure.get_figheight(), 0.02)
    all_axes = figure.subplots(1, panels, squeeze=False)[0]
    images = [show(axes, plan.frame, plan.picture(plan.looks(), truth, scale))
              for axes in all_axes]
    for axes in all_axes:
        axes.axis('off')
    all_axes[0].set_title('True field, hidden from the robot', fontsize=11)
    belief = all_axes[-1]
    trails = [track.trail(replay.patches.sight) for track in replay.tracks]
    lines = [belief.plot([], [], color=ROBOTS[index % len(ROBOTS)], linewidth=1.3, marker='o',
                         markeredgecolor='white', markersize=8, markevery=[-1])[0]
             for index in range(len(trails))]
    star, = belief.plot([], [], marker='*', **_MARK)
    arrows, = belief.plot([], [], color=AIRFLOW, linewidth=0.7)
    frames: list[Any] = []
    for time, moment in stages:
        for line, trail in zip(lines, trails, strict=True):
            past = trail[:max(1, trail[:, 0].searchsorted(time, 'right'))]
            line.set_data(*_with_gaps(past[:, 1:3], past[:, 3] > 0))
        if replay.settings.source_kind and not replay.settings.sweeps:
            posterior = moment.posterior
            images[-1].set_data(plan.tinted(posterior))
            arrows.set_data(*_lines(airflow_arrows(moment.posterior)))
            places = [each.where.place for each in (posterior.found if posterior else ())]
        else:
            looks = plan.looks(known=floor.known_at(moment))
            best = moment.best
            spots: list[Any] = ([best] if best and replay.settings.threshold is None
                                else moment.claim.hotspots)
            images[-1].set_data(plan.picture(looks, moment.field().values, scale))
            places = [spot.point for spot in spots]
        star.set_data(*np.reshape(places, (-1, 2)).T)
        belief.set_title(f'What it believes after {clock(time)}', fontsize=11)
        canvas.draw()
        frames.append(Image.fromarray(np.array(canvas.buffer_rgba())).convert('RGB'))
    # All frames have one palette, so that only their changes are stored.
    palette = Image.fromarray(np.vstack(frames[::-1][::len(frames) // 4 or 1])).quantize(128)
    first, *rest = (frame.quantize(palette=palette, dither=0) for frame in frames)
    first.save(path, 'GIF', save_all=True, append_images=rest, loop=0,
               duration=[_FRAME_MS] * len(rest) + [_LAST_FRAME_MS] if rest else _LAST_FRAME_MS)
