"""Where the robot's pose comes from. A source tells the mission, and names what is wrong."""

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time

from ..._checks import InputError
from ..._mission.events import Pose
from ..._mission.mission import Mission
from ..._storage.decoding import chained, flattened, frame_of, pose_of, stamp_of, transform_of
from ..._storage.wind import mount_at, mount_of
from ..common.inbox import Inbox
from ..common.lockstep import Turn
from ..common.messages import (
    LATCHED,
    best_effort,
    message_type,
    published_types,
    unheard_publishers,
)
from .settings import ForagerSettings


class PoseSource(Protocol):
    problem: str
    latest: Pose | None

    def poll(self, frame: str, now: float) -> None:
        """Called at each tick, with the map's frame once that is known."""

    def mount(self, frame: str, map_frame: str) -> np.ndarray | None:
        """Where an instrument's frame lies on the map, once that is known."""


class TopicPose:
    def __init__(self, node: Node, settings: ForagerSettings, mission: Mission,
                 turn: Turn | None) -> None:
        self._node = node
        self._mission = mission
        self.problem = ''
        self.latest: Pose | None = None
        self._held: list[Any] = []  # the last one from before the map's frame was known
        self._lasting = settings.pose_type.endswith('PoseWithCovarianceStamped')
        kind = message_type('pose_type', settings.pose_type)
        # AMCL latches its last pose, and sends no other until the robot moves.
        self._inboxes = [turn.queue('poses', kind, 'pose')] if turn else [
            *(Inbox(node, kind, 'pose', LATCHED) for _ in range(self._lasting)),
            Inbox(node, kind, 'pose', best_effort(2))]
        self._type = settings.pose_type

    def poll(self, frame: str, now: float) -> None:
        messages = self._held + [each for inbox in self._inboxes for each in inbox.take()]
        self._held = [] if frame else messages[-1:]
        topic = self._inboxes[0].topic
        for message in messages if frame else ():
            if frame_of(message) == frame:
                self.problem = ''
                self.latest = pose_of(message)
                self._mission.on_pose(*self.latest, stamp_of(message, now), lasting=self._lasting)
            else:
                self.problem = (f'{topic} is in the frame {frame_of(message)!r} and the map in '
                                f'{frame!r}; such poses are ignored')
        types = [] if self.latest else published_types(self._node, topic)
        if types and self._type not in types:
            self.problem = f'{topic} carries {types[0]}, but pose_type is {self._type}'
        if self._lasting and not self._node.count_publishers(topic):
            self._mission.on_pose_lost()

    def mount(self, frame: str, map_frame: str) -> np.ndarray | None:
        """With no TF, any frame but the map's is taken for the robot's own."""
        return self.latest and mount_at(Pose(0, 0) if frame == map_frame else self.latest)


class TfPose:
    def __init__(self, node: Node, settings: ForagerSettings, mission: Mission,
                 turn: Turn | None) -> None:
        try:
            import tf2_ros
            from tf2_msgs.msg import TFMessage
        except ImportError:
            raise InputError('pose_source is tf, but tf2_ros is not installed') from None
        self._node = node
        self._mission = mission
        self._error = tf2_ros.TransformException
        self._base = settings.base_frame.lstrip('/')
        self._sensor = settings.sensor_frame.lstrip('/')
        self._buffer = buffer = tf2_ros.Buffer()
        # As tf2_ros's listener subscribes, which would wake the executor for each message.
        fixed = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._feeds = [(Inbox(node, TFMessage, '/tf', QoSProfile(depth=400)), buffer.set_transform),
                       (Inbox(node, TFMessage, '/tf_static', fixed), buffer.set_transform_static)]
        self.problem = ''
        self._polled_at = 0.0
        self.parents: dict[str, str] = {}  # Of every frame that was heard of.
        self.latest: Pose | None = None

    def poll(self, frame: str, now: float) -> None:
        if now < self._polled_at:  # else the buffer refuses all that is older than it holds
            self._buffer.clear()
            self._feeds[0][0].take()
        self._polled_at = now
        for inbox, add in self._feeds:
            # Only the latest is ever looked up, so of each link the newest at a tick will do.
            for link in {link.child_frame_id: link for message in inbox.take()
                         for link in message.transforms}.values():
                add(link, 'default_authority')
                self.parents[link.child_frame_id.lstrip('/')] = frame_of(link)
        if not frame:
            return
        try:
            self._tell_pose(frame, now)
            self.problem = ''
        except self._error as error:
            unheard = (unheard_publishers(self._node, inbox.topic, inbox.qos)
                       for inbox, _ in self._feeds)
            self.problem = '; '.join(filter(None, [f'TF: {error}', *unheard]))

    def _latest(self, parent: str, child: str) -> Any:
        """It does not wait, since that would starve the executor."""
        return self._buffer.lookup_transform(parent, child, Time())

    def _odometry_frame(self, map_frame: str) -> str | None:
        """The frame under the map's, if the base moves within it."""
        frame = self._base
        for _ in self.parents:  # Each turn goes one link up, and so a loop of links ends too.
            if self.parents.get(frame) == map_frame:
                moves = frame != self._base and stamp_of(self._latest(frame, self._base), 0.0)
                return frame if moves else None
            frame = self.parents.get(frame, frame)
        return None

    def _tell_pose(self, map_frame: str, now: float) -> None:
        """A localiser stamps its correction ahead of time, and tf2 would blend it in over several
        lookups, so that a jump passed for driving. So the newest correction is applied whole."""
        odom = self._odometry_frame(map_frame)
        links = ([self._latest(map_frame, odom), self._latest(odom, self._base)] if odom
                 else [self._latest(map_frame, self._base)])
        origin, turn = chained(links)
        at = origin
        if self._sensor:
            at = origin + turn.apply(transform_of(self._latest(self._base, self._sensor))[0])
        self.latest = flattened(origin, turn)
        self._mission.on_pose(
            *self.latest, min(stamp_of(link, math.inf) for link in links) if odom
            else stamp_of(links[0], now), sensor=(at[0], at[1]),
            odometry=flattened(*transform_of(links[1])) if odom else None)

    def mount(self, frame: str, map_frame: str) -> np.ndarray | None:
        if self.problem:
            return None
        try:
            return mount_of(*transform_of(self._latest(map_frame, frame or self._base)))
        except self._error as error:
            raise InputError(f'TF: {error}') from None


POSE_SOURCES: dict[str, Callable[[Node, ForagerSettings, Mission, Turn | None], PoseSource]] = {
    'topic': TopicPose, 'tf': TfPose}
