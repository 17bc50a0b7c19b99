"""Where the robot's pose comes from. A source tells the mission, and names what is wrong."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time

from ..._checks import InputError
from ..._mission.events import Pose
from ..._mission.mission import Mission
from ..._storage.decoding import frame_of, planar, pose_of, stamp_of, transform_of
from ..._storage.wind import mount_at, mount_of
from ..common.inbox import Inbox
from ..common.lockstep import Turn
from ..common.messages import LATCHED, best_effort, message_type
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
        self._node, self._mission, self.problem = node, mission, ''
        self.latest: Pose | None = None
        self._held: list[Any] = []  # the last one from before the map's frame was known
        self._lasting = settings.pose_type.endswith('PoseWithCovarianceStamped')
        kind = message_type('pose_type', settings.pose_type)
        # AMCL latches its last pose, and sends no other until the robot moves.
        self._inboxes = [turn.queue('poses', kind, 'pose')] if turn else [
            Inbox(node, kind, 'pose', qos) for qos in [LATCHED] * self._lasting + [best_effort(2)]]

    def poll(self, frame: str, now: float) -> None:
        messages = self._held + [each for inbox in self._inboxes for each in inbox.take()]
        self._held, topic = [] if frame else messages[-1:], self._inboxes[0].topic
        for message in messages if frame else ():
            if frame_of(message) == frame:
                self.problem, self.latest = '', pose_of(message)
                self._mission.on_pose(*self.latest, stamp_of(message, now), lasting=self._lasting)
            else:
                self.problem = (f'{topic} is in the frame {frame_of(message)!r} and the map in '
                                f'{frame!r}; such poses are ignored')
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
        self._mission, self._error = mission, tf2_ros.TransformException
        self._base = settings.base_frame.lstrip('/')
        self._sensor = settings.sensor_frame.lstrip('/')
        self._buffer = buffer = tf2_ros.Buffer()
        # As tf2_ros's listener subscribes, which would wake the executor for each message.
        fixed = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._feeds = [(Inbox(node, TFMessage, '/tf', QoSProfile(depth=400)), buffer.set_transform),
                       (Inbox(node, TFMessage, '/tf_static', fixed), buffer.set_transform_static)]
        self.problem, self._polled_at = '', 0.0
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
        if not frame:
            return
        try:  # no waiting: that would starve the executor
            base = self._buffer.lookup_transform(frame, self._base, Time())
            at = (self._buffer.lookup_transform(frame, self._sensor, Time()) if self._sensor
                  else base).transform.translation
        except self._error as error:
            self.problem = f'TF: {error}'
            return
        self.problem, self.latest = '', planar(base.transform.translation, base.transform.rotation)
        self._mission.on_pose(*self.latest, stamp_of(base, now), sensor=(at.x, at.y))

    def mount(self, frame: str, map_frame: str) -> np.ndarray | None:
        if self.problem:
            return None
        try:
            return mount_of(*transform_of(
                self._buffer.lookup_transform(map_frame, frame or self._base, Time())))
        except self._error as error:
            raise InputError(f'TF: {error}') from None


POSE_SOURCES: dict[str, Callable[[Node, ForagerSettings, Mission, Turn | None], PoseSource]] = {
    'topic': TopicPose, 'tf': TfPose}
