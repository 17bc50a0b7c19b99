"""A doubt about some readings goes wherever they go: into the state file, and to the mates."""

import math
from collections import deque

import numpy as np
import pytest
from support import seeds
from support.floors import LOWER_DOOR, UPPER_DOOR, floor, two_rooms
from support.sensing import Sensing, bump
from support.team import Member, Team
from support.verdicts import leaks, named, reloaded, sweeping, swept

from forage_bandit import Mission
from forage_bandit._mission.events import Claim, State

HALL, LEAK = floor(16, 9), (8.5, 4.5)


def member(read, index, **settings):
    return Member(read, index, two_rooms(), **{'threshold': 0.5} | settings)


def finish(crew):
    crew.run(1)
    crew.until(lambda: all(each.state is State.FINISHED for each in crew.members))
    crew.run(5)


@pytest.mark.thorough
def test_a_patrol_is_not_clear_of_a_room_whose_door_has_shut():
    trial = sweeping(leaks(), patrol=True, retry_after=10)
    trial.until(lambda: trial.status['verdict'] == 'clear')
    trial.until(lambda: trial.robot.pose.x < 3)
    trial.robot.set_map(two_rooms(LOWER_DOOR, UPPER_DOOR))
    trial.read = leaks(LEAK)
    trial.until(lambda: trial.status['areas']['set_aside'] > 12)
    for _ in range(30):
        assert trial.status['verdict'] == 'incomplete'
        trial.run(10)
    assert reloaded(trial)['verdict'] == 'incomplete'


@pytest.mark.thorough
def test_a_patrol_of_an_empty_floor_stays_clear_from_round_to_round():
    trial = sweeping(leaks(), patrol=True)
    trial.until(lambda: 'round' in trial.noted())
    assert {found.verdict for found in trial.of(Claim, trial.run(200))} <= {'clear'}
    assert trial.noted().count('round') >= 3


@pytest.mark.thorough
def test_a_leak_that_begins_between_two_robots_visits_is_not_taken_for_an_offset():
    crew = Team([member(leaks(), index) for index in range(2)])
    first, second = crew.members
    second.mission.pause()
    crew.run(25)
    first.mission.pause()
    first.read = second.read = lambda trial, at: trial.noisy(1.5 * (math.dist(at, (2, 2)) < 2.5))
    second.mission.resume()
    for _ in range(12):
        crew.run(5)
        assert second.team['mates']['r0']['offset'] == 0
        assert all(spot['x'] < 5 for spot in second.status['hotspots'])
    assert second.status['verdict'] == 'found'


@pytest.mark.thorough
def test_an_old_state_file_does_not_erase_a_mates_find():
    crew = Team([member(leaks(), index) for index in range(2)])
    crew.run(2)
    crew.members[0].mission.restart()
    finish(crew)
    old, saved = crew.members[1], crew.members[1].mission.save()
    assert old.status['verdict'] == 'clear'
    crew.members = [member(leaks(LEAK, width=0.7), 0)]
    finish(crew)
    old.read = crew.members[0].read
    old.restart(saved)
    crew.members.append(old)
    for _ in range(20):
        crew.run(1)
        assert named(crew.members[0].status['hotspots'], [LEAK])
    assert named(old.status['hotspots'], [LEAK])


def test_a_restart_holds_against_a_mate_that_has_been_through_more_rounds():
    old = member(leaks(), 1)
    for _ in range(3):
        old.mission.restart()
    finish(Team([old]))
    new = member(leaks(), 0)
    new.mission.restart()
    new.mission.pause()
    Team([new, old]).run(20)
    assert [each.status['cleared'] for each in (new, old)] == [0, 0]


@pytest.mark.thorough
def test_a_find_that_was_never_saved_comes_back_from_a_mate():
    crew = Team([member(leaks(LEAK, width=0.7), 0), member(leaks(), 1, autostart=False)])
    crew.run(2)
    finder, saved = crew.members[0], crew.members[0].mission.save()
    crew.until(lambda: crew.members[1].status['hotspots'])
    finder.robot.pose = finder.robot.pose._replace(x=1.5, y=1.5)
    finder.restart(saved)
    finder.mission.pause()
    crew.run(20)
    for each in crew.members:
        assert named(each.status['exceedances'], [LEAK])


