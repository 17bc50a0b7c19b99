"""Lets the simulated nodes take turns, so that a run depends on its seed and not on the machine.

A baton goes round once a simulated step: each robot with its sensor and forager, then the referee.
It says how many messages were sent so far, and a node acts only once it has had them all.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from .messages import LATCHED
from .names import robot_namespaces

# Latched, so that nothing is lost while the nodes discover each other.
LOSSLESS = QoSProfile(depth=2000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_ROLES = ('robot', 'sensor', 'forager')
_OF_ONE_ROBOT = ('poses', 'readings', 'winds', 'goals', 'state', 'map_time')


@dataclass
class Baton:
    time: float = 0.0
    poses: int = 0
    readings: int = 0
    winds: int = 0
    goals: int = 0
    state: str = ''  # the forager's
    map_time: float = 0.0  # the stamp of the lidar's last map
    messages: int = 0  # of the whole team
    others: list[dict[str, Any]] = field(default_factory=list)  # the robots whose turns come next

    def hand_over(self) -> None:
        self.others.append({name: getattr(self, name) for name in _OF_ONE_ROBOT})
        vars(self).update(self.others.pop(0))


class Turn:
    """`act(baton)` changes it in place. It returns False to keep it until `wake` is called."""

    def __init__(self, node: Node, role: str, act: Callable[[Baton], bool], robots: int) -> None:
        self._node = node
        self._act = act
        self._hands_over = role == _ROLES[-1]
        self._queues: dict[str, Queue] = {}
        spaces = [f'{space}/' for space in robot_namespaces(robots)] or ['']
        ring = [f'{space}lockstep/{each}' for space in spaces for each in _ROLES]
        ring.append(f'{spaces[0]}lockstep/referee')
        own = f'{node.get_namespace()}/lockstep/{role}' if robots > 1 else f'lockstep/{role}'
        fresh = {name: getattr(Baton, name) for name in _OF_ONE_ROBOT}
        self._baton = Baton(others=[fresh] * (robots - 1)) if own == ring[0] else None
        self._next = node.create_publisher(String, ring[(ring.index(own) + 1) % len(ring)], LATCHED)
        node.create_subscription(String, own, self._receive, LATCHED)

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
            if self._hands_over:
                baton.hand_over()
            self._next.publish(String(data=json.dumps(asdict(baton))))


class Queue:
    """As an Inbox, but it counts what has come."""

    def __init__(self, node: Node, kind: Any, topic: str, wake: Callable[[], None]) -> None:
        self.kind = kind
        self.count = 0
        self._wake = wake
        self._messages: list[Any] = []
        self.topic = node.create_subscription(kind, topic, self._receive, LOSSLESS).topic_name

    def _receive(self, message: Any) -> None:
        self._messages.append(message)
        self.count += 1
        self._wake()

    def take(self) -> list[Any]:
        messages = self._messages
        self._messages = []
        return messages
