"""What the page's map needs beside its layers: their SVG, and the data for the script."""

import base64
import io
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

from .._checks import Point
from .._maps.grid import to_world
from .._mission.events import Claim
from .floor import corners
from .layers import ROBOTS, Layers
from .marks import OF_A_PATCH, Mark, Placed, placed, rings
from .plan import CODE, Plan
from .replay import Replay
from .story import Story
from .track import best_in, is_a_claim, names_a_best, told

_MOST_STAGES = 30
_MOST_VALUES = 150_000
_MOST_MOMENTS = 400  # At which the places are drawn anew. A long patrol has many more.


def png(picture: Image.Image) -> str:
    content = io.BytesIO()
    picture.save(content, 'PNG')
    return 'data:image/png;base64,' + base64.b64encode(content.getvalue()).decode()


def path(points: np.ndarray) -> str:
    """A row of nan parts two pieces. A piece of one point is a dot."""
    gaps = np.isnan(points[:, 0])
    return ''.join(f'M{x:.1f} {y:.1f}h0' if first else f'L{x:.1f} {y:.1f}' for (x, y), first
                   in zip(points[~gaps].tolist(), np.r_[True, gaps[:-1]][~gaps], strict=True))


class Sheet:
    """The map's drawing is in the plan's pixels, from its top left. Marks and letters are placed
    over that by per cents, so that they keep their size on a phone, on paper and under zoom."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.rows, self.columns = plan.frame.data.shape
        low, high = corners(plan.frame)
        self.corner = np.array([low[0], high[1]])
        self.size = high - low

    def pixels(self, points: Any) -> np.ndarray:
        return (np.asarray(points) - self.corner) * (1, -1) / self.plan.frame.resolution

    def path(self, points: np.ndarray) -> str:
        return path(self.pixels(points))

    def at(self, point: Point) -> dict[str, str]:
        x, y = self.pixels(point) / (self.columns, self.rows)
        return {'x': f'{x:.3%}', 'y': f'{y:.3%}'}

    def walls(self) -> str:
        return _walls(self.plan)


@lru_cache(maxsize=1)
def _walls(plan: Plan) -> str:
    """As lines, they stay in sight however small a large building is drawn."""
    padded = np.pad(plan.part[::-1] == plan.count + CODE['wall'], 1)
    strokes = []
    for across, form in ((padded, 'M{start} {line}h{length}'),
                         (padded.T, 'M{line} {start}v{length}')):
        lines, ends = np.nonzero(np.diff(across[1:] != across[:-1], axis=1))
        strokes += [form.format(line=line, start=start, length=end - start) for line, start, end
                    in np.column_stack([lines[::2], ends[::2], ends[1::2]]).tolist()]
    return ''.join(strokes)


@lru_cache(maxsize=1)
def _runs(plan: Plan) -> list[int]:
    """The part of each pixel, from the top left, in pairs of a part and a length."""
    parts = plan.part[::-1].ravel()
    starts = np.flatnonzero(np.diff(parts, prepend=-1))
    return np.column_stack([parts[starts], np.diff(starts, append=len(parts))]).ravel().tolist()


def script_data(story: Story, layers: Layers, sheet: Sheet, replayed: bool,
                draw: Callable[[list, list[Placed]], str]) -> dict[str, Any]:
    """Without `replayed` there is only the last stage. `draw` gives the SVG of some marks."""
    replay = story.replay
    plan = layers.plan
    # One robot's log says at each moment what it claimed. Other claims come with the stages.
    logged = not (replay.pooled or replay.is_recording or 'source_kind' in replay.main.log.added)
    moments = _logged_marks(story) if logged and replayed else []
    # Each stage of a recording judges its readings again.
    work = replay.patches.count + (replay.main.readings if replay.is_recording else 0)
    count = min(_MOST_STAGES, _MOST_VALUES // work, replay.main.pulls) if replayed else 0
    count //= 1 if logged else len(replay.channels)  # Each stage's claim maps them all.
    stages = []
    for time, moment in replay.stages(count):
        stages.append(_stage(story, layers, moment) | {'time': time})
        if not (logged or moment is replay):
            moments.append((time, story.marks_of(moment.claim, moment.best)))
    earth = replay.main.log.earth
    rows, columns = np.multiply([(1, 0), (1, 1), (0, 0), (0, 1)], plan.frame.data.shape).T - 0.5
    longitudes, latitudes = earth.to_degrees(*to_world(plan.frame, rows, columns)) if earth else (
        rows, columns)
    return {
        'stages': stages, 'end': replay.end, 'timed': replay.main.log.timed,
        'marks': [(time, str(draw(rings(marks), placed(marks, plan.frame))))
                  for time, marks in moments],
        'places': [{'point': list(place.mark.point), 'channel': place.channel,
                    'patch': replay.patches.locate(place.mark.point)
                    if place.mark.kind in OF_A_PATCH else None,
                    'words': f'{place.mark.name}: {place.level}'} for place in story.places],
        'channels': {channel: _readings(story, replay, channel) for channel in replay.channels[1:]
                     if replay.patches.count * len(replay.channels) <= _MOST_VALUES},
        'shape': plan.frame.data.shape, 'parts': _runs(plan), 'patches': plan.count,
        'looks': [look.name for look in layers.floor.looks.values()],
        'corner': sheet.corner.tolist(), 'size': sheet.size.tolist(),
        'step': replay.settings.patch_size / 2, 'colours': [colour for colour, _ in ROBOTS],
        'trails': [np.column_stack([each[:, 0], sheet.pixels(each[:, 1:3]), each[:, 3]]
                                   ).round(1).tolist() for each in layers.trails],
        'start': list(story.places[0].mark.point) if story.places else replay.patches.waypoint(0),
        # The page interpolates between the degrees of the corners.
        'earth': earth and [np.unwrap(longitudes, period=360).tolist(), latitudes.tolist()]}


def _logged_marks(story: Story) -> list[tuple[float, list[Mark]]]:
    track = story.replay.main
    moments: list[tuple[float, list[Mark]]] = [(0.0, [])]
    best = None
    claim = Claim()
    for record in track.log.records:
        if is_a_claim(record) or names_a_best(record):
            best = best_in(record) if names_a_best(record) else best
            claim = told(record) if is_a_claim(record) else claim
            if (marks := story.marks_of(claim, best)) != moments[-1][1]:
                moments.append((track.time_of(record), marks))
    return moments[::1 + len(moments) // _MOST_MOMENTS]


def _readings(story: Story, moment: Replay, channel: str) -> list[str]:
    field = moment.field(channel)
    return [story.phrasings[channel].interval(*row) if np.isfinite(row).all() else ''
            for row in np.column_stack([field.values, field.lows, field.highs]).tolist()]


def _stage(story: Story, layers: Layers, moment: Replay) -> dict[str, Any]:
    """The page itself holds the pictures of the last one."""
    floor = layers.floor
    shown = [] if moment is story.replay else layers.at(moment)
    stage = {'pictures': {layer.name: png(layer.picture) for layer in shown},
             'read': floor.coverage(moment).tolist(), 'decided': floor.decided(moment).tolist(),
             'grown': floor.unmapped_at(moment) is None, 'readings': _readings(story, moment, '')}
    if layers.has_limits:
        stage['limits'] = [story.words.as_reading(each) if np.isfinite(each) else ''
                           for each in moment.limits.tolist()]
    return stage