@pytest.mark.thorough
@pytest.mark.parametrize('then', ['the mate reboots', 'we reload'])
def test_the_frozen_readings_of_a_mate_never_clear_the_floor(then):
    crew = Team([member(leaks(LEAK), 0, autostart=False),
                 member(lambda t, at: t.noisy(0) if t.time < 5 else 0.01, 1)])
    listener, frozen = crew.members
    crew.until(lambda: frozen.state is State.FINISHED)
    if then == 'we reload':
        crew.members.remove(frozen)
        listener.restart()
    else:
        crew.members[1] = member(leaks(LEAK), 1, autostart=False)
    crew.run(20)
    for status in (each.status for each in crew.members):
        assert (status['verdict'], status['cleared'] < 0.3) == ('incomplete', True)
        assert 'the sensor of r1 read 0.01 for' in status['summary']


def test_a_restart_before_the_map_has_come_checks_the_floor_again():
    trial = swept(leaks())
    trial.mission = Mission.load(trial.mission.save(), threshold=0.5)
    trial.mission.restart()
    trial.mission.on_map(trial.grid)
    trial.mission.step(trial.time)
    assert (trial.status['verdict'], trial.status['cleared']) == ('incomplete', 0)


@pytest.mark.thorough
def test_over_range_readings_are_saved_and_shared():
    crew = Team([member(leaks(LEAK, height=50, width=0.4), index, threshold=5, valid_range=[-1, 6],
                        autostart=not index) for index in range(2)])
    crew.until(lambda: crew.members[0].state in (State.HALTED, State.FINISHED))
    crew.run(5)
    for status in (crew.members[0].status, reloaded(crew.members[0]), crew.members[1].status):
        assert (status['verdict'] != 'clear', status['exceedances'][0]['bound']) == (True, 'range')
        assert 'over 6 at' in status['summary']


def test_a_few_over_range_readings_of_a_slow_sensor_count():
    trial = sweeping(lambda t, at: 99 if math.dist(at, LEAK) < 1.5 else t.noisy(0),
                     valid_range=[-1, 6])
    sense, trial.sense = trial.sense, lambda: trial.time % 2 or sense()
    trial.until_in(State.HALTED, State.FINISHED)
    assert (trial.status['verdict'], trial.status['exceedances'][0]['value']) == ('found', 6)


def test_a_jump_of_the_pose_outlives_a_restart():
    trial = swept(leaks())
    trial.robot.pose = trial.robot.pose._replace(x=10 - trial.robot.pose.x)
    trial.run(3)
    assert 'the pose has just jumped' in reloaded(trial)['summary']
    trial.restart()
    trial.mission.pause()
    trial.run(20)
    assert (trial.status['verdict'], trial.status['cleared']) == ('incomplete', 0)


@pytest.mark.thorough
def test_a_patrols_alarm_outlasts_a_jump_of_the_pose():
    trial = sweeping(lambda t, at: leaks(*[LEAK][:t.time > 100])(t, at), patrol=True)
    trial.until(lambda: trial.status['alarms'])
    trial.run(20)
    trial.robot.pose = trial.robot.pose._replace(x=1.5, y=1.5)
    for _ in range(60):
        trial.run(1)
        assert named(trial.status['alarms'], [LEAK], within=2)


@pytest.mark.thorough
def test_a_patrol_that_forgets_raises_no_alarm_for_a_peak_that_was_always_there():
    trial = Sensing(leaks(LEAK), patrol=True, half_life=100)
    assert not any(found.alarms for found in trial.of(Claim, trial.run(400)))
    assert named(trial.status['hotspots'], [LEAK], within=1.5)


@pytest.mark.thorough
@pytest.mark.parametrize('repaired', [40, 900], ids=['on the way', 'afterwards'])
def test_a_repaired_sensor_earns_an_all_clear(repaired):
    trial = swept(lambda t, _: 0 if 8 < t.time < repaired else t.noisy(0))
    if trial.time < repaired:
        assert trial.status['verdict'] == 'incomplete'
        trial.read = leaks()
        trial.mission.restart()
        trial.run(1)
        trial.until_in(State.FINISHED)
    assert trial.status['verdict'] == 'clear'


@pytest.mark.parametrize(('width', 'verdict'), [(2.3, 'incomplete'), (1.5, 'clear')])
def test_a_shut_room_counts_by_its_whole_floor(width, verdict):
    grid = floor(10, 6, (9.8 - width, 3.4, 9.9 - width, 6), (9.8 - width, 3.4, 10, 3.5))
    assert swept(leaks(), grid=grid).status['verdict'] == verdict


