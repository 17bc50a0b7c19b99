"""An all-clear that a failing sensor cannot give, and a claim that old readings cannot prove."""

import math
from collections import deque

import pytest
from support import failing, seeds
from support.floors import floor
from support.logs import Logged, report
from support.sensing import Sensing
from support.sources import counts, finished
from support.team import Member, Team
from support.verdicts import leaks, named, reloaded, sweeping, swept

from forage_bandit._mission.events import Goal, State

ROOM, CORRIDOR, LEAK = floor(10, 6), floor(18, 1.9), (7.6, 3.9)


def bell(at, middle=LEAK, width=1.3):
    return math.exp(-math.dist(at, middle) ** 2 / 2 / width ** 2)


def test_an_all_clear_waits_until_the_sensor_has_read_the_start_again():
    trial = sweeping(leaks(), grid=CORRIDOR)
    trial.until(lambda: trial.status['cleared'] == 1)
    for status in (trial.status, reloaded(trial)):
        assert (status['verdict'], 'yet to be checked' in status['summary']) == ('incomplete', True)
    trial.until(lambda: trial.status['verdict'] == 'clear')
    assert trial.robot.pose.x < 3
    assert 'sensor_check' in {goal.chosen_by for goal in trial.of(Goal)}


@pytest.mark.thorough
@pytest.mark.parametrize('level', [
    lambda time: 20 - time, lambda time: 20 + time / 2, lambda time: 20 * 0.98 ** time],
    ids=['a zero that falls', 'one that rises', 'a gain that fades'])
def test_a_sensor_that_does_not_repeat_itself_clears_nothing_until_a_restart(level):
    trial = swept(lambda t, _: t.rng.normal(level(t.time), 1), grid=ROOM, threshold=150)
    for status in (trial.status, reloaded(trial)):
        assert (status['cleared'], 'no longer reads' in status['summary']) == (0, True)
    trial.read = lambda t, _: t.rng.normal(20, 1)
    trial.mission.restart()
    trial.run(1)
    assert finished(trial)['verdict'] == 'clear'


@pytest.mark.parametrize('deadly', [0.4, 0.9], ids=['under the threshold', 'over it'])
def test_a_sensor_that_the_gas_has_poisoned_gives_no_all_clear(deadly):
    met = [0.0]

    def read(trial, at):
        shown = 1.4 * bell(at) * (max(met) < deadly)
        met.append(1.4 * bell(at))
        return trial.rng.normal(shown, 0.03)

    status = swept(read, grid=ROOM).status
    assert (status['verdict'] != 'clear', status['refuted']) == (True, [])


@pytest.mark.parametrize('readings', [[0.21, 0.17, 0.19], [0.21, 0.17, 0.19, 0.22, 0.18, 0.15]],
                         ids=['at a middling value', 'at its lowest'])
def test_a_sensor_that_sticks_in_its_first_seconds_gives_no_all_clear(readings):
    first = iter(readings)
    status = swept(lambda trial, at: next(first, readings[-1]), grid=ROOM).status
    assert (status['verdict'], status['cleared']) == ('incomplete', 0)


@pytest.mark.thorough
@pytest.mark.parametrize('seed', [1004, 1099])
def test_a_hot_spot_that_fades_between_two_visits_does_not_pass_for_noise(seed):
    assert failing.sweep(seed, failing.decay)['verdict'] != 'clear'


@pytest.mark.thorough
def test_a_doubt_that_comes_and_goes_does_not_keep_the_check_from_ending():
    status = failing.sweep(2068, failing.decay)
    assert (status['state'], status['duration'] < 900) == ('finished', True)


@pytest.mark.thorough
def test_the_floor_of_a_mate_that_left_before_its_check_is_read_again():
    crew = Team([Member(leaks(), index, ROOM, threshold=0.5) for index in range(2)])
    stays, leaves = crew.members
    stays.mission.pause()
    leaves.read = lambda t, _: t.noisy(0)
    crew.until(lambda: stays.status['cleared'] > 0.9)
    crew.members.remove(leaves)
    stays.read = leaks(LEAK)
    stays.mission.resume()
    assert named(finished(stays)['hotspots'], [LEAK])


