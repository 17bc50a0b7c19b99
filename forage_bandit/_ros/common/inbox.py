"""Subscriptions that are read when it suits us.

rclpy's executor spends some hundred microseconds on waking for a message, many times what the
message itself costs. So a fast topic stays out of its sight, and is emptied at each tick.
"""

from collections.abc import Iterator
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription


class _Unwatched(CallbackGroup):
    """An executor does not wait for what it may not run.

    The subscription's events share its group. They run if it `warns`, and log a QoS mismatch.
    """

    def __init__(self, warns: bool) -> None:
        super().__init__()
        self._warns = warns

    def can_execute(self, entity: Any) -> bool:
        return self._warns and not isinstance(entity, Subscription)

    def beginning_execution(self, entity: Any) -> bool:
        return self.can_execute(entity)

    def ending_execution(self, entity: Any) -> None:
        pass


class Inbox:
    """The QoS depth must hold what comes between two takes. `raw` leaves messages as bytes.

    A `spare` one stands beside another of the same topic, so its QoS need not match.
    """

    def __init__(self, node: Node, kind: Any, topic: str, qos: QoSProfile,
                 raw: bool = False, spare: bool = False) -> None:
        self._subscription = node.create_subscription(kind, topic, lambda _: None, qos,
                                                      callback_group=_Unwatched(not spare), raw=raw)
        self.kind, self.topic, self.qos = kind, self._subscription.topic_name, qos
        self._node, self._raw = node, raw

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
