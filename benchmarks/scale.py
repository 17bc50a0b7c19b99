"""The default policy's time and memory on a large map, cut ever finer.

    python benchmarks/scale.py 100by100_20.yaml
"""

import os

os.environ['OPENBLAS_NUM_THREADS'] = '1'

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy.linalg.blas import dger

from forage_bandit import build_patches, load_map, make_policy

RUNS = ((1.35, 2000), (1.0, 2000), (0.6, 2000), (0.395, 2000), (1.0, 100_000), (0.395, 100_000))


def megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def run(path, patch_size, steps):
    graph, rng = build_patches(load_map(path), patch_size).graph, np.random.default_rng(0)
    places = np.array([place for _, place in graph.nodes(data='pos')])
    means = sum(height * np.exp(-((places - rng.choice(places)) ** 2).sum(axis=1) / 72)
                for height in (1, 0.7, 0.5))
    began = time.perf_counter()
    policy = make_policy('graphical_block_ucl', graph, start=0, noise_std=0.2, seed=0)
    print(f'{len(graph):,} patches, made in {time.perf_counter() - began:.1f} s')
    for fifth in range(1, 6) if steps > 10_000 else [5]:
        times = []
        for noise in rng.normal(0, 0.2, steps // 5 if steps > 10_000 else steps):
            began = time.perf_counter()
            arm = policy.next_arm()
            policy.observe(arm, means[arm] + noise)
            times.append(time.perf_counter() - began)
        print(f'  to step {steps * fifth // 5:,}: {1000 * np.mean(times):.2f} ms a step, longest '
              f'{max(times):.2f} s, peak {megabytes():.0f} MB', flush=True)


def dense_update(count=8558):
    covariance, times = np.asfortranarray(np.eye(count)), []
    for arm in range(10):
        began = time.perf_counter()
        column = covariance[:, arm].copy()
        dger(-0.5, column, column, a=covariance, overwrite_a=True)
        times.append(time.perf_counter() - began)
    print(f'a dense update in place, {count:,} patches: {1000 * min(times):.1f} ms')


if __name__ == '__main__':
    for job in [(dense_update,), *((run, sys.argv[1], *each) for each in RUNS)]:
        with ProcessPoolExecutor(1) as fresh:  # so that each peak of memory is its own
            fresh.submit(*job).result()
