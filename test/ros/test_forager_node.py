"""The forager as a process, over DDS, with a robot that owes nothing to the simulator's nodes."""

import json
import math
import re
import signal

import pytest

pytest.importorskip('rclpy')

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Point, PointStamped, PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import BatteryState, Illuminance, Imu
from std_msgs.msg import Float32, Float64
from support import ROOT
from support.faults import PEAK, START, seen_from, shifted
from support.floors import floor, two_rooms
from support.robot import Robot
from visualization_msgs.msg import MarkerArray

from forage_bandit._maps.grid import cell_at
from forage_bandit._mission.events import Pose
from forage_bandit._ros.common.messages import LATCHED, grid_to_ros, header, stamped
from forage_bandit._storage.decoding import grid_of, pose_of


def near(pose, point, within=1.1):
    return math.dist(pose.point, point) < within


def finds_peak(probe, point=PEAK):
    best = probe.listen(PoseStamped, 'forage/best_pose')
    return probe.until(lambda: best and near(pose_of(best[-1]), point))


def test_it_says_what_it_waits_for_and_describes_its_parameters(probe, start):
    diagnostics = probe.listen(DiagnosticArray, 'diagnostics', 10)
    forager = start(patch_size=1, base_frame_id='base', speed=3)
    probe.until_says('waiting for map, pose, reward')
    assert probe.until(lambda: diagnostics)[-1].status[0].level == DiagnosticStatus.WARN
    described, = probe.call('forager/describe_parameters', DescribeParameters,
                            names=['patch_size']).descriptors
    assert 'metres' in described.description
    assert described.floating_point_range[0].to_value == 100
    assert forager.exit_code(signal.SIGINT) == 0
    assert 'waiting for map' in forager.output
    assert 'are ignored: base_frame_id (is it base_frame?)\n' in forager.output
    assert 'Traceback' not in forager.output


def test_the_reference_lists_its_topics_and_services(probe, start):
    start(use_keepout=True)
    namespace = probe.get_namespace()
    row = r'^\| (in|out|service)[^|]*\| `([\w/]+)` \| (\w+)/(\w+) '
    listed = {(way, f'{namespace}/{name}', package, kind) for way, name, package, kind
              in re.findall(row, (ROOT / 'docs/reference.md').read_text(), re.MULTILINE)
              if not name.startswith('sim/') and package != 'forage_bandit_msgs'}

    def offered():
        asks = {'in': probe.get_subscriber_names_and_types_by_node,
                'out': probe.get_publisher_names_and_types_by_node,
                'service': probe.get_service_names_and_types_by_node}
        return {(way, name, *kinds[0].split('/')[::2]) for way, ask in asks.items()
                for name, kinds in ask('forager', namespace)
                if name.startswith(namespace) and '/forager/' not in name
                and 'forage_bandit_msgs' not in kinds[0] and '/_action/' not in name}

    probe.until(lambda: ('forager', namespace) in probe.get_node_names_and_namespaces())
    probe.until(lambda: len(offered()) >= len(listed))
    assert offered() == listed


@pytest.mark.thorough
@pytest.mark.parametrize(('parameters', 'words'), [
    ({'patch_size': 'big'}, "patch_size must be a finite number, not 'big'"),
    ({'reward_type': 'gas_msgs/msg/Ppm'}, 'gas_msgs/msg/Ppm'),
    ({'treshold': 0.5}, 'unknown parameter treshold; is it threshold?'),
    ({'reward_type': 'sensor_msgs/msg/Illuminance', 'reward_field': 'data'},
     'it finds header, illuminance, variance')])
def test_a_bad_parameter_is_named(start, parameters, words):
    forager = start(**parameters)
    assert forager.exit_code() == 1
    assert words in forager.output
    assert 'Traceback' not in forager.output


@pytest.mark.thorough
def test_two_robots_in_one_domain_each_find_their_own_spot(probe, new_probe, robot, start):
    other = new_probe()
    dark = Robot(other)
    dark.send_reading = lambda value: dark.publish('reward', Illuminance(
        header=header(other, 'lux'), illuminance=math.dist(dark.body.pose.point, (2.5, 4.5))))
    start()
    start(beside=other, minimize=True)
    assert finds_peak(probe)
    assert finds_peak(other, (2.5, 4.5))


def test_a_nested_field_with_odometry(probe, robot, start):
    def send_pose(pose):
        message = Odometry(header=pose.header)
        message.pose.pose = pose.pose
        robot.publish('pose', message)

    robot.send_pose = send_pose
    robot.send_reading = lambda value: robot.publish(
        'reward', Imu(orientation_covariance=[0.0, value, *[0.0] * 7]))
    start(pose_type='nav_msgs/msg/Odometry', reward_type='sensor_msgs/msg/Imu',
          reward_field='orientation_covariance[1]')
    assert finds_peak(probe)


