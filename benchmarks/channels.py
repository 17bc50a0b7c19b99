"""The cost of a whole search for a map with many channels, without ROS. Needs Linux.

    python benchmarks/channels.py MAP.yaml [CHANNELS [READINGS_A_SECOND]]

Each channel is the signal of an access point of its own, and is to be mapped to within 6 dB.
"""

import os

os.environ['OPENBLAS_NUM_THREADS'] = '1'

import resource
import sys
import time

import numpy as np

from forage_bandit import Mission, load_map
from forage_bandit._mission.events import Pose
from forage_bandit._mission.floor.patch_map import cut
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.robot import SimRobot

STEP = 0.2  # The node steps as often.
LONGEST = 7200.0


def main(path, channels='20', rate='5'):
    grid, rng = load_map(path), np.random.default_rng(0)
    waypoints = cut(grid, FieldSettings()).waypoints
    points = rng.choice(waypoints, int(channels))
    names = ['', *(f'ap{index}' for index in range(1, len(points)))]
    mission = Mission(map_accuracy=6, sample_period=2, end_action='stay',
                      channels={name: {'map_accuracy': 6} for name in names[1:]})
    robot = SimRobot(grid, 0.22, 0.5, Pose(*waypoints[40]))
    mission.on_map(grid)
    steps, saves, last_goal = [], [], None
    for tick, now in enumerate(np.arange(0, LONGEST, STEP).tolist()):
        robot.advance(STEP)
        gaps = np.linalg.norm(points - robot.pose.point, axis=1)
        levels = rng.normal(-38 - 22 * np.log10(1 + gaps), 3).round().tolist()
        began = time.process_time()
        mission.on_pose(*robot.pose, now)
        if tick % round(1 / STEP / float(rate)) == 0:
            for name, level in zip(names, levels, strict=True):
                mission.on_reading(level, now, name)
        goal = mission.step(now)
        status = mission.status() if tick % 5 == 0 else None
        steps.append(time.process_time() - began)
        if goal and goal != last_goal:
            robot.go_to((last_goal := goal)[:2])
        if tick % 300 == 299:
            began = time.process_time()
            mission.save()
            saves.append(time.process_time() - began)
        if status and status['state'] == 'finished':
            break
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f'{mission.status()["verdict"]} after {now / 60:.0f} minutes, with '
          f'{sum(steps) / now:.1%} of a core and {peak:.0f} MB. The first step took '
          f'{steps[0]:.2f} s, the longest other '
          f'{max(steps[1:]):.3f} s, and the longest save {max(saves):.3f} s.')


if __name__ == '__main__':
    main(*sys.argv[1:])
