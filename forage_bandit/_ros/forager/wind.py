"""Where the wind comes from. The type of its messages is taken from their publisher."""

import math

from rclpy.node import Node

from ..._checks import InputError
from ..._mission.mission import Mission
from ..._storage.decoding import frame_of, stamp_of
from ..._storage.wind import WIND_TYPES, TrueWind
from ..common.inbox import Inbox
from ..common.lockstep import Queue, Turn
from ..common.messages import best_effort, message_type, published_types
from .poses import PoseSource
from .settings import ForagerSettings

_QUEUE = 20  # Of a faster instrument, only the newest so many of each tick are used.
_SILENCE = 10.0  # Seconds.


class WindSource:
    def __init__(self, node: Node, settings: ForagerSettings, poses: PoseSource,
                 turn: Turn | None) -> None:
        self._node = node
        self._poses = poses
        self._wind = TrueWind(settings)
        self._name = settings.wind_topic
        self._topic = node.resolve_topic_name(settings.wind_topic)
        self._inbox: Inbox | Queue | None = turn.queue(
            'winds', message_type('wind_topic', WIND_TYPES[0]), self._name) if turn else None
        self._frame: str | None = None
        self._heard_at = math.nan
        self.problem = ''

    def poll(self, mission: Mission, map_frame: str, now: float) -> None:
        try:
            self._inbox = self._inbox or self._subscribe()
            messages = self._inbox.take() if self._inbox else []
            if messages:
                self._frame = frame_of(messages[-1])
            if self._frame is not None and map_frame:
                mount = self._poses.mount(self._frame, map_frame)
                if mount is not None:
                    self._wind.follow(now, mount)
        except InputError as error:
            self.problem = f'the wind is left out: {error}'
            return
        if math.isnan(self._heard_at) or now < self._heard_at:
            self._heard_at = now
        for message in messages:
            stamp = stamp_of(message, now)
            if (wind := self._wind.of(message, stamp, self._frame == map_frame)) is not None:
                mission.on_wind(wind.real, wind.imag, stamp)
                self._heard_at = now
        self.problem = (f"no wind with a stamp of the node's clock comes on {self._topic}"
                        if self._poses.latest and now - self._heard_at > _SILENCE else '')

    def _subscribe(self) -> Inbox | None:
        for kind in published_types(self._node, self._topic):
            if kind not in WIND_TYPES:
                raise InputError(f'{self._topic} carries {kind}, which is none of '
                                 + ', '.join(WIND_TYPES))
            return Inbox(self._node, message_type('wind_topic', kind), self._name,
                         best_effort(_QUEUE))
        return None
