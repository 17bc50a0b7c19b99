"""A sweep in which anything may happen, and what must hold of its verdict at every moment.

The truth is kept here, apart from the product: where each reading was really taken, whether the
sensor was sound then, and when a new round was asked for.
"""

import contextlib
import math
from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from scipy.spatial import cKDTree

from forage_bandit._checks import InputError
from forage_bandit._mission.events import Goal, State
from forage_bandit._mission.jobs import change_job, set_active
from forage_bandit._mission.mission import state_of
from forage_bandit._mission.settings import JOB
from forage_bandit._sim.lidar import Lidar

from .floors import floor
from .logs import Logged, report
from .sensing import Sensing
from .team import Team
from .verdicts import reloaded

THRESHOLD, NOISE, RADIUS = 0.5, 0.08, 1.5
WALL = (3.9, 0, 4.1, 1), (3.9, 2, 4.1, 4)
ROOMS, SHUT = floor(7, 4, *WALL), floor(7, 4, *WALL, (3.9, 1, 4.1, 2))
SENSOR_FAULTS = ('frozen', 'zero', 'silent', 'nan', 'over_range', 'stale')
# A frozen sensor is noticed after some readings, and a square lies a little off its readings.
SLACK = 1.0
LATEST = 4  # Seconds that a reading or a restart may take to have its effect.


class Reading(NamedTuple):
    time: float
    place: tuple
    value: float
    sound: bool
    robot: int


class Robot(Sensing):
    def __init__(self, world, index, settings):
        self.world, self.index, self.fault = world, index, ''
        self.held, self.once, self.way = 0.0, None, deque(maxlen=5)
        self.riding = np.random.default_rng([world.seed, index, 2])
        super().__init__(None, world.seed + index, ROOMS, **settings)
        self.robot.pose = self.robot.pose._replace(y=0.8 + 1.2 * index)
        self.faults = ({'goal_tolerance'}, {'slow_turns', 'needs_leeway'}, set())[world.seed % 3]

    def start(self, saved=None):
        self.lidar = Lidar(ROOMS, 3) if self.settings.explore and not saved else self.lidar
        super().start(saved)
        if saved and self.lidar and self.mapped:
            self.mission.on_map(self.grid)
        self.mapped = bool(saved) and self.mapped
        if self.keepout:
            self.mission.on_keepout(self.keepout)

    def look(self):
        self.lidar and self.lidar.scan(self.robot.pose.point)
        if self.lidar and self.time % 2 == 0.5 and (seen := self.lidar.new_map()):
            self.grid, self.mapped = seen, True
            self.mission.on_map(seen)

    def sense(self):
        world, place = self.world, self.robot.pose.point
        value = world.level(place, self.rng) + self.rng.normal(0, NOISE)
        value = self.once or {'frozen': self.held, 'zero': 0.0, 'nan': math.nan,
                              'over_range': 99.0}.get(self.fault, value)
        self.held, self.once = self.held if self.fault else value, None
        if self.fault != 'silent' and not world.is_dead(place):
            self.mission.on_reading(value, self.time - 6 * (self.fault == 'stale'))
            self.mission.on_reading(self.riding.normal(place[0] / 10, NOISE), self.time, 'slope')
            if state_of(self.mission) != 'paused':
                world.readings.append(Reading(world.time, place, value, not self.fault, self.index))


