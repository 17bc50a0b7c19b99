"""An anemometer on the node."""

import cmath

import numpy as np
import pytest

pytest.importorskip('rclpy')

from geometry_msgs.msg import Twist, TwistStamped, Vector3, Vector3Stamped
from std_msgs.msg import Float64
from visualization_msgs.msg import MarkerArray

from forage_bandit._ros.common.messages import header
from forage_bandit._storage.decoding import pose_of, stamp_of
from forage_bandit._storage.log_reader import read_log

DRAUGHT = 0.3 - 0.4j


def vector(head, wind):
    return Vector3Stamped(header=head, vector=Vector3(x=wind.real, y=wind.imag))


def twist(head, wind):
    return TwistStamped(header=head, twist=Twist(linear=Vector3(x=wind.real, y=wind.imag)))


def vane(head, wind):
    from olfaction_msgs.msg import Anemometer
    return Anemometer(header=head, wind_speed=abs(wind), wind_direction=cmath.phase(
        wind if head.frame_id == 'map' else -wind))


@pytest.mark.parametrize(('kind', 'frame'), [(vector, 'base_link'), (twist, 'map'),
                                             (vane, 'base_link'), (vane, 'map')])
def test_the_wind_is_logged_and_shown_as_it_blows_on_the_map(probe, start, tmp_path, kind, frame):
    if kind is vane:
        pytest.importorskip('olfaction_msgs')
    from support.robot import Robot
    robot, was = Robot(probe, speed=0.8), []

    def send_pose(message):
        robot.publish('pose', message)
        pose, time = pose_of(message), stamp_of(message, 0)
        motion = (complex(*pose.point) - was[0]) / (time - was[1]) if was else 0
        was[:] = complex(*pose.point), time
        robot.publish('wind', kind(header(probe, frame), DRAUGHT if frame == 'map'
                                   else (DRAUGHT - motion) * cmath.exp(-1j * pose.yaw)))

    robot.send_pose, markers = send_pose, probe.listen(MarkerArray, 'forage/markers')
    start(source_kind='gas', wind_topic='wind', log_file=str(tmp_path / 'r.jsonl'))
    probe.until(lambda: markers and probe.status['distance'] > 4 and any(
        marker.points for marker in markers[-1].markers if marker.ns == 'airflow'))
    winds = np.array([record['wind'] for record in read_log(tmp_path / 'r.jsonl').records
                      if record['type'] == 'pull' and record['wind']])
    assert np.median(abs(winds @ [1, 1j] - DRAUGHT)) < 0.25


def test_a_topic_that_carries_no_wind_is_named_and_the_search_goes_on(probe, robot, start):
    robot.publish('wind', Float64())
    start(source_kind='gas', wind_topic='wind')
    probe.until_says('carries std_msgs/msg/Float64, which is none of')
    probe.more_steps(3)
