"""How often a failing sensor gives an all-clear beside a hot spot, and a sound one gives none."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / 'test'))

from support import failing


def is_clear(family, top, seed):
    return failing.sweep(seed, family, top)['verdict'] == 'clear'


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--missions', type=int, default=125, help='for each family')
    parser.add_argument('--first-seed', type=int, default=3000)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.missions)
    cases = {family.__name__: (family, None) for family in failing.FAMILIES} | {
        'sound, on an empty floor': (failing.sound, 0),
        'sound, on a low hill': (failing.sound, 0.5)}
    with ProcessPoolExecutor() as pool:
        for name, case in cases.items():
            cleared = sum(pool.map(partial(is_clear, *case), seeds))
            print(f'{name}: {cleared} of {len(seeds)} clear', flush=True)
