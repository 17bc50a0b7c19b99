"""robot.launch.py with TF and Nav2, in a namespace."""

import math
import signal

import pytest

pytest.importorskip('launch_testing')
pytest.importorskip('launch_xml')
pytest.importorskip('ros2launch')
pytest.importorskip('tf2_ros')

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, TransformStamped
from rcl_interfaces.srv import GetParameters
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Illuminance
from std_msgs.msg import Header
from support import ROOT
from support.faults import PEAK
from support.installed import environment_with_package
from support.robot import PERIOD
from support.ros import Process
from tf2_msgs.msg import TFMessage

from forage_bandit._ros.common.messages import LATCHED
from forage_bandit._storage.decoding import pose_of

ARM = 0.4  # metres from the base to the sensor


def link(parent, child, stamp, x, y=0.0):
    message = TransformStamped(header=Header(stamp=stamp, frame_id=parent), child_frame_id=child)
    message.transform.translation.x, message.transform.translation.y = x, y
    return message


class TfRobot:
    """Odometry starts at (1, 1), the sensor is on an arm, and time is simulated."""

    def __init__(self, robot):
        self.robot, self.time, self.localised = robot, 1000.0, True
        self.clock, self.error = Clock().clock, 0.0
        robot.send_pose, robot.send_reading = self.send_pose, self.send_reading
        arm = link('base_link', 'nose', self.clock, ARM)
        robot.publish('tf_static', TFMessage(transforms=[arm]), LATCHED)

    def send_pose(self, pose):
        self.time += PERIOD
        self.clock.sec, self.clock.nanosec = int(self.time), int(self.time % 1 * 1e9)
        self.robot.publish('/clock', Clock(clock=self.clock))
        x, y, _ = pose_of(pose)
        base = link('odom', 'base_link', self.clock, x - 1, y - 1)
        base.transform.rotation = pose.pose.orientation
        ahead = Time(sec=self.clock.sec + 1, nanosec=self.clock.nanosec)  # As AMCL stamps it.
        links = [base, link('map', 'odom', ahead, 1.0 + self.error, 1.0)]
        self.robot.publish('tf', TFMessage(transforms=links[:1 + self.localised]), 100)

    def sensor_gap(self):
        x, y, yaw = self.robot.body.pose
        return math.dist((x + ARM * math.cos(yaw), y + ARM * math.sin(yaw)), PEAK)

    def send_reading(self, value):
        self.robot.publish('lux', Illuminance(header=Header(stamp=self.clock),
                                              illuminance=100 - self.sensor_gap() ** 2))


NAV2_PARAMETERS = 'bt_navigator: {ros__parameters: {global_frame: map}}\n'
OUR_PARAMETERS = '/**/forager: {ros__parameters: {patch_size: 2, autostart: false}}\n'
# It declares and reads its arguments as nav2_bringup's bringup_launch.py does.
BRINGUP = """<launch>
  <arg name="params_file" default="$(dirname)/nav2.yaml"/><arg name="autostart" default="true"/>
  <arg name="use_composition" default="True"/>
  <log message="Nav2 has $(var params_file) and $(var autostart)."/>
</launch>"""


def include(file, **arguments):
    return f'<include file="{file}">' + ''.join(
        f'<arg name="{name}" value="{value}"/>' for name, value in arguments.items()) + '</include>'


@pytest.fixture
def launch(probe, processes, tmp_path, monkeypatch):
    for name, value in environment_with_package(tmp_path).items():
        monkeypatch.setenv(name, value)

    def launch(file, *arguments):
        processes.append(Process(probe, tmp_path, [
            '-c', 'import sys, ros2cli.cli; sys.exit(ros2cli.cli.main())', 'launch', file,
            f'namespace:={probe.get_namespace()}', *arguments]))
        return processes[-1]
    return launch


def parameters(probe, *names):
    values = probe.call('forager/get_parameters', GetParameters, names=names).values
    return [{1: each.bool_value, 3: each.double_value, 4: each.string_value}[each.type]
            for each in values]


@pytest.mark.parametrize(('first', 'section', 'nav2', 'ours', 'expected'), [
    ('nav2', '', {'autostart': 'false'}, {}, ['tf', 1.0, True]),
    ('ours', '', {}, {}, ['tf', 1.0, True]),
    ('nav2', OUR_PARAMETERS, {}, {}, ['tf', 2.0, False]),
    ('nav2', '', {}, {'autostart': 'false'}, ['tf', 1.0, False]),
    ('nav2', '', {}, {'params_file': 'ours.yaml'}, ['topic', 2.0, False])])
def test_in_one_file_with_nav2_each_keeps_its_own_arguments(probe, launch, nav2_server, tmp_path,
                                                            first, section, nav2, ours, expected):
    (tmp_path / 'nav2.yaml').write_text(NAV2_PARAMETERS + section)
    (tmp_path / 'ours.yaml').write_text(OUR_PARAMETERS)
    (tmp_path / 'bringup.xml').write_text(BRINGUP)
    ours = {name: tmp_path / text if 'file' in name else text for name, text in ours.items()}
    includes = [include(tmp_path / 'bringup.xml', **nav2),
                include(ROOT / 'launch/robot.launch.py', **ours)][::1 if first == 'nav2' else -1]
    (tmp_path / 'both.xml').write_text(f'<launch>{"".join(includes)}</launch>')
    both = launch(tmp_path / 'both.xml')
    assert parameters(probe, 'pose_source', 'patch_size', 'autostart') == expected
    assert f'nav2.yaml and {nav2.get("autostart", "true")}.' in both.output