def test_amcl_is_silent_while_the_robot_stands(probe, robot, start):
    sent = []

    def send_pose(pose):
        if not sent or not near(pose_of(pose), sent[-1], 0.25):
            sent.append(pose_of(pose).point)
            message = PoseWithCovarianceStamped(header=pose.header)
            message.pose.pose = pose.pose
            robot.publish('pose', message, LATCHED)

    robot.send_pose = send_pose
    forager = start(pose_type='geometry_msgs/msg/PoseWithCovarianceStamped', pose_timeout=0.2)
    assert finds_peak(probe)
    probe.more_steps(30)
    assert 'pose is lost' not in forager.output


def test_wrong_inputs_are_reported_and_not_used(probe, robot, start):
    robot.frame, robot.send_reading = 'odom', lambda value: robot.publish('reward', Float32())
    start(reward_type='std_msgs/msg/Float64')
    probe.until_says("is in the frame 'odom' and the map in 'map'")
    probe.until_says('carries std_msgs/msg/Float32, but reward_type is')
    assert not robot.goals


def test_a_paused_node_names_a_map_that_it_cannot_hear_and_a_reading_that_is_ambiguous(probe,
                                                                                       start):
    forager = start(autostart=False)
    probe.until_says('not ready: waiting for map, pose, reward')
    probe.create_publisher(OccupancyGrid, 'map', 1)
    probe.create_publisher(Point, 'reward', 1)
    probe.until_says('is volatile, which is not heard: set map_latched to false')
    probe.until_says('set reward_field, since geometry_msgs/msg/Point has the fields x, y, z')
    assert probe.status['inputs'] == {'map': None, 'pose': None, 'reward': None}
    assert probe.until(lambda: 'incompatible QoS' in forager.output)


def test_a_sensor_that_fails_halts_the_robot(probe, robot, start):
    start(sensor_timeout=1)
    probe.more_steps(3)
    robot.send_reading = lambda value: robot.publish('reward', Float64(data=math.nan))
    probe.until_state('halted')
    probe.until(lambda: not robot.body.moving)
    assert probe.status['dropped']['not_finite'] > 5
    del robot.send_reading
    probe.more_steps(3)


def test_parameters_can_be_set_while_it_runs_and_a_stale_best_pose_is_withdrawn(probe, robot,
                                                                                start):
    def set_parameter(name, value):
        return probe.call('forager/set_parameters', SetParameters, parameters=[
            Parameter(name, value=value).to_parameter_msg()]).results[0]

    def latched():
        heard = []
        probe.create_subscription(PoseStamped, 'forage/best_pose', heard.append, LATCHED)
        for _ in range(2):
            count = len(probe.heard['forage/status'])
            probe.until(lambda: len(probe.heard['forage/status']) > count)  # noqa: B023
        return heard

    diagnostics = probe.listen(DiagnosticArray, 'diagnostics', 10)
    start()
    probe.more_steps(12)
    assert 'must be between' in set_parameter('confidence', 2).reason
    assert not set_parameter('patch_size', 2.0).successful
    assert set_parameter('max_duration', 1).successful
    probe.until_state('finished')
    assert latched()
    values = {each.key: each.value for each in diagnostics[-1].status[0].values}
    assert json.loads(values['best'])['x'] == float(values['best.x'])
    assert set_parameter('max_duration', 0).successful
    assert probe.call('forage/restart').success
    probe.until_state('driving', 'sampling')
    assert probe.call('forage/pause').success
    assert probe.call('forage/reset').success
    assert not latched()


@pytest.mark.parametrize(('field', 'value'), [
    ('current', 1.2), pytest.param('power_supply_status', 1, marks=pytest.mark.thorough)])
def test_it_goes_home_to_charge_and_goes_on(probe, robot, start, field, value):
    """A TurtleBot 4 shows that it charges only by its current."""
    battery = BatteryState(percentage=80.0, current=-0.6)
    probe.create_timer(0.1, lambda: robot.publish('battery', battery))
    start(battery_topic='battery')
    probe.until(lambda: not near(robot.body.pose, START, 3))
    battery.percentage = 9.0
    probe.until_says('not on a charger')
    assert near(robot.body.pose, START, 0.1)
    setattr(battery, field, value)
    battery.percentage = 70.0
    probe.until(lambda: probe.status['inputs']['battery']['value'] == 0.7)
    probe.until(lambda: (probe.status['state'], probe.status['detail']) == ('charging', ''))
    battery.power_supply_status = BatteryState.POWER_SUPPLY_STATUS_FULL
    probe.until(lambda: not near(robot.body.pose, START, 3))


