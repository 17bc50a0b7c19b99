"""A reading over the threshold is followed up, and never smoothed or outvoted away."""

import math

import pytest
from support import seeds
from support.floors import floor, two_rooms
from support.verdicts import leaks, named, reloaded, sweeping, swept

from forage_bandit._mission.events import State

HALL = floor(16, 9)


def on_the_way(seconds, **settings):
    """Where the robot is at some time of its sweep of an empty floor."""
    trial = sweeping(leaks(), **settings)
    trial.run(seconds)
    return trial.robot.pose.point


@pytest.mark.thorough
@pytest.mark.parametrize('seconds', [9, 31])
def test_a_leak_far_smaller_than_a_patch_becomes_a_hot_spot(seconds):
    source = on_the_way(seconds)
    status = swept(lambda t, at: t.noisy(2 * (math.dist(at, source) < 0.2))).status
    assert named(status['hotspots'], [source], within=0.3)
    exceedance, = status['exceedances']
    assert (exceedance['state'], exceedance['value'] > 2) == ('hot_spot', True)


@pytest.mark.parametrize('seed', seeds(2))
def test_a_sweep_through_a_plume_of_whiffs_is_not_clear(seed):
    def plume(trial, at):
        whiff = abs(at[1] - 3) < 0.3 and at[0] > 3 and trial.rng.random() < 0.4
        return whiff * trial.rng.uniform(0.55, 1.5)

    status = swept(plume, seed).status
    assert status['verdict'] == 'found'
    assert all(abs(each['y'] - 3) < 0.31 for each in status['exceedances'])


@pytest.mark.parametrize('seed', seeds(2))
def test_whiffs_all_over_the_floor_do_not_pass_for_noise(seed):
    trial = sweeping(lambda t, _: t.rng.uniform(36, 50) if t.rng.random() < 0.15
                     else t.rng.normal(3, 1), seed, threshold=35)
    trial.run(100)
    assert (trial.status['verdict'] != 'clear', bool(trial.status['exceedances'])) == (True, True)


@pytest.mark.thorough
@pytest.mark.parametrize('every', [6, 25])
def test_whiffs_that_come_again_are_not_refuted(every):
    source = on_the_way(20)
    status = swept(lambda t, at: t.noisy(2 * (math.dist(at, source) < 0.4
                                              and (t.time - 20) % every < 1))).status
    assert (status['verdict'] != 'clear', status['refuted']) == (True, [])
    assert named(status['exceedances'], [source], within=0.5)


def test_a_lone_high_reading_is_open_until_a_longer_look_at_its_place_refutes_it():
    trial, place = sweeping(lambda t, _: 3 if t.time == 20 else t.noisy(0)), on_the_way(20)
    trial.run(22)
    for status in (trial.status, reloaded(trial)):
        exceedance, = status['exceedances']
        assert exceedance == pytest.approx({'x': place[0], 'y': place[1], 'value': 3,
                                            'state': 'open', 'bound': ''}, abs=0.01)
        assert f'1 exceedance is open: 3 at ({place[0]:.1f}, ' in status['summary']
    seconds_there = 0
    while trial.status['exceedances']:
        seconds_there += trial.at(place, 0.35)
        trial.run(1)
    trial.until_in(State.FINISHED)
    assert (trial.status['verdict'], seconds_there >= 30) == ('clear', True)
    assert '1 exceedance was refuted by a longer look: 3 at' in trial.status['summary']


@pytest.mark.thorough
@pytest.mark.parametrize('seconds', [10, 12, 16, 22])
def test_a_robot_that_stops_as_far_off_as_nav2_allows_still_refutes_a_glitch(seconds):
    trial = sweeping(lambda t, _: 3 if t.time == seconds else t.noisy(0))
    trial.faults = {'goal_tolerance'}
    trial.until_in(State.FINISHED)
    assert (trial.status['verdict'], len(trial.status['refuted'])) == ('clear', 1)


@pytest.mark.thorough
def test_a_sensor_that_falls_silent_after_a_high_reading_does_not_refute_it():
    status = swept(lambda t, _: t.noisy(10 + 100 * (t.time == 30)) * (t.time <= 30), threshold=35,
                   no_signal=[0]).status
    assert [each['state'] for each in status['exceedances']] == ['open']


def test_a_sweep_does_not_end_with_a_high_reading_that_is_in_no_pull_yet():
    end = swept(leaks()).time
    trial = swept(lambda t, _: t.noisy(3 * (t.time == end)))
    assert (trial.time > end + 30, len(trial.status['refuted'])) == (True, 1)


