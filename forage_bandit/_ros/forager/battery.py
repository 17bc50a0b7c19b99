"""Tells the mission of the battery."""

import math

from rclpy.node import Node
from sensor_msgs.msg import BatteryState

from ..._mission.mission import Mission
from ..common.inbox import Inbox
from ..common.messages import best_effort

_SILENCE = 60.0  # seconds


class BatterySource:
    def __init__(self, node: Node, topic: str) -> None:
        self._inbox = Inbox(node, BatteryState, topic, best_effort(1))
        self._scale, self._heard_at = 1.0, -math.inf
        self.problem = ''

    def poll(self, mission: Mission, now: float) -> None:
        for message in self._inbox.take():
            if message.percentage > 1.5:  # against the message's definition, but common
                self._scale = 100.0
            share = message.percentage / self._scale
            if math.isnan(share) and message.capacity > 0:
                share = message.charge / message.capacity
            if message.power_supply_status == BatteryState.POWER_SUPPLY_STATUS_FULL:
                share = 1.0
            if 0 <= share < math.inf:
                self._heard_at = now
                mission.on_battery(min(share, 1.0), message.power_supply_status
                                   == BatteryState.POWER_SUPPLY_STATUS_CHARGING)
        self.problem = (f'no percentage or charge comes on {self._inbox.topic}, so the robot will '
                        'not go home to charge') * (abs(now - self._heard_at) > _SILENCE)
