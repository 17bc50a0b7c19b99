"""What each rule of the default policy buys: the regret without it, over the regret with it.

    python benchmarks/ablation.py YARDSTICK_FOLDER MAP.yaml... [--seeds N] [--only RULE...]

The yardstick is the harness of docs/benchmarks.md. The seeds are not those that it reports.
"""

import os

os.environ['OPENBLAS_NUM_THREADS'] = '1'

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from importlib import import_module
from itertools import product

import numpy as np

from forage_bandit._checks import typed_value
from forage_bandit._tuning import TUNING, Tuning

WITHOUT = {'nothing': {}, 'rival_height': {'rival_height': 0}, 'faintest': {'faintest': 0},
           'setting_out': {'setting_out': 1, 'outward': 0}, 'distance_power': {'distance_power': 1},
           'outward': {'outward': 0}, 'payback': {'payback': 0}, 'eagerness': {'eagerness': 1},
           'toll': {'toll': 0}}


@cache
def floor(path):
    return import_module('worlds').load_floor(path)


def run(job):
    folder, changes, path, field, seed = job
    sys.path[:1] = [folder]
    vars(TUNING).update(vars(Tuning(**changes)))
    score = import_module('score')
    return score.run(score.product, floor(path), getattr(score.worlds, field), seed)


if __name__ == '__main__':
    parser = argparse.ArgumentParser()
    parser.add_argument('yardstick')
    parser.add_argument('maps', nargs='+')
    parser.add_argument('--seeds', type=int, default=12)
    parser.add_argument('--jobs', type=int)
    parser.add_argument('--only', nargs='+', default=list(WITHOUT)[1:], metavar='RULE',
                        help='or NAME=VALUE,... of any constants')
    options = parser.parse_args()
    cases = list(product(options.maps, ('plumes', 'radio', 'emitters'),
                         range(100, 100 + options.seeds)))
    with ProcessPoolExecutor(options.jobs) as pool:
        for rule in ('nothing', *options.only):
            changes = WITHOUT[rule] if rule in WITHOUT else {
                name: typed_value(text)
                for name, text in (each.split('=') for each in rule.split(','))}
            regrets, found = np.array(list(pool.map(
                run, [(options.yardstick, changes, *case) for case in cases]))).T
            if rule == 'nothing':
                usual = regrets
            cells, usual_cells = (each.reshape(-1, options.seeds) for each in (regrets, usual))
            means = cells.mean(axis=1)
            errors = (cells - usual_cells).std(axis=1) / means / options.seeds ** 0.5
            print(f'without {rule}: regret {np.exp(np.log(means).mean()):.0f}, ratio '
                  f'{np.exp(np.log(means / usual_cells.mean(axis=1)).mean()):.2f} ± '
                  f'{2 * np.linalg.norm(errors) / len(errors):.2f}, found {found.mean():.0%}',
                  flush=True)
