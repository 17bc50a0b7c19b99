"""Teams in memory that lose a fifth of their messages, and a radio that fails over real DDS.

    python benchmarks/team.py sweep MAP.yaml [ROBOTS...]   # the minutes to decide the whole floor
    python benchmarks/team.py load MAP.yaml [ROBOTS...]    # traffic and CPU in the first minute
    python benchmarks/team.py split                        # needs root

`split` runs two robots as processes in a network namespace of their own, with no shared memory,
and takes its loopback interface down for a while.
"""

import os

os.environ |= {'OPENBLAS_NUM_THREADS': '1', 'ROS_AUTOMATIC_DISCOVERY_RANGE': 'LOCALHOST',
               'ROS_DOMAIN_ID': '87'}

import multiprocessing
import subprocess
import sys
import time

import numpy as np

from forage_bandit._mission.floor.patch_map import cut
from forage_bandit._mission.settings import MissionSettings
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.floors import sim_floor, team_starts
from forage_bandit._sim.in_memory import InMemoryRun
from forage_bandit._sim.timed import TICK

LOSS, SEEDS = 0.2, range(3)


def members(path, count, seed=0, **parameters):
    grid, field = sim_floor(path), FieldSettings(seed=seed)
    runs = [InMemoryRun(MissionSettings(team='t', robot_name=f'r{index}', seed=index, **parameters),
                        grid, field, start, TICK, scored=False)
            for index, start in enumerate(team_starts(cut(grid, field), (), seed, count))]
    for index, run in enumerate(runs):
        run.sensor = run.field.sensor(np.random.default_rng(index), TICK)
    return runs


def play(runs, until):
    """Return the bytes that were sent."""
    rng, sent = np.random.default_rng(0), 0
    while not until():
        for run in runs:
            run.step()
            for message in run.mission.take_messages():
                sent += len(message)
                for other in runs:
                    if other is not run and rng.random() >= LOSS:
                        other.mission.on_message(message, run.time)
    return sent


def decide(path, count, seed):
    runs = members(path, count, seed, threshold=0.35, end_action='stay')

    def seconds_until(holds):
        play(runs, lambda: runs[0].time > 7200 or all(holds(run.mission.status()) for run in runs))
        return runs[0].time

    return (seconds_until(lambda status: status['cleared'] >= 0.99),
            seconds_until(lambda status: status['state'] == 'finished'),
            {len(run.mission.status()['hotspots']) for run in runs})


def sweep(path, count):
    mostly, wholly, spots = zip(*(decide(path, count, seed) for seed in SEEDS), strict=True)
    print(f'{count} robots: 99% decided after {np.mean(mostly) / 60:.1f} minutes, finished after '
          f'{np.mean(wholly) / 60:.1f}; hot spots {spots}', flush=True)


def load(path, count):
    runs = members(path, count, threshold=0.35)
    play(runs, lambda: runs[0].time >= 1)
    began = time.process_time()
    sent = play(runs, lambda: runs[0].time >= 61)
    print(f'{count} robots: {sent / 60 / count:.0f} bytes a second and '
          f'{(time.process_time() - began) / 60 / count:.1%} of a core each', flush=True)


def robot(index, counts, pause):
    """At ten times real time."""
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    from forage_bandit._ros.forager.team import TeamLink
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    link, run = TeamLink(rclpy.create_node(f'r{index}'), 'team', None), members('', 2)[index]
    while True:
        if pause.is_set():
            run.mission.pause()
        link.poll(run.mission, run.time)
        run.step()
        link.send(run.mission)
        rows = run.mission._knowledge.field.believed().rewards()
        counts[2 * index:2 * index + 2] = [rows['count'][own].sum()
                                           for own in (rows['pull'] >= 0, rows['pull'] < 0)]
        time.sleep(TICK / 10)


def split():
    if 'FORAGE_SEALED' not in os.environ:
        os.execvpe('unshare', ['unshare', '--net', '--mount', sys.executable, *sys.argv],
                   os.environ | {'FORAGE_SEALED': '1'})
    counts, pause = multiprocessing.Array('d', 4), multiprocessing.Event()
    subprocess.run(['mount', '-t', 'tmpfs', '-o', 'ro', 'none', '/dev/shm'], check=True)
    for state, seconds in (('up', 15), ('down', 60), ('up', 0)):
        subprocess.run(['ip', 'link', 'set', 'lo', state], check=True)
        for index in range(2) if not multiprocessing.active_children() else ():
            multiprocessing.Process(target=robot, args=(index, counts, pause), daemon=True).start()
        time.sleep(seconds)
        print(f'{state} for {seconds} s: own and shared readings {counts[:]}', flush=True)
    pause.set()
    began = time.monotonic()
    while counts[:2] != counts[:1:-1] and time.monotonic() < began + 120:
        time.sleep(0.1)
    print(f'after {time.monotonic() - began:.1f} s more: {counts[:]}')


if __name__ == '__main__':
    if sys.argv[1] == 'split':
        split()
    for size in map(int, sys.argv[3:] or (1, 2, 4, 8)) if sys.argv[1] != 'split' else ():
        {'sweep': sweep, 'load': load}[sys.argv[1]](sys.argv[2], size)
