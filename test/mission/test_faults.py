"""One fault at a time."""

import math
from dataclasses import replace

import pytest
from support import published
from support.faults import FIELD, FORAGING, PEAK, START, Trial, seen_from, shifted
from support.floors import LOWER_DOOR, UPPER_DOOR, floor, two_rooms

from forage_bandit import Grid, Mission, load_map
from forage_bandit._mission.events import (
    BestSpot,
    Fault,
    Goal,
    NewPatches,
    Outcome,
    Pose,
    Pull,
    State,
    WrongBuilding,
)

ANOTHER_BUILDING = floor(12, 8, (2.5, 0, 2.7, 7), (7, 1, 7.2, 8))


def under_way(**settings):
    trial = Trial(**settings)
    trial.until(lambda: trial.state is State.DRIVING and trial.status['steps'] > 5)
    return trial


def readings_known(trial):
    return trial.stored()['count'].sum()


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
    assert not trial.status['set_aside']


@pytest.mark.thorough
@pytest.mark.parametrize(('fault', 'words'), [
    ('aborts', 'was aborted'), ('stuck', 'made no progress'), ('stops_short', 'm short')])
def test_when_every_goal_fails_all_is_blocked_and_then_recovers(fault, words):
    trial = under_way(goal_timeout=5, retry_after=120)
    trial.faults = {fault}
    # Goals beyond those that end short do move the robot.
    trial.until(lambda: trial.status['set_aside'] > 3 if 'short' in fault
                else trial.state is State.BLOCKED)
    assert any(words in each.text for each in trial.of(Fault))
    trial.faults = set()
    trial.until(lambda: trial.at(PEAK), 1200)


def test_a_door_that_keeps_failing_is_routed_round():
    trial = Trial(retry_after=600)
    trial.robot.set_map(two_rooms((4, 0.1, 6, 3)))
    trial.until_in(*FORAGING)
    trial.mission.hint(7.5, 1.5)
    trial.until(lambda: trial.at((7.5, 1.5)), 300)
    assert 0 < trial.status['set_aside'] <= 6


def test_waypoints_that_fail_round_the_start_do_not_wall_the_robot_in():
    trial = Trial(start=(0.5, 0.5), retry_after=3000)
    trial.robot.set_map(two_rooms(*[(x - 0.05, y - 0.05, x + 0.05, y + 0.05)
                                    for x, y in ((1.45, 0.55), (0.55, 1.45), (1.45, 1.45))]))
    trial.until(lambda: trial.at(PEAK), 200)
    assert 0 < trial.status['set_aside'] <= 3


@pytest.mark.thorough
def test_a_wing_behind_shut_doors_is_not_tried_patch_by_patch():
    trial = Trial(retry_after=3000)
    trial.robot.set_map(two_rooms(LOWER_DOOR, UPPER_DOOR))
    trial.run(600)
    assert len(trial.of(Fault)) <= 16
    assert trial.state in FORAGING


@pytest.mark.parametrize('outcome', ['unavailable', 'obstructed'])
def test_failures_that_do_not_blame_the_place_set_nothing_aside(outcome):
    mission, goals = Mission(), set()
    mission.on_map(two_rooms())
    for time in range(200):
        mission.on_pose(*START, 0, time)
        mission.on_reading(time % 3, time)
        goal = mission.step(time)
        if goal and math.dist(goal[:2], START) > 0.3 and time % 5 == 0:
            mission.on_outcome(goal, 'accepted')
            mission.on_outcome(goal, outcome)
            goals.add(goal[:2])
        assert mission.status()['set_aside'] == 0
    assert len(goals) >= (4 if outcome == 'obstructed' else 1)


@pytest.mark.parametrize('outcomes', [['aborted'], ['accepted', 'aborted'], ['obstructed'],
                                      ['succeeded'], ['unavailable']], ids='-'.join)
def test_an_outcome_that_is_repeated_at_every_step_does_not_hold_the_goal(outcomes):
    mission, goals = Mission(), set()
    mission.on_map(two_rooms())
    for time in range(100):
        mission.on_pose(*START, 0, time / 4)
        mission.on_reading(time % 3, time / 4)
        if time == 4:
            mission.hint(4.5, 4.5)
        goal = mission.step(time / 4)
        if time >= 4 and goal:
            goals.add(goal[:2])
            for outcome in outcomes:
                mission.on_outcome(goal, outcome)
    assert len(goals) > 1


def test_one_goal_that_is_always_refused_is_gone_round():
    class Fussy(Trial):
        def navigate(self, goal):
            if math.dist(goal.pose.point, PEAK) < 0.5:
                self.halt()
                self.mission.on_outcome(goal.pose, 'unavailable')
            else:
                super().navigate(goal)

    trial = Fussy(max_duration=200)
    trial.until_in(State.FINISHED)
    assert any('another was taken' in each.text for each in trial.of(Fault))
    assert trial.at(PEAK, 1.6)


