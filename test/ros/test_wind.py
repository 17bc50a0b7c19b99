"""An anemometer on the node."""

import cmath

import numpy as np
import pytest

pytest.importorskip('rclpy')

from geometry_msgs.msg import TransformStamped, Twist, TwistStamped, Vector3, Vector3Stamped
from std_msgs.msg import Float64
from support import the_rest_if_thorough
from support.robot import Robot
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


def logged_winds(folder):
    return [complex(*record['wind']) for record in read_log(folder / 'r.jsonl').records
            if record['type'] == 'pull' and record['wind']]


@pytest.mark.parametrize(('kind', 'frame'), the_rest_if_thorough(1, [
    (twist, 'base_link'), (vector, 'base_link'), (vector, 'map'), (vane, 'base_link'),
    (vane, 'map')]))
def test_the_wind_is_logged_and_shown_as_it_blows_on_the_map(probe, start, tmp_path, kind, frame):
    if kind is vane:
        pytest.importorskip('olfaction_msgs')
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
    assert np.median(abs(np.subtract(logged_winds(tmp_path), DRAUGHT))) < 0.25


def test_a_topic_that_carries_no_wind_is_named_and_the_search_goes_on(probe, robot, start):
    robot.publish('wind', Float64())
    start(source_kind='gas', wind_topic='wind')
    probe.until_says('carries std_msgs/msg/Float64, which is none of')
    probe.more_steps(3)


def test_tf_says_how_an_anemometer_is_mounted(probe, start, tmp_path):
    """It hangs upside down, so its y points to the robot's right."""
    pytest.importorskip('tf2_ros')
    from tf2_msgs.msg import TFMessage
    robot = Robot(probe, speed=0)
    robot.body.pose = robot.body.pose._replace(yaw=1.0)

    def send_pose(message):
        base = TransformStamped(header=message.header, child_frame_id='base_link')
        base.transform.translation.x, base.transform.translation.y = robot.body.pose.point
        base.transform.rotation = message.pose.orientation
        vane = TransformStamped(header=header(probe, 'base_link'), child_frame_id='vane')
        vane.transform.rotation.x, vane.transform.rotation.w = 1.0, 0.0
        robot.publish('/tf', TFMessage(transforms=[base, vane][:1 + len(mounted)]), 100)
        robot.publish('wind', vector(header(probe, 'vane'), (DRAUGHT / cmath.exp(1j)).conjugate()))

    robot.send_pose, mounted = send_pose, []
    start(source_kind='gas', wind_topic='wind', pose_source='tf',
          log_file=str(tmp_path / 'r.jsonl'))
    probe.until_says('the wind is left out: TF')
    mounted.append(True)
    log = tmp_path / 'r.jsonl'
    probe.until(lambda: log.exists() and b'\n' in log.read_bytes())
    assert probe.until(lambda: logged_winds(tmp_path))[-1] == pytest.approx(DRAUGHT, abs=0.01)
