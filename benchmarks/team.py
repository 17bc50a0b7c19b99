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

from forage_bandit._mission.patch_map import cut
from forage_bandit._mission.settings import MissionSettings
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.floors import sim_floor, team_starts
from forage_bandit._sim.in_memory import InMemoryRun
from forage_bandit._sim.timed import TICK

FIELD, LOSS = FieldSettings(), 0.2


def members(path, count, **parameters):
    grid = sim_floor(path)
    runs = [InMemoryRun(MissionSettings(team='t', robot_name=f'r{index}', seed=index, **parameters),
                        grid, FIELD, start, TICK, scored=False)
            for index, start in enumerate(team_starts(cut(grid, FIELD), (), 0, count))]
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


def sweep(path, count):
    runs = members(path, count, threshold=0.35, end_action='stay')
    play(runs, lambda: runs[0].time > 7200 or all(
        run.mission.status()['state'] == 'finished' for run in runs))
    print(f'{count} robots: {runs[0].time / 60:.1f} minutes, hot spots '
          f'{sorted({len(run.mission.status()["hotspots"]) for run in runs})}', flush=True)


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
        rows = run.mission._search.evidence().rewards()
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
