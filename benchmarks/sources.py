"""Missions among the simulator's drums and beacons, on the demo floor or on given maps.

    python benchmarks/sources.py pairs [MAP.yaml...]     # two drums 2.5 m apart
    python benchmarks/sources.py none [MAP.yaml...]      # a floor with no source
    python benchmarks/sources.py avoiding [MAP.yaml...]  # the exposure with avoid_above
    python benchmarks/sources.py clearing [MAP.yaml...]  # the all-clear with least_strength
"""

import os

os.environ['OPENBLAS_NUM_THREADS'] = '1'

import argparse
import math
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import count, product

import numpy as np

from forage_bandit._mission.floor.patch_map import cut
from forage_bandit._mission.mission import state_of
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.floors import sim_floor
from forage_bandit._sim.survey import make_field
from forage_bandit._sim.timed import TimedComparison


@cache
def patches(path):
    return cut(sim_floor(path), FieldSettings())


def drawn(path, kind, seed, sources=1):
    return make_field(FieldSettings(field=kind, seed=seed, source_count=sources), patches(path))


def mission(path, kind, seed, sources, minutes, until=lambda _: False, **parameters):
    field = FieldSettings(field=kind, sources=tuple(np.ravel(sources)), source_count=len(sources))
    run = TimedComparison(patches(path), field, 0).start(seed, **parameters)
    while run.time < 60 * minutes and state_of(run.mission) != 'finished':
        run.step()
        if run.time % 10 == 0 and until(run.mission.status()):
            break
    return run.mission.status()


def error(listed, source):
    return min((math.dist((each['x'], each['y']), source[:2]) for each in listed), default=math.inf)


def told_apart(case):
    path, seed = case
    pairs = (each for more in count(seed, 1000) for each in [drawn(path, 'drum', more, 2).sources]
             if abs(math.dist(*each[:, :2]) - 2.5) < 0.15)
    listed = mission(path, 'drum', seed, sources := next(pairs), 5)['sources']
    return len(listed) == 2 and all(error(listed, each) < 1 for each in sources)


def pairs(pool, cases):
    right = list(pool.map(told_apart, cases))
    print(f'both drums were listed, each within 1 m, in {sum(right)} of {len(right)}')


def listed_on_an_empty_floor(kind, case):
    return bool(mission(case[0], kind, case[1], [], 5)['sources'])


def none(pool, cases):
    for kind in ('drum', 'beacon'):
        wrong = list(pool.map(partial(listed_on_an_empty_floor, kind), cases))
        print(f'{kind}: a source was listed after five minutes in {sum(wrong)} of {len(wrong)}')


def kept_away(case):
    """The limit is a tenth of the highest reading at any waypoint."""
    path, seed = case
    field = drawn(path, 'drum', seed)
    play = partial(mission, path, 'drum', seed, field.sources, 10)
    plain = play(source_kind='')
    careful = play(avoid_above=field.means(patches(path).waypoints).max() / 10)
    return careful['exposure'], plain['exposure'], error(careful['sources'][:1], field.sources[0])


def avoiding(pool, cases):
    careful, plain, errors = np.transpose(list(pool.map(kept_away, cases)))
    shares = careful / plain
    print(f'{len(shares)} runs of ten minutes: {careful.sum() / plain.sum():.2f} of the exposure '
          f'of a plain mission in all, and a fifth or less in {(shares <= 0.2).sum()}; the source '
          f'within 1 m in {(errors <= 1).sum()}, with a median of {np.median(errors):.2f} m')


def cleared(kind, case):
    """A source of exactly the least strength, no source, and a sweep for what it gives at 1.5 m."""
    path, seed = case
    (source,) = drawn(path, kind, seed).sources
    source[3] = min(source[3], 1.0)
    play, least = partial(mission, path, kind, seed), float(source[2])
    beside = play([source], 30, lambda status: status['verdict'] == 'found', least_strength=least)
    empty = play([], 30, least_strength=least)
    swept = play([], 30, source_kind='', threshold=least / 3 if kind == 'drum' else least - 6)
    return (beside['verdict'] == 'clear', beside['verdict'] == 'found', empty['verdict'] == 'clear',
            empty['duration'] / 60, swept['duration'] / 60)


def clearing(pool, cases):
    for kind in ('drum', 'beacon'):
        *counts, minutes, swept = np.transpose(list(pool.map(partial(cleared, kind), cases)))
        print('{}: of {} sources, {:.0f} were ruled out and {:.0f} found; {:.0f} empty floors were '
              'clear, after {:.1f} min, where a threshold takes {:.1f}'.format(
                  kind, len(swept), *map(sum, counts), minutes.mean(), swept.mean()), flush=True)


def main(*functions):
    parts = {part.__name__: part for part in functions}
    parser = argparse.ArgumentParser()
    parser.add_argument('part', choices=parts)
    parser.add_argument('maps', nargs='*', default=[''])
    parser.add_argument('--seeds', type=int, default=10)
    parser.add_argument('--first-seed', type=int, default=0)
    parser.add_argument('--jobs', type=int)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    with ProcessPoolExecutor(options.jobs) as processes:
        parts[options.part](processes, list(product(options.maps, seeds)))


if __name__ == '__main__':
    main(pairs, none, avoiding, clearing)