@pytest.mark.thorough
def test_a_mate_whose_zero_has_moved_calibrates_nothing_and_is_forgiven_by_any_restart():
    crew = Team([Member(leaks(), 0, ROOM, threshold=0.5),
                 Member(lambda t, _: t.noisy(-0.6 * (t.time > 15)), 1, ROOM, threshold=0.5)])
    sound, failed = crew.members
    crew.until(lambda: all(each.state is State.FINISHED for each in crew.members))
    assert ('unrepeated' in failed.noted(), sound.team['mates']['r1']['offset']) == (True, 0)
    failed.read = leaks()
    sound.mission.restart()
    sound.mission.pause()
    crew.run(3)
    failed.mission.resume()
    crew.until(lambda: sound.status['verdict'] == 'clear')


CEILINGS = {
    'clips': lambda t, value: min(100, t.rng.normal(value, 2)),
    'clips before its noise': lambda t, value: t.rng.normal(min(100, value), 2),
    'changes its unit': lambda t, value: t.rng.normal(value, 2) / (1000 if value > 100 else 1),
    'folds back': lambda t, value: t.rng.normal(value * math.exp(-value / 270), 2)}


@pytest.mark.thorough
@pytest.mark.parametrize('grid', [ROOM, floor(14, 2.5)], ids=['room', 'corridor'])
@pytest.mark.parametrize('kind', CEILINGS)
def test_a_top_that_is_flat_or_hollow_is_not_clear(kind, grid):
    middle = LEAK if grid is ROOM else (8, 1.2)
    status = swept(lambda t, at: CEILINGS[kind](t, 20 + 450 * bell(at, middle)), grid=grid,
                   threshold=150).status
    assert (status['verdict'], 'set valid_range' in status['summary']) == ('incomplete', True)


@pytest.mark.thorough
@pytest.mark.parametrize('seed', seeds(2))
@pytest.mark.parametrize('shown', [
    lambda rise: min(rise, 50), lambda rise: rise * math.exp(-rise / 140)], ids=['flat', 'hollow'])
def test_a_ceiling_shows_though_it_lies_only_six_times_the_noise_above_the_background(shown, seed):
    status = swept(lambda t, at: t.rng.normal(20 + shown(300 * bell(at)), 8), seed, ROOM,
                   threshold=150).status
    assert (status['verdict'], 'set valid_range' in status['summary']) == ('incomplete', True)


@pytest.mark.thorough
@pytest.mark.parametrize(('valid_range', 'verdict'), [
    ([], 'incomplete'), ([0, 60], 'incomplete'), ([0, 1000], 'clear')])
def test_a_raised_room_is_clear_only_if_the_sensor_is_known_to_read_higher(valid_range, verdict):
    status = swept(lambda t, at: min(t.rng.normal(20 + 38 * (at[0] > 6), 1), 60), grid=ROOM,
                   threshold=150, valid_range=valid_range).status
    assert status['verdict'] == verdict


@pytest.mark.thorough
@pytest.mark.parametrize('field', [
    lambda at: bell(at, width=0.6), bell, lambda at: bell(at, width=3), lambda at: at[0] / 10,
    lambda at: bell(at, (9.8, 5.8)), lambda at: bell(at) + bell(at, (3, 2)),
    lambda at: bell((at[0] / 2.5, at[1]), (2.5, 3))],
    ids=['narrow', 'usual', 'wide', 'slope', 'in a corner', 'two', 'drawn out'])
def test_a_sound_hill_under_the_threshold_is_clear(field):
    trial = swept(lambda t, at: t.rng.normal(20 + 60 * field(at), 2), 0, ROOM, threshold=150)
    assert trial.status['verdict'] == 'clear'


@pytest.mark.thorough
@pytest.mark.parametrize('settings', [{'source_kind': 'radiation', 'least_strength': 20_000},
                                      {'threshold': 1000}], ids=['least_strength', 'threshold'])
