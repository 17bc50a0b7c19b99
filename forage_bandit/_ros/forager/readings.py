"""Where a sensor's readings come from. Their type is the publisher's, unless one is given."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node

from ..._checks import InputError
from ..._mission.mission import Mission
from ..._storage.decoding import field_reader, reading_field, scan_reader, stamp_of
from ..common.inbox import Inbox
from ..common.lockstep import Turn
from ..common.messages import best_effort, message_type, published_types
from .settings import ForagerSettings

_QUEUE = 2000  # This holds two seconds of the fastest sensor.
_USUAL_TYPE = 'std_msgs/msg/Float64'


class ReadingSource:
    """`sensor` holds the `reward_type` and the `reward_field`, once those are known."""

    def __init__(self, node: Node, settings: ForagerSettings, turn: Turn | None,
                 channel: str = '') -> None:
        self._node = node
        self._settings = settings
        self._channel = channel
        self._given = given = (settings.channels or {}).get(channel, vars(settings))
        self._heard = False
        self._heard_at: float | None = None
        self._read: Callable[[Any], Any] = self._reader(given.get('reward_field') or 'data')
        self.sensor: dict[str, str] = {}
        self.problem = ''
        name = given.get('reward_type') or _USUAL_TYPE
        kind = message_type('reward_type', name)
        self._listen = partial(Inbox, node, topic=given.get('topic') or channel or 'reward',
                               qos=best_effort(_QUEUE))
        self._inbox = turn.queue('readings', kind, 'reward') if turn else self._listen(kind)
        self.topic = self._inbox.topic
        if given.get('reward_type') or turn:
            self._read_as(name)

    def _reader(self, field: str) -> Callable[[Any], Any]:
        addresses = self._given.get('address_field')
        return scan_reader(addresses, field) if addresses else field_reader(field)

    def _read_as(self, name: str) -> None:
        kind = message_type('reward_type', name)
        field = self._given.get('reward_field') or reading_field(name,
                                                                 kind.get_fields_and_field_types())
        self._read = self._reader(field)
        self._read(kind())
        if kind is not self._inbox.kind and isinstance(self._inbox, Inbox):
            self._inbox.close()
            self._inbox = self._listen(kind)
        self.sensor = {'reward_type': name, 'reward_field': field}

    def look_for_sensor(self) -> bool:
        """Return whether its type has just become known."""
        types = [] if self._heard else published_types(self._node, self.topic)
        if not types:
            self.problem = ''
            return False
        carries = f'{self.topic} carries {" and ".join(types)}'
        if self.sensor:
            wrong = not any(each.endswith('/' + self._inbox.kind.__name__) for each in types)
            self.problem = (f'{carries}, but reward_type is {self.sensor["reward_type"]}' if wrong
                            else '')
            return False
        try:
            if len(types) > 1:
                raise InputError('set reward_type to the one that is meant')
            self._read_as(types[0])
        except InputError as error:
            self.problem = f'{carries}: {error}'
            return False
        self.problem = ''
        return True

    def poll(self, mission: Mission, since: float, now: float) -> None:
        """Readings with no stamp are taken to have come evenly since the last poll."""
        messages = self._inbox.take() if self.sensor else []
        span = min(max(now - since, 0), self._settings.max_reading_age) if self._heard else 0.0
        for count, message in enumerate(messages, 1):
            later = len(messages) - count + (0 if self._settings.lockstep else 0.5)
            arrival = now - span * later / len(messages)
            take = mission.on_scan if self._given.get('address_field') else mission.on_reading
            take(self._read(message), stamp_of(message, arrival), self._channel)
            self._heard = True
        if messages or self._heard_at is None:
            self._heard_at = now

    def silence(self, now: float) -> str:
        """A further sensor halts nothing when it falls silent, so it must be named."""
        silent = self._heard_at is not None and now - self._heard_at > self._settings.sensor_timeout
        return f'the channel {self._channel} hears nothing on {self.topic}' if silent else ''
