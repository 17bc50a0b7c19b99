"""How often a patrol lists a change that is none, and whether it lists a real one.

    python benchmarks/changes.py FIRST_SEED SEEDS

On the demo floor, each sensor patrols for some rounds with a threshold, and again for a map. Then
the strongest source grows tenfold or vanishes, and the patrol has one round to list it.
"""

import math
import sys
from multiprocessing import Pool

import numpy as np

from forage_bandit._mission.floor.patch_map import cut
from forage_bandit._mission.settings import MissionSettings
from forage_bandit._sim.demo import demo_floor
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.timed import TimedComparison

ROUNDS = 4
PATROLS = {'gas': ({'threshold': 0.6}, {'map_accuracy': 0.2}),
           'geiger': ({'threshold': 60.0}, {'map_accuracy': 3.0, 'map_relative_accuracy': 0.5}),
           'lux': ({'threshold': 3000.0}, {'map_accuracy': 50.0, 'map_relative_accuracy': 0.6}),
           'rssi': ({'threshold': -55.0}, {'map_accuracy': 6.0})}


def until_round(run, number):
    end = run.time + 1500 * ROUNDS
    while run.mission._knowledge.log.ledger.round < number and run.time < end:
        run.step()


def patrol(case):
    kind, asked, seed = case
    patches = cut(demo_floor(), MissionSettings())
    run = TimedComparison(patches, FieldSettings(field=kind), 0).start(seed, patrol=True, **asked)
    false = 0
    for number in range(2, ROUNDS + 2):
        known = run.mission.status()['changes']
        until_round(run, number)
        false += any(each not in known for each in run.mission.status()['changes'])
    source = run.field._sources[0]
    if kind == 'rssi':
        source[2] += 10 if seed % 2 else -100
    else:
        source[2] *= 10 if seed % 2 else 0
    until_round(run, ROUNDS + 2)
    changes = run.mission.status()['changes']
    return false, any(math.dist((each['x'], each['y']), source[:2]) <= each['radius']
                      for each in changes), len(changes)


if __name__ == '__main__':
    first, count = map(int, sys.argv[1:])
    with Pool(2) as pool:
        for kind, patrols in PATROLS.items():
            for asked in patrols:
                false, listed, places = np.sum(pool.map(
                    patrol, [(kind, asked, seed) for seed in range(first, first + count)], 1), 0)
                print(f'{kind}, {next(iter(asked))}: a false change in {false} of {ROUNDS * count} '
                      f'rounds; {listed} of {count} real ones listed, as {places} places',
                      flush=True)
