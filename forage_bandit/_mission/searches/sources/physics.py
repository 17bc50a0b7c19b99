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
# density of its container, and the two components of its beam.
STRENGTH, BACKGROUND, HEIGHT, ATTENUATION, EXPONENT = range(5)
# The metres of obstacle from which each further one shields less. What a map shows as thick is
# mostly hollow, and some of the power scatters round it.
_THICK = 4.0


class Normal(NamedTuple):
    mean: float
    deviation: float


# A map does not tell cardboard from concrete. This is the prior of the logarithm of how much denser
# the obstacle round a source is than the others.
CONTAINER = Normal(0.0, 0.7)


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
    let_through: float  # The share that an all-clear assumes to leave a source's container.

    def readings(self, levels: Any) -> Any:
        return DECIBELS * levels if self.in_decibels else np.exp(levels)


PHYSICS = {
    'radiation': Physics(False, True, Normal(math.log(0.5), 0.7), Normal(0.0, 1.0),
                         Normal(2.0, 0.02), beam=0.1, shadows=0.2, fading=0.1, let_through=0.25),
    'radio': Physics(True, False, Normal(math.log(1.0), 0.6), Normal(0.0, 1.0),
                     Normal(2.2, 0.5), beam=3 / DECIBELS, shadows=3 / DECIBELS,
                     fading=3 / DECIBELS, let_through=0.1)}


class Paths(NamedTuple):
    """For [source, reading], the squared metres across the floor and the obstacles' effect."""

    squared: np.ndarray
    shields: np.ndarray
    contained: np.ndarray  # The share of the obstacles that lies close round the source.
    east: np.ndarray
    north: np.ndarray

    @classmethod
    def between(cls, sources: np.ndarray, points: np.ndarray, thickness: np.ndarray,
                close: np.ndarray, blur: np.ndarray | float = 0.0) -> 'Paths':
        """The paths from each source to each point, through `thickness` metres of obstacle.

        `close` is the part of that near the source. `blur` is the mean square of the metres by
        which the two ends may be off.
        """
        east, north = ((points[:, axis] - sources[:, None, axis]).astype('f4') for axis in (0, 1))
        return cls(np.sqrt((east ** 2 + north ** 2) ** 2 + np.float32(blur) ** 2),
                   _THICK * np.log1p(thickness / _THICK), close / (thickness + 1e-3), east, north)


def squared_metres(places: np.ndarray, points: np.ndarray) -> np.ndarray:
    return (places[:, :1] - points[:, 0]) ** 2 + (places[:, 1:] - points[:, 1]) ** 2


def powers(unknowns: np.ndarray, paths: Paths) -> tuple[np.ndarray, list[Any]]:
    """The power for [source, reading], and the derivative of its logarithm in each unknown."""
    strength, _, height, attenuation, exponent, container, to_east, to_north = (
        unknowns.astype('f4').T[:, :, None])
    raised = np.exp(2 * height)
    squared = paths.squared + raised
    distance = np.log(squared) / 2
    loss = paths.shields * np.exp(attenuation + container * paths.contained)
    east, north = (each / np.sqrt(squared) for each in (paths.east, paths.north))
    gain = to_east * east + to_north * north
    return (np.exp(np.clip(strength + gain - exponent * distance - loss, -60, 30)),
            [1, 0, -(exponent + gain) * raised / squared, -loss, -distance,
             -loss * paths.contained, east, north])
