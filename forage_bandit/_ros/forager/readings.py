"""Where the sensor's readings come from."""

from rclpy.node import Node

from ..._mission.mission import Mission
from ..._storage.decoding import field_reader, stamp_of
from ..common.inbox import Inbox
from ..common.lockstep import Turn
from ..common.messages import best_effort, message_type
from .settings import ForagerSettings

_QUEUE = 2000  # two seconds of the fastest sensor


class ReadingSource:
    def __init__(self, node: Node, settings: ForagerSettings, turn: Turn | None) -> None:
        kind = message_type('reward_type', settings.reward_type)
        self._node, self._settings, self._heard = node, settings, False
        self._value_of = field_reader(settings.reward_field)
        self._value_of(kind())
        self._inbox = (turn.queue('readings', kind, 'reward') if turn
                       else Inbox(node, kind, 'reward', best_effort(_QUEUE)))

    def poll(self, mission: Mission, since: float, now: float) -> None:
        """Readings with no stamp are taken to have come evenly since the last poll."""
        messages = self._inbox.take()
        span = min(max(now - since, 0), self._settings.max_reading_age) if self._heard else 0.0
        for count, message in enumerate(messages, 1):
            later = len(messages) - count + (0 if self._settings.lockstep else 0.5)
            arrival = now - span * later / len(messages)
            mission.on_reading(self._value_of(message), stamp_of(message, arrival))
            self._heard = True

    def problem(self) -> str:
        topic, wanted = self._inbox.topic, '/' + self._inbox.kind.__name__
        kinds = set() if self._heard else {
            info.topic_type for info in self._node.get_publishers_info_by_topic(topic)}
        if not kinds or any(kind.endswith(wanted) for kind in kinds):
            return ''
        return (f'{topic} carries {", ".join(kinds)}, but reward_type is '
                f'{self._settings.reward_type}')