def test_arguments_beat_the_foragers_own_section_and_stay_text(probe, launch, tmp_path):
    (tmp_path / 'ours.yaml').write_text(OUR_PARAMETERS)
    launch(ROOT / 'launch/robot.launch.py', f'params_file:={tmp_path}/ours.yaml', 'patch_size:=3',
           'reward_type:=geometry_msgs/msg/Point', 'reward_field:=y', 'base_frame:=1e3')
    assert parameters(probe, 'patch_size', 'reward_field', 'base_frame', 'autostart') == [
        3.0, 'y', '1e3', False]


def test_any_parameter_is_an_argument_and_a_misspelt_one_is_refused(probe, launch):
    misspelt = launch(ROOT / 'launch/robot.launch.py', 'treshold:=3')
    assert misspelt.exit_code() == 1
    assert 'unknown parameter treshold; is it threshold?' in misspelt.output
    launch(ROOT / 'launch/robot.launch.py', 'confidence:=0.9', 'navigation:=topic')
    assert parameters(probe, 'confidence') == [0.9]


def test_booleans_are_read_by_the_rule_of_launch(probe, launch):
    for argument in ('check', 'rviz', 'use_sim_time', 'autostart'):
        refused = launch(ROOT / 'launch/robot.launch.py', f'{argument}:=yes')
        assert refused.exit_code() == 1
        assert f"{argument} must be true, false, 1 or 0, not 'yes'" in refused.output
    launch(ROOT / 'launch/robot.launch.py', 'use_sim_time:=1', 'autostart:=0', 'minimize:=TRUE',
           'leave_early:=1', 'check:=0', 'navigation:=topic')
    assert parameters(probe, 'use_sim_time', 'autostart', 'minimize', 'leave_early') == [
        True, False, True, True]


@pytest.mark.parametrize(('arguments', 'expected'), [([], True), (['use_sim_time:=false'], False)])
def test_the_parameter_file_may_set_use_sim_time(probe, launch, tmp_path, arguments, expected):
    (tmp_path / 'ours.yaml').write_text('/**/forager: {ros__parameters: {use_sim_time: true}}')
    launch(ROOT / 'launch/robot.launch.py', f'params_file:={tmp_path}/ours.yaml', *arguments)
    assert parameters(probe, 'use_sim_time') == [expected]


@pytest.mark.parametrize(('included', 'word'), [(False, '1'), (True, 'true')])
def test_the_same_launch_line_checks_the_robot(probe, robot, launch, nav2_server, tmp_path,
                                               included, word):
    _, nav2 = TfRobot(robot), nav2_server(robot).start()
    ours, outer = ROOT / 'launch/robot.launch.py', tmp_path / 'outer.xml'
    outer.write_text(f'<launch>{include(ours)}</launch>')
    check = launch(outer if included else ours, 'reward_topic:=lux', 'use_sim_time:=true',
                   f'check:={word}')
    check.exit_code()
    assert 'TF from map to base_link: the robot is at (1.50, 1.50)' in check.output
    assert ('A mission could start' in check.output, nav2.requests) == (True, [])


def test_the_simulation_is_not_launched_beside_the_robot(robot, launch, nav2_server):
    nav2 = nav2_server(robot).start()
    refused = launch(ROOT / 'launch/sim.launch.py')
    assert (refused.exit_code(), nav2.requests, robot.goals) == (1, [], [])
    assert 'may be a real robot' in refused.output
    assert 'process started' not in refused.output


def test_a_small_correction_that_is_stamped_ahead_is_seen_as_a_jump(probe, robot, launch,
                                                                    nav2_server):
    tf, _ = TfRobot(robot), nav2_server(robot).start()
    forager = launch(ROOT / 'launch/robot.launch.py', 'reward_topic:=lux', 'use_sim_time:=true')
    probe.more_steps(3)
    tf.error = 0.7
    assert probe.until(lambda: 'the pose has jumped by 0.7 m' in forager.output)


def test_one_launch_line_and_a_sensor_topic(probe, robot, launch, nav2_server, tmp_path):
    tf, nav2 = TfRobot(robot), nav2_server(robot).start()
    best = probe.listen(PoseStamped, 'forage/best_pose')
    launch = launch(
        ROOT / 'launch/robot.launch.py', 'reward_topic:=lux', 'patch_size:=1',
        'sensor_frame:=nose', 'use_sim_time:=true', f'state_file:={tmp_path}/state')
    probe.until(lambda: best and math.dist(pose_of(best[-1]).point, PEAK) < 0.2, seconds=120)

    tf.localised = False
    probe.until_says('the pose is lost')
    probe.until(lambda: not nav2.running)
    tf.localised, tf.time = True, 1.0  # the simulator is reset
    probe.more_steps(2)
    probe.until_state('driving', 'sampling')
    assert launch.exit_code(signal.SIGINT) == 0
    assert 'time jumped back' in launch.output
    assert 'process has finished cleanly' in launch.output
    assert (tmp_path / 'state').exists()
