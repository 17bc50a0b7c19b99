"""Every place above a threshold, the all-clear, and the patrol."""

import math

import pytest
from support import seeds
from support.faults import FORAGING
from support.floors import LOWER_DOOR, UPPER_DOOR, floor, two_rooms
from support.sensing import Sensing
from support.verdicts import leaks, named, swept

from forage_bandit import Grid, Mission
from forage_bandit._mission.events import Claim, State

HALL = floor(16, 9)
SOURCES = (2.5, 7.0), (8.0, 2.0), (14.0, 7.0)


@pytest.mark.parametrize('seed', seeds(2))
def test_it_finds_three_sources_and_ends_by_itself(seed):
    status = swept(leaks(*SOURCES), seed, HALL).status
    assert named(status['hotspots'], SOURCES)
    assert (status['verdict'], status['cleared'] > 0.95) == ('found', True)
    assert all(spot['low'] < spot['value'] < spot['high'] and spot['probability'] > 0.95
               for spot in status['hotspots'])


def test_an_all_clear_is_quick_states_its_terms_and_outlives_a_restart():
    trial = swept(leaks(), grid=HALL, hotspot_radius=2, confidence=0.99)
    status = trial.status
    assert (status['verdict'], status['cleared'], status['hotspots']) == ('clear', 1, [])
    assert 'of 2 m radius or more, at 99% confidence' in status['summary']
    assert status['distance'] < status['patches'] / 2
    assert trial.of(Claim)[-1].verdict == 'clear'
    trial.restart()
    trial.run(1)
    assert trial.status['verdict'] == 'clear'
    trial.restart(threshold=0.02)
    trial.run(1)
    assert trial.status['verdict'] == 'incomplete'


def test_zero_is_a_threshold_and_minimize_seeks_what_is_below():
    status = swept(lambda t, at: 1 - 2 * leaks((8, 4))(t, at), threshold=0, minimize=True).status
    assert named(status['hotspots'], [(8, 4)])
    assert status['summary'].startswith('1 hot spot below 0')


def test_a_room_behind_a_shut_door_is_never_clear():
    status = swept(leaks((8.5, 3)), grid=two_rooms(LOWER_DOOR, UPPER_DOOR)).status
    assert status['verdict'] == 'incomplete'
    assert status['cleared'] == pytest.approx(0.5, abs=0.03)
    assert 'not covered: 24 m2 unreachable' in status['summary']


def test_nor_is_one_whose_door_is_shut_though_the_map_shows_it_open():
    trial = Sensing(leaks((8.5, 3)), threshold=0.5, retry_after=10)
    trial.robot.set_map(two_rooms(LOWER_DOOR, UPPER_DOOR))
    trial.until_in(State.FINISHED, seconds=3000)
    assert trial.status['verdict'] == 'incomplete'
    assert trial.status['areas']['set_aside'] > 12


def test_an_all_clear_names_the_floor_that_the_user_left_out():
    trial = Sensing(leaks((9, 3)), threshold=0.5, search_polygon=[0, 0, 5, 0, 5, 6, 0, 6])
    mask = floor(2, 2, (0, 0, 2, 2), origin=(0.0, 4.0))
    trial.mission.on_keepout(Grid(mask.data, mask.resolution, mask.origin))
    trial.until_in(State.FINISHED)
    assert trial.status['verdict'] == 'clear'
    assert '3.7 m2 kept out, 25 m2 outside the polygon' in trial.status['summary']


@pytest.mark.thorough
def test_a_field_at_the_threshold_is_reported_as_undecided():
    status = swept(lambda t, at: t.noisy(0.5 * (math.dist(at, (8, 3)) < 2))).status
    assert (status['verdict'], status['hotspots']) == ('incomplete', [])
    assert any(math.dist((spot['x'], spot['y']), (8, 3)) < 2 for spot in status['undecided'])
    assert status['duration'] < 600


@pytest.mark.thorough
@pytest.mark.parametrize('seed', seeds(2))
def test_a_region_of_the_radius_that_barely_passes_is_not_cleared(seed):
    source = 2 + 3.7 * seed, 2.2 + 1.6 * seed
    trial = swept(lambda t, at: t.noisy(0.55 * (math.dist(at, source) < 1.5)), seed, HALL)
    assert trial.status['verdict'] != 'clear'


def test_a_radius_below_the_patch_size_makes_the_patches_smaller():
    status = swept(leaks((3.2, 2.1), width=0.4), grid=floor(5, 4), hotspot_radius=0.5).status
    assert (status['patches'], named(status['hotspots'], [(3.2, 2.1)])) == (80, True)


@pytest.mark.thorough
@pytest.mark.parametrize('value', [1e30, 30, -1e30])
@pytest.mark.parametrize('seed', seeds(2))
def test_one_wild_reading_is_no_hot_spot(value, seed):
    trial = swept(lambda t, at: value if t.time == 20 + 7 * seed else t.noisy(0), seed)
    assert trial.status['verdict'] == 'clear'


def test_a_dead_sensor_gives_no_all_clear_but_a_deaf_radio_does():
    assert 'may be dead' in swept(lambda *_: 0).status['summary']
    assert swept(lambda *_: 0, threshold=-60, no_signal=[0]).status['verdict'] == 'clear'


@pytest.mark.thorough
@pytest.mark.parametrize('read', [lambda t: t.rng.poisson(0.5), lambda t: t.noisy(0)])
def test_nor_does_one_that_dies_on_the_way(read):
    status = swept(lambda t, _: read(t) if t.time < 12 else 0, grid=HALL, threshold=10).status
    assert (status['verdict'], 'may have been dead' in status['summary']) == ('incomplete', True)
    assert status['areas']['clear'] < 20  # what it read while it was alive


