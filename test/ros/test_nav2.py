"""The action client over DDS, against a scripted server."""

import json
import math
import signal
import time

import pytest

pytest.importorskip('rclpy')

from action_msgs.msg import GoalStatus, GoalStatusArray
from std_msgs.msg import Empty
from support.faults import PEAK
from support.robot import Robot

from forage_bandit._ros.common.messages import LATCHED
from forage_bandit._ros.forager.nav2_outcomes import judge
from forage_bandit._storage.decoding import pose_of

pytestmark = pytest.mark.thorough  # nav2_msgs must be compiled first.


def reaches_peak(robot):
    return robot.probe.until(lambda: math.dist(robot.body.pose.point, PEAK) < 1.1)


def test_preempted_goals_are_no_failures(probe, robot, start, nav2_server):
    nav2, forager = nav2_server(robot).start(), start(navigation='nav2')
    assert reaches_peak(robot)
    assert nav2.endings.count('preempted') >= 2
    assert 'aborted' not in forager.output
    assert {request.header.frame_id for request in nav2.requests} == {'map'}
    assert len({round(pose_of(request).yaw, 1) for request in nav2.requests}) > 1
    assert not robot.goals


def test_nav2_absent_then_inactive_then_crashing(probe, robot, start, nav2_server):
    nav2 = nav2_server(robot, 'inactive')
    start(navigation='nav2')
    probe.until_says('no navigate_to_pose server')
    nav2.start()
    probe.until_says('Nav2 rejects goals')
    assert probe.status['set_aside'] == 0
    nav2.script = 'drive'
    probe.until(lambda: nav2.running and robot.body.moving)
    nav2.crash()
    probe.until_says('navigate_to_pose server')
    nav2.start()
    probe.until(lambda: nav2.running and 'server' not in probe.status['detail'], 10)
    assert reaches_peak(robot)


@pytest.mark.parametrize(('script', 'words'), [
    (208, 'was aborted'), ('stop_short', 'm short'), ('stall', 'made no progress')])
def test_failing_goals_set_patches_aside_for_a_while(probe, robot, start, nav2_server, script,
                                                     words):
    nav2, forager = nav2_server(robot, script).start(), start(navigation='nav2', goal_timeout=1)
    probe.until(lambda: probe.status.get('set_aside'))
    assert words in forager.output
    nav2.script = 'drive'
    assert reaches_peak(robot)


def test_nav2s_own_trouble_is_named_and_blames_no_patch(probe, robot, start, nav2_server):
    nav2, forager = nav2_server(robot).start(), start(navigation='nav2')
    for code, words in ((102, 'TF is stale'), (201, 'plugin is missing'), (0, 'no reason'),
                        (205, 'inside an obstacle'), (105, 'no progress')):
        nav2.script, failed = code, nav2.endings.count('failed')
        probe.until_says(words)
        probe.until(lambda: nav2.endings.count('failed') >= failed + 1)  # noqa: B023
    probe.until(lambda: 'going round' in forager.output)
    assert {json.loads(each.data)['set_aside'] for each in probe.heard['forage/status']} == {0}
    nav2.script = 'drive'
    assert reaches_peak(robot)


@pytest.mark.parametrize(('seconds', 'outcome'), [(0.1, 'unavailable'), (26, 'aborted')])
def test_on_humble_with_no_codes_only_a_slow_failure_blames_the_place(seconds, outcome):
    assert judge(GoalStatus.STATUS_ABORTED, Empty(), seconds)[0] == outcome


def test_a_goal_that_inherits_the_last_ones_success_is_no_failure(probe, robot, start, nav2_server):
    nav2, forager = nav2_server(robot, replanning=5).start(), start(navigation='nav2')
    probe.until(lambda: nav2.endings.count('inherited') >= 2)
    assert reaches_peak(robot)
    assert 'short' not in forager.output


@pytest.mark.parametrize('action', [
    'navigate_through_poses', 'follow_waypoints', 'undock'])
