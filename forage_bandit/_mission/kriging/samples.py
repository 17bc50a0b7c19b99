"""The readings from which one channel is mapped."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import places
from ..channels import sensor_of
from ..evidence.log import EvidenceLog
from ..evidence.readings import FORMER, ROW, ReadingStore
from ..evidence.sensor_model import SensorModel, no_signal_level
from ..records import Round, is_sound
from ..settings import MissionSettings


class Samples(NamedTuple):
    """`rows` are as in the store, with the field in the sensor's units as their value.

    The `current` ones are sound, and of the round that is mapped.
    """

    rows: np.ndarray
    current: np.ndarray
    settings: MissionSettings
    possible: tuple[float, float]  # The least and the greatest value that the field can have.
    pull: int  # The number of the first pull that came later.


def samples_of(log: EvidenceLog, shared: np.ndarray, channel: str,
               earlier: bool = False) -> Samples:
    """Those of this round, or of the `earlier` one. `shared` are the mates' rows of rewards.

    Older readings stand in only on floor that the round has not come near.
    """
    settings = log.settings_of(channel)
    store = log.channels.get(channel, ReadingStore(settings)) if channel else log.store
    shared = shared[:0] if channel or earlier else shared.copy()
    rows = _believed(store, shared['value'])
    possible = _possible(store.rows(), settings)
    began, ended = [0, 0, *(each.first for each in log.own(Round)), np.inf][-2 - earlier:][:2]
    if sensor_of(channel) != channel:
        rows = np.concatenate([rows, _unlisted(log, channel, rows)])
    shared['value'] = shared['top'] = settings.sign * shared['value']
    shared['pull'] = max(log.pulls, began)
    rows = np.concatenate([shared, rows[rows['pull'] < ended]])
    if settings.half_life:
        fading = 0.5 ** ((log.pulls - rows['pull']).clip(0) / settings.half_life)
        for name in ('count', 'squares'):
            rows[name] *= fading.clip(1e-6)
    current = (rows['pull'] >= began) & (earlier | is_sound(rows))
    kept = current.copy()
    kept[~current] = _far_from(rows[~current], rows[current], settings.map_reach)
    return Samples(rows[kept], current[kept], settings, possible, log.pulls)


def _believed(store: ReadingStore, others: np.ndarray) -> np.ndarray:
    model = SensorModel.of(store.settings, store.rows(), others)
    rows = store.rows()[np.isin(store.rows()['spike'], (0, FORMER)) & model.heard]
    bounds = store.settings.is_bound(rows['value'])
    rows['value'] = model.values(rows)
    rows['top'][bounds] = rows['value'][bounds]
    return rows


def _far_from(rows: np.ndarray, others: np.ndarray, metres: float) -> np.ndarray:
    if not (len(rows) and len(others)):
        return np.ones(len(rows), bool)
    return cKDTree(places(others)).query(places(rows))[0] > metres


def _unlisted(log: EvidenceLog, address: str, heard: np.ndarray) -> np.ndarray:
    """The scans that did not list an address, as readings that are weaker than any that was heard.

    A scan also misses a strong signal now and then, so those near a reading of it are left out.
    """
    sensor = sensor_of(address)
    scans = log.channels.get(sensor) if sensor else log.store
    if scans is None or not len(heard):
        return np.zeros(0, ROW)
    rows = scans.rows()[np.isin(scans.rows()['spike'], (0, FORMER))]
    rounds = [each.first for each in log.own(Round)[-2:]]
    ours, theirs = (np.searchsorted(rounds, each['pull'], 'right') for each in (rows, heard))
    missed = np.zeros(len(rows), bool)
    for number in np.unique(ours):
        missed[ours == number] = _far_from(rows[ours == number], heard[theirs == number],
                                           scans.settings.map_reach)
    rows = rows[missed]
    values = np.concatenate([store.rows()['value'] for name, store in log.channels.items()
                             if name != sensor == sensor_of(name)])
    sign = scans.settings.sign
    weakest = no_signal_level(scans.settings, sign * values[~scans.settings.is_bound(values)])
    rows['value'] = rows['top'] = sign * (weakest or 0.0)
    rows['squares'] = 0
    return rows


def _possible(rows: np.ndarray, settings: MissionSettings) -> tuple[float, float]:
    """Counts are not negative, and the share of a detector's alarms is not above one."""
    least, most = settings.valid_range or (-np.inf, np.inf)
    if len(rows) and rows['value'].min() >= 0:
        least = max(least, 0.0)
        if rows['value'].any() and np.isin(rows['top'], (0, 1)).all():
            most = min(most, 1.0)
    return least, most