@pytest.mark.thorough
@pytest.mark.parametrize('seed', seeds(2))
@pytest.mark.parametrize('rate', [0.03, 0.1])
def test_a_counter_that_seldom_clicks_is_not_taken_for_dead(rate, seed):
    status = swept(lambda t, _: t.rng.poisson(rate), seed=seed, grid=HALL, threshold=5).status
    assert status['verdict'] == 'clear'


@pytest.mark.parametrize('seed', seeds(3))
def test_a_leak_beyond_the_range_is_one_hot_spot_of_over_that(seed):
    status = swept(leaks((8, 4), height=50, width=0.8), seed, HALL, threshold=5,
                   valid_range=[-1, 6]).status
    spot, = status['hotspots']
    assert (spot['value'], spot['bound'], named([spot], [(8, 4)], within=1.7)) == (6, 'range', True)
    assert 'the highest reading is over 6 at' in status['summary']


def test_a_sensor_that_stays_beyond_its_range_proves_no_hot_spot():
    trial = Sensing(lambda t, _: t.noisy(99 * (t.time > 10)), threshold=5, valid_range=[-1, 6])
    trial.until_in(State.HALTED)
    assert (trial.status['verdict'], 'may be a hot spot' in trial.status['detail']) == (
        'incomplete', True)


@pytest.mark.thorough
@pytest.mark.parametrize('seed', seeds(3))
def test_where_low_readings_are_sought_a_dead_zone_is_a_low_spot(seed):
    trial = swept(lambda t, at: 0 if math.dist(at, (8, 4)) < 2 else t.rng.normal(-50, 2), seed,
                  HALL, threshold=-80, minimize=True, no_signal=[0])
    spot, = trial.status['hotspots']
    assert (spot['bound'], named([spot], [(8, 4)], within=1.7)) == ('no_signal', True)
    x, y, *_ = min(trial.mission.estimates().tolist(), key=lambda row: row[2])
    assert math.dist((x, y), (8, 4)) < 2


def test_an_all_clear_says_if_nothing_was_ever_heard():
    status = swept(lambda *_: 0, threshold=-60, no_signal=[0]).status
    assert (status['verdict'], 'check that it works' in status['summary']) == ('clear', True)


@pytest.mark.thorough
def test_a_restart_searches_again_and_a_higher_confidence_can_be_resumed():
    trial = swept(leaks())
    trial.mission.configure(confidence=0.999999)
    trial.mission.resume()
    trial.run(1)
    trial.until_in(State.FINISHED)
    assert 'at 99.9999% confidence' in trial.status['detail']
    trial.read = leaks((3, 4))
    trial.mission.configure(confidence=0.95)
    trial.mission.restart()
    assert trial.status['verdict'] == 'incomplete'
    trial.run(1)
    trial.until_in(State.FINISHED)
    assert named(trial.status['hotspots'], [(3, 4)])


@pytest.mark.thorough
@pytest.mark.parametrize('corner', [(15.65, 8.65), (0.35, 8.65), (15.65, 0.35)])
def test_a_region_in_a_corner_is_not_cleared(corner):
    trial = swept(lambda t, at: t.noisy(9 * (math.dist(at, corner) < 1.5)), grid=HALL)
    assert trial.status['verdict'] != 'clear'


def test_with_no_threshold_the_distinct_peaks_are_listed_and_a_flat_floor_is_called_flat():
    def read(trial, at):
        return sum(leaks(source, height=height, width=2)(trial, at)
                   for source, height in zip(SOURCES[::2], (1.5, 1), strict=True))

    trial = Sensing(read, grid=HALL, confidence=0.95)
    trial.until_in(State.FINISHED, seconds=1500)
    assert named(trial.status['hotspots'], SOURCES[::2], within=2)
    trial = Sensing(leaks())
    trial.until(lambda: trial.status['flat'])
    assert (trial.status['hotspots'], 'flat' in trial.status['detail']) == ([], True)


@pytest.mark.parametrize('settings', [
    {'threshold': 0.5}, pytest.param({}, marks=pytest.mark.thorough)], ids=['threshold', 'none'])
def test_a_patrol_raises_an_alarm_for_a_new_leak_alone(settings):
    old, new = (1.5, 4.5), (8.5, 1.5)
    trial = Sensing(lambda t, at: leaks(*[old, new][:1 + (t.time > 300)])(t, at), patrol=True,
                    **settings)
    trial.run(300)
    assert (trial.state in FORAGING, trial.status['alarms']) == (True, [])
    assert not any(found.alarms for found in trial.of(Claim))
    trial.until(lambda: trial.status['alarms'], seconds=130)
    trial.run(30)
    trial.restart()
    trial.run(2)
    assert named(trial.status['alarms'], [new])
    assert named(trial.status['hotspots'], [old, new])
    assert 'an alarm at' in trial.status['detail']
    trial.mission.restart()
    trial.run(20)
    assert named(trial.status['alarms'], [new])
    trial.mission.acknowledge()
    trial.run(100)
    assert trial.status['alarms'] == []


@pytest.mark.parametrize(('settings', 'words'), [
    ({'threshold': 0, 'policy': 'ucb'}, 'threshold needs the default policy'),
    ({'threshold': math.nan}, 'finite'), ({'hotspot_radius': 0.01}, 'hotspot_radius')])
def test_bad_settings_are_named(settings, words):
    with pytest.raises(ValueError, match=words):
        Mission(**settings)
