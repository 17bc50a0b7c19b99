"""Where the source is and how strong, without standing in it."""

import math
import re

import numpy as np
import pytest
from support import seeds, the_rest_if_thorough
from support.floors import floor
from support.sensing import Sensing
from support.sources import BEACON, DRUM, SHELF, STORE, counts, finished, holds, seeking
from support.team import Member, Team
from support.verdicts import reloaded

from forage_bandit import Mission
from forage_bandit._mission.events import Goal, Pull, State
from forage_bandit._sim.lidar import Lidar

SOURCES = {'drum': DRUM, 'beacon': BEACON}


@pytest.mark.parametrize(('kind', 'radius'),
                         the_rest_if_thorough(1, [('drum', 0.5), ('beacon', 2.5)]))
def test_it_locates_a_source_in_the_furniture_and_ends(kind, radius):
    trial = seeking(kind, SOURCES[kind], grid=floor(16, 9, SHELF), source_radius=radius,
                    most_sources=1)
    status = finished(trial)
    source, = status['sources']
    assert (status['verdict'], status['detail'].split(':')[0]) == ('found', 'source_radius reached')
    assert holds(source, SOURCES[kind])
    assert source['radius'] <= radius
    assert source['low'] <= SOURCES[kind][2] <= source['high']
    assert 'source' in {goal.chosen_by for goal in trial.of(Goal)}
    assert kind == 'beacon' or math.dist(trial.robot.pose.point, DRUM[:2]) > 3
    again, = reloaded(trial)['sources']
    assert again == pytest.approx(source, rel=0.05)


@pytest.mark.thorough
def test_the_radius_at_which_it_ends_mostly_holds_a_drum_in_a_shelf_of_any_material():
    answers = [finished(seeking('drum', DRUM, seed=seed, grid=floor(16, 9, SHELF),
                                source_radius=0.5, most_sources=1))['sources'][0]
               for seed in range(16)]
    assert sum(holds(each, DRUM) for each in answers) >= 14
    assert sum(each['low'] <= DRUM[2] <= each['high'] for each in answers) >= 14
    assert sum(math.dist((each['x'], each['y']), DRUM[:2]) < 0.75 for each in answers) >= 15


def test_a_young_search_names_the_likeliest_place_with_a_wide_radius():
    trial = seeking('drum', DRUM)
    trial.run(4)
    source, = trial.status['sources']
    assert (source['radius'] > 3, holds(source, DRUM)) == (True, True)
    assert trial.status['verdict'] == 'incomplete'


