"""Why the robot must stand, whatever its task. The first reason that holds is the one given."""

from ..belief.knowledge import Knowledge
from ..events import State
from ..inputs.arrivals import Inputs
from ..inputs.robot_state import Takeover
from ..intake.intake import Intake
from ..mapping.map_tracker import MapTracker
from ..reasons import Halt, Remark
from ..records import STUCK_PULLS
from ..team.team import Team
from .tasks import Activity


class Halts:
    def __init__(self, inputs: Inputs, maps: MapTracker, knowledge: Knowledge, intake: Intake,
                 team: Team) -> None:
        self._inputs = inputs
        self._maps = maps
        self._knowledge = knowledge
        self._intake = intake
        self._team = team
        self.takeover = Takeover()

    def reason(self, here: int | None, time: float, listens: bool) -> Activity | None:
        """The state and the reason if the robot must stand, or else None.

        `here` is the robot's patch. Only a trip that `listens` needs the sensor.
        """
        inputs = self._inputs
        maps = self._maps
        settings = self._knowledge.settings
        robot = inputs.robot
        read_at = inputs.read_at if listens else time
        if maps.grid is None or robot is None or read_at is None:
            missing = [name for name, known in (('map', maps.grid), ('pose', robot),
                                                ('reward', read_at)) if known is None]
            remarks = [Remark(Halt.NO_INPUT, names=missing)]
            if inputs.sampler.dropped['stale'] and read_at is None:
                remarks.append(Remark(Halt.STALE_STAMPS))
            return State.WAITING, remarks
        if not robot.located(time, settings.pose_timeout):
            return State.HALTED, [Remark(Halt.POSE_LOST)]
        if time - read_at > settings.sensor_timeout:
            over_range = inputs.sampler.over_range >= STUCK_PULLS
            return State.HALTED, [Remark(Halt.SENSOR_OVER_RANGE if over_range
                                         else Halt.SENSOR_SILENT)]
        if self._intake.fault and listens:
            return State.HALTED, [self._intake.fault]
        if self._team.fault and listens:
            return State.HALTED, [Remark(Halt.SENSOR_BELIED, fault=self._team.fault)]
        if self.takeover.holds(time, robot.moved_at, settings.takeover_wait):
            return State.TAKEN_OVER, [Remark(Halt.TAKEN_OVER)]
        if maps.foreign:
            return State.HALTED, [Remark(Halt.OTHER_BUILDING)]
        if maps.problem:
            return State.WAITING, [Remark(Halt.BAD_MAP, error=maps.problem)]
        if not self._knowledge.ready:
            return State.WAITING, [Remark(Halt.CUTTING_MAP)]
        if here is None:
            return State.WAITING, [Remark(Halt.OFF_THE_FLOOR)]
        return None
