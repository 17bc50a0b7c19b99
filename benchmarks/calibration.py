"""How often the best patch's interval and probability are right.

    python benchmarks/calibration.py MAP.yaml...
"""

import os

os.environ['OPENBLAS_NUM_THREADS'] = '1'

import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise, product

import numpy as np

from forage_bandit import build_patches, load_map, make_policy, simulate
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.survey import make_field

KINDS = 'gas', 'radio', 'radiation'
CHECKS, SEEDS = (0, 50, 100, 200, 400, 800, 1600), range(20)


def run(job):
    path, kind, seed = job
    patches = build_patches(load_map(path))
    field = make_field(FieldSettings(field=kind, seed=seed), patches._cells)
    means, rows = field.means(patches._cells.waypoints), []
    policy = make_policy('graphical_block_ucl', patches.graph, noise_std=field.noise_std, seed=seed)
    for done, until in pairwise(CHECKS):
        simulate(policy, means, until - done, noise_std=field.noise_std, seed=[seed, until])
        best = policy.best()
        rows.append((best.probability, means.max() <= means[best.arm] + best.tolerance,
                     best.low <= means[best.arm] <= best.high))
    return rows


if __name__ == '__main__':
    with ProcessPoolExecutor() as pool:
        said, right, covered = np.concatenate(
            list(pool.map(run, product(sys.argv[1:], KINDS, SEEDS)))).T
    print(f'the 95% interval held the true mean in {covered.mean():.0%} of {len(said)} checks')
    for low, high in pairwise((0, 0.2, 0.5, 0.8, 0.95, 1.001)):
        if (some := (low <= said) & (said < high)).any():
            print(f'said {said[some].mean():.0%}, was right in {right[some].mean():.0%} of '
                  f'{some.sum()}')
