"""What each rule of the default policy buys: the regret without it, over the regret with it.

    python benchmarks/ablation.py YARDSTICK_FOLDER MAP.yaml... [--seeds N] [--only RULE...]

The yardstick is the harness of docs/benchmarks.md. The seeds are not those that it reports.
"""

import os

os.environ['OPENBLAS_NUM_THREADS'] = '1'

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from itertools import product
from unittest.mock import patch

import numpy as np

from forage_bandit._checks import typed_value

GOALS = '_bandits.policies.goals.'
WITHOUT = {'nothing': {}, 'setting out': {GOALS + '_SETTING_OUT': 1, GOALS + '_OUTWARD': 0},
           'distance power': {GOALS + '_DISTANCE_POWER': 1}, 'outward': {GOALS + '_OUTWARD': 0},
           'waiting': {GOALS + 'PATIENCE': 1e-3}}


@contextmanager
def changed(constants):
    """Give other values to some constants, each named by its module within the package."""
    with ExitStack() as stack:
        for name, value in constants.items():
            stack.enter_context(patch(f'forage_bandit.{name}', value))
        yield


@cache
def floor(path):
    return import_module('worlds').load_floor(path)


def run(job):
    folder, changes, path, field, seed = job
    sys.path[:1] = [folder]
    score = import_module('score')
    with changed(changes):
        return score.run(score.product, floor(path), getattr(score.worlds, field), seed)


if __name__ == '__main__':
    parser = argparse.ArgumentParser()
    parser.add_argument('yardstick')
    parser.add_argument('maps', nargs='+')
    parser.add_argument('--seeds', type=int, default=12)
    parser.add_argument('--jobs', type=int)
    parser.add_argument('--only', nargs='+', default=list(WITHOUT)[1:], metavar='RULE',
                        help='or MODULE.NAME=VALUE,... of any constants')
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