class World:
    """Each method that takes a generator is a mishap."""

    def __init__(self, seed, folder, **settings):
        rng = np.random.default_rng(seed)
        self.seed, self.time, self.sources, self.readings = seed, 0.0, [], []
        self.round_began, self.ever_high, self.history = 0.0, False, []
        self.dead_zones = []
        size = rng.choice([1, 1, 1, 2, 2, 2, 3])
        self.settings = {
            'threshold': THRESHOLD, 'valid_range': [-5, 5], 'retry_after': 5, 'goal_timeout': 8,
            'explore': bool(rng.random() < 0.25), 'patrol': bool(size == 1 and rng.random() < 0.4)}
        self.settings |= settings
        if seed % 4 == 1:  # Closed floor outlasts its leak, so these are not asked to recover.
            self.settings['avoid_above'] = 2 * THRESHOLD
        self.robots = [Robot(self, index, self.settings | (
            {'team': 'test', 'robot_name': f'r{index}'} if size > 1 else {}))
            for index in range(size)]
        self.logs = [Logged(robot, folder / f'{robot.index}.jsonl') for robot in self.robots]
        self.crew = Team(self.robots, loss=rng.choice([0, 0.3]), late=rng.choice([0, 4]))
        self._hears, self._saves = self.crew.hears, {}

    def level(self, place, rng):
        return sum(height * (math.dist(place, centre) < radius and rng.random() < duty)
                   for centre, radius, height, duty in self.sources)

    def is_dead(self, place):
        return any(math.dist(place, centre) < 1 for centre in self.dead_zones)

    def run(self, seconds):
        for _ in range(round(seconds)):
            self.time += 1
            self.crew.run(1)
            for robot in self.crew.members:
                self.check_all_clear(robot)
                self.check_map(robot)

    def one(self, rng):
        return self.crew.members[rng.integers(len(self.crew.members))]

    # What may happen.

    def leak_begins(self, rng):
        self.sources.append((rng.uniform(0.4, (6.6, 3.6)), rng.choice([0.25, 0.6, 1.6]),
                             rng.uniform(1.2, 3), rng.choice([1, 1, 0.3])))

    def leaks_end(self, rng):
        self.sources = []

    def glitch(self, rng):
        self.one(rng).once = rng.choice([3.0, 99.0, -3.0])

    def sensor_fails(self, rng):
        self.one(rng).fault = rng.choice(SENSOR_FAULTS)

    def dead_zone_opens(self, rng):
        self.dead_zones.append(rng.uniform(0.4, (6.6, 3.6)))

    def sensors_are_repaired(self, rng):
        self.dead_zones = []
        for robot in self.robots:
            robot.fault = ''

    def restart(self, rng):
        robot = self.one(rng)
        robot.mission.restart()
        if not self.settings['patrol']:
            robot.restarted_at = self.time

    def acknowledge(self, rng):
        self.one(rng).mission.acknowledge()

    def resume(self, rng):
        with contextlib.suppress(InputError):  # A mission that has ended refuses.
            self.one(rng).mission.resume()

    def pause(self, rng):
        robot = self.one(rng)
        robot.mission.pause()
        self.run(rng.uniform(1, 8))
        if robot.state is State.PAUSED:
            robot.mission.resume()

    def deactivate(self, rng):
        robot = self.one(rng)
        set_active(robot.mission, False)
        before = len(robot.events)
        self.run(rng.uniform(1, 8))
        assert robot.goal is None and not robot.of(Goal, robot.events[before:])
        set_active(robot.mission, True)

    def other_job_comes_between(self, rng):
        robot = self.one(rng)
        for job in (robot.settings.job(), {name: getattr(robot.settings, name) for name in JOB}):
            change_job(robot.mission, job)
            robot.mission.restart()
            robot.restarted_at = self.time
            self.run(rng.uniform(1, 10))

    def go_home(self, rng):
        if (robot := self.one(rng)).status['patches']:
            robot.mission.go_home()
            self.run(rng.uniform(1, 15))
            if robot.state is State.PAUSED:
                robot.mission.resume()

    def reload(self, rng):
        self.one(rng).restart()

    def reload_an_old_file(self, rng):
        """The first time it only saves."""
        robot = self.one(rng)
        saved, restarted_at = self._saves.setdefault(robot.index, (
            robot.mission.save(), getattr(robot, 'restarted_at', 0.0)))
        robot.restart(saved)
        robot.restarted_at, robot.forgot_at = restarted_at, self.time

    def boot_afresh(self, rng):
        robot = self.one(rng)
        robot.start()
        robot.restarted_at, robot.forgot_at = 0.0, self.time
        self._saves.pop(robot.index, None)

    def mate_leaves_or_returns(self, rng):
        robot = self.robots[rng.integers(len(self.robots))]
        if robot not in self.crew.members:
            self.crew.members.append(robot)
        elif len(self.crew.members) > 1:
            self.crew.members.remove(robot)

    def radio_fails_or_mends(self, rng):
        self.crew.hears = (lambda *_: False) if self.crew.hears is self._hears else self._hears

    def door_shuts_or_opens(self, rng):
        grid = rng.choice([ROOMS, SHUT])
        for robot in self.robots:
            if abs(robot.robot.pose.x - 4) > 0.5:
                robot.robot.set_map(grid)

    def fence(self, rng):
        robot, (x, y) = self.one(rng), rng.uniform(0, (6, 3)).round(1)
        if not robot.at((x + 0.5, y + 0.5), 1.5):
            robot.fence_off(replace(floor(1, 1, (0, 0, 1, 1)), origin=(x, y, 0.0)))

    def pose_jumps_and_returns(self, rng):
        robot = self.one(rng)
        robot.believed_pose = (*rng.uniform(0.5, (6.5, 3.5)), 0.0)
        if math.dist(robot.believed_pose[:2], robot.robot.pose.point) > 2.5:
            robot.fault = robot.fault or 'misplaced'
            self.run(rng.uniform(1, 5))
        robot.believed_pose = None
        robot.fault = robot.fault.replace('misplaced', '')

    MISHAPS = (leak_begins, leak_begins, leaks_end, glitch, sensor_fails, sensors_are_repaired,
               restart, restart, resume, pause, go_home, reload, reload, reload_an_old_file,
               reload_an_old_file, boot_afresh, mate_leaves_or_returns, radio_fails_or_mends,
               door_shuts_or_opens, fence, pose_jumps_and_returns, dead_zone_opens, acknowledge,
               deactivate, other_job_comes_between)

    # What must hold.

    def check_all_clear(self, robot):
        """No exceedance is open, and every place has a sound reading of this round."""
        status = robot.status
        if status['verdict'] != 'clear':
            return
        assert not (status['exceedances'] or status['hotspots'] or status['undecided'])
        since = getattr(robot, 'restarted_at', 0.0)
        sound = np.array([each.place for each in self.readings
                          if each.sound and each.time >= since - LATEST]).reshape(-1, 2)
        for place in robot.mission.estimates()[:, :2]:
            assert np.hypot(*(sound - place).T).min(initial=np.inf) <= RADIUS + SLACK, (
                f'{place} is clear with no sound reading since {since}')
        for high in self.readings:
            if (high.value > 2 * THRESHOLD and high.robot == robot.index and high.sound
                    and getattr(robot, 'forgot_at', -1) < high.time < self.time - LATEST):
                assert self._was_looked_at(high), f'{high} is neither named nor refuted'

    def check_map(self, robot):
        """What is mapped is near sound readings of this round."""
        if robot.status['verdict'] != 'mapped':
            return
        since = getattr(robot, 'restarted_at', 0.0)
        sound = [each.place for each in self.readings if each.sound and each.time >= since - LATEST]
        gaps, _ = cKDTree(sound).query(robot.mission.estimates()[:, :2])
        assert np.mean(gaps <= 2 + SLACK) >= 0.9

    def _was_looked_at(self, high):
        """A broad leak of an earlier round is refuted from its top, which may lie a way off."""
        quiet = [each.place for each in self.readings
                 if each.time > high.time and math.dist(each.place, high.place) <= 2 * RADIUS + 0.5]
        return len(quiet) > 0 and cKDTree(quiet).query_ball_point(
            quiet, 0.35, return_length=True).max() >= 40

    def gist(self, status):
        """A map lags some seconds behind the readings, and a mate's glitch is merged into a square
        that widens its intervals. So two maps need not have one verdict."""
        return gist(status)[2:] if 'map_accuracy' in self.settings else gist(status)

    def check_reload(self, robot):
        """A save and a load give the same verdict, unless they cut a high reading's pull short."""
        mission = robot.mission
        if robot.status['patches'] and not (mission._maps.behind
                                            or mission._inputs.highest_pending()):
            before, after = robot.status, reloaded(robot)
            assert self.gist(before) == self.gist(after), f'a reload made {after} of {before}'

    def check_mates(self):
        """Once they have heard the same, and have the same map, they agree."""
        self.crew.members, self.crew.hears = list(self.robots), lambda *_: True
        for robot in self.robots:
            robot.fence_off(floor(1, 1, origin=(20.0, 20.0)))
            robot.lidar = None
            robot.show_map(ROOMS)
            robot.mission.pause()
        self.sensors_are_repaired(None)
        self.crew.run(45)
        statuses = [robot.status for robot in self.robots]
        if all((mate['gain'], mate['offset']) == (1, 0)
               for status in statuses for mate in status['team']['mates'].values()):
            assert all(self.gist(status) == self.gist(statuses[0]) for status in statuses), (
                f'mates disagree: {list(map(gist, statuses))}')

    def check_reports(self):
        """Each log's report is its robot's status, and that of all the logs is the team's."""
        for logged in self.logs:
            logged.check()
        statuses = [robot.status for robot in self.robots]
        lost = any(hasattr(robot, 'forgot_at') for robot in self.robots)
        if len(statuses) > 1 and not lost and all(gist(each) == gist(statuses[0])
                                                  for each in statuses):
            pooled = report(*(logged.path for logged in self.logs))
            assert pooled['verdict'] == statuses[0]['verdict']
            assert pooled['cleared'] == pytest.approx(statuses[0]['cleared'], abs=0.05)
            assert len(pooled['exceedances']) == len(statuses[0]['exceedances'])

    def check_recovery(self):
        """With all faults mended, a new search of an empty floor ends in an all-clear or a map."""
        self.crew.members, self.crew.hears = list(self.robots), self._hears
        self.sensors_are_repaired(None)
        self.leaks_end(None)
        for robot in self.robots:
            robot.robot.set_map(ROOMS)
            robot.fence_off(floor(1, 1, origin=(20.0, 20.0)))
        self.run(4)
        for robot in self.robots:
            robot.mission.restart()
        for _ in range(150):
            self.run(10)
            if all(robot.status['verdict'] in ('clear', 'mapped') for robot in self.robots):
                return
            assert not all(robot.state is State.FINISHED for robot in self.robots), (
                f'it has ended so: {self.robots[0].status["summary"]}')
        raise AssertionError(f'no all-clear: {[robot.status for robot in self.robots]}')


def gist(status):
    return (status['verdict'], round(status['cleared'], 6), *(
        sorted((round(spot['x'], 2), round(spot['y'], 2), round(spot['value'], 4))
               for spot in status[name]) for name in ('hotspots', 'exceedances', 'alarms')))


def play(seed, folder, **settings):
    world, rng = World(seed, folder, **settings), np.random.default_rng([seed, 1])
    world.run(rng.uniform(2, 25))
    for mishap in rng.choice(World.MISHAPS, 6):
        world.history.append((world.time, mishap.__name__))
        mishap(world, rng)
        world.run(rng.uniform(1, 15))
        if rng.random() < 0.5:
            world.check_reload(world.one(rng))
    if len(world.robots) > 1:
        world.check_mates()
    world.check_reports()
    if seed % 4 == 0:  # It is the longest part.
        world.check_recovery()
    return world
