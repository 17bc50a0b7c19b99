"""A whole mission in memory: the robot, the sensor and the mission on one simulated clock."""

from dataclasses import asdict

import numpy as np

from .._checks import Point
from .._maps.grid import Grid
from .._mission.events import Event, Goal, Outcome, Pose, Stop
from .._mission.floor.patch_map import cut
from .._mission.host import Host
from .._mission.mapping.map_tracker import AtOnce, Submit
from .._mission.mission import Mission
from .._mission.settings import MissionSettings
from .fields import FieldSettings
from .lidar import MAP_PERIOD, Lidar
from .robot import SimRobot
from .score import Scorer
from .survey import make_field


class InMemoryRun:
    """Each part of a tick is a method of its own, so that a test can make it misbehave."""

    def __init__(self, settings: MissionSettings, grid: Grid, field: FieldSettings, start: Point,
                 tick: float = 0.25, speed: float = 0.5, submit: Submit = AtOnce,
                 scored: bool = True, lidar_range: float = 0.0) -> None:
        patches = cut(grid, settings, [start])
        self.settings = settings
        self.grid = grid
        self.tick = tick
        self.time = 0.0
        self.field = make_field(field, patches)
        self.robot = SimRobot(grid, settings.robot_radius, speed, Pose(*start))
        self.scorer = Scorer(self.field, patches.waypoints, settings.sample_period, settings.sign)
        self.rng = np.random.default_rng([field.seed, 2])
        self.sensor = self.field.sensor(self.rng, tick)
        self.scans = self.field.scans(self.rng, tick)
        self.anemometer = self.field.anemometer(self.rng)
        self.lidar = Lidar(grid, lidar_range) if lidar_range else None
        self._submit = submit
        self._scored = scored
        self.start()

    def start(self, saved: bytes | None = None) -> None:
        self._events: list[Event] = []
        self.goal: Goal | None = None
        self.mission = Mission(Host(self._events.append, self._submit, saved),
                               **MissionSettings.pick(asdict(self.settings)))
        if not self.lidar:
            self.mission.on_map(self.grid)

    def step(self) -> list[Event]:
        self.time += self.tick
        self.move()
        self.localise()
        self.look()
        self.feel_the_wind()
        self.sense()
        if self._scored:
            self.scorer.follow(self.robot.pose.point, self.time)
        self.mission.step(self.time)
        events = self._events.copy()
        self._events.clear()
        for event in events:
            if isinstance(event, Goal):
                self.navigate(event)
            elif isinstance(event, Stop):
                self.halt()
        return events

    def move(self) -> None:
        self.robot.advance(self.tick)
        if self.goal and not self.robot.moving:
            self.mission.on_outcome(self.goal.pose, Outcome.SUCCEEDED)
            self.goal = None

    def localise(self) -> None:
        self.mission.on_pose(*self.robot.pose, self.time)

    def look(self) -> None:
        if self.lidar:
            self.lidar.scan(self.robot.pose.point)
            if (self.time - self.tick) % MAP_PERIOD < self.tick and (seen := self.lidar.new_map()):
                self.mission.on_map(seen)

    def feel_the_wind(self) -> None:
        if self.anemometer:
            wind = self.anemometer(self.robot.pose.point, self.time)
            self.mission.on_wind(wind.real, wind.imag, self.time)

    def sense(self) -> None:
        point = self.robot.pose.point
        if self.scans:
            self.mission.on_scan(self.scans(point, self.time), self.time)
        else:
            self.mission.on_reading(self.sensor(point, self.time), self.time)

    def navigate(self, goal: Goal) -> None:
        self.goal = goal if self.robot.go_to(goal.pose.point) else None
        self.mission.on_outcome(goal.pose, Outcome.ACCEPTED if self.goal else Outcome.ABORTED)

    def halt(self) -> None:
        self.robot.stop()
        self.goal = None
