"""The kinds of field: how each spreads from its sources, and the sensor that reads it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .instruments import (
    Detector,
    GeigerTube,
    Instrument,
    LightMeter,
    MetalOxide,
    MetalOxideInPuffs,
    Photoionisation,
    Receiver,
    Scanner,
)


class FieldPaths(NamedTuple):
    """From a source to some points, in the source's widths."""

    straight: np.ndarray
    around: np.ndarray  # round the walls
    hidden: Callable[[], np.ndarray]  # whether a wall lies on the straight line


class FieldKind(NamedTuple):
    """`shape(height, paths)` is one source's part of the field."""

    shape: Callable[[float, FieldPaths], np.ndarray]
    combine: Callable[..., np.ndarray]
    heights: tuple[float, ...]
    widths: tuple[float, float]
    noise_std: float = 0.0
    instrument: type[Instrument] = Instrument


def _bump(height: float, paths: FieldPaths) -> np.ndarray:
    return height * np.exp(-paths.around ** 2 / 2)


def _radio(dbm: float, paths: FieldPaths) -> np.ndarray:
    return dbm - 20 * np.log10(1 + paths.straight) - np.minimum(
        0.4 * (paths.around - paths.straight), 25)


def _indoor_radio(dbm: float, paths: FieldPaths) -> np.ndarray:
    return _radio(dbm, paths) - 10 * np.log10(1 + paths.straight) - 6 * paths.hidden()


def _radiation(counts: float, paths: FieldPaths) -> np.ndarray:
    return 10 + counts / (1 + paths.straight ** 2)


def _gamma_rays(counts: float, paths: FieldPaths) -> np.ndarray:
    return 0.15 + counts / (1 + paths.straight ** 2) * np.where(paths.hidden(), 0.4, 1)


def _light(lux: float, paths: FieldPaths) -> np.ndarray:
    direct = (1 + paths.straight ** 2) ** -1.5 * ~paths.hidden()
    return 2 + lux * (direct + 0.02 * np.exp(-paths.around / 3))


def _leak(height: float, paths: FieldPaths) -> np.ndarray:
    """Gas that spreads and is vented falls off exponentially."""
    return height * np.exp(0.5 - np.hypot(0.5, paths.around))


KINDS = {
    'gas': FieldKind(_bump, np.max, (1.0, 0.7, 0.5), (2.0, 4.0), 0.15),
    'radio': FieldKind(_radio, np.max, (-30.0, -39.0), (1.0, 1.5), 4.0),
    'radiation': FieldKind(_radiation, np.sum, (500.0, 300.0, 200.0), (1.5, 3.0), 30.0),
    'geiger': FieldKind(_gamma_rays, np.sum, (150.0, 50.0, 25.0), (0.7, 1.2), 0.0, GeigerTube),
    'lux': FieldKind(_light, np.sum, (6000.0, 2000.0, 700.0), (1.5, 3.0), 0.0, LightMeter),
    'rssi': FieldKind(_indoor_radio, np.max, (-45.0, -56.0), (1.0, 1.5), 2.0, Receiver),
    'wifi': FieldKind(_indoor_radio, np.max, (-35.0, -35.0, -38.0), (1.0, 1.5), 2.0, Scanner),
    'mox': FieldKind(_leak, np.sum, (30.0, 8.0), (1.2, 2.5), 0.0, MetalOxide),
    'detector': FieldKind(_leak, np.sum, (3.0, 0.6), (1.2, 2.5), 0.0, Detector),
}
# The fields whose sources are to be located, each with its `source_kind` and its sensor.
HIDDEN = {'drum': ('radiation', GeigerTube), 'beacon': ('radio', Receiver),
          'plume': ('gas', Photoionisation), 'plume_mox': ('gas', MetalOxideInPuffs)}
MADE_UP = (*KINDS, *HIDDEN)  # Any other name of a field is the path of a survey.
REAL_SENSORS = tuple(name for name, kind in KINDS.items()
                     if kind.instrument not in (Instrument, Scanner))
