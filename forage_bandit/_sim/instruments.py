"""Sensors as they behave: each turns the field at the robot into its next reading."""

import math
from typing import Any, ClassVar

import numpy as np

from .._checks import Point


class Instrument:
    """It is read every `period` seconds. This one adds Gaussian noise."""

    datasheet: ClassVar[dict[str, Any]] = {}  # what the forager is told

    def __init__(self, rng: np.random.Generator, period: float, noise_std: float) -> None:
        self._rng = rng
        self._period = period
        self._noise_std = noise_std

    @staticmethod
    def nominal(level: Any) -> Any:
        """The reading with no noise."""
        return level

    @staticmethod
    def expert(reading: float) -> float:
        """The transform that someone who knows the sensor would give a baseline."""
        return reading

    def __call__(self, level: float, point: Point) -> float:
        return float(level + self._noise_std * self._rng.standard_normal())


class GeigerTube(Instrument):
    """Counts a second. Decays come at random, and the tube is dead for a while after each."""

    @staticmethod
    def nominal(level: Any) -> Any:
        return level / (1 + 1e-4 * level)

    @staticmethod
    def expert(reading: float) -> float:
        return math.log1p(reading)

    def __call__(self, level: float, point: Point) -> float:
        return self._rng.poisson(max(0.0, self.nominal(level)) * self._period) / self._period


class LightMeter(Instrument):
    """Lux in 16 bits. Lamps flicker, and now and then someone casts a shadow."""

    @staticmethod
    def expert(reading: float) -> float:
        return math.log1p(reading)

    def __call__(self, level: float, point: Point) -> float:
        shade = 0.3 if self._rng.random() < 0.01 else 1.0
        return float(min(round(level * shade * self._rng.lognormal(0, 0.06)), 65535))


class Receiver(Instrument):
    """Whole dBm, with echoes that add up differently at each place. When deaf it says 0."""

    datasheet: ClassVar[dict[str, Any]] = {'no_signal': [0.0]}
    _DEAF_BELOW = -88.0
    _ECHOES = np.exp(2j * np.pi * np.arange(7) ** 2 / 17) * 2 * np.pi / 1.3  # waves a metre

    @staticmethod
    def expert(reading: float) -> float:
        return reading or Receiver._DEAF_BELOW - 2

    def __call__(self, level: float, point: Point) -> float:
        fading = np.sin((self._ECHOES * complex(*point)).real + np.arange(7)).sum()
        signal = round(level + fading + self._noise_std * self._rng.standard_normal())
        return float(signal if signal >= self._DEAF_BELOW else 0)


class Scanner(Receiver):
    """It lists each access point that it hears."""

    datasheet: ClassVar[dict[str, Any]] = Receiver.datasheet | {
        'map_accuracy': 6.0, 'sensor_name': 'signal', 'sensor_unit': 'dBm'}

    def scan(self, levels: list[float], point: Point) -> dict[str, float]:
        x, y = point
        # Each has echoes of its own, as if it were heard at another place.
        heard = {f'ap{number}': self(level, (x + 7.3 * number, y))
                 for number, level in enumerate(levels, 1)}
        return {address: level for address, level in heard.items() if level}


class Photoionisation(Instrument):
    """Parts per million, at once. Its zero is off, and wanders over minutes."""

    _zero = 0.0

    @staticmethod
    def nominal(level: Any) -> Any:
        return 0.2 + level

    def __call__(self, level: float, point: Point) -> float:
        kept = math.exp(-self._period / 300)
        self._zero = kept * self._zero + math.sqrt(1 - kept ** 2) * self._rng.normal(0, 0.05)
        return round(max(0.0, super().__call__(self.nominal(level) + self._zero, point)), 3)


class _InPlume(Instrument):
    """Gas comes in whiffs, which last a second or two."""

    _eddy = 0.0

    def _whiff(self, level: float) -> float:
        kept = math.exp(-self._period / 1.5)
        self._eddy = kept * self._eddy + math.sqrt(1 - kept ** 2) * self._rng.standard_normal()
        return max(0.0, level) * math.exp(0.8 * self._eddy - 0.32)


class MetalOxide(_InPlume):
    """Ohms, which fall with a power of the concentration. It recovers slowly."""

    datasheet: ClassVar[dict[str, Any]] = {'minimize': True, 'response_time': 2.0,
                                           'recovery_time': 12.0}
    _ohms = 0.0

    @staticmethod
    def nominal(level: Any) -> Any:
        return 30_000 / np.sqrt(1 + level)

    @staticmethod
    def expert(reading: float) -> float:
        return -math.log(reading)

    def __call__(self, level: float, point: Point) -> float:
        now = self.nominal(self._whiff(level))
        was = self._ohms or now
        lag = self.datasheet['response_time' if now < was else 'recovery_time']
        self._ohms = now + (was - now) * math.exp(-self._period / lag)
        return float(self._ohms * self._rng.lognormal(0, 0.003))


class MetalOxideInPuffs(MetalOxide):
    """The same, in a field that has whiffs of its own."""

    def _whiff(self, level: float) -> float:
        return level


class Detector(_InPlume):
    """1 if a whiff sets it off, and now and then for no reason."""

    @staticmethod
    def nominal(level: Any) -> Any:
        return 0.01 + 0.99 * level / (1 + level)

    def __call__(self, level: float, point: Point) -> float:
        return float(self._rng.random() < self.nominal(self._whiff(level)))
