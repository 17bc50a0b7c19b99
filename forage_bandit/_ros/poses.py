"""Where the robot's pose comes from. A source tells the mission, and names what is wrong."""

from collections.abc import Callable
from typing import Any, Protocol

from rclpy.node import Node
from rclpy.time import Time

from .._mission.mission import Mission
from .._storage.decoding import frame_of, planar, pose_of, stamp_of
from .messages import LATCHED, best_effort, message_type, now
from .settings import ForagerSettings


class PoseSource(Protocol):
    problem: str

    def poll(self, frame: str) -> None:
        """Called at each tick, with the map's frame once that is known."""


class TopicPose:
    def __init__(self, node: Node, settings: ForagerSettings, mission: Mission) -> None:
        self._node, self._mission = node, mission
        self.problem = self._frame = ''
        self._early: Any = None
        self._lasting = settings.pose_type.endswith('PoseWithCovarianceStamped')
        kind = message_type('pose_type', settings.pose_type)
        self._topic = node.create_subscription(kind, 'pose', self._take, best_effort(50)).topic_name
        if self._lasting:  # AMCL latches its last pose, and sends no other until the robot moves
            node.create_subscription(kind, 'pose', self._take, LATCHED)

    def _take(self, message: Any) -> None:
        if not self._frame:
            self._early = message
        elif frame_of(message) != self._frame:
            self.problem = (f'{self._topic} is in the frame {frame_of(message)!r} and the map in '
                            f'{self._frame!r}; such poses are ignored')
        else:
            self.problem, time = '', now(self._node)
            self._mission.on_pose(pose_of(message), stamp_of(message, time), time,
                                  lasting=self._lasting)

    def poll(self, frame: str) -> None:
        self._frame = frame
        if frame and self._early:
            self._take(self._early)
            self._early = None
        if self._lasting and not self._node.count_publishers(self._topic):
            self._mission.on_pose_lost()


class TfPose:
    def __init__(self, node: Node, settings: ForagerSettings, mission: Mission) -> None:
        try:
            import tf2_ros
        except ImportError:
            raise ValueError('pose_source is tf, but tf2_ros is not installed') from None
        self._node, self._mission, self._error = node, mission, tf2_ros.TransformException
        self._base = settings.base_frame.lstrip('/')
        self._sensor = settings.sensor_frame.lstrip('/')
        self._buffer = tf2_ros.Buffer()
        self._listener = tf2_ros.TransformListener(self._buffer, node)
        self.problem, self._polled_at = '', 0.0

    def poll(self, frame: str) -> None:
        time = now(self._node)
        if time < self._polled_at:  # else the buffer refuses all that is older than it holds
            self._buffer.clear()
        self._polled_at = time
        if not frame:
            return
        try:  # the latest, and no waiting: that would starve the executor
            base = self._buffer.lookup_transform(frame, self._base, Time())
            sensor = self._buffer.lookup_transform(frame, self._sensor or self._base, Time())
        except self._error as error:
            self.problem = f'TF: {error}'
            return
        self.problem, at = '', sensor.transform.translation
        self._mission.on_pose(planar(base.transform.translation, base.transform.rotation),
                              stamp_of(base, time), time, sensor=(at.x, at.y))


POSE_SOURCES: dict[str, Callable[[Node, ForagerSettings, Mission], PoseSource]] = {
    'topic': TopicPose, 'tf': TfPose}