def radio(trial, at):
    return round(trial.rng.normal(max(
        power - 25 * math.log10(1 + math.dist(at, source))
        for power, source in ((-45, (13.5, 6.5)), (-55, (2.5, 6.5)))), 2.5))


@pytest.mark.parametrize('began', [20, 60])
@pytest.mark.thorough
def test_a_radio_that_drops_out_near_the_peak_is_not_sure_of_another_place(began):
    trial = Sensing(lambda t, at: 0 if began < t.time < began + 90 else radio(t, at), grid=HALL,
                    no_signal=[0], confidence=0.95)
    trial.until_in(State.FINISHED, seconds=1200)
    assert trial.never_sure_of_a_wrong_place((13.5, 6.5))


def test_a_radio_that_dies_on_the_way_gives_no_all_clear():
    def read(trial, at):
        passed.append(at[0])  # It dies where the signal is strong, whichever way the robot takes.
        return trial.noisy(-70 + at[0]) * (max(passed) < 6)

    passed = []
    status = swept(read, threshold=-50, no_signal=[0]).status
    assert (status['verdict'], 'may have been dead' in status['summary']) == ('incomplete', True)


def counts_a_minute(source):
    """A source of 144 counts a minute, which falls through 90 at 1.5 m, over a background of 24."""
    return lambda at: 24 + (120 / (1 + math.dist(at, source) ** 2 / 2.75) if source else 0)


def last_minute(rate):
    """A Geiger counter whose driver sends the clicks of the last 60 s."""
    clicks = deque(np.random.default_rng(1).poisson(0.2, 120), maxlen=120)
    return lambda trial, at: clicks.append(trial.rng.poisson(rate(at) / 120)) or sum(clicks)


@pytest.mark.parametrize('seed', seeds(3))
@pytest.mark.thorough
def test_a_driver_that_averages_finds_a_source_once_its_time_is_given(seed):
    status = swept(last_minute(counts_a_minute(LEAK)), seed, threshold=90, averaging_time=60).status
    assert named(status['hotspots'], [LEAK])
    status = swept(last_minute(counts_a_minute(None)), seed, threshold=90, averaging_time=60).status
    assert status['verdict'] == 'clear'


@pytest.mark.thorough
def test_averaging_that_was_not_declared_is_noticed_and_its_readings_never_clear():
    trial = swept(last_minute(counts_a_minute(LEAK)), threshold=90)
    assert 'set averaging_time' in trial.status['summary']
    assert trial.status['cleared'] == reloaded(trial, averaging_time=60)['cleared'] == 0


@pytest.mark.thorough
@pytest.mark.parametrize('sample_period', [pytest.param(0.5, marks=pytest.mark.thorough), 1])
def test_a_minute_with_no_click_does_not_show_that_a_counter_is_quick(sample_period):
    clicks = deque([0] * 120, maxlen=120)

    def with_no_background(trial, at):
        clicks.append(trial.rng.poisson(math.dist(at, LEAK) < 1.5))
        return sum(clicks)

    status = swept(with_no_background, grid=HALL, threshold=90, sample_period=sample_period).status
    assert (status['verdict'], status['cleared']) == ('incomplete', 0)
    assert 'averaging_time' in status['summary']


@pytest.mark.parametrize('memory', [0.8, 1])
def test_a_sensor_that_wanders_far_below_the_threshold_earns_an_all_clear(memory):
    offsets = [0.0]

    def wandering(trial, _):
        offsets.append(memory * offsets[-1] + trial.rng.normal(0, 0.3))
        return 420 + offsets[-1]

    assert swept(wandering, threshold=1000 if memory == 1 else 445).status['verdict'] == 'clear'


@pytest.mark.thorough
@pytest.mark.parametrize('seed', seeds(3))
def test_readings_that_are_stamped_late_miss_no_source(seed):
    source, way = np.random.default_rng(seed).uniform(0.6, (15.4, 8.4)), deque(maxlen=7)

    def late(trial, at):
        way.append(at)
        return trial.rng.poisson(24 + 120 * (math.dist(way[0], source) < 1.5))

    status = swept(late, seed, HALL, threshold=90).status
    assert named(status['hotspots'], [source], within=2)  # Late stamps move its rim too.


def test_an_edge_of_the_map_that_was_given_up_stays_so_after_a_restart():
    (grid := two_rooms()).data[20:40, -1] = -1
    trial = swept(lambda t, at: t.noisy(0.1 * bump(at)), grid=grid, explore=True)
    assert trial.status['verdict'] == reloaded(trial)['verdict'] == 'clear'
