"""One fault at a time."""

import numpy as np
import pytest
from support.faults import FORAGING, PEAK, START, Trial, seen_from, shifted
from support.floors import LOWER_DOOR, UPPER_DOOR, floor, two_rooms

from forage_bandit._mission.atlas import AnotherMapError
from forage_bandit._mission.events import BestSpot, Fault, Goal, Pull, State, Stop


def under_way(**settings):
    trial = Trial(**settings)
    trial.until(lambda: trial.mission.state is State.DRIVING and trial.mission.progress.steps > 5)
    return trial


def readings_known(trial):
    columns = trial.mission.snapshot().knowledge.memory.columns
    return columns['weight'].sum() + columns['odd_weight'].sum()


def test_goals_that_we_preempt_blame_no_patch():
    trial = Trial()
    trial.run(200)
    assert len(trial.of(Goal)) > 20
    assert not trial.of(Fault)


@pytest.mark.parametrize('fault', ['nav_down', 'goals_lost'])
def test_goals_are_sent_again_but_rarely_until_navigation_takes_one(fault):
    trial = Trial()
    trial.faults = {fault}
    assert 2 <= len(trial.of(Goal, trial.run(25))) <= 12
    trial.faults = set()
    trial.until(lambda: trial.at(PEAK), 200)
    assert not trial.mission.status().set_aside


@pytest.mark.parametrize(('fault', 'words'), [
    ('aborts', 'was aborted'), ('stuck', 'made no progress'), ('stops_short', 'm short')])
def test_when_every_goal_fails_all_is_blocked_and_then_recovers(fault, words):
    trial = under_way(goal_timeout=5, retry_after=120)
    trial.faults = {fault}
    trial.until_in(State.BLOCKED)
    assert any(words in each.text for each in trial.of(Fault))
    trial.faults = set()
    trial.until(lambda: trial.at(PEAK), 1200)


def test_a_door_that_keeps_failing_is_routed_round():
    trial = Trial(retry_after=600)
    trial.robot.set_map(two_rooms((4, 0.1, 6, 3)))
    trial.until_in(*FORAGING)
    trial.until(lambda: trial.mission.hint((7.5, 1.5)) or trial.at((7.5, 1.5)), 300)
    assert 0 < trial.mission.status().set_aside <= 6


def test_a_persons_goal_takes_over_until_the_robot_has_rested():
    trial = under_way(takeover_wait=10)
    trial.person_sends((1.5, 5))
    trial.until(lambda: not trial.person_driving)
    assert not trial.of(Goal, trial.run(9))
    assert trial.mission.state is State.TAKEN_OVER
    trial.until_in(*FORAGING, seconds=2)
    assert not trial.of(Fault)


def test_resume_cuts_the_wait_short_but_not_a_persons_running_goal():
    trial = under_way(takeover_wait=100)
    trial.person_sends((1.5, 5))
    trial.mission.resume()
    assert not trial.of(Goal, trial.run(1))
    trial.until(lambda: not trial.person_driving)
    trial.mission.resume()
    trial.until_in(*FORAGING, seconds=1)


@pytest.mark.parametrize(('fault', 'words', 'dropped'), [
    ('silent', 'sensor is silent', set()), ('nan', 'non-finite', {'not_finite'}),
    ('stale', 'stale', {'stale'}), ('no_pose', 'pose is lost', set())])
def test_a_lost_input_halts_the_mission_and_says_so(fault, words, dropped):
    trial = under_way(sensor_timeout=1, pose_timeout=1)
    trial.faults = {fault}
    events = trial.run(20)
    assert trial.mission.state is State.HALTED
    assert [words in each.text for each in trial.of(Fault, events)] == [True]
    assert trial.of(Stop, events)
    assert not trial.robot.moving
    assert set(trial.mission.status().dropped) == dropped
    trial.faults = set()
    trial.until_in(*FORAGING, seconds=1)


def test_time_that_jumps_back_loses_nothing():
    trial = under_way()
    known, trial.time = readings_known(trial), 0.0
    events = trial.run(20)
    assert [each.text[:16] for each in trial.of(Fault, events)] == ['time jumped back']
    assert readings_known(trial) > known + 70


def test_a_map_that_grows_from_a_bubble_and_shifts_keeps_every_reading():
    trial = Trial()
    for step, reach in enumerate([0.2, 0.8, 1.5, 3, 5, 2, 8, 12]):
        trial.show_map(seen_from(shifted(two_rooms(), step * 0.007), START, reach))
        trial.run(25)
        if step:
            assert readings_known(trial) == sum(pull.count for pull in trial.of(Pull))
    trial.until(lambda: trial.at(PEAK))


def test_what_lies_behind_a_closed_door_is_known_again_when_it_opens():
    trial = Trial()
    trial.run(300)
    trial.mission.go_home()
    trial.until_in(State.PAUSED)
    trial.show_map(two_rooms(LOWER_DOOR, UPPER_DOOR))
    trial.run(1)
    assert trial.mission.best.x < 5
    trial.show_map(two_rooms())
    trial.run(1)
    assert np.hypot(trial.mission.best.x - PEAK[0], trial.mission.best.y - PEAK[1]) < 1.1


def test_the_robot_works_on_while_a_map_is_rebuilt_and_an_unchanged_map_is_not():
    trial = under_way()
    trial.show_map(two_rooms())
    assert trial.mission.next_build() is None
    trial.faults = {'slow_builds'}
    trial.show_map(shifted(two_rooms(), 0.02))
    trial.until(lambda: trial.at(PEAK))


def test_a_robot_that_starts_against_a_wall_sets_out():
    trial = Trial(start=(0.15, 0.15))
    trial.until(lambda: trial.at(PEAK))


def test_no_goal_lies_in_a_keepout_zone():
    trial = Trial()
    trial.mission.on_map(keepout=floor(10, 6, (7, 3, 10, 6)))
    goals = trial.of(Goal, trial.run(300))
    assert any(goal.pose.x > 6 for goal in goals)
    assert not any(goal.pose.x > 6.8 and goal.pose.y > 2.8 for goal in goals)


def test_a_restart_announces_the_best_spot_again_but_not_on_another_map():
    trial = Trial()
    trial.run(300)
    snapshot, best = trial.mission.snapshot(), trial.mission.best
    trial.restart(snapshot)
    again = trial.of(BestSpot, trial.run(trial.tick))[0]
    assert (again.x, again.y) == (best.x, best.y)
    trial.grid = floor(12, 8, (2, 0, 2.2, 7), (7, 1, 7.2, 8))
    trial.restart(snapshot)
    with pytest.raises(AnotherMapError):
        trial.run(1)
