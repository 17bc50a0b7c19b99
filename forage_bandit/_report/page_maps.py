"""The page's maps, at each stage of the replay."""

from html import escape
from typing import Any

import numpy as np

from .drawings import ROBOTS, FloorView, path, png, thinned
from .floor import colour_scale
from .plan import COLOURS, LOOKS, Plan, names_in, swatch
from .replay import Replay
from .story import Story, true_peak

_MOST_STAGES, _MOST_VALUES = 30, 200_000


class PageMaps:
    def __init__(self, replay: Replay, story: Story, plan: Plan) -> None:
        self._replay, self._story, self._plan = replay, story, plan
        self._view = FloorView(plan.frame)
        self._trails = [rows[thinned(rows[:, 3] > 0)] for rows in (
            track.trail(replay.patches.sight) for track in replay.tracks)]
        count = min(_MOST_STAGES, _MOST_VALUES // replay.patches.count, len(replay.main.pulls))
        self._stages = [self._stage(time) for time in replay.stages(max(1, count))]
        self._decisions = plan.decisions()

    def _stage(self, time: float) -> dict[str, Any]:
        replay, plan, view = self._replay, self._plan, self._view
        (means, deviations), coverage = replay.estimates(), plan.coverage(time)
        kinds, best = plan.kinds(coverage, time), replay.best_at(time)
        marks = [view.mark('spot', (spot.x, spot.y), str(number))
                 for number, spot in enumerate(replay.spots_at(time), 1)]
        if replay.settings.threshold is None:
            marks[:1] = [view.mark('best', (best.x, best.y))] if best else []
        if time >= replay.end:
            marks += [view.mark('undecided', (spot.x, spot.y))
                      for spot in replay.findings.undecided]
        return {'time': time, 'marks': ''.join(marks), 'kinds': coverage.tolist(),
                'means': self._numbers(means), 'deviations': self._numbers(2 * deviations),
                'estimate': png(plan.picture(kinds, means, self._story.scale)),
                'coverage': png(plan.picture(kinds))}

    def _numbers(self, values: np.ndarray) -> list[str]:
        return [self._story.number(value) if np.isfinite(value) else ''
                for value in values.tolist()]

    def data(self) -> dict[str, Any]:
        """`pixels` is in runs of a value and a length. A value is a patch, or -1 less a look."""
        plan, frame = self._plan, self._plan.frame
        kinds = plan.all_read()
        pixels = np.where(kinds == list(LOOKS).index('read'), plan.raster.patch, -1 - kinds).ravel()
        starts = np.flatnonzero(np.diff(pixels, prepend=np.iinfo(np.int32).min))
        runs, best = np.c_[pixels[starts], np.diff(starts, append=len(pixels))], self._replay.best
        return {'stages': self._stages, 'unit': self._story.unit, 'shape': frame.data.shape,
                'origin': frame.origin, 'resolution': frame.resolution,
                'pixels': runs.ravel().tolist(),
                'looks': [look.name for look in LOOKS.values()],
                'decisions': None if self._decisions is None else self._decisions.tolist(),
                'trails': [rows.round(2).tolist() for rows in self._trails],
                'step': self._replay.settings.patch_size / 2,
                'start': (best.x, best.y) if best else self._replay.patches.waypoint(0)}

    def html(self) -> str:
        replay, plan, story, last = self._replay, self._plan, self._story, self._stages[-1]
        kinds = plan.kinds(np.array(last['kinds']), replay.end)
        marks = f'<g class="marks">{last["marks"]}</g>'
        figures = [
            self._figure('estimate', f'Estimated {story.label}', last['estimate'], marks,
                         self._ramp()
                         + '<p class="legend">White dots: not read, only estimated.</p>'),
            self._figure('coverage', 'Where it went and read', last['coverage'],
                         self._robots() + marks, self._legend(kinds))]
        if self._decisions is not None:
            kinds = plan.kinds(self._decisions, replay.end)
            figures.insert(0, self._figure('decisions', 'What was decided, at the end',
                                           png(plan.picture(kinds)), last['marks'],
                                           self._legend(kinds)))
        if (sources := plan.sources()) is not None:
            circles = ''.join(self._view.circle((each.x, each.y), each.radius, f'S{number}')
                              for number, each in enumerate(replay.findings.sources, 1))
            arrows = self._view.arrows(replay.sources.arrows())
            figures.insert(0, self._figure(
                'sources', 'Where the sources may be, at the end', png(sources), arrows + circles,
                '<p class="legend">The deeper the pink, the likelier. Each circle holds its source '
                'with a chance of 95%.' + ' The arrows show the airflow.' * bool(arrows) + '</p>'))
        if replay.truth is not None:
            peak = true_peak(replay)
            figures.append(self._figure(
                'truth', 'The true field, which only a simulation knows',
                png(plan.picture(plan.all_read(), replay.truth, story.scale)),
                self._view.mark('true', peak) if peak else '', self._ramp()))
        names = ''.join(f'<span><b style="color: {ROBOTS[index % len(ROBOTS)]}">●</b> '
                        f'{escape(track.name or "The robot")}</span>'
                        for index, track in enumerate(replay.tracks))
        return (f'<div class="row">{"".join(figures)}</div><p class="legend" id="marks">'
                '<span>○ Best spot</span><span>◇ Hot spot or lesser peak</span>'
                '<span>□ Undecided</span>'
                + '<span>✕ True peak</span>' * (replay.truth is not None) + f'{names}</p>')

    def _figure(self, name: str, title: str, image: str, inside: str, legend: str) -> str:
        return (f'<figure><figcaption>{escape(title)}</figcaption>'
                f'{self._view.svg(name, title, image, inside)}{legend}</figure>')

    def _robots(self) -> str:
        return ''.join(
            f'<g color="{ROBOTS[index % len(ROBOTS)]}"><path class="trail" '
            f'd="{path(rows[:, 1:3] * (1, -1), rows[:, 3] > 0)}"/><circle class="robot" '
            f'r="{0.6 * self._view.unit}" cx="{rows[-1, 1]:.2f}" cy="{-rows[-1, 2]:.2f}"/></g>'
            for index, rows in enumerate(self._trails))

    def _ramp(self) -> str:
        story, (low, high) = self._story, self._story.scale
        ramp = colour_scale(COLOURS, 0, 1).to_rgba(np.linspace(0, 1, 64)[None], bytes=True)
        return (f'<div class="ramp">{story.number(low)}<img alt="" src="{png(ramp)}">'
                f'{escape(story.reading(high))}</div>')

    def _legend(self, kinds: np.ndarray) -> str:
        return '<p class="legend">' + ''.join(
            f'<span><img alt="" src="{png(swatch(name))}"> {LOOKS[name].name}</span>'
            for name in names_in(kinds)) + '</p>'