def test_a_high_reading_counts_though_its_stamp_is_stale():
    trial = sweeping(leaks())
    trial.run(20)
    trial.mission.on_reading(3, trial.time - 6)
    trial.run(1)
    exceedance, = trial.status['exceedances']
    assert math.dist((exceedance['x'], exceedance['y']), on_the_way(14)) < 0.1


@pytest.mark.parametrize('seed', seeds(2))
def test_raised_floor_whose_noise_passes_the_threshold_is_clear(seed):
    trial = swept(leaks((7.5, 3), height=0.33, width=2), seed)
    assert trial.status['verdict'] == 'clear'


@pytest.mark.thorough
@pytest.mark.parametrize('seconds', [1.5, 2.5, 8])
def test_a_rise_that_lasted_and_is_gone_is_not_refuted(seconds):
    status = swept(lambda t, _: t.noisy(9 * (20 <= t.time < 20 + seconds))).status
    assert (status['verdict'] != 'clear', status['refuted']) == (True, [])
    assert status['exceedances']


@pytest.mark.thorough
@pytest.mark.parametrize(('read', 'threshold'), [
    (lambda t: t.rng.normal(0, 0.3), 0.5), (lambda t: t.rng.poisson(0.3), 1.5),
    (lambda t: t.rng.random() < 0.03, 0.4)], ids=['noisy', 'counts', 'yes or no'])
def test_high_readings_that_noise_explains_do_not_prevent_an_all_clear(read, threshold):
    trial = swept(lambda t, _: read(t), threshold=threshold)
    assert (trial.stored()['value'] > threshold).sum() >= 3
    assert trial.status['verdict'] == 'clear'


@pytest.mark.thorough
def test_clean_air_that_reads_exactly_0_is_clear_once_the_sensor_has_shown_some_gas():
    status = swept(lambda _, at: round(20 * math.exp(-math.dist(at, (7, 3)) ** 2 / 1.5)), grid=HALL,
                   threshold=35).status
    assert status['verdict'] == 'clear'


def test_an_all_clear_is_withdrawn_when_a_leak_begins_under_the_robot():
    trial = swept(leaks())
    source = trial.robot.pose.point
    trial.read = leaks(source)
    trial.run(2)
    assert (trial.status['verdict'], len(trial.status['exceedances'])) == ('incomplete', 1)
    trial.mission.resume()
    trial.run(1)
    trial.until_in(State.FINISHED)
    assert named(trial.status['hotspots'], [source])


@pytest.mark.parametrize(('mean', 'verdict'), [(2, 'clear'), (6, 'incomplete')])
def test_after_the_end_a_leak_counts_though_no_single_reading_stands_out(mean, verdict):
    trial = swept(lambda t, _: t.rng.poisson(2), threshold=4)
    trial.read = lambda t, _: t.rng.poisson(mean)
    trial.run(30 if mean > 4 else 600)
    assert trial.status['verdict'] == verdict


@pytest.mark.parametrize('why', ['it was sent home', 'its limit was not saved'])
def test_a_robot_that_stands_unasked_still_notices_a_leak(why):
    trial = swept(leaks())
    if why == 'it was sent home':
        trial.mission.go_home()
    else:
        trial.mission.configure(max_duration=9000)
        trial.restart()
    trial.run(40)
    trial.read = lambda t, _: t.noisy(5)
    trial.run(2)
    assert (trial.status['verdict'], len(trial.status['exceedances'])) == ('incomplete', 1)


def test_a_high_reading_counts_though_the_sensor_has_not_settled():
    trial = sweeping(lambda t, _: 3 if t.time == 1 else t.noisy(0), settle_time=3)
    trial.run(2)
    assert (trial.status['readings'], trial.status['exceedances'][0]['value']) == (0, 3)


def test_a_leak_withdraws_the_all_clear_of_a_robot_that_was_paused_after_its_end():
    trial = swept(leaks())
    trial.mission.pause()
    trial.read = lambda *_: 50
    trial.run(10)
    assert (trial.status['state'], trial.status['verdict']) == ('finished', 'incomplete')


def test_a_paused_robot_takes_no_notice_of_a_test_with_gas():
    trial = sweeping(leaks())
    trial.run(10)
    trial.mission.pause()
    trial.run(1)
    trial.read = lambda *_: 50
    trial.run(10)
    assert trial.status['exceedances'] == []


@pytest.mark.parametrize('then', ['paused', 'the pose is lost'])
def test_a_high_reading_is_not_lost_with_its_pull(then):
    trial = sweeping(lambda t, _: 3 if t.time == (10.5 if then == 'paused' else 18) else t.noisy(0))
    trial.run(10.5)
    if then == 'paused':
        trial.mission.pause()
    trial.faults = {'no_pose'}
    trial.run(10)
    assert [each['value'] for each in trial.status['exceedances']] == [3]


