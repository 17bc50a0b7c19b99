"""Where a person can stand nearest to a source, and what the sensor would read there."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._checks import Point
from .._maps.grid import cell_at, to_world
from .._mission.arrays import distances
from .._mission.events import Source
from .._mission.kriging.field_map import INTERVAL
from .replay import Replay

_ARMS_LENGTH = 0.5  # Metres. Nobody stands nearer than this to a source on the open floor.
_AS_NEAR = 0.05  # Metres.
_MOST_COMPARED = 100
_MOST_CELLS = 1_000_000
_ON_THE_MAP = 'to the right on the map', 'up the map', 'to the left on the map', 'down the map'
_ON_THE_EARTH = ('east', 'north-east', 'north', 'north-west', 'west', 'south-west', 'south',
                 'south-east')


class Standpoint(NamedTuple):
    point: Point
    way: str  # From here to the source, in words.
    cover: str  # What the source lies in or behind, in words, if it is not on the open floor.
    reading: tuple[float, float, float] | None  # With the ends of its 95% interval.


def stands_of(replay: Replay) -> list[Standpoint]:
    """One for each source. A person is taken to fit wherever the robot does."""
    if not replay.claim.sources:
        return []
    cells = replay.patches.cells
    stride = math.ceil(math.sqrt(cells.grid.data.size / _MOST_CELLS))
    rows, columns = np.nonzero(cells.raster(stride) >= 0)
    points = np.r_[np.column_stack(to_world(cells.grid, stride * rows, stride * columns)),
                   replay.patches.waypoints]
    return [_stand(replay, points, source) for source in replay.claim.sources]


def _stand(replay: Replay, points: np.ndarray, source: Source) -> Standpoint:
    """Of the places that are as good as equally near, it is the one that would read highest. The
    windward side of a leak must not stand for all."""
    metres = distances(points, source.point)
    cover = _cover(replay, points[metres.argmin()], source)
    metres = np.where(metres < _ARMS_LENGTH, metres.max() + 1, metres)
    nearest = np.argsort(metres)[:_MOST_COMPARED]
    points = points[nearest[metres[nearest] <= metres.min() + _AS_NEAR]]
    rewards = _expected(replay, source, points)
    chosen = 0 if rewards is None else rewards[0].argmax()
    x, y = points[chosen].tolist()
    ways = _ON_THE_EARTH if replay.main.log.earth else _ON_THE_MAP
    turn = math.atan2(source.y - y, source.x - x) / math.tau
    way = f'{math.dist((x, y), source.point):,.1f} m {ways[round(turn * len(ways)) % len(ways)]}'
    if rewards is None:
        return Standpoint((x, y), way, cover, None)
    value, *ends = (replay.settings.sign * rewards[:, chosen]).tolist()
    return Standpoint((x, y), way, cover, (value, min(ends), max(ends)))


def _cover(replay: Replay, nearest: np.ndarray, source: Source) -> str:
    cells = replay.patches.cells
    steps = 2 + int(math.dist(nearest, source.point) / cells.grid.resolution)
    line = [cell_at(cells.grid, x, y) for x, y in np.linspace(nearest, source.point,
                                                              min(2 * steps, 2000)).tolist()]
    solid = [cell is not None and cells.grid.data[cell] >= cells.threshold for cell in line]
    if any(solid):
        return 'inside a wall or an obstacle' if solid[-1] else 'behind a wall or an obstacle'
    if line[-1] is not None and cells.free[line[-1]]:
        return ''
    return 'off the map' if replay.main.log.mapped else 'beyond the ground that was read'


def _expected(replay: Replay, source: Source, points: np.ndarray) -> np.ndarray | None:
    """Rows of the rewards and of the ends of their intervals, by the physics of the source.

    It is None if the logged readings do not show that source.
    """
    posterior = replay.posterior
    shown = [each for each in (posterior.named if posterior else ())
             if math.dist(each.where.place, source.point) <= each.where.radius + source.radius]
    if not (posterior and shown):
        return None
    forecast = posterior.forecast(
        min(shown, key=lambda each: math.dist(each.where.place, source.point)), points)
    spread = INTERVAL * np.sqrt(forecast.variances)
    return np.array([replace(forecast, levels=forecast.levels + side * spread).rewards(share)
                     for side, share in ((0, 0.5), (-1, 0.025), (1, 0.975))])
