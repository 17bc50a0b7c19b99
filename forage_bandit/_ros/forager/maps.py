"""Where the map and the keepout mask come from."""

from collections.abc import Callable
from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from ..._checks import InputError
from ..._maps.grid import Grid
from ..._mission.mission import Mission
from ..._storage.decoding import frame_of, grid_of, stamp_of
from ..common.messages import LATCHED, unheard_publishers
from .settings import ForagerSettings


class MapSource:
    """`frame` is empty until a map has been taken, and `stamp` is the newest map's."""

    def __init__(self, node: Node, settings: ForagerSettings, mission: Mission,
                 taken: Callable[[], None] = lambda: None) -> None:
        self._node = node
        self._mission = mission
        self._taken = taken
        self.frame = ''
        self.stamp = 0.0
        self._refusal = ''
        self._held: Any = None  # A map that waits for the keepout mask.
        self._maps = node.create_subscription(OccupancyGrid, 'map', self._on_map,
                                              LATCHED if settings.map_latched else 1)
        self.topic = self._maps.topic_name
        self._keepout_due = settings.use_keepout
        if settings.use_keepout:
            self._masks = node.create_subscription(OccupancyGrid, 'keepout_filter_mask',
                                                   self._on_keepout, LATCHED)

    def _take(self, give: Callable[[Grid], None], message: OccupancyGrid) -> bool:
        try:
            give(grid_of(message))
        except InputError as error:
            self._refusal = f'a map was ignored: {error}'
            return False
        self._refusal = ''
        return True

    def _on_map(self, message: OccupancyGrid) -> None:
        self._held = message if self._keepout_due else None
        if not self._keepout_due and self._take(self._mission.on_map, message):
            self.frame = frame_of(message) or 'map'
            self.stamp = stamp_of(message, 0.0)
            self._taken()

    def _on_keepout(self, message: OccupancyGrid) -> None:
        if self._take(self._mission.on_keepout, message):
            self._keepout_due = False
            if self._held:
                self._on_map(self._held)

    @property
    def problem(self) -> str:
        problems = [self._refusal]
        if not (self.frame or self._held):
            problems.append(unheard_publishers(self._node, self.topic, self._maps.qos_profile,
                                               'set map_latched to false'))
        if self._keepout_due:
            problems += ['waiting for keepout_filter_mask',
                         unheard_publishers(self._node, self._masks.topic_name, LATCHED)]
        return '; '.join(filter(None, problems))
