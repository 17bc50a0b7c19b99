"""`forage check` beside a robot, over DDS."""

import math
from collections import deque

import numpy as np
import pytest
import yaml

pytest.importorskip('rclpy')

from geometry_msgs.msg import Vector3, Vector3Stamped
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.node import Node
from sensor_msgs.msg import BatteryState, Illuminance
from std_msgs.msg import Float32
from support.faults import START
from support.floors import two_rooms
from support.robot import Robot
from support.ros import Process

from forage_bandit._ros.check.navigation import corners_of
from forage_bandit._ros.check.sensor import judge_readings
from forage_bandit._ros.common.messages import grid_to_ros, header
from forage_bandit._ros.forager.settings import ForagerSettings


@pytest.fixture
def check(probe, processes, tmp_path):
    def check(*arguments):
        processes.append(Process(probe, tmp_path, [
            '-m', 'forage_bandit', 'check', '--seconds', 2, '--namespace', probe.get_namespace(),
            *arguments]))
        return processes[-1].exit_code(), ' '.join(processes[-1].output.split())
    return check


def test_a_robot_that_is_ready_is_described_and_not_moved(probe, robot, check):
    def send_reading(value):
        robot.publish('lux', Illuminance(header=header(probe, 'lux'), illuminance=100 + value))
        robot.publish('battery', BatteryState(percentage=0.8))
        robot.publish('wind', Vector3Stamped(header=header(probe, 'map'), vector=Vector3(y=0.5)))

    robot.send_reading = send_reading
    code, said = check('--reward-topic', 'lux', '--set', 'battery_topic=battery', '--ros-args',
                       '-p', 'source_kind:=gas', '-p', 'wind_topic:=wind')
    assert (code, said.endswith('A mission could start.')) == (0, True)
    for words in ('10 by 6 m', 'with 60 patches', 'the robot is at (1.50, 1.50)', 'it is at 80%',
                  '(sensor_msgs/msg/Illuminance, illuminance)', 'readings a second', 's late',
                  'its noise is 0.', '0.50 m/s toward 90 degrees', 'subscribes to goal_pose'):
        assert words in said
    assert (robot.goals, robot.body.pose.point) == ([], START)


def test_it_names_what_is_wrong_and_writes_a_file_with_which_a_mission_starts(
        probe, check, processes, tmp_path):
    robot, written = Robot(probe), tmp_path / 'robot.yaml'
    maps = probe.create_publisher(OccupancyGrid, 'slam_map', 1)
    probe.create_timer(0.3, lambda: maps.publish(grid_to_ros(two_rooms(), header(probe, 'map'))))

    def send_pose(pose):
        message = Odometry(header=pose.header)
        message.pose.pose = pose.pose
        robot.publish('pose', message)

    robot.send_pose = send_pose
    robot.send_reading = lambda value: robot.publish('dose_rate', Float32(data=value))
    code, said = check('--map-topic', 'slam_map', '--set', 'threshold=2', '--write', written)
    assert (code, 'could not start: see map, pose, sensor' in said) == (1, True)
    for words in ('is volatile', 'set map_latched to false', 'set pose_type to nav_msgs/msg/Odom',
                  'nothing publishes', '/dose_rate (std_msgs/msg/Float32, data)'):
        assert words in said
    assert yaml.safe_load(written.read_text())['/**']['ros__parameters']['threshold'] == 2
    processes.append(Process(probe, tmp_path, [
        '-m', 'forage_bandit._ros.forager', '--ros-args', '--params-file', written, '-r',
        f'__ns:={probe.get_namespace()}', '-r', 'map:=slam_map', '-r', 'reward:=dose_rate']))
    probe.until(lambda: robot.goals)
    assert check('--write', written) == (1, f'forage check: error: {written} exists, and is not '
                                            'overwritten')


