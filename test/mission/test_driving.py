"""A robot that drives as a real one does: it needs leeway, turns slowly, and its TF goes stale."""

import math
from itertools import pairwise

import pytest
from support import published, seeds
from support.faults import FORAGING, PEAK, Trial
from support.floors import floor
from support.sensing import Sensing
from support.verdicts import reloaded

from forage_bandit import load_map
from forage_bandit._mission.events import Fault, Goal, Pose, Route, State
from forage_bandit._sim.robot import SimRobot

# The robot fits through each of these gaps of 0.5 m with 3 cm to spare on either side.
ALCOVE = floor(8, 5, (5.2, 3.0, 5.6, 5), (5.2, 2.8, 6.5, 3.0), (7.0, 2.8, 8, 3.0))
NOOK = floor(8, 4.6, (3, 2.5, 5, 4.6), (5.5, 2.5, 8, 4.6))
NARROW_DOOR = floor(12, 5, (5.9, 0, 6.1, 2.2), (5.9, 2.7, 6.1, 5))


def sweep(grid, *faults, seed=0, **settings):
    trial = Sensing(lambda t, at: t.noisy(0), seed, grid, threshold=0.5, **settings)
    trial.faults = set(faults)
    trial.until_in(State.FINISHED, seconds=1500)
    return trial


def failures(trial):
    return [each.text for each in trial.of(Fault) if each.text.startswith('the goal')]


def test_a_nook_smaller_than_the_robot_is_tried_once_and_named_beside_the_all_clear():
    trial = sweep(NOOK, 'needs_leeway')
    assert trial.status['verdict'] == 'clear'
    assert 0 < (area := trial.status['areas']['nooks']) < math.pi * 0.22 ** 2
    assert f'not covered: {area:.2f} m2 in nooks' in trial.status['summary']
    assert len(failures(trial)) == 1


def test_an_all_clear_with_a_nook_outlives_a_reload_and_a_long_stand():
    trial = sweep(NOOK, 'needs_leeway', retry_after=10, end_action='stay')
    summary = trial.status['summary']
    assert reloaded(trial)['summary'] == summary
    trial.restart()
    assert all(trial.at(goal.pose.point, 0.8) for goal in trial.of(Goal, trial.run(20)))
    assert (trial.state, trial.status['summary']) == (State.FINISHED, summary)
    trial.run(100)
    assert trial.status['set_aside'] == 0
    assert trial.status['summary'] == reloaded(trial)['summary'] == summary


def test_a_place_that_the_robot_could_stand_in_still_prevents_an_all_clear():
    trial = sweep(ALCOVE, 'needs_leeway', retry_after=10)
    assert (trial.status['verdict'], trial.status['areas']['nooks']) == ('incomplete', 0)
    assert trial.status['areas']['set_aside'] > 1
    assert len(failures(trial)) == 1


def test_a_robot_that_gets_through_the_gap_checks_what_lies_behind():
    trial = sweep(ALCOVE)
    assert (trial.status['verdict'], trial.status['areas']['nooks']) == ('clear', 0)
    assert 'not covered' not in trial.status['summary']


@pytest.mark.thorough
def test_a_narrow_door_is_blamed_and_not_each_waypoint_behind_it():
    trial = Sensing(lambda t, at: t.noisy(0), grid=NARROW_DOOR, threshold=0.5, retry_after=600)
    trial.faults = {'needs_leeway'}
    trial.run(400)
    assert 1 <= len(failures(trial)) <= 2
    assert 'taking the narrow gap before it for shut' in failures(trial)[-1]
    assert trial.status['areas']['unchecked'] == 0


def test_it_goes_round_by_a_wide_door():
    grid = floor(10, 6, (4.9, 0, 5.1, 1.2), (4.9, 1.7, 5.1, 3), (4.9, 4, 5.1, 6))
    trial = Trial(grid)
    trial.faults = {'needs_leeway'}
    trial.until_in(*FORAGING)
    trial.mission.hint(7.5, 1.5)
    trial.until(lambda: trial.at((7.5, 1.5)), 40)
    assert not failures(trial)


@pytest.mark.thorough
@pytest.mark.parametrize('seed', seeds(3))
def test_the_small_house_is_cleared_by_a_robot_that_needs_leeway(seed):
    trial = sweep(load_map(published('maps/aws_small_house/map.yaml')), 'needs_leeway', seed=seed)
    assert trial.status['verdict'] == 'clear'
    assert len(failures(trial)) <= 3


def test_the_simulated_robot_takes_time_to_turn_and_to_gather_speed():
    def seconds_to_go_three_metres(yaw, **limits):
        robot, ticks = SimRobot(floor(6, 3), 0.22, 0.5, Pose(1, 1.5, yaw), **limits), 0
        robot.go_to((4, 1.5))
        while robot.moving:
            robot.advance(0.05)
            ticks += 1
        return ticks * 0.05

    assert seconds_to_go_three_metres(math.pi) == pytest.approx(6, abs=0.06)
    assert seconds_to_go_three_metres(0, acceleration=0.25) == pytest.approx(8, abs=0.2)
    assert seconds_to_go_three_metres(math.pi, turn_rate=0.5) == pytest.approx(6 + 5.5, abs=0.2)


def test_under_stale_tf_the_state_does_not_flap_and_all_the_time_is_counted():
    trial, states = Trial(), []
    trial.until(lambda: trial.status['distance'] > 2)
    before = trial.status['duration']
    for second in range(120):
        trial.faults = {'nav_down'} if second % 8 < 3 else set()
        trial.run(1)
        states.append(trial.state in FORAGING)
    assert not any(a != b for a, b in pairwise(states))
    assert trial.status['duration'] - before == pytest.approx(120, abs=0.5)
    trial.faults = {'nav_down'}
    trial.mission.hint(1.5, 4.5)
    trial.until_in(State.WAITING, seconds=12)
    trial.faults = set()
    trial.until(lambda: trial.at(PEAK))


def test_a_paused_robot_shows_each_input_and_what_it_lacks():
    trial = Trial(autostart=False, sensor_timeout=5)
    trial.faults = {'silent', 'no_pose'}
    trial.run(2)
    assert trial.status['detail'].endswith('not ready: waiting for pose, reward')
    assert trial.status['inputs'] == {'map': {'age': 1.75, 'value': [10, 6]}, 'pose': None,
                                      'reward': None}
    trial.faults = set()
    trial.run(2)
    inputs = trial.status['inputs']
    assert (trial.state, trial.status['detail']) == (State.PAUSED, 'call forage/resume to forage')
    assert inputs['pose'] == {'age': 0, 'value': [1.5, 1.5, 0]}
    assert (inputs['reward']['age'], abs(inputs['reward']['value']) < 1) == (0, True)
    trial.faults = {'silent'}
    trial.run(8)
    assert trial.status['inputs']['reward'] == inputs['reward'] | {'age': 8}
    assert (trial.state, 'the sensor is silent' in trial.status['detail']) == (State.PAUSED, True)
    trial.faults = {'nan'}
    trial.run(1)
    assert trial.status['inputs']['reward'] == {'age': 0, 'value': None}


def test_a_narrow_gap_between_furniture_is_driven_round():
    trial = Trial(floor(8, 6, (3.8, 1.9, 4.2, 2.7), (3.8, 3.2, 4.2, 4.1)), start=(3.4, 2.9))
    trial.run(1)
    trial.robot.pose = trial.robot.pose._replace(x=3.4, y=2.9)
    trial.mission.hint(4.6, 2.9)
    route = trial.of(Route, trial.run(1))[0].points
    assert max(abs(y - 3) for _, y in route) > 1.2
