"""One account of the readings: some sources, a background, and how far the law may be off.

A level is the law's, plus the sensor's noise, plus three Gaussian processes. The *misfit* is shared
by neighbouring places. The *unevenness* is that of the background. A source's *screening* is what
the map does not show, such as a lead sheet, and is shared by the places in one direction from it.
"""

from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from .physics import EXPONENT, UNKNOWNS, Paths, powers, squared_metres
from .shielding import Shielding

# Shadows come in all these sizes in metres, from that of furniture up to a model's `reach`.
REACHES = tuple(2.0 * 3 ** power for power in range(10))
_UNEVEN_OVER = 6.0  # The correlation length of the background in metres, which is about a room.
_SCREENED_OVER = 1.0  # That of a screening, in radians.
# An emitter's geometry is its x and y, and the log of the radius over which it is spread.
EXTENT = 2
GEOMETRY = 3
NO_EXTENT = -5.0


class Form(Enum):
    POINT = 'point'
    SPREAD = 'spread'  # A source that is spread over the floor, such as a spill.
    GROUND = 'ground'  # No source, but floor with a higher background, as over granite.


class Emitter(NamedTuple):
    form: Form
    geometry: np.ndarray
    unknowns: np.ndarray  # Those that physics.py lists, without the background.
    expected_strength: float  # The mean of its prior, if it lies on the floor.
    screening: float = 0.0  # A standard deviation of the level.

    @property
    def place(self) -> np.ndarray:
        return self.geometry[:EXTENT]

    @property
    def extent(self) -> float:
        return float(np.exp(self.geometry[EXTENT])) if self.form is not Form.POINT else 0.0


class View(NamedTuple):
    """What a model gives at some points. The three tables are for [emitter, point]."""

    points: np.ndarray
    widths: np.ndarray | float  # The root mean square of the metres to the readings of each.
    powers: np.ndarray
    directions: np.ndarray  # As east + i north. They shrink to 0 right over the source.
    distances: np.ndarray  # As logarithms.
    total: np.ndarray
    misfit_share: np.ndarray  # The share of the total that the misfit bears on.


@dataclass(frozen=True, eq=False)
class Model:
    background: float  # A level.
    emitters: tuple[Emitter, ...] = ()
    misfit: float = 1.0  # As a multiple of the usual one.
    reach: float = REACHES[0]  # The longest correlation length of the misfit.
    unevenness: float = 0.0  # A standard deviation of the background's level.
    ranging: float = 0.0  # How much a screening changes with the distance too; see Physics.
    evidence: float = -np.inf  # The log of its posterior chance, up to a constant.

    @property
    def sources(self) -> list[int]:
        """The indices of the emitters that are sources."""
        return [index for index, each in enumerate(self.emitters) if each.form is not Form.GROUND]

    @property
    def reaches(self) -> tuple[float, ...]:
        return REACHES[:REACHES.index(self.reach) + 1]

    def with_emitter(self, index: int, *emitters: Emitter) -> 'Model':
        """The model with these in place of one emitter."""
        return replace(self, emitters=(*self.emitters[:index], *emitters,
                                       *self.emitters[index + 1:]))

    def table(self) -> tuple[np.ndarray, np.ndarray]:
        """The emitters' geometries and unknowns, with a row for each."""
        return (np.reshape([each.geometry for each in self.emitters], (-1, GEOMETRY)),
                np.reshape([each.unknowns for each in self.emitters], (-1, UNKNOWNS)))

    def view(self, points: np.ndarray, paths: Paths, offsets: np.ndarray | float = 0.0,
             widths: np.ndarray | float = 0.0) -> View:
        each, slopes = powers(self.table()[1], paths)
        total = each.sum(axis=0) + np.exp(self.background) + offsets
        return View(points, widths, each, slopes[-2] + 1j * slopes[-1], -slopes[EXPONENT], total,
                    each.sum(axis=0) / total)

    def view_of(self, points: np.ndarray, shielding: Shielding) -> View:
        geometry = self.table()[0]
        return self.view(points, paths_from(geometry[:, :EXTENT], points, shielding,
                                            np.exp(geometry[:, EXTENT])))

    def departures(self, one: View, other: View) -> np.ndarray:
        """The covariance of the levels by the unevenness and the screenings."""
        covariance = self.unevenness ** 2 * uneven(self, one, other)
        for index, emitter in enumerate(self.emitters):
            if emitter.screening:
                covariance += emitter.screening ** 2 * screened(index, one, other, self.ranging)
        return covariance

    def variances(self, view: View) -> np.ndarray:
        """The diagonal of `departures`."""
        screenings = np.array([each.screening for each in self.emitters])
        return ((self.unevenness * np.exp(self.background)) ** 2
                + screenings ** 2 @ view.powers.astype(float) ** 2) / view.total ** 2


def uneven(model: Model, one: View, other: View) -> np.ndarray:
    """The covariance of the levels for an unevenness of 1."""
    shares = [np.exp(model.background) / each.total for each in (one, other)]
    metres = np.sqrt(squared_metres(one.points, other.points))
    return np.outer(*shares) * np.exp(-metres / _UNEVEN_OVER)


def screened(index: int, one: View, other: View, ranging: float) -> np.ndarray:
    """The covariance of the levels for a screening of 1 round one source."""
    shares = [each.powers[index] / each.total for each in (one, other)]
    angles = abs(one.directions[index][:, None] - other.directions[index])
    ranges = ranging * (one.distances[index][:, None] - other.distances[index])
    return np.outer(*shares) * np.exp(-np.hypot(angles, ranges) / _SCREENED_OVER)


def shadowed(model: Model, one: View, other: View) -> np.ndarray:
    """The covariance of the levels for a shared misfit of 1."""
    metres = np.sqrt(squared_metres(one.points, other.points))
    covariance = np.zeros_like(metres)
    for reach in model.reaches:
        # Shadows that are smaller than a cell average out along the track in it.
        sizes = [each.misfit_share / np.sqrt(1 + each.widths / reach) for each in (one, other)]
        covariance += np.outer(*sizes) * np.exp(-metres / reach)
    return covariance


def paths_from(sources: np.ndarray, places: np.ndarray, shielding: Shielding,
               extents: np.ndarray | float) -> Paths:
    """The paths from a few sources to many places."""
    whole, close = shielding.rays_from(sources).metres_to(places, outward=True)
    return Paths.between(sources, places, whole.T, close.T, extents=extents)
