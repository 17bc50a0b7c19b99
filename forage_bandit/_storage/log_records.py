"""Checks each record of a run log, of any version, and gives it the form of the present one."""

import base64
import re
import zlib
from dataclasses import fields

import numpy as np

from .._bandits.beliefs.posterior import RUNGS
from .._checks import MAX_REWARD, MAX_WIND, InputError, number, one_of, whole
from .._maps.grid import MAX_METRES, Grid, check_size
from .._mission import records as evidence
from .._mission.channels import checked_name
from .._mission.events import SPOT_LISTS, VERDICTS, BestSpot, Change, Exceedance, Spot, State
from .._mission.settings import MissionSettings
from .._mission.stored import MOST, array, coordinates, counter, flag, origin_id
from .log_remarks import remarks_in
from .run_log import EVENT_TYPES, FORMAT, VERSION, Record

DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError, zlib.error)
_TYPES = ('start', 'map', 'keepout', 'status', 'truth', 'end', 'void', 'moved',
          *EVENT_TYPES.values())
# The bounds on the x, y, count, value, squares and top of a part of a pull.
_LEAST_PART = -MAX_METRES - 1, -MAX_METRES - 1, 1, -MAX_REWARD, 0, -MAX_REWARD
_MOST_PART = MAX_METRES, MAX_METRES, 1e12, MAX_REWARD, MAX_REWARD ** 2.2, MAX_REWARD


class LaterVersionError(Exception):
    pass


def recorded_grid(record: Record) -> Grid:
    rows, columns = (whole('shape', side, 1) for side in record['shape'])
    check_size(rows, columns)
    stream = zlib.decompressobj()
    cells = stream.decompress(base64.b64decode(record['data']), rows * columns + 1)
    if not stream.eof:  # only then has the checksum been compared
        raise InputError('the map is cut short')
    return Grid(np.frombuffer(cells, np.int8).reshape(rows, columns), record['resolution'],
                record['origin'])


def checked(record: Record) -> Record:
    """It raises one of DAMAGE for a record that cannot be used."""
    kind = one_of('type', record['type'], _TYPES)
    if 'run' in record:
        record['run'] = str(record['run'])
    if kind == 'start':
        if record['format'] == FORMAT and whole('version', record['version'], 1) > VERSION:
            raise LaterVersionError(record['version'])
        flag('resumed', record['resumed'])
        MissionSettings(**MissionSettings.pick(dict(record['settings'].items())))
        return record
    number('time', record['time'], -MOST, MOST)
    number('elapsed', record.get('elapsed', 0), 0, MOST)
    if kind in ('map', 'keepout'):
        recorded_grid(record)
    elif kind == 'pull':
        _check_pull(record)
    elif kind == 'channel_pull':
        checked_name(record['channel'])
        number('stamp', record['stamp'], -MOST, MOST)
        record.pop('readings', None)
        _check_parts(record)
    elif kind == 'record':
        record['pulls'] = counter('pulls', record['pulls'])
        evidence.Record.parse(record)
    elif kind == 'best':
        _check_spot(record, BestSpot)
    elif kind == 'decision':
        _check_decision(record)
    elif kind == 'findings':
        _check_findings(record)
    elif kind == 'set_aside':
        for point in record['points']:
            coordinates('point', point, 2)
    elif kind == 'status':
        _check_status(record)
    elif kind in ('track', 'stop', 'goal'):
        coordinates(kind, record['point'] if kind == 'track' else record['pose'][:2], 2)
    elif kind in ('void', 'moved'):
        record = _as_evidence(record)
    elif kind == 'changed':
        # A source_radius is valid only beside a source_kind, which the record need not repeat.
        MissionSettings(**MissionSettings.pick({'source_kind': 'gas'} | record['parameters']))
    elif kind == 'fault':
        record['text'] = str(record['text'])
        record['remarks'] = remarks_in(record.get('remarks') or None, record['text'])
    elif kind == 'truth':
        count = whole('the number of points', len(record['values']), 1)
        array('points', record['points'], -MAX_METRES, MAX_METRES, (count, 2))
        array('values', record['values'], -MAX_REWARD, MAX_REWARD, (count,))
        if len(record['regret']):
            array('regret', record['regret'], -MOST, MOST, (len(record['regret']), 2))
        for source in record.get('sources') or ():
            coordinates('a source', source, 2)
    return record