def test_the_written_file_keeps_use_sim_time(check, tmp_path):
    written = tmp_path / 'robot.yaml'
    check('--set', 'use_sim_time=true', '--write', written)
    assert yaml.safe_load(written.read_text())['/**']['ros__parameters']['use_sim_time'] is True


@pytest.mark.thorough
def test_nav2_is_asked_whether_it_is_active_and_how_wide_its_robot_is(probe, robot, check,
                                                                      nav2_server):
    nav2 = nav2_server(robot, 'inactive').start()
    costmap = Node('global_costmap', namespace=f'{probe.get_namespace()}/global_costmap',
                   context=probe.context)
    costmap.declare_parameters('', [('robot_radius', 0.1),
                                    ('footprint', '[[0.3 0.2] [0.3, -0.2], [-0.2, 0],]')])
    probe.executor.add_node(costmap)
    probe.create_service(GetState, 'bt_navigator/get_state', lambda *_: GetState.Response(
        current_state=State(id=State.PRIMARY_STATE_INACTIVE, label='inactive')))
    code, said = check()
    assert (code, nav2.requests) == (1, [])
    assert 'bt_navigator is inactive' in said
    assert 'set robot_radius to 0.37' in said


@pytest.mark.parametrize(('footprint', 'count'), [
    ('[[0.3, 0.2], [0.3, -0.2], [-0.2, 0.0]]', 3), (' [ [.3\t2e-1][+1,,1.],[0 0] [1 0] ]', 4),
    ('', 0), ('[]', 0), ('[[0.3, 0.2], [0.3, -0.2]]', 0), ('[[1, 2], [3, 4], [5, 6]', 0),
    ('[[1, 2, 0], [3, 4, 0], [5, 6, 0]]', 0), ('[[1, 2], [3, 4], [56]]', 0), ('circle', 0),
    ('[[1, 2], [3, 4], [nan, 6]]', 0), ('[[1, 2],\n[3, 4], [5, 6]]', 0)])
def test_a_footprint_is_read_as_nav2_reads_it(footprint, count):
    assert len(corners_of(footprint)) == count


def judged(values, rate=10, late=0.0, **settings):
    arrivals = np.arange(len(values)) / rate
    found = judge_readings(np.column_stack([arrivals, arrivals - late, values]), '/gas',
                           ForagerSettings(**settings), at_rest=True)
    return [' '.join(str(each).split()) for each in found if each.level.value != 'ok']


def test_a_sound_sensor_draws_no_remark_and_a_mean_of_the_last_minute_nearly_always_does():
    rng = np.random.default_rng(0)
    assert sum(bool(judged(rng.normal(5, 1, 100))) for _ in range(100)) == 0
    remarks = []
    for _ in range(100):
        minute = deque(rng.poisson(2, 60), maxlen=60)
        remarks += judged([minute.append(count) or sum(minute) for count in rng.poisson(2, 30)], 1)
    assert sum('seems to average' in each for each in remarks) >= 90


@pytest.mark.parametrize(('values', 'more', 'words'), [
    ([0.0] * 20, {}, 'note sensor it has read 0 throughout'),
    ([-70, 0, -72, -69, -71], {}, 'set no_signal to [0.0]'),
    ([math.nan] * 5, {}, 'FAIL sensor 5 of 5 readings are not finite'),
    ([3, 4, 3, 99], {'valid_range': (0, 10)}, 'note sensor 1 of 4 readings lie outside'),
    ([3, 4, 3, 4], {'late': 40}, 'FAIL sensor its stamps are 40 s behind'),
    ([3, 4, 3, 4], {'late': -2}, 'note sensor its stamps are 2 s ahead'),
    ([3, 4, 3, 4], {'threshold': 0.5}, 'beyond the threshold of 0.5 already'),
    ([3, 4, 3, 4], {'noise_std': 0.01}, 'noise_std is 0.01')])
def test_what_is_odd_about_a_sensor_is_named(values, more, words):
    remark, = judged(values, **more)
    assert words in remark
