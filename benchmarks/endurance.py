"""The node's share of a core and its memory, with a 100 Hz sensor. Needs ROS 2 and Linux.

    python benchmarks/endurance.py MAP.yaml [SECONDS]   # the nodes, in real time
    python benchmarks/endurance.py MAP.yaml day         # 24 hours of a mission in memory
"""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from forage_bandit._mission.patch_map import cut
from forage_bandit._ros.forager.settings import ForagerSettings
from forage_bandit._ros.sim.run import loopback_only
from forage_bandit._ros.sim.settings import MODULES
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.floors import sim_floor
from forage_bandit._sim.in_memory import InMemoryRun
from forage_bandit._storage.log_reader import read_log
from forage_bandit._storage.recorder import Recorder


def megabytes(pid, key='VmRSS'):
    return int(re.search(rf'{key}:\s*(\d+)', Path(f'/proc/{pid}/status').read_text())[1]) / 1024


def cpu_seconds(pid):
    user, system = Path(f'/proc/{pid}/stat').read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf('SC_CLK_TCK')


def in_real_time(path, seconds, folder):
    environment = os.environ | loopback_only() | {'ROS_DOMAIN_ID': str(random.randint(1, 101))}
    parameters = (f'map:={path}', 'speed:=1', 'rate:=100', 'sample_period:=2',
                  f'state_file:={folder}/state', f'log_file:={folder}/log')
    # The robot stamps its poses with its own clock, which is too coarse to time the sensor.
    nodes = [subprocess.Popen([sys.executable, '-m', MODULES[name], '--ros-args',
                               '-p', f'use_sim_time:={name == "forager"}',
                               *(word for each in parameters for word in ('-p', each))],
                              env=environment)
             for name in ('forager', 'sim_map', 'sim_sensor', 'sim_robot')]
    try:
        time.sleep(10)
        before = cpu_seconds(nodes[0].pid)
        time.sleep(seconds)
        pulls = [each for each in read_log(Path(folder, 'log')).records if each['type'] == 'pull']
        print(f'{sum(each["count"] for each in pulls):,} readings were used')
        print(f'{(cpu_seconds(nodes[0].pid) - before) / seconds:.1%} of a core, '
              f'{megabytes(nodes[0].pid, "VmHWM"):.0f} MB at most')
    finally:
        for node in nodes:
            node.terminate()
            node.wait()


def for_a_day(path, folder):
    settings, grid = ForagerSettings(sample_period=2), sim_floor(path)
    recorder = Recorder(f'{folder}/state', f'{folder}/log', asdict(settings))
    run = InMemoryRun(settings, grid, FieldSettings(), tuple(cut(grid, settings).waypoints[0]))
    for tick in range(1, 24 * 3600 * 4 + 1):
        recorder.tick(run.time)
        for event in run.step():
            recorder.note(event)
        if tick % 240 == 0:
            recorder.write(run.mission.save, wait=True)
        if tick % (3 * 3600 * 4) == 0:
            print(f'{run.time / 3600:.0f} h: {megabytes("self"):.0f} MB, '
                  f'{run.mission.status()["distance"]:.0f} m driven, a log of '
                  f'{os.path.getsize(f"{folder}/log") / 1e6:.1f} MB', flush=True)


if __name__ == '__main__':
    length = sys.argv[2] if len(sys.argv) > 2 else '120'
    with tempfile.TemporaryDirectory() as scratch:
        if length == 'day':
            for_a_day(sys.argv[1], scratch)
        else:
            in_real_time(sys.argv[1], float(length), scratch)
