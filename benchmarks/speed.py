"""Decisions a second on one core, beside river and SMPyBandits.

    python benchmarks/speed.py [PYTHON]

PYTHON is another interpreter that has SMPyBandits, which needs scipy below 1.14.
"""

import os

os.environ['OPENBLAS_NUM_THREADS'] = '1'

import importlib.util
import subprocess
import sys
import time

import numpy as np

STEPS, ROUNDS, GAMMA = 20_000, 5, 0.1


def ours(name, arms):
    from forage_bandit import make_policy
    policy = make_policy(name, arms, seed=0, gamma=GAMMA if name == 'exp3' else None)
    return policy.next_arm, policy.observe


def river(name, arms):
    from river import bandit
    policy = bandit.UCB(delta=1) if name == 'ucb' else bandit.Exp3(GAMMA, seed=0)
    names = list(range(arms))
    return lambda: policy.pull(names), policy.update


def smpybandits(name, arms):
    from SMPyBandits import Policies
    policy = Policies.UCB(arms) if name == 'ucb' else Policies.Exp3(arms, gamma=GAMMA)
    policy.startGame()
    return policy.choice, policy.getReward


def rate(make, name, arms):
    choose, learn = make(name, arms)
    rng = np.random.default_rng(0)
    means = rng.uniform(0.1, 0.9, arms).tolist()
    noise = rng.uniform(-0.1, 0.1, STEPS // (5 if make is river and arms > 100 else 1)).tolist()
    began = time.perf_counter()
    for each in noise:
        arm = choose()
        learn(arm, means[arm] + each)
    return len(noise) / (time.perf_counter() - began)


def rate_elsewhere(python, name, arms):
    said = subprocess.run([python, __file__, name, str(arms)], capture_output=True, check=True)
    return float(said.stdout.split()[-1])


def simulated_rate(steps=100_000):
    from forage_bandit import make_policy, simulate
    means = np.random.default_rng(0).uniform(0.1, 0.9, 100)
    began = time.perf_counter()
    simulate(make_policy('block_ucl', 100, noise_std=0.1, seed=0), means, steps, noise_std=0.1)
    return steps / (time.perf_counter() - began)


def main(other_python=None):
    print(f'the best of {ROUNDS} alternating rounds of {STEPS:,} steps')
    for name, arms in [(name, arms) for name in ('ucb', 'exp3') for arms in (100, 1000)]:
        runs = {'forage_bandit': (rate, ours)}
        if importlib.util.find_spec('river'):
            runs['river'] = rate, river
        if other_python:
            runs['SMPyBandits'] = rate_elsewhere, other_python
        best = np.max([[measure(of, name, arms) for measure, of in runs.values()]
                       for _ in range(ROUNDS)], axis=0)
        print(f'{name}, {arms} arms:', ', '.join(map('{} {:,.0f}'.format, runs, best)),
              f'({best[0] / max(best[1:], default=np.nan):.1f} times the fastest peer)')
    print(f'simulating block_ucl, 100 arms: {max(simulated_rate() for _ in range(ROUNDS)):,.0f}')


if __name__ == '__main__':
    if len(sys.argv) == 3:
        print(max(rate(smpybandits, sys.argv[1], int(sys.argv[2])) for _ in range(2)))
    else:
        main(*sys.argv[1:])
