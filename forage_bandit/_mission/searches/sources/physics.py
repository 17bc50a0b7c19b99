"""What a source at one place makes the sensor read at another.

Radiation and radio obey one law, in which powers add:

    power = background + Σ strength · r^-exponent · exp(beam · direction - attenuation · shield)

Here r includes the source's height above or below the sensor, and the beam is the way that an
antenna or a container favours. A counter reads that power, and a receiver reads it in decibels.
A *level* is its natural logarithm.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

DECIBELS = 10 / math.log(10)  # The decibels in one unit of a level.
# The indices of one source's unknowns. All but the exponent are logarithms. Three more follow: the
# density of its container, and the two components of its beam. A fit of one source ends with the
# level of the background.
STRENGTH, HEIGHT, ATTENUATION, EXPONENT = range(4)
UNKNOWNS = BACKGROUND = 7
# The metres of obstacle from which each further one shields less. What a map shows as thick is
# mostly hollow, and some of the power scatters round it.
_THICK = 4.0
_DISC_DEPTH = 0.7  # Metres. Over a disc the power is about that of a point so far away.


class Normal(NamedTuple):
    mean: float
    deviation: float


@dataclass(frozen=True)
class Physics:
    """The priors of one kind of source, and how far its readings usually stray from the law."""

    in_decibels: bool
    harmful: bool  # Nobody wants the robot to rest beside it.
    height: Normal  # The prior of the log of the metres above or below the sensor.
    attenuation: Normal  # The prior of the log of the level that is lost in a metre of obstacle.
    exponent: Normal
    beam: float  # The prior standard deviation of each of the beam's two components.
    shadows: float  # The standard deviation of the level's misfit that neighbouring places share.
    fading: float  # The same for the misfit that changes within some centimetres.
    least_misfit: float  # The least multiple of those two that the readings are believed to show.
    let_through: float  # The share that an all-clear assumes to leave a source's container.
    screenings: dict[float, float]  # The standard deviations that one may have, with their chances.
    # How much a screening changes with the log of the distance, beside its change with the angle.
    # Lead casts a straight shadow, but an antenna's pattern and the ground's echo have rings too.
    ranging: float
    unevennesses: tuple[float, ...]  # Those that the background's level may have.

    def readings(self, levels: Any) -> Any:
        return DECIBELS * levels if self.in_decibels else np.exp(levels)


PHYSICS = {
    'radiation': Physics(
        in_decibels=False, harmful=True, height=Normal(math.log(0.5), 0.7),
        attenuation=Normal(0.0, 1.0), exponent=Normal(2.0, 0.02), beam=0.1, shadows=0.2, fading=0.1,
        least_misfit=0.5, let_through=0.25, screenings={0.1: 0.4, 0.3: 0.3, 0.9: 0.3}, ranging=0.0,
        unevennesses=(0.15, 0.6)),
    'radio': Physics(
        in_decibels=True, harmful=False, height=Normal(math.log(1.0), 0.6),
        attenuation=Normal(0.0, 1.0), exponent=Normal(2.2, 0.5), beam=3 / DECIBELS,
        shadows=3 / DECIBELS, fading=3 / DECIBELS, least_misfit=1.0, let_through=0.1,
        screenings={0.7: 0.7, 1.4: 0.3}, ranging=0.7, unevennesses=(0.2,))}


class Paths(NamedTuple):
    """For [source, reading], the squared metres across the floor and the obstacles' effect."""

    squared: np.ndarray
    shields: np.ndarray
    contained: np.ndarray  # The share of the obstacles that lies close round the source.
    east: np.ndarray
    north: np.ndarray

    @classmethod
    def between(cls, sources: np.ndarray, points: np.ndarray, thickness: np.ndarray,
                close: np.ndarray, blur: np.ndarray | float = 0.0,
                extents: np.ndarray | float = 0.0) -> 'Paths':
        """The paths from each source to each point, through `thickness` metres of obstacle.

        `close` is the part of that near the source. `blur` is the mean square of the metres by
        which the two ends may be off. A source with an extent is a disc of that radius.
        """
        east, north = ((points[:, axis] - sources[:, None, axis]).astype('f4') for axis in (0, 1))
        squared = east ** 2 + north ** 2
        if np.any(extents):
            # The power is level over a disc, half as high at its edge, and a point's far away.
            radii = np.reshape(extents, (-1, 1)).astype('f4')
            squared /= 1 + radii ** 6 / (_DISC_DEPTH * squared + 1e-6) ** 2
        return cls(np.sqrt(squared ** 2 + np.float32(blur) ** 2),
                   _THICK * np.log1p(thickness / _THICK), close / (thickness + 1e-3), east, north)


def squared_metres(places: np.ndarray, points: np.ndarray) -> np.ndarray:
    return (places[:, :1] - points[:, 0]) ** 2 + (places[:, 1:] - points[:, 1]) ** 2


def powers(unknowns: np.ndarray, paths: Paths) -> tuple[np.ndarray, list[Any]]:
    """The power for [source, reading], and the derivative of its logarithm in each unknown."""
    strength, height, attenuation, exponent, container, to_east, to_north = (
        unknowns[:, :UNKNOWNS].astype('f4').T[:, :, None])
    raised = np.exp(2 * height)
    squared = paths.squared + raised
    distance = np.log(squared) / 2
    loss = paths.shields * np.exp(attenuation + container * paths.contained)
    apart = np.sqrt(paths.east ** 2 + paths.north ** 2 + raised)
    east, north = (each / apart for each in (paths.east, paths.north))
    gain = to_east * east + to_north * north
    return (np.exp(np.clip(strength + gain - exponent * distance - loss, -60, 30)),
            [np.ones_like(strength), -(exponent + gain) * raised / squared, -loss, -distance,
             -loss * paths.contained, east, north])
