"""The mission. Feed it with the `on_*` methods, and call `tick` several times a second.

The state is not stored but derived at each tick: the first reason in `_reason_to_stand` that
holds stops the robot, and otherwise it drives. So no order of faults can leave a state stuck.
Timeouts run on the mission's own time, which never goes back and skips over stalls.
"""

import math
from dataclasses import replace

import numpy as np

from .._bandits.best import best_arm
from .._checks import Point
from .._maps.grid import Grid, MapError
from .atlas import Atlas
from .driver import NEAR, Driver
from .events import BestSpot, Event, Fault, Outcome, Pose, Progress, Route, State, Status
from .knowledge import Snapshot
from .sensing import Sampler
from .setbacks import Setbacks
from .settings import MissionSettings
from .whereabouts import Whereabouts
from .world import Build, World

_LONGEST_TICK = 2.0  # seconds; in a longer gap we were not listening, so nothing was silent
_ASSESS_EVERY = 10  # pulls


class Mission:
    def __init__(self, settings: MissionSettings, snapshot: Snapshot | None = None) -> None:
        self.settings = settings
        self.progress = replace(snapshot.progress) if snapshot else Progress()
        self.best: BestSpot | None = None
        self.state, self._detail = State.WAITING, 'waiting for map, pose, reward'
        self._events: list[Event] = []
        self._atlas = Atlas(settings, snapshot)
        self._sampler = Sampler(settings)
        self._setbacks = Setbacks(settings.retry_after)
        self._driver = Driver(settings, self._setbacks, self._events.append, self._aim)
        self._robot: Whereabouts | None = None
        self._here: int | None = None
        self._stored_position = snapshot.position if snapshot else None
        self._home = snapshot.home if snapshot else None
        self._paused = not settings.autostart or bool(snapshot and snapshot.paused)
        self._errand: Point | None = None  # a place to go to, in place of foraging
        self._ended = ''
        self._now: float | None = None
        self._time = 0.0
        self._pose_until: float | None = None
        self._read_at: float | None = None
        self._others_until = -math.inf  # until when someone else drives
        self._assessed_at = -math.inf

    @property
    def world(self) -> World | None:
        return self._atlas.world

    @property
    def pose(self) -> Pose | None:
        return self._robot.pose if self._robot else None

    # Inputs. `stamp` and `now` are on the caller's clock.

    def on_map(self, grid: Grid | None = None, keepout: Grid | None = None) -> None:
        self._atlas.offer(grid, keepout)

    def on_pose(self, pose: Pose, stamp: float, now: float, sensor: Point | None = None,
                lasting: bool = False) -> None:
        """A `lasting` pose holds until the next, as AMCL's does while the robot stands."""
        sensor = sensor or pose.point
        if not all(map(math.isfinite, (*pose, *sensor))):
            return
        self._advance(now)
        self._sampler.track.add(min(stamp, now), sensor)
        self._robot = self._robot or Whereabouts(pose, self._time)
        self._home = self._home or pose
        self.progress.distance += self._robot.update(pose, sensor, self._time)
        fresh_for = math.inf if lasting else self.settings.pose_timeout - abs(now - stamp)
        self._pose_until = self._time + fresh_for

    def on_pose_lost(self) -> None:
        if self._pose_until is not None:
            self._pose_until = -math.inf

    def on_reading(self, value: float, stamp: float, now: float) -> None:
        self._advance(now)
        if self._sampler.add(value, stamp, now):
            self._read_at = self._time

    def on_outcome(self, goal_id: int, outcome: Outcome) -> None:
        if outcome is Outcome.CANCELED and self._driver.is_current(goal_id):
            self.on_other_goal(running=False)
        self._driver.on_outcome(goal_id, outcome, self._time)

    def on_other_goal(self, running: bool) -> None:
        """Someone else has sent a goal. Call again when it is no longer known to be running."""
        self._others_until = math.inf if running else self._time + self.settings.takeover_wait
        self._driver.stop(withdraw=False)

    def next_build(self) -> Build | None:
        """The patches to cut, if any are due. Run it anywhere and give the result to `adopt`."""
        start = self._robot.pose.point if self._robot else self._stored_position
        return start and self._atlas.order(start, self._here is None)

    def adopt(self, built: World | MapError) -> None:
        patch_now = self._atlas.adopt(built)
        if patch_now and isinstance(built, World):
            self._setbacks.rename(patch_now)
            self._driver.rename(patch_now, self._atlas.safe)
            self._sampler.relocate(built.locate)
            self._review_best(built, force=self.best is None)

    # Requests. One that cannot be met raises a ValueError that says why.

    def pause(self) -> None:
        self._paused, self._errand = True, None

    def resume(self) -> None:
        if self._ended:
            raise ValueError(f'the mission has ended ({self._ended}); reset it to start again')
        self._paused, self._errand = False, None
        if self._others_until < math.inf:  # the wait is cut short, but not a running goal
            self._others_until = self._time

    def reset(self) -> None:
        self._atlas.forget()
        self._setbacks.rename(lambda _: None)
        self._sampler.discard()
        self._driver.stop()
        self.progress, self.best, self._ended, self._errand = Progress(), None, '', None

    def go_home(self) -> None:
        if self._home is None:
            raise ValueError('no pose has come yet, so there is no home')
        self._paused, self._errand, self._driver.route = True, self._home.point, []

    def hint(self, point: Point) -> None:
        patch = self.world.nearest(point) if self.world else None
        if self.world is None or patch is None or not self.world.searched[patch]:
            raise ValueError(f'({point[0]:.2f}, {point[1]:.2f}) is not on a patch being searched')
        self.world.walker.visit(patch)

    # Outputs.

    def status(self) -> Status:
        world, progress = self.world, self.progress
        return Status(self.state, self._detail, progress.steps, progress.duration,
                      progress.distance, world.count if world else 0,
                      int(world.walker.blocked.sum()) if world else 0, self._sampler.accepted,
                      dict(self._sampler.dropped), self.best)

    def snapshot(self) -> Snapshot | None:
        position = self._robot.pose.point if self._robot else self._stored_position
        if self.world is None or position is None:
            return None
        return Snapshot(self._atlas.knowledge(), self.world.sketch, replace(self.progress),
                        position, self._home, self._paused)

    def tick(self, now: float) -> list[Event]:
        self._advance(now)
        world, robot = self.world, self._robot
        if world and robot:
            self._place(world, robot)
            self._learn(world, now)
        else:
            self._sampler.discard()
        reason = self._reason_to_stand()
        if reason is None:
            assert world is not None and robot is not None
            reason = self._drive(world, robot)
        else:
            self._driver.stop()
        if reason[0] is State.HALTED and (self.state, self._detail) != reason:
            self._events.append(Fault(reason[1]))
        self.state, self._detail = reason
        return self._take_events()

    def shut_down(self) -> list[Event]:
        self._driver.stop()
        return self._take_events()

    def _take_events(self) -> list[Event]:
        events = self._events.copy()
        self._events.clear()
        return events

    def _advance(self, now: float) -> None:
        passed, self._now = 0.0 if self._now is None else now - self._now, now
        if passed < 0:
            self._sampler.restart()
            if self._robot:
                self._sampler.track.add(now, self._robot.sensor)
            self._events.append(Fault(f'time jumped back by {-passed:.3g} s'))
        passed = min(max(passed, 0.0), _LONGEST_TICK)
        self._time += passed
        if self.state in (State.DRIVING, State.SAMPLING, State.BLOCKED):
            self.progress.duration += passed

    def _place(self, world: World, robot: Whereabouts) -> None:
        self._here = world.locate(robot.sensor)
        if self._here is None:
            self._here = world.nearest(robot.pose.point)
        if self._here is not None:
            self._setbacks.reached(self._here)
        if robot.moved_at == self._time and self._time < self._others_until < math.inf:
            self._others_until = self._time + self.settings.takeover_wait
        self._setbacks.expire(self._time)
        if self._setbacks.changed or robot.jumped:
            shunned, blocked = self._setbacks.masks(world.count)
            world.walker.restrict(world.searched & ~shunned, blocked)
            self._driver.route, robot.jumped = [], False

    def _learn(self, world: World, now: float) -> None:
        located = self._pose_until is not None and self._time <= self._pose_until
        if self._paused or self._ended or self._driver.refusals or not located:
            self._sampler.discard()
        for pull in self._sampler.pulls(now, world.locate):
            if self._ended:
                break
            world.learn(pull.patch, pull.value, pull.count)
            self.progress.steps += 1
            self._events.append(pull)
            self._review_best(world)
            self._check_end(world)
        self._check_end(world)

    def _review_best(self, world: World, force: bool = False) -> None:
        belief, steps = world.walker.belief, self.progress.steps
        patch = best_arm(belief, world.searched)
        if patch is None:
            return
        moved = self.best is None or world.waypoint(patch) != (self.best.x, self.best.y)
        if force or moved or steps - self._assessed_at >= _ASSESS_EVERY:
            self.best, self._assessed_at = world.best_spot(), steps
            assert self.best is not None
            self._events.append(self.best)

    def _check_end(self, world: World) -> None:
        progress, certainty = self.progress, self.best.probability if self.best else 0.0
        reached = [name for name, value in (
            ('max_steps', progress.steps), ('max_duration', progress.duration),
            ('max_distance', progress.distance), ('confidence', certainty),
        ) if 0 < getattr(self.settings, name) <= value]
        if self._ended or not reached:
            return
        self._ended, self._driver.route = f'{reached[0]} reached', []
        self._review_best(world, force=True)
        if not self._paused:
            action = self.settings.end_action
            place = self.best if action == 'best' else self._home if action == 'home' else None
            self._errand = (place.x, place.y) if place else None

    def _reason_to_stand(self) -> tuple[State, str] | None:
        world, time, idle = self.world, self._time, self._errand is None
        if idle and self._ended:
            return State.FINISHED, self._ended
        if idle and self._paused:
            return State.PAUSED, 'call forage/resume to forage'
        missing = [name for name, known in (
            ('map', self._atlas.grid), ('pose', self._pose_until),
            ('reward', self._read_at if idle else True)) if known is None]
        if missing:
            stale = self._sampler.dropped['stale'] and 'reward' in missing
            return State.WAITING, f'waiting for {", ".join(missing)}' + (
                '; readings come with stale stamps: check use_sim_time' if stale else '')
        if time > (self._pose_until or 0.0):
            return State.HALTED, 'the pose is lost or stale'
        if idle and time - (self._read_at or 0.0) > self.settings.sensor_timeout:
            return State.HALTED, 'the sensor is silent, or sends only stale or non-finite readings'
        if time < self._others_until:
            return State.TAKEN_OVER, "someone else's goal has the robot"
        if self._atlas.problem or world is None:
            return State.WAITING, self._atlas.problem or 'cutting the map into patches'
        if self._here is None:
            return State.WAITING, "the robot is outside the map's patches"
        if idle and not world.searched.any():
            return State.WAITING, 'no reachable patch lies in search_polygon'
        return None

    def _drive(self, world: World, robot: Whereabouts) -> tuple[State, str]:
        walker, driver, here = world.walker, self._driver, self._here
        assert here is not None
        walker.move_to(here)
        goal = walker.goal() if self._errand is None else world.closest(self._errand)
        if driver.route[-1:] != [goal]:
            self._plan(world, goal)
        if not driver.route:
            driver.stop()
            return State.BLOCKED, 'every way on is set aside; it will be tried again'
        still_for = self._time - robot.moved_at
        driver.drive(here, robot.pose.point, world.waypoint, self._time, still_for)
        if driver.refusals:
            return State.WAITING, 'waiting for navigation to take a goal'
        if self._errand is not None:
            if driver.arrived(robot.pose.point, still_for):
                self._errand = None
            return State.RETURNING, self._ended or 'going home'
        return (State.SAMPLING if here == goal else State.DRIVING), ''

    def _plan(self, world: World, goal: int) -> None:
        """Give the driver a route, or none if every way is set aside."""
        walker, here = world.walker, world.walker.position
        if self._errand is None:
            path = list(walker.route())
            stuck = not path and walker.blocked.any() and np.count_nonzero(
                walker.open_goals(walker.routes().hops) & world.searched) <= world.searched[here]
        else:
            routes = walker.routes()
            stuck = np.isinf(routes.hops[goal])
            path = [] if stuck else routes.path(goal)
        self._driver.route = [] if stuck else path or [here]
        if not stuck:
            self._events.append(Route([world.waypoint(patch) for patch in (here, *path)]))

    def _aim(self, patch: int, final: bool) -> Pose | None:
        world, robot = self.world, self._robot
        assert world is not None and robot is not None
        waypoint = world.waypoint(patch)
        yaw = robot.facing(waypoint, NEAR)
        choices = [Pose(*waypoint, yaw)]
        if final and self._home and self._errand == self._home.point:
            choices.insert(0, self._home)
        elif final:
            choices.insert(0, Pose(*robot.base_for_sensor_at(waypoint, yaw), yaw))
        return next((pose for pose in choices if self._atlas.safe(pose.point)), None)