def test_another_kind_of_goal_takes_over_too(probe, start, nav2_server, action):
    robot = Robot(probe, speed=0.02)
    nav2 = nav2_server(robot).start()
    tell = nav2.other_action(action)
    start(navigation='nav2', goal_timeout=60)
    probe.more_steps(35)
    assert 'taken_over' not in str(probe.heard['forage/status'])
    # Nav2 aborts the first kind at once while our goal runs; the person's next try must succeed.
    tell(GoalStatus.STATUS_ABORTED if 'through' in action else GoalStatus.STATUS_EXECUTING)
    probe.until(lambda: probe.status['state'] == 'taken_over' and not nav2.running)
    tell(GoalStatus.STATUS_EXECUTING)
    probe.more_steps(25)
    assert (probe.status['state'], nav2.running) == ('taken_over', None)
    tell(GoalStatus.STATUS_SUCCEEDED)
    probe.until(lambda: nav2.running)


def test_a_takeover_ends_when_nav2_is_replaced_in_the_midst_of_it(probe, start, nav2_server):
    robot = Robot(probe, speed=0.02)
    nav2 = nav2_server(robot).start()
    start(navigation='nav2', goal_timeout=60)
    probe.until(lambda: nav2.running)
    nav2.other_action('follow_waypoints')(GoalStatus.STATUS_EXECUTING)
    probe.until_state('taken_over')
    # DDS takes a while to miss a killed server, so the new one appears beside it.
    probe.create_publisher(GoalStatusArray, 'follow_waypoints/_action/status', LATCHED)
    probe.until_state('driving', 'sampling')


def test_a_goal_in_flight_is_withdrawn_when_someone_takes_over(probe, start, nav2_server):
    robot = Robot(probe, speed=0.02)
    nav2 = nav2_server(robot).start()
    tell = nav2.other_action('follow_object')
    forager = start(navigation='nav2', goal_timeout=60)

    def hold_the_goal():
        tell(GoalStatus.STATUS_EXECUTING)
        deadline = time.monotonic() + 30
        while 'taken_over' not in forager.output and time.monotonic() < deadline:
            time.sleep(0.02)

    probe.until(lambda: nav2.running and math.dist(nav2.target, robot.body.pose.point) > 0.5)
    nav2.before_accepting, sent = hold_the_goal, len(nav2.requests)
    assert probe.call('forage/pause').success
    assert probe.call('forage/resume').success
    probe.until_state('taken_over')
    probe.until(lambda: len(nav2.requests) > sent and not nav2.running)
    assert nav2.endings[-1] == 'cancelled'


@pytest.mark.parametrize('how', ['pause', signal.SIGINT, signal.SIGTERM])
def test_stopping_cancels_our_goal(probe, start, nav2_server, how):
    robot = Robot(probe, speed=0.02)
    nav2, forager = nav2_server(robot).start(), start(navigation='nav2', goal_timeout=60)
    probe.until(lambda: nav2.running and math.dist(nav2.target, robot.body.pose.point) > 0.5)
    assert probe.call('forage/pause').success if how == 'pause' else forager.exit_code(how) == 0
    probe.until(lambda: not nav2.running, seconds=5)
    assert nav2.endings[-1] == 'cancelled'


def test_a_goal_that_nav2_ends_at_once_takes_over_right_after_the_start(probe, start, nav2_server):
    nav2 = nav2_server(Robot(probe)).start()
    tell = nav2.other_action('navigate_through_poses')
    start(navigation='nav2', takeover_wait=60)
    probe.until(lambda: len(nav2.requests) > 2)
    tell(GoalStatus.STATUS_ABORTED)
    probe.until_state('taken_over')
    probe.until(lambda: not nav2.running)
    assert nav2.endings[-1] in ('cancelled', 'succeeded')


def test_a_persons_goal_is_neither_replaced_nor_cancelled(probe, start, nav2_server):
    robot = Robot(probe, speed=0.02)
    nav2, forager = nav2_server(robot).start(), start(navigation='nav2', goal_timeout=60)
    probe.until(lambda: nav2.running and probe.status['steps'] > 20)  # on one leg
    nav2.person_sends(9.0, 1.0)
    probe.until_state('taken_over')
    probe.more_steps(25)
    assert forager.exit_code(signal.SIGINT) == 0
    assert nav2.target == (9, 1)
    assert 'cancelled' not in nav2.endings
    assert 'aborted' not in forager.output
