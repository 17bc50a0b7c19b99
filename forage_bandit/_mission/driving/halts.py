"""Why the robot must stand, whatever its task. The first reason that holds is the one given."""

from ..belief.search import Search
from ..events import State
from ..inputs.arrivals import Inputs
from ..inputs.robot_state import Takeover
from ..intake.intake import Intake
from ..mapping.map_tracker import MapTracker
from ..records import STUCK_PULLS
from ..team.team import Team
from .tasks import Report


class Halts:
    def __init__(self, inputs: Inputs, maps: MapTracker, search: Search, intake: Intake,
                 team: Team) -> None:
        self._inputs, self._maps, self._search = inputs, maps, search
        self._intake, self._team = intake, team
        self.takeover = Takeover()

    def reason(self, here: int | None, time: float, listens: bool) -> Report | None:
        """The state and the reason if the robot must stand, or else None.

        `here` is the robot's patch. Only a trip that `listens` needs the sensor.
        """
        inputs, maps, settings = self._inputs, self._maps, self._search.settings
        robot, read_at = inputs.robot, inputs.read_at if listens else time
        if maps.grid is None or robot is None or read_at is None:
            missing = [name for name, known in (('map', maps.grid), ('pose', robot),
                                                ('reward', read_at)) if known is None]
            stale = inputs.sampler.dropped['stale'] and read_at is None
            return State.WAITING, f'waiting for {", ".join(missing)}' + (
                '; readings come with stale stamps: check use_sim_time' if stale else '')
        if not robot.located(time, settings.pose_timeout):
            return State.HALTED, 'the pose is lost or stale'
        if time - read_at > settings.sensor_timeout:
            if inputs.sampler.over_range >= STUCK_PULLS:
                return State.HALTED, ('the readings are beyond valid_range: this may be a hot '
                                      'spot, or the sensor has failed')
            return State.HALTED, ('the sensor is silent, or sends only stale, non-finite or '
                                  'out-of-range readings')
        if self._intake.fault and listens:
            return State.HALTED, self._intake.fault
        if self._team.fault and listens:
            return State.HALTED, f"the sensor is {self._team.fault}, beside those of the team"
        if self.takeover.holds(time, robot.moved_at, settings.takeover_wait):
            return State.TAKEN_OVER, "someone else's goal has the robot"
        if maps.foreign:
            return State.HALTED, ('the map is of another building than the readings; give the '
                                  'old map again, or reset to start on this one')
        if maps.problem or not self._search.ready:
            return State.WAITING, maps.problem or 'cutting the map into patches'
        if here is None:
            return State.WAITING, 'the robot is not in free space that leads to the floor'
        return None
