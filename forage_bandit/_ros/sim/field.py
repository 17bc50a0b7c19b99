"""What the simulated sensor and the referee share: the same field, from the same inputs."""

from typing import Any

from nav_msgs.msg import OccupancyGrid

from ..._checks import Point
from ..._maps.grid import Grid
from ..._maps.patches import PatchCells
from ..._mission.floor.patch_map import cut
from ..._sim.fields import Field
from ..._sim.survey import make_field
from ..._storage.decoding import grid_of, pose_of
from ..common.lockstep import Baton, Turn
from ..common.messages import LATCHED, best_effort
from ..common.process import ProcessNode
from .settings import RefereeSettings, SensorSettings


class FieldNode(ProcessNode):
    """The field is laid out once, on the first map and the part of it that the robot is in."""

    def follow_robot(self, settings: SensorSettings | RefereeSettings, pose_type: Any,
                     needs_map: bool, role: str = '') -> None:
        """With a `role` it runs in lockstep, and `take_turn` is called once for each pose."""
        self.field: Field | None = None if needs_map else make_field(settings, None)
        self.patches: PatchCells | None = None
        self.position: Point | None = None
        self.heading = 0.0
        self._field_settings = settings
        self._grid: Grid | None = None
        self._turn = Turn(self, role, self._on_turn, settings.robots) if role else None
        if self._turn:
            self.ignore_clock()
            self._poses = self._turn.queue('poses', pose_type, 'pose')
        else:
            self.create_subscription(pose_type, 'pose', self._on_pose, best_effort(1))
        if needs_map:
            self.create_subscription(OccupancyGrid, settings.floor_topic, self._on_map, LATCHED)

    def _on_map(self, message: OccupancyGrid) -> None:
        self._grid = self._grid or grid_of(message)
        self._lay_out()
        if self._turn:
            self._turn.wake()

    def _on_turn(self, baton: Baton) -> bool:
        for message in self._poses.take():
            self._on_pose(message)
        return self.field is not None and self.take_turn(baton)

    def take_turn(self, baton: Baton) -> bool:
        raise NotImplementedError

    def _on_pose(self, message: Any) -> None:
        pose = pose_of(message)
        self.position = pose.point
        self.heading = pose.yaw
        self._lay_out()

    def _lay_out(self) -> None:
        if self.field is None and self._grid and self.position:
            self.patches = cut(self._grid, self._field_settings, [self.position])
            self.field = make_field(self._field_settings, self.patches)
