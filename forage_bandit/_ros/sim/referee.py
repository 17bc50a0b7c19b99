"""Knows the true field: shows it, scores the run, prints progress and the summary, and ends."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from std_msgs.msg import String
from visualization_msgs.msg import Marker, MarkerArray

from ..._checks import Point
from ..._maps.raster import PatchRaster
from ..._mission.events import State
from ..._sim.emitters import HiddenSources
from ..._sim.locating import compared
from ..._sim.score import Scorer
from ..._storage import run_log
from ..._storage.decoding import pose_of
from ..common.lockstep import Baton
from ..common.markers import marker
from ..common.messages import LATCHED, best_effort, grid_to_ros, header_at, now
from ..common.names import robot_namespaces
from ..common.parameters import declare
from ..common.process import run
from .field import FieldNode
from .settings import RefereeSettings

_SCORE_PERIOD = 0.4  # simulated seconds
_PROGRESS_PERIOD = 2.0  # wall seconds
_MOST_SCORES = 2000


class Referee(FieldNode):
    def __init__(self) -> None:
        super().__init__('sim_referee')
        self._settings = declare(self, RefereeSettings)
        self.follow_robot(self._settings, PoseStamped, True,
                          'referee' if self._settings.lockstep else '')
        self._scorer: Scorer | None = None
        self._status: dict[str, Any] = {}
        self._scores: list[tuple[float, float]] = []
        self._shown: object = None
        self._spoke_at = 0.0
        self._truth = self.create_publisher(OccupancyGrid, 'sim/field', LATCHED)
        self._robot = self.create_publisher(MarkerArray, 'sim/robot', 1)
        self.create_subscription(String, 'forage/status', self._on_status, LATCHED)
        self._mates: dict[str, dict[str, Any]] = {}
        self._mates_at: dict[str, Point] = {}
        for space in robot_namespaces(self._settings.robots)[1:]:
            self._mates[space] = {}
            self.create_subscription(String, f'{space}/forage/status',
                                     partial(self._on_mate, space), LATCHED)
            self.create_subscription(PoseStamped, f'{space}/pose',
                                     partial(self._on_mate_pose, space), best_effort(1))
        self._time = 0.0
        if not self._settings.lockstep:
            self.create_timer(_SCORE_PERIOD, lambda: self._score(now(self)))

    def _on_status(self, message: String) -> None:
        self._status = json.loads(message.data)
        self._check_end()

    def _on_mate(self, space: str, message: String) -> None:
        self._mates[space] = json.loads(message.data)
        self._check_end()

    def _on_mate_pose(self, space: str, message: PoseStamped) -> None:
        self._mates_at[space] = pose_of(message).point

    def _check_end(self) -> None:
        self.done = self._scorer is not None and all(
            status.get('state') == State.FINISHED
            for status in (self._status, *self._mates.values()))

    def take_turn(self, baton: Baton) -> bool:
        """It keeps the baton at the end, so that time stops there."""
        if self._scorer or baton.state not in (State.WAITING, State.PAUSED):
            self._score(baton.time)
        return {baton.state, *(each['state'] for each in baton.others)} != {State.FINISHED}

    def _score(self, seconds: float) -> None:
        settings = self._settings
        status = self._status
        self._time = seconds
        if not (self.field and self.patches and self.position
                and (settings.lockstep or status.get('readings'))):
            return
        if self._scorer is None:
            self._scorer = Scorer(self.field, self.patches.waypoints, settings.sample_period,
                                  -1.0 if settings.minimize else 1.0, seconds)
        self._scorer.follow(self.position, seconds)
        self._scores.append((seconds, self._scorer.regret))
        if len(self._scores) > 2 * _MOST_SCORES:
            self._scores = self._scores[::2]
        self._show(self._scorer)
        if status and time.monotonic() - self._spoke_at > _PROGRESS_PERIOD:
            self._spoke_at = time.monotonic()
            best = status['best']
            print(f'step {status["steps"]}/{settings.max_steps or "-"}, {status["state"]}, '
                  f'{status["distance"]:.0f} m driven, regret {self._scorer.regret:.0f}'
                  + (f', best ({best["x"]:.1f}, {best["y"]:.1f})' if best else ''), flush=True)

    def _show(self, scorer: Scorer) -> None:
        assert self.patches is not None and self.position is not None
        head = header_at(self._time, 'map')
        if self._truth.get_subscription_count() and self._shown is not scorer.truth:
            self._shown = scorer.truth
            self._truth.publish(grid_to_ros(PatchRaster(self.patches).shades(scorer.truth), head))
        if self._robot.get_subscription_count():
            self._robot.publish(MarkerArray(markers=[marker(
                'robot', Marker.SPHERE_LIST, [self.position, *self._mates_at.values()],
                max(0.3, 2 * self._settings.robot_radius), (0.0, 1.0, 1.0, 1.0), head, 3)]))

    def wind_down(self, spin: Callable[[], None]) -> None:
        status = self._status
        scorer = self._scorer
        if scorer is None or self.position is None or not status:
            return
        best = status['best'] and (status['best']['x'], status['best']['y'])
        lines = scorer.summary(best, self.position, status['steps'], status['distance'])
        if self._settings.threshold is not None or status['maps']:
            lines = [*_places('hot spot', status['hotspots']), lines[-1]]
        sources = self.field.sources if isinstance(self.field, HiddenSources) else None
        if sources is not None:
            lines = [*compared(status['sources'], sources), lines[-1]]
        lines = [f'verdict: {status["verdict"]}', status['summary'],
                 *_places('alarm', status['alarms']), *lines]
        if self._mates:  # where the first robot stands says nothing of a team
            lines = [line for line in lines if not line.startswith(('robot', 'regret', 'distance'))]
            lines += [f'{space[1:]}: {each.get("distance", 0):.1f} m driven' for space, each
                      in {self.get_namespace(): status, **self._mates}.items()]
        print('\n  '.join(['summary', *lines]), flush=True)
        if self._settings.log_file:
            run_log.append(Path(self._settings.log_file).expanduser(), [run_log.truth_record(
                scorer.waypoints, scorer.truth, [] if self._mates else self._scores, self._time,
                sources)])


def _places(name: str, spots: list[dict[str, float]]) -> list[str]:
    return [f'{name}: ({spot["x"]:.2f}, {spot["y"]:.2f}), reading {spot["value"]:.4g}'
            for spot in spots]


def main() -> int:
    return run(Referee, 'sim_referee')


if __name__ == '__main__':
    sys.exit(main())