def test_a_few_counts_that_agree_by_chance_make_no_sure_source():
    mission = Mission(source_kind='radiation')
    mission.on_map(floor(16, 9))
    for tick in range(20):
        time = tick / 2
        mission.on_pose(3 + 0.3 * time, 3.0, 0.0, time)
        if tick % 2 == 0:
            mission.on_reading([2, 1, 0, 0, 1, 1, 0, 2, 1, 2][tick // 2], time)
        mission.step(time)
        assert all(each['probability'] < 0.6 for each in mission.status()['sources'])


@pytest.mark.thorough
@pytest.mark.parametrize('seed', the_rest_if_thorough(1, range(12, 16)))
def test_two_drums_close_together_are_told_apart_the_strongest_first(seed):
    """In three of these the tour is over before any fit has seen the second drum."""
    weak, strong = (3.5, 3.5, 150.0, 0.4), (6.0, 3.5, 400.0, 0.4)
    trial = Sensing(counts(weak, strong), seed, floor(9, 5), source_kind='radiation',
                    source_radius=0.6)
    first, second = finished(trial)['sources']
    assert (trial.status['verdict'], holds(first, strong), holds(second, weak)) == (
        'found', True, True)


@pytest.mark.thorough
def test_two_sources_in_a_thick_wall_are_not_taken_for_one_far_behind_it():
    pair = (3.0, 3.9, 450.0, 0.5), (7.0, 3.9, 450.0, 0.5)
    status = finished(seeking('drum', *pair, grid=floor(10, 7, (0, 3, 10, 7)), source_radius=1.5))
    assert [sum(holds(each, source) for each in status['sources']) for source in pair] == [1, 1]


def in_two_rooms(**settings):
    """One source is beside the start. No reading passes the wall to the other's room."""
    near, hidden = counts((2.5, 2.5, 600.0, 0.5)), counts((13.0, 3.2, 200.0, 0.5))
    return Sensing(lambda t, at: (near if at[0] < 9 else hidden)(t, at), 0,
                   floor(14, 4, (8.8, 1.4, 9.2, 4)), source_kind='radiation', source_radius=0.8,
                   **settings)


@pytest.mark.thorough
def test_found_waits_for_a_look_into_every_room_and_states_the_strength():
    trial = in_two_rooms()
    trial.until(lambda: 'is not ruled out in' in trial.status['summary'])
    assert trial.status['verdict'] == 'incomplete'
    trial.until(lambda: trial.status['verdict'] == 'found', seconds=400)
    assert [round(each['x']) for each in trial.status['sources']] in ([2, 13], [3, 13])
    assert re.search(r'no other gives \d+ or more at 1 m', trial.status['summary'])
    assert reloaded(trial)['verdict'] == 'found'


def test_a_user_who_knows_the_number_is_spared_that_look():
    status = finished(in_two_rooms(most_sources=1))
    assert (status['verdict'], len(status['sources'])) == ('found', 1)
    assert (status['duration'] < 40, 'other' in status['summary']) == (True, False)


@pytest.mark.thorough
@pytest.mark.parametrize('seed', seeds(2))
def test_a_room_with_three_times_the_background_is_no_source(seed):
    trial = Sensing(lambda t, at: counts(background=12 if at[0] > 7 else 4)(t, at), seed,
                    floor(12, 5, (6.8, 0, 7.2, 3.5)), source_kind='radiation', source_radius=1.0)
    status = finished(trial)
    assert [each for each in status['sources'] if each['probability'] > 0.5] == []


@pytest.mark.thorough
@pytest.mark.parametrize('seed', seeds(2))
def test_a_spill_is_said_to_be_no_point_and_the_radius_covers_it(seed):
    spill = [(5 + x, 3 + y, 400 / 70, 0.3) for x in np.linspace(-1.35, 1.35, 10)
             for y in np.linspace(-0.85, 0.85, 7)]
    status = finished(Sensing(counts(*spill), seed, floor(10, 6), source_kind='radiation',
                              source_radius=0.5))
    source, = status['sources']
    assert (status['verdict'], 'is no point' in status['summary']) == ('incomplete', True)
    assert (holds(source, (3.8, 3)), holds(source, (6.2, 3))) == (True, True)


@pytest.mark.thorough
def test_the_radius_mostly_holds_behind_a_screen_and_the_robots_own_body():
    def read(trial, at):
        outward = math.atan2(at[1] - DRUM[1], at[0] - DRUM[0])
        passed = ((0.1 if math.cos(outward - 3 - trial.settings.seed) > 0.5 else 1)
                  * (0.5 if math.cos(outward - trial.robot.pose.yaw) > 0.7 else 1))
        return counts((*DRUM[:2], passed * DRUM[2], DRUM[3]))(trial, at)

    answers = [finished(Sensing(read, seed, floor(10, 6), source_kind='radiation',
                                source_radius=1.0))['sources'] for seed in range(4)]
    assert sum(holds(source, DRUM) for source, in answers) >= 3


@pytest.mark.thorough
def test_a_source_off_the_map_is_placed_there():
    outside = (12.5, 3.0, 2000.0, 0.5)
    trial = Sensing(counts(outside), grid=floor(10, 6), source_kind='radiation')
    trial.run(80)
    source, = trial.status['sources']
    assert (holds(source, outside), source['x'] > 10.5) == (True, True)


@pytest.mark.thorough
@pytest.mark.parametrize('kind', SOURCES)
def test_a_floor_with_no_source_gives_none(kind):
    trial = seeking(kind, grid=floor(6, 4))
    trial.run(70)
    assert (trial.status['sources'], trial.status['verdict']) == ([], 'incomplete')


@pytest.mark.thorough
def test_a_dose_rate_gives_what_the_counts_do():
    answers = []
    for unit in (1.0, 2.0 ** -10):
        read = counts(DRUM)
        trial = Sensing(lambda t, at, read=read, unit=unit: unit * read(t, at), grid=STORE,
                        source_kind='radiation')
        trial.run(25)
        source, = trial.status['sources']
        answers.append((source['x'], source['y'], source['radius'], source['strength'] / unit))
    assert answers[1] == pytest.approx(answers[0], rel=0.02)


@pytest.mark.thorough
def test_readings_that_the_physics_does_not_fit_are_said_to_and_widen_the_radius():
    def in_stripes(trial, at):
        return 2.0 * trial.rng.poisson(50 * math.exp(1.5 * math.sin(2 * at[1]) + at[0] / 3))

    statuses = []
    for read in (counts(DRUM), in_stripes):
        (trial := Sensing(read, grid=floor(10, 6), source_kind='radiation')).run(100)
        statuses.append(trial.status)
    assert ['stray from the physics' in each['summary'] for each in statuses] == [False, True]
    assert statuses[1]['sources'][0]['radius'] > 2 * statuses[0]['sources'][0]['radius']


@pytest.mark.thorough
def test_a_team_locates_it_from_the_readings_of_all():
    crew = Team([Member(counts(DRUM), index, STORE, source_kind='radiation', source_radius=0.6)
                 for index in range(2)], loss=0.2)
    crew.until(lambda: all(each.state is State.FINISHED for each in crew.members), 200)
    for member in crew.members:
        source, = member.status['sources']
        assert (holds(source, DRUM), source['radius'] <= 0.6) == (True, True)
        assert member.status['detail'].startswith('source_radius reached')
    assert math.dist(*(each.robot.pose.point for each in crew.members)) > 1


@pytest.mark.thorough
def test_it_locates_a_source_while_the_map_grows():
    trial = seeking('drum', DRUM, explore=True, source_radius=0.6)
    trial.lidar = Lidar(STORE, 3.0)
    trial.start()
    assert holds(finished(trial)['sources'][0], DRUM)


@pytest.mark.thorough
@pytest.mark.parametrize(('kind', 'least'), [('drum', 1000), ('beacon', -40)])
def test_a_strong_source_is_ruled_out_from_afar_and_the_shielding_is_stated(kind, least):
    trial = seeking(kind, least_strength=least)
    status = finished(trial)
    assert (status['verdict'], status['cleared'], status['sources']) == ('clear', 1, [])
    assert 'its container lets' in status['summary']
    assert status['distance'] < 25  # To pass within 1.5 m of every place takes over 30.
    assert reloaded(trial)['verdict'] == 'clear'
    trial.mission.restart()
    assert trial.status['verdict'] == 'incomplete'


@pytest.mark.thorough
@pytest.mark.parametrize('seed', seeds(2))
def test_a_source_of_the_least_strength_is_never_ruled_out(seed):
    x, y = np.random.default_rng(seed).uniform(0.5, (9.5, 5.5)).tolist()
    trial = Sensing(counts((x, y, 100.0, 1.0), background=20), seed, floor(10, 6),
                    source_kind='radiation', least_strength=100)
    trial.until(lambda: trial.status['verdict'] != 'incomplete')
    assert trial.status['verdict'] == 'found'
    assert holds(finished(trial)['sources'][0], (x, y))


@pytest.mark.thorough
@pytest.mark.parametrize('fault', ['none', 'dead', 'dies', 'averages'])
def test_only_a_counter_that_can_be_trusted_rules_a_source_out(fault):
    clicks = [1.5] * 120

    def read(trial, _):
        clicks.append(trial.rng.poisson(1.5))
        return {'none': clicks[-1], 'dead': 0, 'dies': clicks[-1] * (trial.time < 4),
                'averages': sum(clicks[-120:]) / 60}[fault]

    trial = Sensing(read, 1, floor(14, 3, (7, 0, 7.2, 2)), source_kind='radiation',
                    least_strength=1000)
    trial.run(70)
    assert (trial.status['verdict'] == 'clear') == (fault == 'none')


@pytest.mark.thorough
@pytest.mark.parametrize(('read', 'words'), [
    (lambda t, at: min(counts((7.4, 2.2, 2000.0, 0.5))(t, at), 100), 'may saturate'),
    (lambda t, _: t.noisy(-60), 'below zero')], ids=['clipped', 'decibels'])
def test_readings_that_are_out_of_proportion_rule_nothing_out(read, words):
    status = finished(Sensing(read, 0, floor(12, 3), source_kind='radiation', least_strength=8000))
    assert (status['verdict'] != 'clear', words in status['summary']) == (True, True)


@pytest.mark.thorough
@pytest.mark.parametrize('reading', [5000, 1e7, math.inf])
def test_a_high_reading_after_the_end_withdraws_the_all_clear(reading):
    trial = seeking('drum', grid=floor(5, 3), least_strength=1000, valid_range=(0, 1e6))
    assert finished(trial)['verdict'] == 'clear'
    trial.mission.on_reading(reading, trial.time)
    trial.run(3)
    assert trial.status['verdict'] == reloaded(trial)['verdict'] == 'incomplete'


def test_asking_for_the_status_changes_no_goal():
    asked, left_alone = (seeking('drum', DRUM) for _ in range(2))
    for _ in range(40):
        asked.run(0.5)
        assert asked.status['sources'] is not None
    left_alone.run(20)
    assert asked.of(Goal) == left_alone.of(Goal)
    assert len(asked.of(Pull)) > 15


def test_a_plain_mission_lists_no_source():
    (trial := seeking('drum', DRUM, source_kind='')).run(20)
    assert trial.status['sources'] == []


@pytest.mark.parametrize(('settings', 'words'), [
    ({'source_kind': 'sound'}, 'source_kind must be'),
    ({'source_radius': 1}, 'needs a source_kind'), ({'least_strength': 5}, 'needs a source_kind'),
    ({'most_sources': 1}, 'needs a source_kind'),
    ({'source_kind': 'radio', 'most_sources': 7}, 'most_sources must be'),
    ({'source_kind': 'radio', 'minimize': True}, 'cannot be used with minimize'),
    ({'source_kind': 'radiation', 'least_strength': 0}, 'least_strength must be'),
    ({'source_kind': 'radio', 'least_strength': -50, 'threshold': -40}, 'cannot be used with'),
    ({'avoid_above': 3, 'policy': 'exp3'}, 'avoid_above needs the default policy')])
def test_settings_that_do_not_go_together_are_refused(settings, words):
    with pytest.raises(ValueError, match=words):
        Mission(**settings)
