"""What a run or a recording comes to, for programs: the status as JSON, or places as GeoJSON."""

import json
import math
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from .._maps.earth import Projection
from .._mission.events import SPOT_LISTS
from .._mission.searches.areas import KINDS
from .pooling import missing_mates
from .replay import Replay
from .table import as_rows, layers
from .track import Track

_TOTALS = ('steps', 'distance', 'exposure', 'readings')
_DECIMALS = 8  # Of a degree, which is about a millimetre.
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])


def write_json(replay: Replay, path: Path) -> None:
    path.write_text(json.dumps(_status(replay), indent=2) + '\n', encoding='utf-8')


def _status(replay: Replay) -> dict[str, Any]:
    """It has the fields of a mission's status. Of several robots it has the totals, and the state
    of one that has not finished, if there is such a one."""
    status, *others = sorted(map(_of_robot, replay.tracks),
                             key=lambda each: each['state'] == 'finished')
    for other in others:
        status |= {name: status[name] + other[name] for name in _TOTALS} | {
            'duration': max(status['duration'], other['duration']),
            'dropped': dict(Counter(status['dropped']) + Counter(other['dropped']))}
    status |= {'patches': replay.patches.count, 'best': replay.best and dict(vars(replay.best)),
               **replay.claim.as_dict(), 'oldest_reading': replay.oldest_reading}
    stray = ['a reading of {2:.6g} at ({0:.1f}, {1:.1f}) stands alone or lies off the floor'.format(
        *replay.stray)] if replay.stray else []
    log = replay.main.log
    missing = missing_mates(replay.tracks) if replay.pooled else []
    status['summary'] = '; '.join([
        *stray, status['summary'],
        *(each[0].lower() + each[1:].removesuffix('.') for each in log.problems),
        *(f'the log of {name} is missing' for name in missing)])
    for _, place in _places(status) if log.earth else ():
        place['longitude'], place['latitude'] = _degrees(log.earth, [place['x'], place['y']])
    return status


def _of_robot(track: Track) -> dict[str, Any]:
    status: dict[str, Any] = {
        'state': 'finished', 'detail': '', 'chosen_by': None, 'decision': None,
        'steps': track.pulls,
        'duration': track.end if track.log.timed else 0.0, 'distance': track.distance(),
        'exposure': track.exposure if track.log.timed else 0.0, 'patches': 0, 'set_aside': 0,
        'readings': track.readings, 'dropped': {}, 'team': None,
        'channels': {name: {'readings': round(store.rows()['count'].sum()), 'dropped': {}}
                     for name, store in track.evidence.log.channels.items()},
        'inputs': dict.fromkeys(('map', 'pose', 'reward'))}
    if track.log.source != 'log':
        return status | {'dropped': track.status['dropped']}
    return status | {name: track.status[name] for name in status if name in track.status}


def _places(status: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    best = [('best', status['best'])] if status['best'] else []
    return best + [(name, place) for name in SPOT_LISTS for place in status[name]]


def _degrees(earth: Projection | None, points: Any) -> Any:
    """Longitudes and latitudes, in the shape of the points."""
    assert earth is not None
    return np.stack(earth.to_degrees(*np.moveaxis(points, -1, 0)), -1).round(_DECIMALS).tolist()


def write_geojson(replay: Replay, path: Path) -> None:
    """Each feature's `kind` is `patch`, or the field of the status that lists it."""
    earth = replay.main.log.earth
    size = replay.settings.patch_size
    status = _status(replay)
    tiles = _degrees(earth, (np.floor(replay.patches.waypoints / size)[:, None] + _SQUARE) * size)
    for tile in tiles:  # One on the date line must not go round the Earth.
        for corner in tile:
            corner[0] += 360 * round((tile[0][0] - corner[0]) / 360)
    rows = as_rows(layers(replay))
    features = [('Polygon', [tile], {'kind': 'patch', 'area': KINDS[kind]} | {
        name: value if isinstance(value, str) or math.isfinite(value) else None
        for name, value in row.items()})
        for tile, kind, row in zip(tiles, replay.kinds.tolist(), rows, strict=True)]
    features += [('Point', [place['longitude'], place['latitude']], {'kind': kind} | place)
                 for kind, place in _places(status)]
    path.write_text(json.dumps({
        'type': 'FeatureCollection', 'verdict': status['verdict'], 'summary': status['summary'],
        'sensor_name': replay.settings.sensor_name, 'sensor_unit': replay.settings.sensor_unit,
        'features': [{'type': 'Feature', 'geometry': {'type': shape, 'coordinates': coordinates},
                      'properties': properties} for shape, coordinates, properties in features]})
                    + '\n', encoding='utf-8')
