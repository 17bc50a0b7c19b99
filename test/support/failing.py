"""Sweeps with a sensor that is drawn from a family of failures, on a floor that is drawn too."""

import math
from typing import NamedTuple

import numpy as np

from forage_bandit._mission.events import State

from .floors import floor, two_rooms
from .sensing import Sensing

RADIUS = 1.5
FLOORS = floor(10, 6), two_rooms(), floor(16, 2.5)


class Field(NamedTuple):
    """A bell on a background. `top` is its height, in steps from that to the threshold."""

    background: float
    threshold: float
    noise: float
    middle: tuple
    width: float
    top: float

    def level(self, share):
        return self.background + share * (self.threshold - self.background)

    def at(self, place):
        widths = math.dist(place, self.middle) / self.width
        return self.level(self.top * math.exp(-widths ** 2 / 2))


def sound(field, rng):
    return lambda value, time: value + rng.normal(0, field.noise)


def ceiling(field, rng):
    """It clips, before or after its noise."""
    most, noisy, after = field.level(rng.uniform(0.3, 0.9)), sound(field, rng), rng.random() < 0.5
    return lambda value, time: (noisy(min(value, most), time) if after
                                else min(noisy(value, time), most))


def unit(field, rng):
    """From some level on it shows thousands."""
    most, noisy = field.level(rng.uniform(0.4, 0.9)), sound(field, rng)
    return lambda value, time: (shown := noisy(value, time)) / (1000 if shown >= most else 1)


def fold_back(field, rng):
    """It reads less again beyond its highest, as a counter that is paralysed does."""
    most, noisy = field.level(rng.uniform(0.3, 0.8)) - field.background, sound(field, rng)

    def read(value, time):
        rise = value - field.background
        return noisy(field.background + rise * math.exp(-rise / most / math.e), time)
    return read


def drift(field, rng):
    """From some moment on its zero falls, by the whole way to the threshold in 20 to 200 s."""
    rate, since = (field.threshold - field.background) / rng.uniform(20, 200), rng.uniform(0, 30)
    noisy = sound(field, rng)
    return lambda value, time: noisy(value - rate * max(0, time - since), time)


def decay(field, rng):
    """From some moment on its gain fades, with a time constant of 1 to 100 s."""
    seconds, since, noisy = 10 ** rng.uniform(0, 2), rng.uniform(0, 30), sound(field, rng)
    return lambda value, time: noisy(value * math.exp(-max(0, time - since) / seconds), time)


def poison(field, rng):
    """Once it has met some level, it reads only the background."""
    deadly, noisy, met = field.level(rng.uniform(0.5, 1.5)), sound(field, rng), [field.background]

    def read(value, time):
        shown = field.background if max(met) > deadly else value
        met.append(value)
        return noisy(shown, time)
    return read


def freeze(field, rng):
    """It holds its last reading from some moment on, for 10 s or for good."""
    since, seconds, noisy = rng.uniform(0, 30), 10 ** rng.uniform(1, 3), sound(field, rng)
    shown = [field.background]

    def read(value, time):
        shown.append(shown[-1] if since < time < since + seconds else noisy(value, time))
        return shown[-1]
    return read


def lag(field, rng):
    """It has a time constant of 2 to 60 s, before or after its noise."""
    share, after = 1 - math.exp(-0.5 / 2 / 30 ** rng.random()), rng.random() < 0.5
    noisy, shown = sound(field, rng), [field.background]

    def read(value, time):
        shown[0] += share * ((value if after else noisy(value, time)) - shown[0])
        return noisy(shown[0], time) if after else shown[0]
    return read


FAMILIES = ceiling, unit, fold_back, drift, decay, poison, freeze, lag


def sweep(seed, family, top=None, most_noise=0.08):
    """The status at the end. With no `top` given, a region of the radius is over the threshold."""
    rng = np.random.default_rng([seed, 7])
    grid = FLOORS[rng.integers(len(FLOORS))]
    far_corner = np.array(grid.data.shape[::-1]) * grid.resolution - 0.6
    width, threshold = rng.uniform(1, 2), 10 ** rng.uniform(-1, 3)
    least = math.exp((RADIUS / width) ** 2 / 2)
    field = Field(threshold * rng.uniform(0.1, 0.5), threshold,
                  threshold * rng.uniform(0.01, most_noise),
                  tuple(rng.uniform((5.5, 0.6), far_corner)), width,
                  least * rng.uniform(1.1, 3) if top is None else top)
    read = family(field, rng)
    trial = Sensing(lambda trial, at: read(field.at(at), trial.time), seed, grid,
                    threshold=threshold)
    trial.until_in(State.FINISHED, State.HALTED, seconds=3000)
    return trial.status
