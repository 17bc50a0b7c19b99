"""Turns a state of version 1, which held sums for each patch, into version 2."""

from typing import Any

import numpy as np

from ..._bandits.beliefs.noise import usual_size
from ..evidence.readings import ROW
from ..settings import MissionSettings
from ..stored import MOST, array, counter

_INNER = 'policy.'


def migrate(header: dict[str, Any], arrays: dict[str, np.ndarray],
            settings: MissionSettings) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    columns = {name: array(name, arrays[f'column:{name}'], -1e120, 1e120, (len(arrays['points']),))
               for name in header['columns']}
    pulls = 2 + counter('steps', header['progress']['steps'])
    rows = _readings(arrays['points'], columns, header['numbers'], settings, pulls)
    numbers = {name.removeprefix(_INNER): values for name, values in header['numbers'].items()
               if name in ('policy.time', 'policy.rounds')}
    if 'clock' in header['numbers']:
        numbers['elapsed'], numbers['goal_steps'] = ([each] for each in header['numbers']['clock'])
    # The UCL policies' own sums are a part of the readings.
    own = {name.removeprefix(_INNER): column for name, column in columns.items()
           if name.startswith(_INNER) and 'policy.weight' not in columns}
    return (header | {'robots': [settings.robot_name], 'pulls': pulls,
                      'polygon': settings.search_polygon,
                      'sequence': int(np.ceil(rows['count']).sum()),
                      'map': {'resolution': header['resolution'], 'origin': header['origin']},
                      'policy': {'numbers': numbers, 'columns': list(own), 'marks': {},
                                 'random': None}},
            {'points': arrays['points'], 'fingerprint': arrays['sketch'],
             **{f'reading:{name}': rows[name] for name in ROW.names or ()},
             **{f'policy:{name}': column for name, column in own.items()}})


def _readings(points: np.ndarray, columns: dict[str, np.ndarray], numbers: dict[str, Any],
              settings: MissionSettings, pulls: int) -> np.ndarray:
    """A row for each patch's sum, and a later one for a reading that awaited a second look."""
    none = np.zeros(len(points))
    counts = array('weight', np.r_[columns['weight'], columns.get('odd_weight', none)], 0, MOST)
    totals = np.r_[columns['total'], columns.get('odd_total', none)]
    rows = np.zeros(len(counts), ROW)
    rows['count'] = counts
    rows['sequence'] = np.ceil(counts).cumsum() - np.ceil(counts)
    rows['x'], rows['y'] = np.r_[points, points].T
    rows['pull'] = np.r_[none + pulls - 2, none + pulls - 1]
    rows['pulls'] = np.r_[columns.get('pulls', columns['weight']), none + 1]
    noise = usual_size(array('residuals', numbers['residuals'], 0, 1e110))
    rows['squares'] = noise ** 2 * np.maximum(counts - 1, 0)
    read = counts > 1e-12
    rows['value'][read] = settings.sign * totals[read] / counts[read]
    if 'field' in numbers:  # The learnt belief took prior_mean off, and did not record it.
        rows['value'] += settings.prior_mean
    return rows[read]
