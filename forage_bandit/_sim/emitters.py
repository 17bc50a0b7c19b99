"""Sources of radiation and radio that lie in the furniture, above or below the sensor.

The forager is told only their kind. Its own model has none of the materials that are made up here.
"""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from scipy.spatial import cKDTree

from .._checks import InputError
from .._maps.grid import to_cells, to_world
from .._maps.patches import PatchCells
from .fields import Field, FieldSettings, Sensor
from .instruments import GeigerTube, Instrument, Receiver

_DEPTHS = 0.5, 1.5  # Metres from the nearest waypoint, between which a source is hidden.
_MOST_SOURCES = 8
_BLOCK = 1.5  # Metres. Each such block of the map is of one material.


class HiddenSources(Field):
    """`sources` are rows of x, y, the reading at 1 m in the open, and metres above the sensor."""

    instrument: ClassVar[type[Instrument]]
    near: ClassVar[float]  # The metres within which an answer counts as right.
    sources: np.ndarray

    @abstractmethod
    def __init__(self, settings: FieldSettings, patches: PatchCells) -> None: ...

    def means(self, points: np.ndarray, time: float = 0.0) -> np.ndarray:
        return self.instrument.nominal(self.levels(points))

    def expert(self, reading: float) -> float:
        return self.instrument.expert(reading)


class Emitters(HiddenSources):
    def __init__(self, settings: FieldSettings, patches: PatchCells) -> None:
        if settings.motion != 'still' or settings.source_count > _MOST_SOURCES:
            raise InputError(f'a {settings.field} does not move, and there are at most '
                             f'{_MOST_SOURCES}')
        self._grid = patches.grid
        self._rng = np.random.default_rng([settings.seed, 1])
        self._solid = ~patches.free & settings.walls
        self._block = max(1, round(_BLOCK / patches.grid.resolution))
        self._materials = self._rng.lognormal(0, 0.7, np.add(self._solid.shape, self._block)
                                              // self._block)
        self._waves = self._rng.normal(0, 0.5, (2, 6)), self._rng.uniform(0, 2 * np.pi, 6)
        self._usual = self._rng.random()
        self.noise_std = 2.0 if settings.sensor_noise < 0 else settings.sensor_noise
        count = settings.source_count if settings.source_count >= 0 else None
        self.sources = np.reshape(settings.sources or self._hidden(patches, count), (-1, 4))[:count]

    def _hidden(self, patches: PatchCells, count: int | None) -> list[list[float]]:
        cells = np.argwhere(~patches.free)
        points = np.column_stack(to_world(self._grid, *cells[::1 + len(cells) // 50_000].T))
        metres = cKDTree(patches.waypoints).query(points)[0]
        points = points[(metres > _DEPTHS[0]) & (metres < _DEPTHS[1])]
        return [[*self._rng.choice(points if len(points) else patches.waypoints), *self._drawn()]
                for _ in range(1 if count is None else count)]

    @abstractmethod
    def _drawn(self) -> tuple[float, float]:
        """A strength and a height."""

    def _paths(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For [source, point], the metres through the air and through the usual material."""
        through = np.zeros((len(self.sources), len(points)))
        flat = np.linalg.norm(points - self.sources[:, None, :2], axis=2)
        for source, point in np.ndindex(through.shape):
            line = np.linspace(self.sources[source, :2], points[point],
                               2 + int(flat[source, point] / self._grid.resolution))
            rows, columns = (each.clip(0, size - 1).astype(int) for each, size in zip(
                to_cells(self._grid, *line.T), self._solid.shape, strict=True))
            through[source, point] = flat[source, point] * np.mean(
                self._solid[rows, columns]
                * self._materials[rows // self._block, columns // self._block])
        return np.hypot(flat, self.sources[:, 3:]), through

    def _swell(self, points: np.ndarray) -> np.ndarray:
        """A smooth pattern over some metres, with a standard deviation of 1."""
        return np.sin(points @ self._waves[0] + self._waves[1]).sum(axis=1) / 3 ** 0.5

    def sensor(self, rng: np.random.Generator, period: float) -> Sensor:
        instrument = self.instrument(rng, period, self.noise_std)
        return lambda point, _: instrument(self.levels(np.array([point])).item(), point)


class Drums(Emitters):
    """Gamma rays. Some that an obstacle scatters still arrive, and the background is uneven."""

    instrument = GeigerTube
    near = 0.75

    def _drawn(self) -> tuple[float, float]:
        return 80 * 10 ** self._rng.random(), self._rng.uniform(0.15, 1.0)

    def levels(self, points: np.ndarray, time: float = 0.0) -> np.ndarray:
        metres, through = self._paths(points)
        counts = self.sources[:, 2:3] / metres ** 2 * (1 + 0.3 * through) * np.exp(-1.2 * through)
        return counts.sum(axis=0) + 8 ** self._usual * np.exp(0.1 * self._swell(points))


class Beacons(Emitters):
    """The receiver reports the strongest, in dBm."""

    instrument = Receiver
    near = 1.5

    def _drawn(self) -> tuple[float, float]:
        return self._rng.uniform(-55, -40), self._rng.uniform(0.3, 1.8)

    def levels(self, points: np.ndarray, time: float = 0.0) -> np.ndarray:
        metres, through = self._paths(points)
        signals = self.sources[:, 2:3] - (18 + 10 * self._usual) * np.log10(metres) - 8 * np.sqrt(
            through)
        return signals.max(axis=0, initial=-110) + 2.5 * self._swell(points)


EMITTERS: dict[str, type[HiddenSources]] = {'drum': Drums, 'beacon': Beacons}
