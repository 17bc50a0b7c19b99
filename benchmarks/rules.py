"""What each part of a mission's search for the peak buys.

    python benchmarks/rules.py parts [MAP.yaml...] [--seeds N]
    python benchmarks/rules.py narrow    # a narrow peak on a flat floor, where nothing stands out
    python benchmarks/rules.py blocks    # with the paper's whole block at every goal

`parts` plays each case four times, and leaves each part out of one of those runs, drawn at random.
A regression then gives the effect of every part from all the runs. That is several times as precise
as the same number of runs with one part left out at a time. The demo floor is always played.
"""

import os

os.environ['OPENBLAS_NUM_THREADS'] = '1'

import argparse
import math
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import compress, product
from unittest.mock import patch

import numpy as np
from missions import SENSORS, comparison

from forage_bandit._sim.timed import TICK, at_peak

BELIEFS = '_bandits.beliefs.'
POSTERIOR = BELIEFS + 'posterior.'
LEARNT = BELIEFS + 'learnt.LearntBelief.'
GOALS = '_bandits.policies.goals.'
TOUR = '_bandits.policies.tour.'
WITHOUT = {
    'climbing first': {GOALS + '_CLIMB': 9},
    'learnt widths': {BELIEFS + 'peak_width._SPREAD': 1e-3},
    'a faintest peak': {POSTERIOR + '_FAINTEST': 0.01},
    'skipping stops': {TOUR + 'Tour._missed': lambda tour, errand, drivers, skipped: skipped},
    'flat floor far from readings': {LEARNT + 'known_share': lambda belief: np.ones(
        len(belief.weights))},
    'clearing in passing': {POSTERIOR + '_ARMS_IN_PASSING': 1.0},
    'a rung in hand': {GOALS + 'Contenders._closer_rung': property(lambda each: each._rung)},
    'no transform of a squeezed top': {'_mission.belief.transform._MOST_SQUEEZE': 0},
    'own readings': {'_mission.belief.field.bounds': lambda *_: np.array([[-np.inf], [np.inf]])},
    'noise that grows': {LEARNT + 'noise_ratio': lambda belief, arms: 1.0},
    'reading odd values again': {LEARNT + '_out_of_range': lambda belief, *_: belief.prior is None},
    'shared noise': {BELIEFS + 'noise.Noise.long_run': lambda noise: noise.std}}
WHOLE_BLOCKS = {'_bandits.papers.graphical.GraphicalBlockUcl._on_trial':
                property(lambda policy: False, lambda policy, value: None)}
TICKS, MINUTE, RUNS = 1440, round(60 / TICK), 4


@contextmanager
def changed(constants):
    """Give other values to some constants, each named by its module within the package."""
    with ExitStack() as stack:
        for name, value in constants.items():
            stack.enter_context(patch(f'forage_bandit.{name}', value))
        yield


def without(parts):
    return changed({name: value for part in parts for name, value in WITHOUT[part].items()})


def play(job):
    """The log of the minutes away, and whether it ended at the peak, was sure, and was fooled."""
    (path, kind, seed), parts = job
    timed, trail, claims = comparison(path, kind), [], []
    with without(parts):
        run = timed.start(seed)
        for tick in range(1, TICKS + 1):
            run.step()
            trail.append(run.robot.pose.point)
            if tick % (MINUTE // 2) == 0 and (best := run.mission.status()['best']):
                claims.append((best['probability'] >= 0.9, best['x'], best['y']))
                # A robot that has been sure and at rest for 90 s is taken to stay there.
                if (len(claims) > 4 and all(sure for sure, _, _ in claims[-4:])
                        and np.ptp(trail[-180:], axis=0).max() < 1.6):
                    break
    there = at_peak(run.field, timed.patches.waypoints, trail)
    there = np.r_[there, np.full(TICKS - len(there), there[-180:].mean() > 0.5)]
    named = [point for sure, *point in claims if sure]
    return (math.log((~there).sum() / MINUTE + 0.25), there[-TICKS // 5:].mean() > 0.5, bool(named),
            not at_peak(run.field, timed.patches.waypoints, named).all())


def parts(pool, options):
    cases = list(product(['', *options.maps], SENSORS, range(200, 200 + options.seeds)))
    turns = np.random.default_rng(0).integers(RUNS, size=(len(cases), 1, len(WITHOUT)))
    absent = turns == np.arange(RUNS)[:, None]
    jobs = [(case, list(compress(WITHOUT, row)))
            for case, rows in zip(cases, absent, strict=True) for row in rows]
    results = np.reshape(list(pool.map(play, jobs)), (len(cases), RUNS, -1))
    # Taking off each case's mean leaves only what differs between its runs.
    x, y = ((each - each.mean(axis=1, keepdims=True)).reshape(len(cases) * RUNS, -1)
            for each in (absent, results))
    effects = np.linalg.lstsq(x, y, rcond=None)[0]
    variances = ((y - x @ effects) ** 2).sum(axis=0) / (len(cases) * (RUNS - 1) - len(WITHOUT))
    errors = np.sqrt(np.linalg.inv(x.T @ x).diagonal().mean() * variances)
    print(f'{len(y)} runs'.ljust(32), 'minutes   found    sure  fooled')
    for name, (minutes, *shares) in (*zip(WITHOUT, effects, strict=True),
                                     ('two standard errors', 2 * errors)):
        print(name.ljust(32), *(f'{each:+7.1%}' for each in (math.expm1(minutes), *shares)))


def slowing_by_blocks(case):
    with changed(WHOLE_BLOCKS):
        log_minutes = play((case, []))[0]
    return log_minutes - play((case, []))[0]


def blocks(pool, options):
    cases = product([''], SENSORS, range(400, 400 + options.seeds))
    logs = list(pool.map(slowing_by_blocks, cases))
    print(f'{len(logs)} pairs of runs: {math.exp(np.mean(logs)):.2f} times the minutes away')


def minutes_to_name(seed):
    """Until it names a peak of 0.6 m, at better than even odds. It gives up after 15 minutes."""
    waypoints = comparison('', 'gas').patches.waypoints
    peak = np.random.default_rng(seed).choice(waypoints).tolist()
    run = comparison('', 'gas', sources=(*peak, 1.0, 0.6), source_count=1,
                     sensor_noise=0.1).start(seed)
    while run.time < 900:
        for _ in range(MINUTE // 6):
            run.step()
        best = run.mission.status()['best']
        if best['probability'] > 0.5 and math.dist((best['x'], best['y']), peak) < 1.2:
            break
    return run.time / 60


def narrow(pool, options):
    minutes = list(pool.map(minutes_to_name, range(options.seeds)))
    print(f'{np.mean(minutes):.1f} minutes on average; not named in {minutes.count(15)} of '
          f'{len(minutes)}')


if __name__ == '__main__':
    commands = {command.__name__: command for command in (parts, narrow, blocks)}
    parser = argparse.ArgumentParser()
    parser.add_argument('command', choices=commands)
    parser.add_argument('maps', nargs='*')
    parser.add_argument('--seeds', type=int, default=12)
    parser.add_argument('--jobs', type=int)
    arguments = parser.parse_args()
    with ProcessPoolExecutor(arguments.jobs) as processes:
        commands[arguments.command](processes, arguments)
