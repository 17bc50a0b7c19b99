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
from .areas import leading
from .pooling import missing_mates
from .replay import Replay
from .table import as_rows, layers
from .track import Track

_TOTALS = ('steps', 'distance', 'exposure', 'readings')
_TOTALS_OF_AREAS = (*_TOTALS, 'duration', 'patches')
_DECIMALS = 8  # Of a degree, which is about a millimetre.
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])


def write_json(areas: list[Replay], path: Path) -> None:
    path.write_text(json.dumps(_of_areas(areas), indent=2) + '\n', encoding='utf-8')


def _of_areas(areas: list[Replay]) -> dict[str, Any]:
    """It has the verdict and the best spot of the leading area, and the lists and sums of all."""
    first = leading(areas)
    areas = [first, *(area for area in areas if area is not first)]
    parts = list(map(_status, areas))
    status = parts[0]
    if len(areas) > 1:
        status = status | {
            'summary': '; '.join([*(f'in area {area.main.log.area}: {part["summary"]}'
                                    for area, part in zip(areas, parts, strict=True)),
                                  'nothing is claimed of the ground between the areas']),
            'cleared': np.average([area.claim.cleared for area in areas],
                                  weights=[area.patches.area for area in areas]).item(),
            **{name: sum(part[name] for part in parts) for name in _TOTALS_OF_AREAS},
            **{name: [each for part in parts for each in part[name]]
               for name in (*SPOT_LISTS, 'maps')},
            **{name: {key: sum(part[name].get(key, 0) for part in parts)
                      for part in parts for key in part[name]} for name in ('areas', 'dropped')}}
        if first.main.log.timed:
            times = [area.main.log.records[end]['time'] for area in areas for end in (0, -1)]
            status['oldest_reading'] = float(np.ptp(times))
    problems = dict.fromkeys(each for area in areas for each in area.main.log.problems)
    status['summary'] = '; '.join([status['summary'], *(
        each[0].lower() + each[1:].removesuffix('.') for each in problems)])
    return status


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


def _patches(replay: Replay) -> list[tuple[str, Any, dict[str, Any]]]:
    earth = replay.main.log.earth
    size = replay.settings.patch_size
    tiles = _degrees(earth, (np.floor(replay.patches.waypoints / size)[:, None] + _SQUARE) * size)
    for tile in tiles:  # One on the date line must not go round the Earth.
        for corner in tile:
            corner[0] += 360 * round((tile[0][0] - corner[0]) / 360)
    rows = as_rows(layers(replay))
    return [('Polygon', [tile], {'kind': 'patch', 'area': KINDS[kind]} | {
        name: value if isinstance(value, str) or math.isfinite(value) else None
        for name, value in row.items()})
        for tile, kind, row in zip(tiles, replay.kinds.tolist(), rows, strict=True)]


def write_geojson(areas: list[Replay], path: Path) -> None:
    """Each feature's `kind` is `patch`, or the field of the status that lists it."""
    status = _of_areas(areas)
    settings = areas[0].settings
    features = [feature for area in areas for feature in _patches(area)]
    features += [('Point', [place['longitude'], place['latitude']], {'kind': kind} | place)
                 for kind, place in _places(status)]
    path.write_text(json.dumps({
        'type': 'FeatureCollection', 'verdict': status['verdict'], 'summary': status['summary'],
        'sensor_name': settings.sensor_name, 'sensor_unit': settings.sensor_unit,
        'features': [{'type': 'Feature', 'geometry': {'type': shape, 'coordinates': coordinates},
                      'properties': properties} for shape, coordinates, properties in features]})
                    + '\n', encoding='utf-8')
