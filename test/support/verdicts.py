"""Fields and checks that the tests of the all-clear share."""

import math

from forage_bandit import Mission
from forage_bandit._mission.events import State

from .sensing import Sensing


def leaks(*sources, height=1.5, width=1.3):
    return lambda trial, at: trial.noisy(height * max(
        (math.exp(-(math.dist(at, source) / width) ** 2 / 2) for source in sources), default=0))


def sweeping(read, seed=0, grid=None, **settings):
    return Sensing(read, seed, grid, **{'threshold': 0.5} | settings)


def swept(read, seed=0, grid=None, **settings):
    trial = sweeping(read, seed, grid, **settings)
    trial.until_in(State.FINISHED, seconds=3000)
    return trial


def named(spots, sources, within=1.2):
    return len(spots) == len(sources) and all(
        any(math.dist((spot['x'], spot['y']), source) < within for spot in spots)
        for source in sources)


def reloaded(trial, **changes):
    """The status of a new process that has only the state file and the map."""
    mission = Mission.load(trial.mission.save(), **vars(trial.settings) | changes)
    mission.on_map(trial.grid)
    if trial.keepout:
        mission.on_keepout(trial.keepout)
    mission.step(0)
    return mission.status()
