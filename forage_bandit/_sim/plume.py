"""A gas leak, as puffs that a draught carries. The forager's model has no puffs and no eddies."""

import math
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import ndimage

from .._checks import InputError, Point
from .._maps.patches import PatchCells
from .draught import Draught
from .emitters import HiddenSources
from .fields import Anemometer, FieldSettings, Sensor
from .instruments import Instrument, MetalOxideInPuffs, Photoionisation

_STEP = 0.25  # Seconds between two puffs.
_LIFE = 120.0  # Seconds for which a puff is followed.
_GUSTS = 0.06  # A puff's own speed in metres a second.
_GUST_TIME = 3.0  # Seconds for which that speed lasts.
# The radius of a puff in metres, from the newest to the oldest.
_RADII = np.sqrt(0.1 ** 2 + 0.004 * _STEP * np.arange(round(_LIFE / _STEP)))
_EXTRACTED = 0.5  # Metres from the extract, within which a puff is gone.
_IN_A_DRAUGHT = 0.08  # The seed puts the leak where the air moves at least so fast, if it can.


class Puffs:
    """It depends on the seed and the time alone, so that each sensor of a team has the same."""

    def __init__(self, draught: Draught, leak: complex, height: float, seed: list[int]) -> None:
        self._draught = draught
        self._leak = leak
        self._rng = np.random.default_rng(seed)
        self.places = np.full(len(_RADII), leak)
        self._gusts = np.zeros(len(_RADII), complex)
        self._there = np.zeros(len(_RADII), bool)
        self._densities = np.exp(-height ** 2 / 2 / _RADII ** 2) / _RADII ** 3
        self._steps = -len(_RADII)

    @property
    def densities(self) -> np.ndarray:
        """In the middle of each puff, at the sensor's height."""
        return self._densities * self._there

    def advance_to(self, time: float) -> None:
        due = math.floor(time / _STEP)
        kept = math.exp(-_STEP / _GUST_TIME)
        for step in range(max(self._steps, due - len(_RADII)), due):
            kicks = self._rng.standard_normal(2 * len(_RADII)).view(complex) * _GUSTS
            gusts = np.r_[kicks[0], kept * self._gusts[:-1] + (1 - kept ** 2) ** 0.5 * kicks[1:]]
            places = np.r_[self._leak, self.places[:-1]]
            moved = places + _STEP * (self._draught.velocities(places, step * _STEP) + gusts)
            free = self._draught.open[self._draught.cells(moved)]
            self.places = np.where(free, moved, places)
            self._gusts = np.where(free, gusts, -gusts)
            self._there = np.r_[True, self._there[:-1]
                                & (abs(self.places[1:] - self._draught.extract) > _EXTRACTED)]
        self._steps = max(self._steps, due)

    def concentration(self, place: complex) -> float:
        """A puff behind a wall adds nothing."""
        spreads = abs(self.places - place) / _RADII
        near = np.flatnonzero(spreads < 3)
        lines = place + np.outer(self.places[near] - place, np.linspace(0.1, 0.9, 12))
        near = near[self._draught.open[self._draught.cells(lines)].all(axis=1)]
        return float(self.densities[near] @ np.exp(-spreads[near] ** 2 / 2))


class Plume(HiddenSources):
    """Levels are parts per million. A leak's strength is its highest mean from 1 m on."""

    instrument: ClassVar[type[Instrument]] = Photoionisation
    near = 1.5

    def __init__(self, settings: FieldSettings, patches: PatchCells) -> None:
        if settings.motion != 'still' or settings.source_count > 1 or len(settings.sources) > 4:
            raise InputError(f'a {settings.field} has one leak at most, which does not move')
        rng = np.random.default_rng([settings.seed, 1])
        self._draught = draught = Draught(patches, rng)
        waypoints = patches.waypoints @ np.array([1, 1j])
        speeds = abs(draught.steady[draught.cells(waypoints)])
        leak = rng.choice(waypoints[speeds >= min(_IN_A_DRAUGHT, speeds.max())])
        x, y, self._ppm, height = settings.sources or (
            leak.real, leak.imag, 2 * 30 ** rng.random(), rng.uniform(0, 0.4))
        self._leak = complex(x, y)
        self._height = height
        self._seed = settings.seed
        if not draught.open[draught.cells(np.array(self._leak))]:
            raise InputError(f'the leak at ({x:g}, {y:g}) is not in the free air of the floor')
        if not settings.source_count:
            self._ppm = 0.0
        self.sources = np.array([[x, y, self.instrument.nominal(self._ppm), height]]
                                )[:1 if self._ppm else 0]
        self.noise_std = 0.02 if settings.sensor_noise < 0 else settings.sensor_noise

    @cached_property
    def _mean(self) -> tuple[np.ndarray, float]:
        """The mean ppm in each cell over some minutes, and the ppm of a unit of concentration."""
        draught = self._draught
        times = np.arange(0, 2 * _LIFE, 2.0)
        puffs = Puffs(draught, self._leak, self._height, [self._seed, 5])
        mean = np.zeros(draught.open.shape)
        for time in times:
            puffs.advance_to(time)
            np.add.at(mean, draught.cells(puffs.places), puffs.densities * 2 * np.pi * _RADII ** 2)
        mean = ndimage.gaussian_filter(mean, 0.2 / draught.side) / draught.side ** 2 / len(times)
        scale = self._ppm / (mean[abs(draught.places() - self._leak) >= 1].max(initial=0) or 1.0)
        return mean * scale, scale

    def levels(self, points: np.ndarray, time: float = 0.0) -> np.ndarray:
        return self._mean[0][self._draught.cells(points @ np.array([1, 1j]))]

    def sensor(self, rng: np.random.Generator, period: float) -> Sensor:
        instrument = self.instrument(rng, period, self.noise_std)
        puffs = Puffs(self._draught, self._leak, self._height, [self._seed, 4])

        def read(point: Point, time: float) -> float:
            puffs.advance_to(time)
            return instrument(self._mean[1] * puffs.concentration(complex(*point)), point)

        return read

    def anemometer(self, rng: np.random.Generator) -> Anemometer:
        def read(point: Point, time: float) -> complex:
            wind = complex(self._draught.velocities(np.array(complex(*point)), time))
            return wind + complex(*rng.normal(0, 0.04 + 0.2 * abs(wind), 2))

        return read


class PlumeInOhms(Plume):
    instrument = MetalOxideInPuffs


PLUMES: dict[str, type[HiddenSources]] = {'plume': Plume, 'plume_mox': PlumeInOhms}