def test_a_last_trip_that_cannot_arrive_is_given_up_but_the_way_home_is_not():
    trial = Trial(max_steps=45, retry_after=30)
    trial.until(lambda: trial.status['steps'] == 44)
    trial.robot.pose, trial.faults = Pose(2.5, 4.5), {'aborts'}
    trial.until_in(State.FINISHED, seconds=60)
    trial.mission.go_home()
    assert len(trial.of(Goal, trial.run(300))) < 60
    trial.faults = set()
    trial.until(lambda: trial.at(START, 0.05))


def test_a_pose_that_is_lost_before_the_next_step_is_lost():
    trial = under_way()
    trial.faults = {'no_pose'}
    trial.mission.on_pose(*trial.robot.pose, trial.time, lasting=True)
    trial.mission.on_pose_lost()
    trial.until_in(State.HALTED, seconds=trial.tick)


def test_a_persons_goal_takes_over_until_the_robot_has_rested():
    trial = under_way(takeover_wait=10)
    trial.person_sends((1.5, 5))
    trial.until(lambda: not trial.person_driving)
    assert not trial.of(Goal, trial.run(9))
    assert trial.state is State.TAKEN_OVER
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
    assert trial.state is State.HALTED
    assert [words in each.text for each in trial.of(Fault, events)] == [True]
    assert not trial.of(Goal, trial.run(5))
    assert (trial.goal, trial.robot.moving) == (None, False)
    assert set(trial.status['dropped']) == dropped
    trial.faults = set()
    trial.until(lambda: trial.goal, seconds=1)
    trial.until_in(*FORAGING, seconds=5)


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
    assert trial.best[0] < 5
    trial.show_map(two_rooms())
    trial.run(1)
    assert math.dist(trial.best, PEAK) < 1.1


def test_the_robot_works_on_while_a_map_is_rebuilt_and_an_unchanged_map_is_not():
    trial = under_way()
    trial.show_map(two_rooms())
    assert not trial.of(NewPatches, trial.run(1))
    trial.faults = {'slow_builds'}
    trial.show_map(shifted(two_rooms(), 0.02))
    trial.until(lambda: trial.at(PEAK))


def test_a_robot_that_starts_against_a_wall_sets_out():
    trial = Trial(start=(0.15, 0.15))
    trial.until(lambda: trial.at(PEAK))


def test_no_goal_lies_in_a_keepout_zone():
    trial = Trial()
    trial.mission.on_keepout(floor(10, 6, (7, 3, 10, 6)))
    goals = trial.of(Goal, trial.run(300))
    assert any(goal.pose.x > 6 for goal in goals)
    assert not any(goal.pose.x > 6.8 and goal.pose.y > 2.8 for goal in goals)


def test_a_restart_announces_the_best_spot_again_but_not_on_another_map():
    trial = Trial()
    trial.run(300)
    best = trial.best
    trial.restart()
    again = trial.of(BestSpot, trial.run(trial.tick))[0]
    assert (again.x, again.y) == best
    trial.grid = ANOTHER_BUILDING
    trial.restart()
    assert trial.of(WrongBuilding, trial.run(1))
    assert (trial.state, trial.status['best']) == (State.HALTED, None)


@pytest.mark.parametrize('way_on', ['old map', 'reset'])
@pytest.mark.parametrize('building', [ANOTHER_BUILDING, floor(20, 15), floor(7, 9), floor(
    14, 9, (3, 0, 3.2, 7), (7, 2, 7.2, 9), (0, 3, 2, 3.2))])
def test_another_buildings_map_halts_a_running_mission_and_costs_no_reading(way_on, building):
    trial = Trial()
    trial.run(40)
    trial.show_map(building)
    trial.run(1)
    known = readings_known(trial)
    assert not trial.of(Goal, trial.run(20))
    assert (trial.state, readings_known(trial)) == (State.HALTED, known)
    assert 'another building' in trial.status['detail']
    trial.show_map(two_rooms()) if way_on == 'old map' else trial.mission.reset()
    trial.run(0.5)
    assert trial.state is not State.HALTED
    assert readings_known(trial) == pytest.approx(known if way_on == 'old map' else 0, abs=5)


def test_a_running_map_that_is_corrected_by_a_metre_is_no_other_building():
    trial = under_way()
    trial.show_map(Grid(two_rooms().data, 0.1, (-1.0, 0.75, 0.0)))
    assert 'the map has moved by 1.' in trial.of(Fault, trial.run(1))[0].text
    assert trial.state is not State.HALTED


