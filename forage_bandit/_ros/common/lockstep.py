"""Lets the simulated nodes take turns, so that a run depends on its seed and not on the machine.

A baton goes round once a simulated step: robot, sensor, forager, referee. It says how many
messages were sent so far, and a node acts only once it has had them all.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from .messages import LATCHED

# Latched, so that nothing is lost while the nodes discover each other.
LOSSLESS = QoSProfile(depth=2000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_ORDER = ('robot', 'sensor', 'forager', 'referee')


@dataclass
class Baton:
    time: float = 0.0
    poses: int = 0
    readings: int = 0
    goals: int = 0
    state: str = ''  # the forager's


class Turn:
    """`act(baton)` changes it in place. It returns False to keep it until `wake` is called."""

    def __init__(self, node: Node, role: str, act: Callable[[Baton], bool]) -> None:
        self._node, self._act = node, act
        self._queues: dict[str, Queue] = {}
        self._baton = Baton() if role == _ORDER[0] else None
        following = _ORDER[(_ORDER.index(role) + 1) % len(_ORDER)]
        self._next = node.create_publisher(String, f'lockstep/{following}', LATCHED)
        node.create_subscription(String, f'lockstep/{role}', self._receive, LATCHED)

    def queue(self, counter: str, kind: Any, topic: str) -> 'Queue':
        """A topic whose messages the baton counts under this name."""
        self._queues[counter] = Queue(self._node, kind, topic, self.wake)
        return self._queues[counter]

    def _receive(self, message: String) -> None:
        self._baton = Baton(**json.loads(message.data))
        self.wake()

    def wake(self) -> None:
        baton = self._baton
        if baton and all(queue.count >= getattr(baton, name)
                         for name, queue in self._queues.items()) and self._act(baton):
            self._baton = None
            self._next.publish(String(data=json.dumps(asdict(baton))))


class Queue:
    """As an Inbox, but it counts what has come."""

    def __init__(self, node: Node, kind: Any, topic: str, wake: Callable[[], None]) -> None:
        self.kind, self.count, self._wake = kind, 0, wake
        self._messages: list[Any] = []
        self.topic = node.create_subscription(kind, topic, self._receive, LOSSLESS).topic_name

    def _receive(self, message: Any) -> None:
        self._messages.append(message)
        self.count += 1
        self._wake()

    def take(self) -> list[Any]:
        messages, self._messages = self._messages, []
        return messages
