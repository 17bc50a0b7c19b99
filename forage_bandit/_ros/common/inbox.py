"""Subscriptions that are read when it suits us.

rclpy's executor spends some hundred microseconds on waking for a message, many times what the
message itself costs. So a fast topic stays out of its sight, and is emptied at each tick.
"""

from collections.abc import Iterator
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile


class _Unwatched(CallbackGroup):
    """An executor does not wait for what it may not run.

    The subscription's QoS events must stay unwatched too: with Fast DDS they wake the executor
    without end while a message is unread. `unheard_publishers` finds a mismatch instead.
    """

    def can_execute(self, entity: Any) -> bool:
        return False

    def beginning_execution(self, entity: Any) -> bool:
        return False

    def ending_execution(self, entity: Any) -> None:
        pass


class Inbox:
    """The QoS depth must hold what comes between two takes. `raw` leaves messages as bytes."""

    def __init__(self, node: Node, kind: Any, topic: str, qos: QoSProfile,
                 raw: bool = False) -> None:
        self._subscription = node.create_subscription(kind, topic, lambda _: None, qos,
                                                      callback_group=_Unwatched(), raw=raw)
        self.kind = kind
        self.topic = self._subscription.topic_name
        self.qos = qos
        self._node = node
        self._raw = raw

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def take(self) -> list[Any]:
        return list(self._messages())

    def _messages(self) -> Iterator[Any]:
        handle = self._subscription.handle
        with handle:
            for _ in range(2 * self.qos.depth):  # a flood must not keep us here
                taken = handle.take_message(self.kind, self._raw)
                if taken is None:
                    return
                yield taken[0]