@pytest.mark.parametrize('new_map', [False, True])
@pytest.mark.parametrize('at_first', [False, True])
def test_a_pose_that_is_in_an_obstacle_for_a_moment_does_not_trap_it(new_map, at_first):
    grid = floor(10, 6, (2, 2, 4, 4))
    trial = Trial(grid, start=(1.95, 3.0), autostart=False)
    trial.run(0 if at_first else 2)
    trial.believed_pose = (2.4, 3.0, 0.0)
    trial.mission.resume()
    if new_map:
        trial.show_map(shifted(grid, 0.02))
    trial.run(2)
    assert (trial.state, 'not in free space' in trial.status['detail']) == (State.WAITING, True)
    trial.believed_pose = None
    trial.until_in(*FORAGING, seconds=1)
    trial.until(lambda: trial.at(PEAK))


def test_a_robot_docked_in_a_pocket_searches_the_floor():
    trial = Trial(floor(10, 6, (1.0, 0.5, 1.2, 1.2), (0, 1.0, 1.2, 1.2)), start=(0.5, 0.5))
    trial.run(1)
    assert trial.status['patches'] > 55
    trial.until(lambda: trial.at(PEAK))


@pytest.mark.thorough
@pytest.mark.parametrize('pocket', [(-8.22, 1.93), (6.73, 0.98)])
def test_the_pockets_of_the_small_house(pocket):
    grid = load_map(published('maps/aws_small_house/map.yaml'))
    trial = Trial(grid, replace(FIELD, sources=(0, 0, 1, 2.5)), pocket, confidence=0.9)
    trial.until_in(State.FINISHED, seconds=3000)
    assert trial.status['patches'] > 170
    assert math.dist(trial.best, (0, 0)) < 1.5


def test_a_pose_in_a_sealed_cupboard_claims_nothing():
    trial = Trial(floor(10, 6, (1.0, 0, 1.2, 1.2), (0, 1.0, 1.2, 1.2)), start=(0.5, 0.5))
    trial.run(60)
    assert (trial.state, trial.status['best']) == (State.WAITING, None)


def test_a_small_room_behind_a_shut_door_is_searched_and_said_to_be_small():
    trial = Trial(floor(20, 6, (2.9, 0, 3.1, 6)))
    trial.until_in(*FORAGING)
    assert trial.status['detail'].startswith('only 13 m2 can be reached')


def test_pushing_a_paused_robot_counts_toward_no_limit():
    trial = Trial(autostart=False, max_distance=3)
    trial.robot.go_to((8, 1.5))
    trial.run(20)
    assert trial.at((8, 1.5))
    assert (trial.state, trial.status['distance']) == (State.PAUSED, 0)


@pytest.mark.thorough
@pytest.mark.parametrize('seed', range(10))
def test_one_hint_is_enough_also_through_a_new_map(seed):
    trial = Trial(field=replace(FIELD, seed=seed), seed=seed)
    trial.run(1 + 3.25 * seed)
    trial.mission.hint(0.5, 5.5)
    trial.run(1)
    trial.show_map(shifted(two_rooms(), 0.02))
    trial.until(lambda: trial.at((0.5, 5.5)), 30)
    trial.until(lambda: trial.at(PEAK))


@pytest.mark.thorough
def test_late_stamps_make_pulls_no_shorter():
    def seconds(faults):
        trial = Trial(max_steps=100, end_action='stay')
        trial.faults = faults
        trial.until_in(State.FINISHED)
        return trial.time
    assert seconds({'late'}) == pytest.approx(seconds(set()), rel=0.1)


@pytest.mark.parametrize('tick', [0.05, 0.5])
@pytest.mark.thorough
def test_a_noisy_pose_is_no_driving(tick):
    trial = Trial(tick=tick, search_polygon=(1, 1, 2, 1, 2, 2, 1, 2))
    trial.faults = {'pose_noise'}
    trial.run(300)
    assert trial.status['distance'] < 1
    trial.person_sends((3, 4))
    trial.until(lambda: not trial.person_driving)
    trial.until_in(*FORAGING, seconds=21)  # noise may complete its last stride


def test_the_distance_is_right_with_a_noisy_pose():
    trial, metres = Trial(), 0.0
    trial.faults = {'pose_noise'}
    for _ in range(400):
        before = trial.robot.pose.point
        trial.run(trial.tick)
        metres += math.dist(before, trial.robot.pose.point)
    assert trial.status['distance'] == pytest.approx(metres, rel=0.15)


@pytest.mark.parametrize('seed', range(3))
def test_slivers_that_the_robot_stops_short_of_do_not_keep_it_unsure(seed):
    class WithinTolerance(Trial):
        def move(self):
            if self.goal and self.at(self.goal.pose.point, 0.25):
                self._end_goal(Outcome.SUCCEEDED)
            super().move()

    field = replace(FIELD, sources=(7.5, 5.6, 1, 1.5), sensor_noise=0.03, seed=seed)
    trial = WithinTolerance(floor(10, 5.4), field, tick=0.2, confidence=0.95, seed=seed)
    trial.until_in(State.FINISHED, seconds=300)
    assert trial.at((7.5, 5), 1.3)
