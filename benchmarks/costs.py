"""The processor's time. These run one at a time, so that each has a core to itself."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import table
from river import bandit
from support.floors import floor

from forage_bandit import make_policy
from forage_bandit._mission.floor.patch_map import cut
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.timed import TimedComparison

GAMMA = 0.1


def _ours(name, arms):
    policy = make_policy(name, arms, seed=0, gamma=GAMMA if name == 'exp3' else None)
    return policy.next_arm, policy.observe


def _river(name, arms):
    policy = bandit.UCB(delta=1) if name == 'ucb' else bandit.Exp3(GAMMA, seed=0)
    names = list(range(arms))
    return lambda: policy.pull(names), policy.update


def _rate(make, name, arms):
    choose, learn = make(name, arms)
    rng = np.random.default_rng(0)
    means = rng.uniform(0.1, 0.9, arms).tolist()
    noise = rng.uniform(-0.1, 0.1, 5000).tolist()
    began = time.process_time()
    for each in noise:
        arm = choose()
        learn(arm, means[arm] + each)
    return len(noise) / (time.process_time() - began)


def decisions(_):
    return table(['policy', 'arms', 'forage_bandit', 'river'], [
        [label, f'{arms:,}', *(f'{round(max(_rate(make, name, arms) for _ in range(3)), -2):,.0f}'
                               for make in (_ours, _river))]
        for name, label in (('ucb', 'UCB'), ('exp3', 'Exp3')) for arms in (100, 1000)])


def _step_times(run):
    """The processor's seconds for each of the mission's steps, without the simulator's."""
    step = run.mission.step
    times = []

    def timed_step(now):
        began = time.process_time()
        step(now)
        times.append(time.process_time() - began)

    run.mission.step = timed_step
    while run.time < 300:
        run.step()
    return times


def steps(_):
    rows = []
    for side in (30, 100):
        pillars = [(x, y, x + 2, y + 2) for x in range(4, side, 10) for y in range(4, side, 10)]
        patches = cut(floor(side, side, *pillars), FieldSettings())
        for label, kind, parameters in (('the peak', 'radio', {}), ('a source', 'drum', {}),
                                        ('hot spots', 'radio', {'threshold': -40.0}),
                                        ('a map', 'radio', {'map_accuracy': 6.0})):
            run = TimedComparison(patches, FieldSettings(field=kind), 0).start(0, **parameters)
            _, *times = _step_times(run)  # The first step cuts the map, which the node does apart.
            rows.append([f'{len(patches.waypoints):,}', label, f'{1000 * np.mean(times):.0f}',
                         f'{1000 * max(times):.0f}'])
    return table(['patches', 'search for', 'mean ms a step', 'longest'], rows)


def long_survey(_):
    lane, along = np.divmod(np.arange(100_000) * 0.05, 100)
    x = np.where(lane % 2, 100 - along, along)
    counts = np.random.default_rng(0).poisson(25 + 4000 / (4 + (x - 33) ** 2 + (lane - 16) ** 2))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, 'survey.csv')
        np.savetxt(path, np.c_[np.arange(len(x)) / 10, x, lane, counts], '%.10g', ',',
                   header='time,x,y,counts')
        began = time.perf_counter()
        subprocess.run([sys.executable, '-m', 'forage_bandit', 'report', path, '--set',
                        'threshold=100', '--out', path.with_suffix('.html')], check=True)
    return (f'The page of a survey of 100,000 rows over 100 x 50 m takes '
            f'{time.perf_counter() - began:.0f} s.')