def test_a_swamped_counter_gives_no_all_clear(settings):
    def read(trial, at):
        rate = 50_000 / (math.dist(at, LEAK) ** 2 + 0.25)
        return 2 * trial.rng.poisson(0.5 / (1 / rate + 1 / 500))

    status = finished(Sensing(read, grid=ROOM, **settings))
    assert (status['verdict'] != 'clear', 'may saturate' in status['summary']) == (True, True)


@pytest.mark.thorough
@pytest.mark.parametrize('settings', [{}, {'source_kind': 'radiation'}], ids=['peak', 'source'])
@pytest.mark.parametrize('window', [1, 120])
def test_a_rolling_count_is_named_in_every_search(settings, window):
    quick, last = counts((*LEAK, 100.0, 0.5)), deque([4.0] * window, maxlen=window)
    trial = Sensing(lambda t, at: last.append(quick(t, at)) or sum(last), grid=ROOM, **settings)
    trial.run(90)
    assert ('set averaging_time' in trial.status['summary']) == (window > 1)
    assert bool(trial.status['sources']) == (bool(settings) and window == 1)


@pytest.mark.thorough
def test_a_patrol_that_is_restarted_is_not_clear_by_old_readings():
    trial = sweeping(leaks(), patrol=True)
    trial.until(lambda: trial.noted().count('round') == 2)
    assert trial.status['verdict'] == 'clear'
    assert trial.status['oldest_reading'] < 0.7 * trial.time
    trial.mission.restart()
    trial.run(2)
    # The pull that was open at the restart began up to a second before it.
    assert (trial.status['verdict'], trial.status['oldest_reading'] <= 3) == ('incomplete', True)


@pytest.mark.thorough
@pytest.mark.parametrize('valid_range', [[], [-10, 1]], ids=['on the scale', 'beyond it'])
def test_a_leak_that_is_gone_is_never_found_in_the_next_search(valid_range):
    trial = swept(leaks(LEAK, height=2, width=0.9), grid=ROOM, valid_range=valid_range)
    assert trial.status['verdict'] == 'found'
    trial.read = leaks()
    trial.mission.restart()
    trial.until(lambda: trial.status['verdict'] != 'incomplete', seconds=900)
    assert trial.status['verdict'] == 'clear'


@pytest.mark.thorough
@pytest.mark.parametrize('moved', [False, True])
def test_old_readings_lead_a_new_search_to_the_peak_and_do_not_prove_it(moved):
    trial = Sensing(leaks(LEAK), grid=ROOM, confidence=0.9, end_action='home')
    finished(trial)
    peak = (2.5, 4.5) if moved else LEAK
    trial.read = leaks(peak)
    trial.mission.restart()
    assert trial.status['verdict'] == 'incomplete'
    trial.until(lambda: trial.at(LEAK, 1.5), seconds=25)
    status = finished(trial)
    assert (status['verdict'], named([status['best']], [peak])) == ('found', True)


@pytest.mark.thorough
def test_a_source_that_is_gone_is_not_found_after_a_restart():
    trial = Sensing(counts((*LEAK, 500.0, 0.5)), grid=ROOM, source_kind='radiation',
                    source_radius=0.5)
    assert finished(trial)['verdict'] == 'found'
    trial.read = counts()
    trial.mission.restart()
    for _ in range(6):
        assert trial.status['verdict'] == 'incomplete'
        trial.run(5)


@pytest.mark.thorough
def test_the_age_of_the_oldest_reading_goes_on_in_the_status_and_the_report(tmp_path):
    trial = sweeping(leaks())
    log = Logged(trial, tmp_path / 'run.jsonl')
    assert trial.status['oldest_reading'] is None
    trial.until_in(State.FINISHED)
    trial.time += 86_400
    trial.run(1)
    assert trial.status['oldest_reading'] == pytest.approx(trial.time, abs=1)
    assert report(log.close())['oldest_reading'] == pytest.approx(trial.time, abs=2)


def test_a_mates_readings_count_toward_that_age():
    crew = Team([Member(leaks(), index, ROOM, threshold=0.5, autostart=not index)
                 for index in range(2)])
    crew.run(30)
    assert crew.members[1].status['oldest_reading'] == pytest.approx(30, abs=1)
