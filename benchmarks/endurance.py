"""Memory over a long mission. Needs ROS 2 and Linux.

    python benchmarks/endurance.py MAP.yaml day     # 24 hours in memory
    python benchmarks/endurance.py MAP.yaml shift   # 8 hours over DDS, with charging and a page
"""

import os

os.environ['OPENBLAS_NUM_THREADS'] = '1'

import json
import math
import sys
import tempfile
from dataclasses import asdict
from urllib.request import ProxyHandler, build_opener

import rclpy
from load import Robot, cpu_seconds, forager, megabytes
from sensor_msgs.msg import BatteryState
from std_msgs.msg import String
from watch import watching

from forage_bandit import load_map
from forage_bandit._mission.floor.patch_map import cut
from forage_bandit._mission.settings import MissionSettings
from forage_bandit._ros.common.lockstep import LOSSLESS, Baton
from forage_bandit._ros.common.messages import LATCHED, header_at
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.in_memory import InMemoryRun
from forage_bandit._storage.recorder import Recorder

TICK, HOUR = 0.5, 3600
LASTS, CHARGES_IN = 1.5 * HOUR, 0.5 * HOUR


def sizes(folder):
    return ', '.join(f'{name} {os.path.getsize(f"{folder}/{name}") / 1e6:.2f} MB'
                     for name in ('state', 'log'))


def day(path, folder):
    settings, grid = MissionSettings(sample_period=2), load_map(path)
    recorder = Recorder(f'{folder}/state', f'{folder}/log', asdict(settings))
    run = InMemoryRun(settings, grid, FieldSettings(), cut(grid, settings).waypoints[0], TICK)
    while run.time < 24 * HOUR:
        recorder.tick(run.time)
        for event in run.step():
            recorder.note(event)
        if run.time % 300 == 0:
            recorder.write(run.mission.save, wait=True)
        if run.time % (3 * HOUR) == 0:
            print(f'{run.time / HOUR:.0f} h: {megabytes("self"):.0f} MB; {sizes(folder)}',
                  flush=True)


def cost_of_a_look(pid, address):
    """At a live page, whose log has changed since the last look."""
    before = cpu_seconds(pid)
    size = len(build_opener(ProxyHandler({})).open(address).read())
    return (f'a page of {size / 1e6:.2f} MB took {cpu_seconds(pid) - before:.2f} s and '
            f'{megabytes(pid):.0f} MB')


def shift(path, folder):
    """It plays all the other nodes' turns."""
    robot, baton, answers = Robot(path, LOSSLESS), Baton(), []
    node, share, lowest, charges = robot.node, 1.0, 1.0, 0
    turns = node.create_publisher(String, 'lockstep/forager', LATCHED)
    batteries = node.create_publisher(BatteryState, 'battery', 1)
    node.create_subscription(String, 'lockstep/referee', answers.append, LATCHED)
    executor = rclpy.get_global_executor()
    executor.add_node(node)
    with (forager(folder, 'lockstep:=true', 'battery_topic:=battery') as pid,
          watching(f'{folder}/log') as watch):
        while baton.time < 8 * HOUR:
            baton.time, baton.poses, baton.readings = (
                baton.time + TICK, baton.poses + 1, baton.readings + 1)
            robot.move(TICK, header_at(baton.time, 'map'))
            robot.read()
            docked = math.dist(robot.body.pose.point, robot.start) < 0.2 and not robot.body.moving
            before, share = share, min(1.0, share + TICK / (CHARGES_IN if docked else -LASTS))
            lowest, charges = min(lowest, share), charges + (before < 0.9 <= share)
            batteries.publish(BatteryState(percentage=round(share, 2),
                                           power_supply_status=1 if docked else 2))
            turns.publish(String(data=json.dumps(asdict(baton))))
            while not answers or robot.goals < json.loads(answers[0].data)['goals']:
                executor.spin_once()
            answers.clear()
            if baton.time == HOUR / 2:  # The first look also cuts the map.
                cost_of_a_look(*watch)
            if baton.time % HOUR == 0:
                print(f'{baton.time / HOUR:.0f} h: {megabytes(pid):.0f} MB; {sizes(folder)}; '
                      f'{charges} charges, {lowest:.0%} at the lowest; {robot.status["state"]}; '
                      f'{cost_of_a_look(*watch)}', flush=True)


if __name__ == '__main__':
    with tempfile.TemporaryDirectory() as scratch:
        {'day': day, 'shift': shift}[sys.argv[2]](sys.argv[1], scratch)