def test_no_reading_of_a_fast_sensor_is_lost(probe, robot, start):
    start()
    probe.more_steps(3)
    robot.send_reading = lambda value: None
    counts = probe.heard['forage/status']
    said = len(counts)
    probe.until(lambda: len(counts) > said + 1)
    before, burst = probe.status['readings'], iter(range(50))
    robot.send_reading = lambda value: [robot.publish('reward', Float64(data=value))
                                        for _ in range(40 * (next(burst, None) is not None))]
    probe.until(lambda: probe.status['readings'] == before + 2000)


def test_the_services(probe, robot, start):
    start(autostart=False)
    probe.until_state('paused')
    assert 'state_file is not set' in probe.call('forage/save').message
    assert not robot.goals
    assert probe.call('forage/resume').success
    probe.until(lambda: not near(robot.body.pose, START, 2))
    assert probe.call('forage/home').success
    probe.until(lambda: probe.status['state'] == 'paused' and near(robot.body.pose, START, 0.1))
    assert probe.status['steps'] > 0
    assert probe.call('forage/reset').success
    probe.until(lambda: probe.status['steps'] == 0)


@pytest.mark.thorough
@pytest.mark.parametrize('how', ['pause', signal.SIGINT, signal.SIGTERM])
def test_stopping_sends_a_goal_where_the_robot_is(probe, start, how):
    robot, forager = Robot(probe, speed=0.02), start(goal_timeout=60)
    probe.until(lambda: robot.goals and not near(robot.goals[-1], robot.body.pose.point, 0.5))
    assert probe.call('forage/pause').success if how == 'pause' else forager.exit_code(how) == 0
    probe.until(lambda: near(robot.goals[-1], robot.body.pose.point, 0.1), seconds=5)


def test_a_persons_goal_takes_over(probe, robot, start):
    start(takeover_wait=3)
    probe.more_steps(3)
    goal = stamped(Pose(1.0, 5.0), header(probe, 'map'))
    probe.until(lambda: robot.publish('goal_pose', goal, 10)
                or probe.status['state'] == 'taken_over')
    probe.until(lambda: near(robot.body.pose, (1, 5), 0.01))
    probe.more_steps(3)
    probe.until_state('driving', 'sampling')


def test_a_slam_map_that_grows_and_a_keepout_mask(probe, robot, start):
    robot.show_map(seen_from(two_rooms(), START, 1.5))
    start(use_keepout=True)
    probe.until_says('waiting for keepout_filter_mask')
    robot.publish('keepout_filter_mask',
                  grid_to_ros(floor(10, 6, (5, 0, 10, 3)), header(probe, 'map')), LATCHED)
    probe.more_steps(5)
    assert probe.status['patches'] < 12
    robot.show_map(shifted(two_rooms(), 0.03))
    assert finds_peak(probe)
    assert not any(goal.x > 5 and goal.y < 3 for goal in robot.goals)


@pytest.mark.thorough
def test_what_rviz_shows_and_a_hint_from_it(probe, robot, start):
    estimates, doubts, limits = (probe.listen(OccupancyGrid, f'forage/{name}')
                                 for name in ('estimate', 'uncertainty', 'limits'))
    graphs, markers = (probe.listen(MarkerArray, f'forage/{name}') for name in ('graph', 'markers'))
    start(display_period=0.2)
    assert finds_peak(probe)
    probe.more_steps(20)
    estimate, doubt = grid_of(estimates[-1]), grid_of(doubts[-1])
    at_peak, at_start = (estimate.data[cell_at(estimate, *place)] for place in (PEAK, START))
    assert at_peak > 75 > at_start > 0
    assert doubt.data.max() == grid_of(limits[-1]).data.max() == 98
    assert len(graphs) == 1
    assert len(graphs[0].markers[0].points) == 2 * 100
    assert {each.ns for each in markers[-1].markers if each.points} - {'hotspots'} == {
        'trail', 'best'}
    hint = PointStamped(header=header(probe, 'map'), point=Point(x=0.5, y=5.5))
    clicks = probe.create_publisher(PointStamped, 'clicked_point', 1)
    probe.until(clicks.get_subscription_count)
    probe.more_steps(5)
    clicks.publish(hint)
    probe.until(lambda: near(robot.body.pose, (0.5, 5.5)))


def test_the_simulated_sensor_works_alone(probe, start):
    readings = probe.listen(Float64, 'reward', 100)
    poses = probe.create_publisher(PoseStamped, 'pose', 1)
    probe.create_timer(0.05, lambda: poses.publish(stamped(Pose(3.0, 0.0), header(probe, 'map'))))
    start('sim_sensor', sources=[0, 0, 10, 3], walls=False, rate=200, sensor_noise=0.5)
    probe.until(lambda: len(readings) >= 200)
    mean = sum(each.data for each in readings[:200]) / 200
    assert mean == pytest.approx(10 / math.e ** 0.5, abs=0.15)
