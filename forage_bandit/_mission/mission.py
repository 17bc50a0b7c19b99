"""The whole forager, without ROS, a clock, a thread or I/O: what it is given, asked and told."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._checks import InputError, Point, number, one_of
from .._maps.grid import MAX_METRES, Grid, MapError
from .claims.readout import estimates
from .events import (
    Changed,
    Outcome,
    Pose,
    Progress,
    Reset,
)
from .frontiers import FrontierWait
from .inputs import real, reals
from .snapshot import Snapshot, encode, watched_with
from .stepper import Host, Stepper
from .tasks import GoTo, Tasks

_SCOPE = ('search_polygon', 'max_steps', 'max_duration', 'max_distance', 'confidence')


class Mission(Stepper):
    """Give it maps, poses and readings, call `step` a few times a second, and drive to its goal.

    It takes the node's parameters that are not about ROS or files; docs/library.md says more.
    """

    @classmethod
    def load(cls, saved: bytes, /, **parameters: Any) -> 'Mission':
        """Go on from what `save` gave, or from the content of the node's state file."""
        if not isinstance(saved, bytes | bytearray):
            raise InputError(f'a saved state is bytes, not {type(saved).__name__}')
        return cls(Host(saved=bytes(saved)), **parameters)

    def save(self) -> bytes:
        """All that was learnt, as the content of a state file."""
        # A polygon or a limit that was set later will not be in force after a restart.
        paused = self._tasks.paused or any(
            getattr(self._settings, name) != getattr(self._first_settings, name) for name in _SCOPE)
        log = self._search.log
        return encode(Snapshot(log.store, log.ledger, self._search.memory(), self._maps.fingerprint,
                               replace(self._progress), self._position, self._first_pose,
                               paused, self._settings.search_polygon, watched_with(self._settings)),
                      self._subject)

    # Inputs. They are taken in at the next step; `time` is when they were measured.

    def on_map(self, grid: Grid) -> None:
        self._maps.offer(_checked(grid))

    def on_keepout(self, mask: Grid) -> None:
        """Cells of 50 or more are forbidden."""
        self._maps.offer_keepout(_checked(mask))

    def on_pose(self, x: float, y: float, yaw: float, time: float, *, sensor: Point | None = None,
                lasting: bool = False) -> None:
        """`sensor` is its (x, y) if not the robot's. A `lasting` pose holds until the next."""
        pose = Pose(real('x', x), real('y', y), real('yaw', yaw))
        at_x, at_y = pose.point if sensor is None else reals('sensor', sensor, 2)
        self._inputs.on_pose(pose, (at_x, at_y), real('time', time), lasting)
        self._first_pose = self._first_pose or self._inputs.first_pose

    def on_pose_lost(self) -> None:
        """The last pose no longer holds."""
        self._inputs.on_pose_lost()

    def on_reading(self, value: float, time: float) -> None:
        self._inputs.on_reading(real('value', value), real('time', time))

    def on_battery(self, share: float, charging: bool) -> None:
        """`share` is from 0 to 1. From now on the robot goes home to charge in good time."""
        self._battery.update(number('share', share, 0, 1), bool(charging), self._clock.time)

    def on_outcome(self, goal: tuple[float, float, float], outcome: str) -> None:
        """What navigation says of a goal that `step` gave. Only the present one's counts."""
        known = Outcome(one_of('outcome', outcome, [each.value for each in Outcome]))
        if reals('goal', goal, 3) != self._driver.waypoint:
            return
        if known is Outcome.CANCELED:
            self.on_other_goal(running=False)
        else:
            self._driver.on_outcome(known, self._clock.time)

    def on_other_goal(self, running: bool) -> None:
        """Someone else has sent a goal. Call again when it is no longer known to be running."""
        self._takeover.note(running, self._clock.time)
        self._driver.stop(withdraw=False)

    def on_message(self, message: bytes, time: float) -> None:
        """From another robot of the team. One that cannot be used is counted and dropped."""
        number('time', time)
        self._team.receive(message, self._clock.time)

    def take_messages(self) -> list[bytes]:
        """For all other robots of the team. They may be lost, repeated or late."""
        messages, self._team.outbox = self._team.outbox, []
        return messages

    # Requests. One that cannot be met raises a ValueError that says why.

    def pause(self) -> None:
        self._tasks.pause()

    def resume(self) -> None:
        """A mission that has ended goes on only if its limit has been raised."""
        if self._tasks.ended and not self._limit_reached():
            self._tasks = Tasks(paused=False)
            self._rounds.reopen()
        self._refuse_if_ended()
        self._tasks.resume()
        self._stop_waiting()

    def restart(self) -> None:
        """Begin a new search with all that was learnt; the limits count from now."""
        self._progress, self._tasks = Progress(), Tasks(paused=False)
        self._rounds.restart()
        self._verdict.review(force=True)
        self._stop_waiting()

    def _stop_waiting(self) -> None:
        """For a person who has gone, a battery that is silent or a sensor that seems stuck."""
        self._takeover.cut_short()
        self._intake.forgive()
        self._team.forgive()
        self._battery.forget()

    def configure(self, **parameters: Any) -> None:
        """Change parameters while it runs. A new polygon is a new search."""
        old, self._settings = self._settings, self._settings.changed(parameters)
        self._inputs.sampler.settings = self._settings
        self._search.configure(self._settings)
        self._emit(Changed({name: getattr(self._settings, name) for name in parameters}))
        if self._settings.search_polygon != old.search_polygon:
            self._progress, self._failed.changed = Progress(), True
            self._rounds.reopen()
            if self._tasks.ended:  # setting a parameter never sets a standing robot off
                self._tasks = Tasks(True, self._tasks.muted)
        self._verdict.review(force=True)

    def reset(self) -> None:
        """Forget all that was learnt, and start again on whatever map there is."""
        self._search.forget()
        self._maps.forget()
        self._intake.forget()
        self._team.forget()
        self._failed.rename(lambda _: None)
        self._frontiers = FrontierWait()
        self._inputs.sampler.discard(self._clock.now)
        self._driver.stop()
        self._progress, self._tasks = Progress(), Tasks(self._tasks.paused, self._tasks.muted)
        self._battery.forget()
        self._emit(Reset())
        self._rounds.reopen()
        self._verdict.review(force=True)

    def go_home(self) -> None:
        """Drive to the first pose, and pause there."""
        if self._home is None:
            raise InputError('no pose has come yet, so there is no home')
        self._tasks.pause(GoTo(self._home.point, self._tasks.ended or 'going home', self._home))

    def hint(self, x: float, y: float) -> None:
        """Take readings at this place next."""
        point = number('x', x, -MAX_METRES, MAX_METRES), number('y', y, -MAX_METRES, MAX_METRES)
        patch = self._search.patches.nearest(point) if self._search.ready else None
        if patch is None or not self._search.searched[patch]:
            raise InputError(f'({x:.2f}, {y:.2f}) is not on a patch being searched')
        self._refuse_if_ended()
        self._tasks.visit(point)

    def _refuse_if_ended(self) -> None:
        if self._tasks.ended:
            raise InputError(f'the mission has ended ({self._tasks.ended}); raise that limit, or '
                             'restart or reset it')

    # Questions. They change nothing.

    def status(self) -> dict[str, Any]:
        """As in the node's forage/status."""
        search, sampler, best = self._search, self._inputs.sampler, self._verdict.best
        state, detail = self._report
        if detail == self._tasks.ended and detail and self._settings.threshold is not None:
            detail += f': {self._verdict.findings.summary}'
        return {'state': state.value, 'detail': detail, **vars(self._progress),
                'patches': search.patches.count if search.ready else 0,
                'set_aside': len(self._failed.set_aside()),
                'readings': sampler.accepted, 'dropped': dict(sampler.dropped),
                'best': best and dict(vars(best)), **self._verdict.findings.as_dict(),
                'team': self._team.status()}

    def estimates(self) -> np.ndarray:
        """A row for each patch: x, y, the estimated reading and its standard deviation."""
        if not self._search.ready:
            return np.zeros((0, 4))
        return np.column_stack([self._search.patches.waypoints, *estimates(self._search)])


def _checked(grid: Grid) -> Grid:
    if not isinstance(grid, Grid):
        raise MapError(f'a map must be a Grid, such as load_map gives, not {type(grid).__name__}')
    return grid
