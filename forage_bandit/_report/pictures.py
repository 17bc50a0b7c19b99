"""A run as one picture, or as an animation."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from .floor import TRAIL, aspect, colour_scale, painted, show
from .replay import COLOURS, Replay, clock, value_range

FRAMES = 70
_FRAME_MS, _LAST_FRAME_MS = 130, 2500
_STAR = {'marker': '*', 'markersize': 15, 'color': 'white', 'markeredgecolor': 'black'}


def write_png(replay: Replay, path: Path) -> None:
    layers, frame = replay.layers(), replay.raster.frame
    height = 4.4 * aspect(frame) + 0.7
    figure = Figure((5.4 * len(layers), height + 3.4), constrained_layout=True)
    cells = figure.add_gridspec(2, len(layers), height_ratios=[height, 2.6])
    for column, (title, values, colours) in enumerate(layers):
        axes = figure.add_subplot(cells[0, column], title=title, xlabel='x (m)', ylabel='y (m)')
        scale = colour_scale(colours, *value_range(values))
        show(axes, frame, painted(replay.raster, values, scale))
        figure.colorbar(scale, ax=axes, shrink=0.8)
        if not column:
            axes.plot(*replay.trail.T, color=TRAIL, linewidth=1)
        if replay.best:
            axes.plot(replay.best.x, replay.best.y, **_STAR)
    series = [('Reading', replay.values), ('Regret', replay.regret)][:len(layers) - 1]
    for column, (title, line) in enumerate(series):
        figure.add_subplot(cells[1, column], title=title, xlabel='minutes').plot(
            replay.times / 60, line, linewidth=0.8)
    notes = figure.add_subplot(cells[1, -1])
    notes.axis('off')
    facts = replay.facts() | {'Faults': str(len(replay.faults))}
    notes.text(-0.05, 1, '\n'.join(f'{name}: {text}' for name, text in facts.items()), va='top',
               linespacing=1.7, fontsize=9.5)
    figure.savefig(path, dpi=110, format='png')


def write_gif(replay: Replay, path: Path, stages: Iterable[int]) -> None:
    """`stages` is `replay.stages(FRAMES)`, perhaps behind a progress bar."""
    raster, truth = replay.raster, replay.truth
    panels = 1 if truth is None else 2
    width = 4.6 if panels == 2 else 6.4
    figure = Figure((width * panels, width * aspect(raster.frame) + 0.35), dpi=100)
    canvas = FigureCanvasAgg(figure)
    figure.subplots_adjust(0.005, 0.005, 0.995, 1 - 0.35 / figure.get_figheight(), 0.02)
    all_axes = figure.subplots(1, panels, squeeze=False)[0]
    scale = colour_scale(COLOURS, *value_range(replay.layers()[0][1] if truth is None else truth))
    shown = np.zeros(replay.search.patches.count) if truth is None else truth
    images = [show(axes, raster.frame, painted(raster, shown, scale)) for axes in all_axes]
    for axes in all_axes:
        axes.axis('off')
    all_axes[0].set_title('True field, hidden from the robot', fontsize=11)
    belief = all_axes[-1]
    trail, = belief.plot([], [], color=TRAIL, linewidth=1.3)
    star, = belief.plot([], [], **_STAR)
    robots = [axes.plot([], [], 'o', color=TRAIL, markeredgecolor='white', markersize=8)[0]
              for axes in all_axes]
    frames: list[Any] = []
    for pulls in stages:
        images[-1].set_data(painted(raster, replay.estimates()[0], scale))
        trail.set_data(*replay.trail[:pulls].T)
        for robot in robots:
            robot.set_data(*replay.trail[pulls - 1:pulls].T)
        if best := replay.best_spot():
            star.set_data([best.x], [best.y])
        belief.set_title(f'What it believes after {clock(replay.times[pulls - 1])}', fontsize=11)
        canvas.draw()
        frames.append(Image.fromarray(np.array(canvas.buffer_rgba())).convert('RGB'))
    palette = frames[-1].quantize(128)  # one for all frames, so that only changes are stored
    first, *rest = (frame.quantize(palette=palette, dither=0) for frame in frames)
    first.save(path, 'GIF', save_all=True, append_images=rest, loop=0,
               duration=[_FRAME_MS] * len(rest) + [_LAST_FRAME_MS] if rest else _LAST_FRAME_MS)
