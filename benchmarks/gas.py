"""Missions in the simulator's plume, on the demo floor or on given maps.

    python benchmarks/gas.py none [MAP.yaml...]      # no leak, but a drift and a glitch
    python benchmarks/gas.py windless [MAP.yaml...]  # a leak, and no anemometer
    python benchmarks/gas.py steps [MAP.yaml...]     # how long a step of the mission takes
"""

import os

os.environ['OPENBLAS_NUM_THREADS'] = '1'

import math
from functools import partial

import numpy as np
from missions import step_times
from sources import error, main, patches

from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.timed import TICK, TimedComparison

KINDS = 'plume', 'plume_mox'


def started(kind, case, **field):
    path, seed = case
    return TimedComparison(patches(path), FieldSettings(field=kind, **field), 0).start(seed)


def drifting(kind, case):
    """A warm-up, a ramp, a swing, a random walk and a glitch, each up to 50 times the noise."""
    run, rng = started(kind, case, source_count=0), np.random.default_rng(case[1])
    sensor, seconds = run.sensor, np.arange(0, 301, TICK)
    shapes = [np.exp(-seconds / 60), seconds / 300, np.sin(seconds / rng.uniform(10, 60)),
              rng.standard_normal(len(seconds)).cumsum() / len(seconds) ** 0.5]
    glitch = (abs(seconds - rng.uniform(2, 100)) < 1) * (1 if kind == 'plume' else -1)
    drift = rng.uniform(-1, 1, len(shapes)) @ shapes + glitch

    def read(point, time):
        reading, off = sensor(point, time), drift[round(time / TICK)]
        return reading + off if kind == 'plume' else reading * math.exp(0.15 * off)

    run.sensor, claimed = read, False
    while run.time < 300:
        run.step()
        if run.time % 10 == 0:
            listed = run.mission.status()['sources']
            claimed |= any(source['probability'] > 0.5 for source in listed)
    return claimed, bool(listed)


def none(pool, cases):
    for kind in KINDS:
        claimed, listed = np.sum(list(pool.map(partial(drifting, kind), cases)), axis=0)
        print(f'{kind}: of {len(cases)} runs of five minutes, {claimed} ever took a leak for more '
              f'likely than not, and {listed} still listed a guess at the end', flush=True)


def without_wind(kind, case):
    run, answers = started(kind, case), []
    run.anemometer = None
    while run.time < 420:
        run.step()
        if run.time % 10 == 0 and (listed := run.mission.status()['sources']):
            answers.append((error(listed, run.field.sources[0]), listed[0]['radius']))
    errors, radii = np.transpose(answers)
    return errors[-1], radii[-1], np.mean(errors <= radii)


def windless(pool, cases):
    for kind in KINDS:
        errors, radii, held = np.transpose(list(pool.map(partial(without_wind, kind), cases)))
        print(f'{kind}: after seven minutes {(errors <= 1.5).sum()} of {len(cases)} were within '
              f'1.5 m, with a median radius of {np.median(radii):.1f} m; the radius held the leak '
              f'in {held.mean():.0%} of the answers', flush=True)


def timed(case):
    return step_times(started('plume', case), round(900 / TICK))


def steps(pool, cases):
    seconds = np.array(list(pool.map(timed, cases)))
    first, later = seconds[:, 0], seconds[:, 1:]  # The first also cuts the map.
    print(f'the first step took {first.max():.2f} s; of {later.size:,} more the mean was '
          f'{1000 * later.mean():.0f} ms, the longest {1000 * later.max():.0f} ms, and '
          f'{(later > 0.1).sum()} took over 0.1 s')


if __name__ == '__main__':
    main(none, windless, steps)
