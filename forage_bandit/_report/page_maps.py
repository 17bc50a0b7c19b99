"""The page's maps, with their keys, and the same at each stage of the replay."""

from functools import lru_cache
from html import escape
from typing import Any

import numpy as np

from .._maps.earth import Projection
from .._maps.grid import Grid, to_world
from .._mission.events import BestSpot, Claim
from .._source_shapes import airflow_arrows
from .contours import contours
from .drawings import ROBOTS, FloorView, outline, path, png, shape
from .floor_status import FloorStatus
from .plan import LOOKS, Plan, names_in, readings_scale, swatch
from .replay import Replay
from .story import Story, true_peak, value_range
from .track import best_in, is_a_claim, names_a_best, told

_MOST_STAGES = 30
_MOST_VALUES = 150_000


class PageMaps:
    """Without `replayed` there is only the last stage."""

    def __init__(self, replay: Replay, story: Story, floor: FloorStatus, replayed: bool) -> None:
        self._replay = replay
        self._story = story
        self._floor = floor
        self._plan = floor.plan
        self._view = FloorView(floor.plan.frame)
        self._trails = [track.trail(replay.patches.sight) for track in replay.tracks]
        # One robot's log says at each moment what it claimed. Other claims come with the stages.
        logged = replayed and not (replay.pooled or replay.is_recording)
        self._marks: list[tuple[float, str]] = self._logged_marks() if logged else []
        self._has_limits = replay.search.names_the_best and 'decision' in replay.main.latest
        self._stages = []
        # Each stage of a recording judges its readings again.
        work = replay.patches.count + (replay.main.readings if replay.is_recording else 0)
        count = min(_MOST_STAGES, _MOST_VALUES // work, replay.main.pulls)
        count //= 1 if logged else len(replay.channels)  # Each stage's claim maps them all.
        for time, moment in replay.stages(count if replayed else 0):
            self._stages.append(self._stage(time, moment))
            if moment is replay or not logged:
                self._marks.append((time, self._marked(moment.best, moment.claim)))

    def _logged_marks(self) -> list[tuple[float, str]]:
        track = self._replay.main
        marks = [(0.0, '')]
        best = None
        found = Claim()
        for record in track.log.records:
            claims = is_a_claim(record)
            if claims or names_a_best(record):
                best = best_in(record) if names_a_best(record) else best
                found = told(record) if claims else found
                if (marked := self._marked(best, found)) != marks[-1][1]:
                    marks.append((track.time_of(record), marked))
        return marks

    def _marked(self, best: BestSpot | None, found: Claim) -> str:
        mark = self._view.mark
        marks = [mark('spot', spot.point, str(number))
                 for number, spot in enumerate(found.hotspots, 1)]
        if self._replay.settings.threshold is None and not self._replay.settings.maps:
            marks[:1] = [mark('best', best.point)] if best else []
        marks += [mark('undecided', spot.point) for spot in found.undecided]
        marks += [mark('refuted' if each.state == 'refuted' else 'exceedance', each.point,
                       f'E{number}')
                  for number, each in enumerate([*found.exceedances, *found.refuted], 1)]
        marks += [mark('change', each.point, f'C{number}')
                  for number, each in enumerate(found.changes, 1)]
        return ''.join(marks)

    def _stage(self, time: float, moment: Replay) -> dict[str, Any]:
        plan = self._plan
        story = self._story
        coverage = self._floor.coverage(moment)
        known = self._floor.known_at(moment)
        looks = plan.looks(coverage, known)
        field = moment.field()
        readings = [story.interval(*row) if np.isfinite(row).all() else ''
                    for row in np.column_stack([field.values, field.lows, field.highs]).tolist()]
        stage = {'time': time, 'looks': coverage.tolist(), 'grown': known is None,
                 'readings': self._as_listed(readings) if moment is self._replay else readings,
                 'estimate': png(plan.picture(looks, field.values, story.scale)),
                 'coverage': png(plan.picture(looks))}
        if self._has_limits:
            limits = moment.limits()
            stage['limits'] = png(plan.picture(looks, limits, story.scale))
            stage['limit'] = [story.reading(each) if np.isfinite(each) else '' for each in limits]
        return stage

    def _as_listed(self, readings: list[str]) -> list[str]:
        """A place that the page lists has the same numbers under the pointer."""
        replay = self._replay
        story = self._story
        listed: list[tuple[str, Any]] = [(name, spot) for name, spot, _ in story.spots()]
        if replay.best and replay.search.names_the_best:
            listed.insert(0, ('Best spot', replay.best))
        for name, spot in reversed(listed):
            if (patch := replay.patches.locate(spot.point)) is not None:
                readings[patch] = f'{name}: {story.of_spot(spot)}'
        return readings

    def data(self) -> dict[str, Any]:
        replay = self._replay
        view = self._view
        frame = self._plan.frame
        start = replay.best
        earth = replay.main.log.earth
        return {
            'stages': self._stages, 'marks': self._marks, 'shape': frame.data.shape,
            'origin': frame.origin, 'resolution': frame.resolution, 'pixels': _runs(self._plan),
            'corner': view.corner.tolist(), 'size': view.size.tolist(), 'colours': ROBOTS,
            'looks': [self._floor.names[name] for name in LOOKS],
            'decided': self._floor.decided.tolist(), 'step': replay.settings.patch_size / 2,
            'trails': [np.column_stack([rows[:, 0], view.drawn(rows[:, 1:3]), rows[:, 3]]
                                       ).round(2).tolist() for rows in self._trails],
            'start': start.point if start else replay.patches.waypoint(0),
            'earth': earth and _corners_in_degrees(earth, frame)}

    def html(self) -> str:
        replay = self._replay
        plan = self._plan
        story = self._story
        last = self._stages[-1]
        marks = self._marks[-1][1]
        read = plan.looks(np.array(last['looks']))
        moving = f'<g class="marks">{marks}</g>'
        decided = plan.looks(self._floor.decided)
        lines, labels, key = self._contours('')
        lines += ''.join(self._view.circle(each.point, each.radius)
                         for each in replay.claim.changes)
        figures = [
            self._figure('estimate', f'Estimated {story.label}', last['estimate'], lines,
                         labels + moving,
                         f'{self._ramp()}{key}<li>White dots: not read, only estimated</li>'
                         + self._key([name for name in names_in(read)
                                      if name not in ('read', 'unread')])),
            self._uncertainty('', 0),
            self._figure('coverage', f'Where {story.reader} went and read', last['coverage'],
                         self._lines(), moving, self._key(names_in(read)) + self._robots())]
        figures.insert(0 if replay.settings.sweeps else 3, self._figure(
            'decisions', 'What was decided, at the end', png(plan.picture(decided)), '', marks,
            self._key(names_in(decided))))
        if self._has_limits:
            figures.append(self._figure(
                'limits', 'The credible limits, by which the policy chose where to go',
                last['limits'], '', moving, self._ramp()))
        if replay.claim.sources or len(airflow_arrows(replay.posterior)):
            figures.insert(0, self._sources())
        if replay.truth is not None:
            peak = true_peak(replay)
            figures.append(self._figure(
                'truth', 'The true field, which only a simulation knows',
                png(plan.picture(plan.looks(), replay.truth, story.scale)), '',
                self._view.mark('true', peak) if peak else '', self._ramp()))
        if (strongest := replay.strongest()) is not None:
            figures.append(self._strongest(strongest))
        for number, channel in enumerate(replay.channels[1:], 1):
            figures += [self._estimate(channel, number), self._uncertainty(channel, number)]
        return (f'<svg width="0" height="0" aria-hidden="true"><defs><path id="walls" '
                f'd="{_walls(plan)}"/></defs></svg><div class="maps">{"".join(figures)}</div>')

    def _contours(self, channel: str) -> tuple[str, str, str]:
        """The lines, their labels and their key."""
        settings = self._replay.settings_of(channel)
        found = contours(self._plan, self._replay.field(channel).values, settings.patch_size,
                         settings.threshold)
        key = '<li>The red line is the limit</li>' if any(each.is_limit for each in found) else ''
        return *self._view.contours(found), key

    def _estimate(self, channel: str, number: int) -> str:
        return self._layer(f'estimate{number}', f'Estimated {self._story.label_of(channel)}',
                           self._replay.field(channel).values, *self._contours(channel))

    def _uncertainty(self, channel: str, number: int) -> str:
        field = self._replay.field(channel)
        return self._layer(f'uncertainty{number or ""}', 'Uncertainty of '
                           f'{self._story.label_of(channel)}, as half of the 95% interval',
                           (field.highs - field.lows) / 2)

    def _layer(self, name: str, title: str, values: np.ndarray, lines: str = '', labels: str = '',
               key: str = '') -> str:
        scale = value_range(values)
        return self._figure(name, title, png(self._plan.picture(self._plan.looks(), values, scale)),
                            lines, labels, _ramp(*(f'{end:.4g}' for end in scale)) + key)

    def _strongest(self, strongest: np.ndarray) -> str:
        names, indices = np.unique(strongest, return_inverse=True)
        scale = 0, max(len(names) - 1, 1)
        colours = readings_scale(*scale).to_rgba(np.arange(len(names)), bytes=True)
        key = ''.join(f'<li><img alt="" src="{png(np.tile(colour, (18, 18, 1)))}">{escape(name)}'
                      '</li>' for name, colour in zip(names.tolist(), colours, strict=True))
        return self._figure('strongest', 'The address that is strongest at each place',
                            png(self._plan.picture(self._plan.looks(), indices, scale)), '', '',
                            key)

    def _sources(self) -> str:
        replay = self._replay
        view = self._view
        sources = replay.claim.sources
        arrows = view.arrows(airflow_arrows(replay.posterior))
        return self._figure(
            'sources', 'Where the sources may be, at the end',
            png(self._plan.tinted(replay.posterior if sources else None)),
            arrows + ''.join(view.circle(each.point, each.radius) for each in sources),
            ''.join(view.mark('source', each.point, f'S{number}')
                    for number, each in enumerate(sources, 1)),
            '<li>The deeper the pink, the likelier</li>'
            + ('<li>The arrows show the airflow</li>' if arrows else ''))

    def _figure(self, name: str, title: str, image: str, to_scale: str, marks: str,
                key: str) -> str:
        story = self._story
        meanings = {
            'best': 'Best spot', 'undecided': 'Undecided place', 'true': 'True peak',
            'spot': story.plain('Hot spot') if self._replay.settings.threshold is not None
            else f'Lesser {"dip" if self._replay.settings.minimize else "peak"}',
            'exceedance': 'Exceedance', 'refuted': 'Refuted exceedance', 'change': 'Change',
            'source': 'Source; its circle holds it with a chance of 95%'}
        key += ''.join(f'<li><svg class="sign"><svg class="mark" x="50%" y="50%">{shape(kind)}'
                       f'</svg></svg>{words}</li>' for kind, words in meanings.items()
                       if f'"mark {kind}"' in marks)
        axes = 'Metres east and north' if self._replay.main.log.earth else 'x and y in metres'
        return (f'<figure class="map"><figcaption>{escape(title)}</figcaption>'
                f'{self._view.svg(name, title, image, to_scale, marks)}<ul class="key">{key}'
                f'<li>{axes}</li></ul></figure>')

    def _lines(self) -> str:
        return ''.join(f'<path class="trail" stroke="{ROBOTS[index % len(ROBOTS)]}" '
                       f'd="{path(self._view.drawn(rows[:, 1:3]), rows[:, 3] > 0)}"/>'
                       for index, rows in enumerate(self._trails))

    def _robots(self) -> str:
        return ''.join(f'<li><b style="color: {ROBOTS[index % len(ROBOTS)]}">●━</b>'
                       f'{escape(track.name or self._story.reader.capitalize())}, and its way</li>'
                       for index, track in enumerate(self._replay.tracks))

    def _ramp(self) -> str:
        low, high = self._story.scale
        return _ramp(self._story.number(low), self._story.reading(high))

    def _key(self, names: list[str]) -> str:
        return ''.join(f'<li><img alt="" src="{png(swatch(name))}">{self._floor.names[name]}</li>'
                       for name in names)


def _ramp(low: str, high: str) -> str:
    ramp = readings_scale(0, 1).to_rgba(np.linspace(0, 1, 64)[None], bytes=True)
    return (f'<li class="ramp"><img alt="" src="{png(ramp)}"><span>{low}</span> '
            f'<span>{escape(high)}</span></li>')


def _corners_in_degrees(earth: Projection, frame: Grid) -> list[list[float]]:
    """The longitudes and the latitudes of the corners, between which the page interpolates."""
    rows, columns = np.multiply([(0, 0), (0, 1), (1, 0), (1, 1)], frame.data.shape).T - 0.5
    longitudes, latitudes = earth.to_degrees(*to_world(frame, rows, columns))
    return [np.unwrap(longitudes, period=360).tolist(), latitudes.tolist()]


@lru_cache(maxsize=1)
def _runs(plan: Plan) -> list[int]:
    """The plan's pixels in pairs of a value and a length. A value is a patch, or -1 - a look."""
    pixels = np.where(plan.patch >= 0, plan.patch, -1 - plan.looks()).ravel()
    starts = np.flatnonzero(np.diff(pixels, prepend=np.iinfo(np.int32).min))
    return np.column_stack([pixels[starts], np.diff(starts, append=len(pixels))]).ravel().tolist()


@lru_cache(maxsize=1)
def _walls(plan: Plan) -> str:
    """As lines, they stay in sight however small a large building is drawn."""
    return outline(plan.walls)
