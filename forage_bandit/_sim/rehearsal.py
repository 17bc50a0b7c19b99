"""A whole mission in memory: the robot, the sensor and the mission on one simulated clock."""

import numpy as np

from .._checks import Point
from .._maps.grid import Grid
from .._mission.events import Event, Goal, Outcome, Pose, Stop
from .._mission.mission import Mission
from .._mission.world import cut
from .fields import FieldSettings
from .robot import SimRobot
from .score import Scorer
from .survey import make_field


class Rehearsal:
    """Each part of a tick is a method of its own, so that a test can make it misbehave."""

    def __init__(self, mission: Mission, grid: Grid, field: FieldSettings, start: Point,
                 tick: float = 0.25, speed: float = 0.5) -> None:
        settings = mission.settings
        patches = cut(grid, settings, start)
        self.mission, self.tick, self.time = mission, tick, 0.0
        self.field = make_field(field, patches)
        self.robot = SimRobot(grid, settings.robot_radius, speed, Pose(*start))
        self.scorer = Scorer(self.field, patches.waypoints, settings.sample_period, settings.sign)
        self.rng = np.random.default_rng([field.seed, 2])
        self.goal: Goal | None = None
        mission.on_map(grid)

    def step(self) -> list[Event]:
        self.time += self.tick
        self.move()
        self.localise()
        self.sense()
        self.build()
        self.scorer.follow(self.robot.pose.point, self.time)
        events = self.mission.tick(self.time)
        for event in events:
            if isinstance(event, Goal):
                self.navigate(event)
            elif isinstance(event, Stop):
                self.halt()
        return events

    def move(self) -> None:
        self.robot.advance(self.tick)
        if self.goal and not self.robot.moving:
            self.mission.on_outcome(self.goal.id, Outcome.SUCCEEDED)
            self.goal = None

    def localise(self) -> None:
        self.mission.on_pose(self.robot.pose, self.time, self.time)

    def sense(self) -> None:
        reading = self.field.read(self.robot.pose.point, self.time, self.rng)
        self.mission.on_reading(reading, self.time, self.time)

    def build(self) -> None:
        order = self.mission.next_build()
        if order:
            self.mission.adopt(order())

    def navigate(self, goal: Goal) -> None:
        self.goal = goal if self.robot.go_to(goal.pose.point) else None
        self.mission.on_outcome(goal.id, Outcome.ACCEPTED if self.goal else Outcome.ABORTED)

    def halt(self) -> None:
        self.robot.stop()
        self.goal = None
