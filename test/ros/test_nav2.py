"""The action client over DDS, against a scripted server."""

import math
import signal

import pytest

pytest.importorskip('rclpy')

from support.faults import PEAK
from support.robot import Robot

from forage_bandit._storage.decoding import pose_of


def reaches_peak(robot):
    return robot.probe.until(lambda: math.dist(robot.body.pose.point, PEAK) < 1.1)


def test_preempted_goals_are_no_failures(probe, robot, start, nav2_server):
    nav2, forager = nav2_server(robot).start(), start(navigation='nav2')
    assert reaches_peak(robot)
    assert nav2.endings.count('preempted') >= 4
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
    assert reaches_peak(robot)


@pytest.mark.parametrize(('script', 'words'), [
    ('abort', 'was aborted'), ('stop_short', 'm short'), ('stall', 'made no progress')])
def test_failing_goals_set_patches_aside_for_a_while(probe, robot, start, nav2_server, script,
                                                     words):
    nav2, forager = nav2_server(robot, script).start(), start(navigation='nav2', goal_timeout=1)
    probe.until(lambda: probe.status.get('set_aside'))
    assert words in forager.output
    nav2.script = 'drive'
    assert reaches_peak(robot)


@pytest.mark.parametrize('how', ['pause', signal.SIGINT, signal.SIGTERM])
def test_stopping_cancels_our_goal(probe, start, nav2_server, how):
    robot = Robot(probe, speed=0.02)
    nav2, forager = nav2_server(robot).start(), start(navigation='nav2', goal_timeout=60)
    probe.until(lambda: nav2.running and math.dist(nav2.target, robot.body.pose.point) > 0.5)
    assert probe.call('forage/pause').success if how == 'pause' else forager.exit_code(how) == 0
    probe.until(lambda: not nav2.running, seconds=5)
    assert nav2.endings[-1] == 'cancelled'


def test_a_persons_goal_is_neither_replaced_nor_cancelled(probe, start, nav2_server):
    robot = Robot(probe, speed=0.02)
    nav2, forager = nav2_server(robot).start(), start(navigation='nav2', goal_timeout=60)
    probe.until(lambda: nav2.running and math.dist(nav2.target, robot.body.pose.point) > 0.5)
    nav2.person_sends(9.0, 1.0)
    probe.until_state('taken_over')
    probe.more_steps(25)
    assert forager.exit_code(signal.SIGINT) == 0
    assert nav2.target == (9, 1)
    assert 'cancelled' not in nav2.endings
    assert 'aborted' not in forager.output
