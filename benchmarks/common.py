"""The floors and the seeds of every figure, and how a figure is written."""

from functools import cache
from itertools import product

from support.floors import floor

from forage_bandit._mission.floor.patch_map import cut
from forage_bandit._mission.mission import state_of
from forage_bandit._sim.demo import demo_floor
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.timed import TICK, TimedComparison

FIRST_SEED = 50_000  # No constant of the package was chosen on these seeds.
SHELVES = [(x, y, x + 6, y + 1) for x in (3, 12) for y in (2.5, 6, 9.5)]
FLOORS = {'rooms': demo_floor, 'store': lambda: floor(21, 13, *SHELVES)}


@cache
def patches(name):
    return cut(FLOORS[name](), FieldSettings())


def cases(count):
    """So many pairs of a floor and a seed."""
    return list(product(FLOORS, range(FIRST_SEED, FIRST_SEED + count // len(FLOORS))))


def ticks(minutes):
    return round(60 * minutes / TICK)


def started(case, field, **parameters):
    name, seed = case
    return TimedComparison(patches(name), field, 0).start(seed, **parameters)


def to_its_end(run, most_minutes=60):
    while run.time < 60 * most_minutes and state_of(run.mission) != 'finished':
        run.step()
    return run.mission.status()


def table(header, rows):
    lines = [header, ['---'] * len(header), *rows]
    return '\n'.join('| ' + ' | '.join(map(str, line)) + ' |' for line in lines)


def share(hits):
    hits = list(hits)
    return f'{sum(map(bool, hits))} of {len(hits)}'