def _check_pull(pull: Record) -> None:
    pull['point'] = coordinates('point', pull['point'], 2)
    pull['value'] = number('value', pull['value'], -2 * MAX_REWARD, 2 * MAX_REWARD)
    pull['count'] = count = whole('count', pull['count'], 1, 1e12)
    pull['unheard'] = whole('unheard', pull.get('unheard', 0), 0, count)
    pull['stamp'] = number('stamp', pull.get('stamp', pull['time']), -MOST, MOST)
    pull.pop('readings', None)  # Only the pulls of a bag or a survey have those.
    if 'top' in pull:
        pull['top'] = [*coordinates('top', pull['top'][:2], 2),
                       number('top', pull['top'][2], -MAX_REWARD, MAX_REWARD)]
    if pull.get('wind') is not None:
        pull['wind'] = array('wind', pull['wind'], -MAX_WIND, MAX_WIND, (2,)).tolist()
    if 'parts' in pull:
        _check_parts(pull)
    else:
        pull.pop('singles', None)


def _check_parts(pull: Record) -> None:
    pull['parts'] = parts = np.array(pull['parts'], float)
    if parts.ndim != 2 or not ((parts >= _LEAST_PART) & (parts <= _MOST_PART)).all():
        raise InputError('parts are out of range')
    if 'singles' in pull:
        pull['singles'] = array('singles', pull['singles'], -MAX_REWARD, MAX_REWARD,
                                (len(pull['singles']), 4))


def _check_decision(decision: Record) -> None:
    number('level', decision['level'], -100, 100)
    decision['rung'] = whole('rung', decision['rung'], -1, len(RUNGS) - 1)
    coordinates('goal', [decision['goal']['x'], decision['goal']['y']], 2)


def _check_status(status: Record) -> None:
    number('distance', status['distance'], 0)
    for name in ('steps', 'duration', 'exposure', 'readings'):
        number(name, status.get(name, 0))
    number('oldest_reading', status.get('oldest_reading') or 0, 0)
    for count in status['dropped'].values():
        whole('dropped', count, 0)
    one_of('state', status['state'], [state.value for state in State])
    status['detail'] = detail = str(status['detail'])
    if status['state'] == State.FINISHED:  # The summary follows the reason for the end.
        detail = detail.partition(': ')[0]
    status['reasons'] = remarks_in(status.get('reasons'), detail)
    if team := status.get('team'):
        team['mates'] = dict(team['mates'].items())
    if 'verdict' in status:  # It has had one since version 3.
        status.setdefault('grounds', '')
        _check_findings(status)
        if status['best'] is not None:
            _check_spot(status['best'], BestSpot)
    if 'origin' in status:
        status['origin'] = origin_id(status['origin'])
        for name in ('round', 'pulls'):
            status[name] = counter(name, status[name])


def _as_evidence(old: Record) -> Record:
    """Versions 2 and 3 counted pulls back from the latest, and did not say why they were voided."""
    oldest = counter('oldest', old['oldest'])
    new = {'type': 'record', 'pulls': oldest + 1,
           'last': oldest - whole('newest', old['newest'], 0, oldest)}
    if old['type'] == 'moved':
        new |= {'kind': 'moved', 'value': int(flag('gradual', old['gradual']))}
    else:
        spare = number('spare', old.get('spare', 0), 0, MAX_METRES)
        new |= {'kind': 'thinned' if spare else 'outdated', 'value': spare}
        if old.get('disc'):
            new['x'], new['y'], new['radius'] = coordinates('disc', old['disc'], 3)
    evidence.Record.parse(old | new)
    return old | new


def _check_spot(spot: Record, kind: type) -> None:
    coordinates('a spot', [spot['x'], spot['y']], 2)
    one_of('bound', spot.setdefault('bound', ''), ('', 'range', 'no_signal'))
    if kind is Exceedance:
        number('value', spot['value'])
        one_of('state', spot['state'], ('open', 'hot_spot', 'refuted'))
        return
    if kind is Change:
        checked_name(spot['channel'])
    number('probability', spot['probability'], 0, 1)
    for each in fields(kind):
        if each.type is float:
            number(each.name, spot[each.name])


def _check_findings(record: Record) -> None:
    one_of('verdict', record['verdict'], VERDICTS)
    number('cleared', record['cleared'], 0, 1)
    record['summary'] = str(record['summary'])
    record['flat'] = flag('flat', record['flat'])
    record['remarks'] = remarks_in(record.get('remarks'), record['summary'])
    if not re.fullmatch('[0-7]*', record['grounds']):
        raise InputError('grounds must be digits')
    for area in record['areas'].values():
        number('an area', area, 0)
    for each in record.setdefault('maps', []):
        checked_name(each['channel'])
        for name in ('known', 'accuracy', 'relative_accuracy', 'beyond'):
            number(name, each[name] or 0, 0)
    for name, kind in SPOT_LISTS.items():  # Before version 4 there were only lists of spots.
        for spot in record[name] if kind is Spot else record.setdefault(name, []):
            _check_spot(spot, kind)
