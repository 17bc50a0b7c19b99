"""Missions in memory where nothing goes wrong."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from support import the_rest_if_thorough
from support.faults import FIELD, FORAGING, PEAK, START, Trial

from forage_bandit import Grid, Mission
from forage_bandit._bandits.factory import POLICIES
from forage_bandit._mission.events import BestSpot, Goal, Pull, Route, State, Stop


@pytest.mark.parametrize('policy', the_rest_if_thorough(2, dict.fromkeys(
    ['block_ucl', 'exp3', *POLICIES])))
@pytest.mark.filterwarnings('ignore:the reward')
def test_every_policy_can_drive(policy):
    trial = Trial(policy=policy, max_steps=1500, tick=0.5)
    trial.until_in(State.FINISHED, seconds=3000)
    assert trial.at(PEAK, 1.6)


def test_it_says_what_it_waits_for():
    mission = Mission()
    mission.on_pose(*START, 0, 1)
    assert mission.step(1) is None
    assert mission.status()['detail'] == 'waiting for map, reward'


def test_the_robot_flows_through_waypoints_and_goals_face_the_way():
    trial, rests = Trial(), 0
    trial.until_in(*FORAGING)
    trial.run(5)
    trial.mission.hint(8.5, 1.5)
    while not trial.at((8.5, 1.5)):
        for goal in trial.of(Goal, trial.run(trial.tick)):
            x, y, _ = trial.robot.pose
            assert goal.pose.yaw == pytest.approx(math.atan2(goal.pose.y - y, goal.pose.x - x))
        rests += not trial.robot.moving
    assert rests == 0
    assert all(math.dist(a, b) < 1.5 for a, b in pairwise(trial.of(Route)[-1].points))


def test_minimizing_finds_the_lowest_reading_and_reports_its_sign():
    trial = Trial(field=replace(FIELD, sources=(*PEAK, -5.0, 2.5)), minimize=True, max_steps=200)
    trial.until_in(State.FINISHED)
    best = trial.of(BestSpot)[-1]
    assert trial.at(PEAK)
    assert -5.2 < best.low < best.value < best.high < -4.8


def test_only_the_search_polygon_is_searched():
    trial = Trial(search_polygon=(5, 0, 10, 0, 10, 3, 5, 3), max_steps=200)
    trial.until_in(State.FINISHED)
    assert trial.at((8.5, 2.5), 1.1)
    assert trial.best[1] < 3
    with pytest.raises(ValueError, match='not on a patch being searched'):
        trial.mission.hint(*PEAK)


@pytest.mark.parametrize(('limit', 'value'), [('max_steps', 30), ('max_duration', 40),
                                              ('max_distance', 8), ('confidence', 0.9)])
def test_each_limit_ends_the_mission(limit, value):
    trial = Trial(end_action='stay', **{limit: value})
    trial.until_in(State.FINISHED)
    status = trial.status
    reached = status['best']['probability'] if limit == 'confidence' else status[limit[4:]]
    assert value <= reached <= value * 1.12
    assert status['detail'] == f'{limit} reached'
    assert not trial.run(30)
    assert not trial.robot.moving
    assert limit != 'confidence' or math.dist(trial.best, PEAK) < 1.6


def test_on_a_large_floor_no_pull_is_lost_and_the_limit_is_exact():
    trial = Trial(Grid(np.zeros((300, 300), np.int8), 0.25, (0.0, 0.0, 0.0)), tick=1, max_steps=40)
    trial.until_in(State.FINISHED)
    assert trial.status['patches'] > 5000
    assert trial.status['steps'] == len(trial.of(Pull)) == 40
    assert math.dist(trial.best, PEAK) < math.dist(START, PEAK)


def test_it_goes_home_at_the_end_and_a_reset_starts_afresh():
    trial = Trial(max_steps=60, end_action='home')
    trial.until_in(State.FINISHED)
    assert trial.at(START, 0.05)
    with pytest.raises(ValueError, match='reset it'):
        trial.mission.resume()
    trial.mission.reset()
    assert (len(trial.stored()['count']), trial.status['best']) == (0, None)
    trial.until_in(*FORAGING, seconds=1)


def test_a_finished_mission_goes_on_with_a_higher_limit_or_starts_again_without_forgetting():
    trial = Trial(max_steps=60)
    trial.until_in(State.FINISHED)
    trial.mission.configure(max_steps=90)
    assert not trial.of(Goal, trial.run(5))
    trial.mission.resume()
    trial.until(lambda: trial.state is State.FINISHED and trial.status['steps'] == 90)
    trial.mission.restart()
    assert (trial.status['steps'], math.dist(trial.best, PEAK) < 1.1) == (0, True)
    trial.until(lambda: trial.state is State.FINISHED and trial.status['steps'] == 90)
    assert trial.stored()['pulls'].sum() == pytest.approx(180)


@pytest.mark.parametrize('how', ['restart', 'configure'])
def test_a_new_polygon_is_a_new_search_with_no_best_spot_yet(how):
    left, right = (0, 0, 4, 0, 4, 6, 0, 6), (6, 0, 10, 0, 10, 6, 6, 6)
    trial = Trial(search_polygon=left, max_steps=80)
    trial.until_in(State.FINISHED)
    trial.restart(search_polygon=right) if how == 'restart' else trial.mission.configure(
        search_polygon=right)
    trial.run(trial.tick)
    assert (trial.state is State.FINISHED, trial.status['best']) == (False, None)
    trial.mission.resume()
    trial.until_in(State.FINISHED)
    assert trial.at(PEAK, 1.1)


def test_a_search_that_was_set_while_it_ran_comes_back_paused():
    trial = Trial()
    trial.mission.configure(search_polygon=(0, 0, 4, 0, 4, 6, 0, 6))
    trial.run(20)
    trial.restart()
    assert not trial.of(Goal, trial.run(5))
    assert trial.state is State.PAUSED


@pytest.mark.parametrize(('changes', 'words'), [
    ({'patch_size': 2}, 'only at the start'), ({'confidence': 2}, 'confidence must be'),
    ({'max_steps': 5, 'search_polygon': [1]}, 'three or more'), ({'limit': 1}, 'unknown')])
def test_a_bad_change_is_refused_whole(changes, words):
    trial = Trial()
    with pytest.raises(ValueError, match=words):
        trial.mission.configure(**changes)
    assert len(trial.of(Pull, trial.run(20))) > 10


def test_pause_stops_the_robot_and_resume_goes_on():
    trial = Trial(autostart=False)
    assert not trial.of(Goal, trial.run(10))
    trial.mission.resume()
    trial.until(lambda: trial.state is State.DRIVING and trial.robot.moving)
    trial.mission.pause()
    assert list(map(type, trial.run(30))) == [Stop]
    assert not trial.robot.moving
    trial.mission.resume()
    assert trial.of(Pull, trial.run(5))


@pytest.mark.parametrize(('settings', 'words'), [
    ({'patch_size': -1}, 'patch_size must be between'), ({'seed': 1.5}, 'seed must be a whole'),
    ({'minimize': 'yes'}, 'minimize must be true or false'), ({'policy': 'best'}, 'policy must be'),
    ({'patchsize': 1}, 'is it patch_size'), ({'log_file': 'run'}, 'unknown parameter log_file'),
    ({'noise_std': 1e300}, 'noise_std must be'), ({'valid_range': (1,)}, 'valid_range must be'),
    ({'search_polygon': (0, 0, 1, 1)}, 'three or more corners'),
    ({'policy': 'exp3', 'prior': 'flat'}, 'unknown option prior')])
def test_a_bad_setting_is_named(settings, words):
    with pytest.raises(ValueError, match=words):
        Mission(**settings)
