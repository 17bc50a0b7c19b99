"""Carries the team's messages, on one topic that all of its robots share."""

import array
from collections import deque

from rclpy.node import Node
from std_msgs.msg import UInt8MultiArray

from ..._mission.mission import Mission
from ..common.inbox import Inbox
from ..common.lockstep import LOSSLESS, Turn
from ..common.messages import best_effort

_QUEUE = 200


class TeamLink:
    """Best effort: the mission repairs losses, and a robot out of range must hold up nobody."""

    def __init__(self, node: Node, topic: str, turn: Turn | None) -> None:
        self._publisher = node.create_publisher(UInt8MultiArray, topic,
                                                LOSSLESS if turn else best_effort(_QUEUE))
        self._inbox = (turn.queue('messages', UInt8MultiArray, topic) if turn
                       else Inbox(node, UInt8MultiArray, topic, best_effort(_QUEUE)))
        self._echoes: deque[bytes] = deque(maxlen=_QUEUE)

    def poll(self, mission: Mission, time: float) -> None:
        for message in self._inbox.take():
            if (content := message.data.tobytes()) not in self._echoes:
                mission.on_message(content, time)

    def send(self, mission: Mission) -> int:
        """Return how many there were."""
        messages = mission.take_messages()
        for content in messages:
            self._echoes.append(content)
            self._publisher.publish(UInt8MultiArray(data=array.array('B', content)))
        return len(messages)
