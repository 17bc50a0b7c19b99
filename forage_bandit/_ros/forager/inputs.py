"""All that a robot tells a mission. The forager and `forage check` listen alike."""

from collections.abc import Callable

from rclpy.node import Node

from ..._mission.mission import Mission
from ..common.lockstep import Turn
from .battery import BatterySource
from .maps import MapSource
from .poses import POSE_SOURCES
from .readings import ReadingSource
from .settings import ForagerSettings
from .wind import WindSource


class InputSources:
    """The `readings` are made before the mission, whose saved state must be of their sensor."""

    def __init__(self, node: Node, settings: ForagerSettings, mission: Mission,
                 readings: ReadingSource, turn: Turn | None = None) -> None:
        wake: Callable[[], None] = turn.wake if turn else lambda: None
        self._mission = mission
        self.readings = readings
        self.channels = [ReadingSource(node, settings, None, channel)
                         for channel in settings.channels or ()]
        self._now = 0.0
        self.maps = MapSource(node, settings, mission, wake)
        self.poses = POSE_SOURCES[settings.pose_source](node, settings, mission, turn)
        self.wind = WindSource(node, settings, self.poses, turn) if settings.wind_topic else None
        self.battery = (BatterySource(node, settings.battery_topic) if settings.battery_topic
                        else None)

    def poll(self, since: float, now: float) -> None:
        self.poses.poll(self.maps.frame, now)
        if self.wind:
            self.wind.poll(self._mission, self.maps.frame, now)
        self.readings.poll(self._mission, since, now)
        self._now = now
        for channel in self.channels:
            channel.look_for_sensor()
            channel.poll(self._mission, since, now)
        if self.battery:
            self.battery.poll(self._mission, now)

    def problems(self) -> list[str]:
        sources = self.maps, self.poses, self.readings, self.battery, self.wind
        return [*(each.problem for each in sources if each),
                *(each.problem or each.silence(self._now) for each in self.channels)]
