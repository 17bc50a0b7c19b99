"""Seeded fields of mean readings, and the noise on them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from .._checks import MAX_REWARD, InputError, Point, setting
from .._maps.patches import PatchCells
from .._maps.sight import Sight
from .._mission.settings import PatchSettings
from .geodesic import GeodesicDistances
from .instruments import Scanner
from .kinds import HIDDEN, KINDS, FieldPaths

Sensor = Callable[[Point, float], float]  # from a place and a time to the next reading
Scans = Callable[[Point, float], dict[str, float]]  # The same, to a reading for each address.
Anemometer = Callable[[Point, float], complex]  # The same, to the air's own velocity as x + iy.


@dataclass(frozen=True)
class FieldSettings(PatchSettings):
    field: str = setting('gas', 'A kind of field, or the path of a survey CSV.')
    column: str = setting('', "The survey's column of readings, if it has several.")
    sources: tuple = setting((), '[x, y, height, width, ...]; if empty, the seed places them.')
    source_count: int = setting(-1, 'How many of the sources are there; -1 is all.', -1)
    walls: bool = setting(True, 'Walls shape the field. If not, given sources need no map.')
    motion: str = setting('still', 'The first source wanders, or the sources swap heights.',
                          choices=('still', 'moving', 'switching'))
    motion_period: float = setting(60.0, 'Seconds for one patch of wandering, or one swap.', 0.01)
    sensor_noise: float = setting(-1.0, "Standard deviation of a reading; -1 suits the field.", -1,
                                  MAX_REWARD)
    seed: int = setting(0, 'Seed of the field and of its noise.', 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.sources) % 4 or min(self.sources[3::4], default=1) <= 0:
            raise InputError('sources must be fours of x, y, height and a width above 0, not '
                             f'{list(self.sources)}')

    @property
    def datasheet(self) -> dict[str, Any]:
        """What the forager is to be told of the sensor."""
        if self.field in HIDDEN:
            kind, instrument = HIDDEN[self.field]
            return {'source_kind': kind, **instrument.datasheet}
        return KINDS[self.field].instrument.datasheet if self.field in KINDS else {}

    @property
    def needs_map(self) -> bool:
        return self.field in HIDDEN or (self.field in KINDS and (
            self.walls or not self.sources or self.motion == 'moving'))


class Field(ABC):
    noise_std: float

    @abstractmethod
    def means(self, points: np.ndarray, time: float = 0.0) -> np.ndarray:
        """The mean reading at each (x, y)."""

    def levels(self, points: np.ndarray, time: float = 0.0) -> np.ndarray:
        """The quantity that is sought, of which the reading is a function."""
        return self.means(points, time)

    def expert(self, reading: float) -> float:
        return reading

    def sensor(self, rng: np.random.Generator, period: float) -> Sensor:
        return partial(self.read, rng=rng)

    def scans(self, rng: np.random.Generator, period: float) -> Scans | None:
        """A field that has these is read by them, and not by its `sensor`."""
        return None

    def anemometer(self, rng: np.random.Generator) -> Anemometer | None:
        return None

    def epoch(self, time: float) -> int:
        """The field is the same at all times of one epoch."""
        return 0

    def noise(self, point: Point, rng: np.random.Generator) -> float:
        return self.noise_std * rng.standard_normal()

    def read(self, point: Point, time: float, rng: np.random.Generator) -> float:
        return float(self.means(np.array([point]), time)[0] + self.noise(point, rng))


class SourceField(Field):
    def __init__(self, settings: FieldSettings, patches: PatchCells | None) -> None:
        self._settings = settings
        self._kind = KINDS[settings.field]
        self._patches = patches
        self.noise_std = (self._kind.noise_std if settings.sensor_noise < 0
                          else settings.sensor_noise)
        self._rng = np.random.default_rng([settings.seed, 1])
        self._geodesic = self._sight = None
        if patches and settings.walls:
            self._geodesic = GeodesicDistances(patches.grid, tuple(patches.waypoints[0]))
            self._sight = Sight(patches.grid, ~patches.free)
        self._sources = np.reshape(settings.sources or self._scattered(), (-1, 4))
        if settings.source_count > len(self._sources):
            raise InputError(f'source_count is {settings.source_count}, but the field has '
                             f'{len(self._sources)} sources; give more in sources')
        if settings.source_count >= 0:
            self._sources = self._sources[:settings.source_count]
        self._wandered: list[int] = []
        self._graph = patches.to_graph() if patches and settings.motion == 'moving' else None
        self.means(np.zeros((1, 2)))  # refuses a misplaced source now, not at the first reading

    def _scattered(self) -> list[float]:
        """Sources on waypoints, each the farthest of a few candidates from those before it."""
        assert self._patches is not None
        places = self._rng.choice(self._patches.waypoints, 1)
        for _ in self._kind.heights[1:]:
            candidates = self._rng.choice(self._patches.waypoints, 4)
            gaps = np.linalg.norm(candidates[:, None] - places, axis=2).min(axis=1)
            places = np.vstack([places, candidates[gaps.argmax()]])
        widths = self._rng.uniform(*self._kind.widths, len(places))
        return np.column_stack([places, self._kind.heights, widths]).ravel().tolist()

    def epoch(self, time: float) -> int:
        still = self._settings.motion == 'still'
        return 0 if still else int(max(time, 0) // self._settings.motion_period)

    def _sources_at(self, time: float) -> np.ndarray:
        sources = self._sources.copy()
        epoch = self.epoch(time)
        if self._settings.motion == 'switching':
            sources[:, 2] = np.roll(sources[:, 2], epoch)
        elif epoch and len(sources):
            sources[0, :2] = self._wander(epoch)
        return sources

    def _wander(self, epoch: int) -> np.ndarray:
        """Along shortest paths to one random patch after another."""
        assert self._patches is not None
        waypoints = self._patches.waypoints
        trail = self._wandered
        if not trail:
            trail.append(int(np.linalg.norm(waypoints - self._sources[0, :2], axis=1).argmin()))
        while len(trail) <= epoch:
            goal = int(self._rng.integers(len(waypoints)))
            trail += nx.shortest_path(self._graph, trail[-1], goal)[1:] or [goal]
        return waypoints[trail[epoch]]

    def _parts(self, points: np.ndarray, time: float) -> list[np.ndarray]:
        """The level of each source alone."""
        nodes = self._geodesic.nodes(points) if self._geodesic else np.zeros(0)
        kind = self._kind
        parts = []
        for x, y, height, width in self._sources_at(time).tolist():
            straight = np.hypot(points[:, 0] - x, points[:, 1] - y)
            around = self._geodesic.between((x, y), nodes) if self._geodesic else straight
            paths = FieldPaths(straight / width, np.maximum(around, straight) / width,
                               partial(self._hidden, (x, y), points))
            parts.append(kind.shape(height, paths))
        return parts

    def levels(self, points: np.ndarray, time: float = 0.0) -> np.ndarray:
        kind = self._kind
        parts = self._parts(points, time)
        if not parts:  # the background is what is left of a source far away
            far = np.full(len(points), 1000.0)
            return kind.shape(kind.heights[0], FieldPaths(far, far, lambda: far > 0))
        return kind.combine(parts, axis=0)

    def _hidden(self, source: Point, points: np.ndarray) -> np.ndarray:
        if self._sight is None:
            return np.zeros(len(points), bool)
        return ~self._sight.joins(points, np.broadcast_to(source, points.shape))

    def means(self, points: np.ndarray, time: float = 0.0) -> np.ndarray:
        return self._kind.instrument.nominal(self.levels(points, time))

    def expert(self, reading: float) -> float:
        return self._kind.instrument.expert(reading)

    def sensor(self, rng: np.random.Generator, period: float) -> Sensor:
        instrument = self._kind.instrument(rng, period, self.noise_std)
        return lambda point, time: instrument(self.levels(np.array([point]), time).item(), point)

    def scans(self, rng: np.random.Generator, period: float) -> Scans | None:
        scanner = self._kind.instrument(rng, period, self.noise_std)
        if not isinstance(scanner, Scanner):
            return None
        return lambda point, time: scanner.scan(
            [each.item() for each in self._parts(np.array([point]), time)], point)
