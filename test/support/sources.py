"""Missions among sources of radiation, radio and gas."""

import math

from forage_bandit._mission.events import State
from forage_bandit._sim.fields import FieldSettings

from .faults import Trial
from .floors import floor

SHELF = (7, 3, 8, 5)
STORE = floor(10, 6, SHELF)
DRUM, BEACON = (7.4, 4.2, 400.0, 0.5), (7.4, 4.2, -45.0, 1.0)  # With the strength and the height.
# With seed 0 the draught goes along this hall to the west. The leak has its ppm and its height.
HALL, LEAK = floor(12, 4), (8.3, 2.4, 10.0, 0.1)


def hidden(kind, *sources, seed=0):
    return FieldSettings(field=kind, sources=sum(sources, ()), source_count=len(sources), seed=seed)


def seeking(kind, *sources, seed=0, grid=STORE, **settings):
    field = hidden(kind, *sources, seed=seed)
    return Trial(grid, field, tick=0.5, seed=seed, **field.datasheet | settings)


def holds(listed, source):
    return math.dist((listed['x'], listed['y']), source[:2]) <= listed['radius']


def counts(*sources, background=3.0):
    """A counter that is read twice a second, in free space."""
    return lambda trial, at: 2.0 * trial.rng.poisson((background + sum(
        strength / (math.dist(at, (x, y)) ** 2 + rise ** 2)
        for x, y, strength, rise in sources)) / 2)


def finished(trial, seconds=600):
    trial.until_in(State.FINISHED, seconds=seconds)
    return trial.status
