"""Tells the mission of the battery."""

import math
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import BatteryState

from ..._mission.mission import Mission
from ..common.inbox import Inbox
from ..common.messages import best_effort

_SILENCE = 60.0  # Seconds.
_CLEAR_CHANGE = 0.02  # A share of the charge that is more than a step of a whole per cent.


class _ChargingCurrent:
    """A TurtleBot 4 never says that it charges, but its current is positive then.

    That is the sign which the message defines. Some drivers give a positive current at all times,
    so it counts only once the current has also been negative or zero, or the charge has risen.
    """

    def __init__(self) -> None:
        self._trusted = False
        # The charge under a positive current.
        self._lowest = math.inf
        self._highest = -math.inf

    def flows(self, current: float, share: float) -> bool:
        if not current > 0:
            self._trusted |= current <= 0
            self._lowest = math.inf
            self._highest = -math.inf
            return False
        self._lowest = min(self._lowest, share)
        self._highest = max(self._highest, share)
        if share <= self._highest - _CLEAR_CHANGE:
            self._trusted = False
            self._lowest = share
            self._highest = share
        self._trusted |= share >= self._lowest + _CLEAR_CHANGE
        return self._trusted


class BatterySource:
    def __init__(self, node: Node, topic: str) -> None:
        self._inbox = Inbox(node, BatteryState, topic, best_effort(1))
        self._scale = 1.0
        self._heard_at = -math.inf
        self._current = _ChargingCurrent()
        self.problem = ''

    def poll(self, mission: Mission, now: float) -> None:
        for message in self._inbox.take():
            share = self._share(message)
            if 0 <= share < math.inf:
                self._heard_at = now
                status = message.power_supply_status
                flows = self._current.flows(message.current, share)
                mission.on_battery(min(share, 1.0), (
                    flows if status == BatteryState.POWER_SUPPLY_STATUS_UNKNOWN
                    else status == BatteryState.POWER_SUPPLY_STATUS_CHARGING))
        silent = abs(now - self._heard_at) > _SILENCE
        self.problem = (f'no percentage or charge comes on {self._inbox.topic}, so the robot will '
                        'not go home to charge') if silent else ''

    def _share(self, message: Any) -> float:
        if message.percentage > 1.5:  # That is against the message's definition, but common.
            self._scale = 100.0
        if message.power_supply_status == BatteryState.POWER_SUPPLY_STATUS_FULL:
            return 1.0
        if math.isnan(message.percentage) and message.capacity > 0:
            return float(message.charge / message.capacity)
        return float(message.percentage / self._scale)