@pytest.mark.thorough
def test_a_hot_spot_that_is_fenced_off_stays_one():
    trial = swept(leaks((8.5, 4.5), width=0.7))
    trial.mission.go_home()
    trial.until(lambda: trial.at((1.5, 1.5)))
    trial.fence_off(floor(4, 4, (0, 0, 4, 4), origin=(6.0, 2.0)))
    trial.mission.restart()
    trial.run(1)
    trial.until_in(State.FINISHED)
    for status in (trial.status, reloaded(trial)):
        assert (status['verdict'], status['areas']['keepout'] > 10) == ('incomplete', True)
        assert status['summary'].startswith('1 hot spot of an earlier search is yet to be read')
        assert named(status['hotspots'], [(8.5, 4.5)])


@pytest.mark.thorough
def test_a_leak_outside_the_polygon_is_named_beside_the_all_clear():
    trial = swept(leaks((8.5, 4.5), width=0.7))
    trial.mission.configure(search_polygon=[0, 0, 5, 0, 5, 6, 0, 6])
    trial.mission.restart()
    trial.run(1)
    trial.until_in(State.FINISHED)
    assert trial.status['verdict'] == 'clear'
    assert 'outside the polygon the sensor read 1.' in trial.status['summary']


@pytest.mark.thorough
def test_a_leak_that_was_mended_is_cleared_by_a_restart_and_not_before():
    trial = swept(leaks((8, 4)))
    trial.read = leaks()
    trial.mission.restart()
    assert (trial.status['verdict'], len(trial.status['hotspots'])) == ('incomplete', 1)
    trial.run(1)
    trial.until_in(State.FINISHED, seconds=900)
    assert trial.status['verdict'] == 'clear'


def test_the_probability_of_a_hot_spot_owes_nothing_to_the_confidence():
    trial = swept(leaks((8, 4), height=0.62, width=2))
    stated = [reloaded(trial, confidence=each)['hotspots'][0]['probability']
              for each in (0.9, 0.999999)]
    assert stated[0] == stated[1] < 1


def test_a_very_large_radius_needs_no_more_memory():
    trial = sweeping(leaks(), grid=floor(60, 60), hotspot_radius=40)
    trial.run(40)
    assert 100 < trial.status['areas']['clear'] < 400


def step_the_clock(seconds):
    def step(trial):
        trial.time += seconds
        trial.mission.step(trial.time)
    return step


def wall_the_place_off(trial):
    (x, y), grid = trial.robot.pose.point, trial.grid
    trial.mission.on_map(two_rooms((x - 0.8, y - 0.8, x + 0.8, y + 0.8)))
    trial.robot.pose = trial.robot.pose._replace(x=x + (1.2 if x < 3 else -1.2))
    trial.run(trial.tick)
    trial.mission.on_map(grid)


def show_another_building(trial):
    trial.mission.on_map(floor(20, 15))
    trial.run(2)
    trial.mission.on_map(trial.grid)


INTERRUPTIONS = {'back 1 ms': step_the_clock(-0.001), 'back 9 s': step_the_clock(-9),
                 'new wall': wall_the_place_off, 'other map': show_another_building,
                 'reload': lambda trial: trial.restart(),
                 'two reloads': lambda trial: (trial.restart(), trial.restart())}


@pytest.mark.parametrize(('interrupt', 'stepped'), [
    *((name, True) for name in INTERRUPTIONS), ('back 9 s', False), ('reload', False)])
def test_a_high_reading_outlives_whatever_cuts_its_pull_short(interrupt, stepped):
    trial = sweeping(leaks(), sample_period=2)
    trial.run(10)
    trial.mission.on_reading(5.0, trial.time)
    if stepped:
        trial.mission.step(trial.time)
    INTERRUPTIONS[interrupt](trial)
    trial.until(lambda: trial.status['exceedances'], seconds=4)
    assert trial.status['exceedances'][0]['value'] == 5


@pytest.mark.parametrize('value', [99, math.inf])
def test_a_reading_beyond_the_range_outlives_a_reload_too(value):
    trial = sweeping(leaks(), valid_range=[-1, 2], threshold=500)
    trial.run(10)
    trial.mission.on_reading(value, trial.time + 0.1)
    trial.mission.step(trial.time + 0.1)
    assert '1 exceedance is open: over 2 at' in reloaded(trial)['summary']


def test_a_patrols_all_clear_does_not_wait_for_the_end_of_a_pull():
    trial = sweeping(leaks(), patrol=True, sample_period=10)
    trial.until(lambda: trial.status['verdict'] == 'clear')
    trial.read = lambda *_: 5.0
    trial.run(trial.tick)
    assert (trial.status['verdict'], trial.status['exceedances'][0]['value']) == ('incomplete', 5)
