"""Following the wind to a leak."""

import cmath
import math

import numpy as np
import pytest
from support import seeds, the_rest_if_thorough
from support.floors import floor
from support.sensing import Sensing
from support.sources import HALL, LEAK, holds, seeking
from support.team import Team
from support.verdicts import reloaded

from forage_bandit import Grid, Mission
from forage_bandit._mission.events import Fault, State
from forage_bandit._mission.mission import sources_of


def error(status):
    source, = status['sources']
    return math.dist((source['x'], source['y']), LEAK[:2])


def miswired(trial, misread):
    """`misread(apparent)` is what the instrument says in the robot's frame, as x + iy."""
    true, was = trial.anemometer, [complex(*trial.robot.pose.point)]

    def anemometer(point, time):
        motion, was[0] = (complex(*point) - was[0]) / trial.tick, complex(*point)
        ahead = cmath.exp(1j * trial.robot.pose.yaw)
        return misread((true(point, time) - motion) / ahead) * ahead + motion

    trial.anemometer = anemometer
    return trial


@pytest.mark.parametrize('kind', the_rest_if_thorough(1, ['plume', 'plume_mox']))
def test_it_works_upwind_to_the_leak_and_looks_beyond_it(kind):
    trial, farthest = seeking(kind, LEAK, grid=HALL, source_radius=1.5), 0
    while trial.state is not State.FINISHED and trial.time < 400:
        trial.run(1)
        farthest = max(farthest, trial.robot.pose.x)
    source, = trial.status['sources']
    assert (trial.status['verdict'], holds(source, LEAK)) == ('found', True)
    assert 'one steady leak is assumed' in trial.status['summary']
    assert (error(trial.status) < 1, farthest > LEAK[0] + 1) == (True, True)
    again, = reloaded(trial)['sources']
    assert again == pytest.approx(source, rel=0.1)


def test_the_airflow_turns_a_corner_that_the_robot_has_not_reached():
    trial = seeking('plume', grid=floor(8, 8, (2, 2, 6, 6)), end_action='stay')
    trial.anemometer = lambda *_: 0.3 + 0j
    trial.run(2)
    trial.mission.hint(5.5, 1.5)
    trial.until(lambda: trial.at((5.5, 1.5)))
    trial.mission.configure(max_steps=1)
    trial.until_in(State.FINISHED)
    flow = sources_of(trial.mission).flow
    here, beyond = flow.velocities[flow.air.cells_at(np.array([(4, 1.5), (7, 3.5)]))]
    assert trial.robot.pose.x < 6.5
    assert here == pytest.approx(0.3, abs=0.1)
    assert beyond.imag > max(0.03, 2 * abs(beyond.real))


def chances(trial, seconds):
    """The chance of a leak after each five seconds, or 0 where none is listed."""
    for _ in range(seconds // 5):
        trial.run(5)
        yield sum(source['probability'] for source in trial.status['sources'])


@pytest.mark.thorough
@pytest.mark.parametrize(('began', 'drift'), the_rest_if_thorough(1, [(2, 0), (30, 0), (30, 0.01)]))
def test_one_glitch_is_no_leak(began, drift):
    def read(trial, _):
        return 2 * (began < trial.time <= began + 2) + trial.rng.normal(drift * trial.time, 0.02)

    trial = Sensing(read, grid=HALL, source_kind='gas')
    trial.anemometer = lambda *_: -0.2 + 0j
    *earlier, last = chances(trial, began + 200)
    assert (max(earlier) < 0.5, last < 0.15) == (True, True)


def test_a_plume_that_was_met_in_the_first_seconds_is_not_forgotten():
    trial = seeking('plume', LEAK, grid=HALL, start=(7.5, 2.5))
    assert max(chances(trial, 90)) > 0.95
    assert holds(trial.status['sources'][0], LEAK)


@pytest.mark.parametrize(('kind', 'ppm', 'height'), the_rest_if_thorough(1, [
    ('plume', 3.0, 0.05), ('plume', 3.0, 0.4), ('plume_mox', 30.0, 0.1)]))
def test_the_interval_holds_the_strength(kind, ppm, height):
    trial = seeking(kind, (*LEAK[:2], ppm, height), grid=HALL)
    trial.run(90)
    source, = trial.status['sources']
    assert source['low'] < trial.field.sources[0, 2] < source['high']


@pytest.mark.thorough
def test_a_robot_on_open_ground_does_not_put_a_leak_from_afar_on_its_edge():
    def read(trial, at):
        gas = 5 * math.exp(-((at[1] - 6) / (at[0] + 15) / 0.08) ** 2 / 2)
        return gas * trial.rng.lognormal(0, 0.7) + trial.rng.normal(0, 0.02)

    trial = Sensing(read, grid=Grid(np.zeros((120, 80)), 0.1), source_kind='gas')
    trial.anemometer = lambda *_: 1 + 0j
    trial.run(120)
    assert holds(trial.status['sources'][0], (-15, 6))


def test_a_map_that_is_turned_gives_the_same_leak():
    turn = cmath.exp(2j)
    leak, start = complex(*LEAK[:2]) * turn, (1.5 + 1.5j) * turn
    trial = seeking('plume', (leak.real, leak.imag, *LEAK[2:]), start=(start.real, start.imag),
                    grid=Grid(HALL.data, HALL.resolution, (0, 0, 2)))
    trial.run(60)
    source, = trial.status['sources']
    assert abs(complex(source['x'], source['y']) - leak) < 1


def test_with_no_anemometer_it_still_searches_and_says_so():
    trial = seeking('plume', LEAK, grid=HALL)
    trial.anemometer = None
    trial.run(70)
    assert holds(trial.status['sources'][0], LEAK)
    assert 'no wind was measured' in trial.status['summary']


@pytest.mark.thorough
@pytest.mark.parametrize('drift', the_rest_if_thorough(2, [
    lambda time: time / 100, lambda time: 3 * math.exp(-time / 30),
    lambda time: math.sin(time / 20), lambda time: 2 * (time > 40)]),
    ids=['ramp', 'warm-up', 'swing', 'step'])
def test_a_drifting_sensor_gives_no_leak_and_no_all_clear(drift):
    trial = Sensing(lambda t, _: 5 + drift(t.time) + t.rng.normal(0, 0.02), grid=HALL,
                    source_kind='gas', end_action='stay')
    trial.anemometer = lambda *_: -0.2 + 0j
    trial.run(80)
    assert all(source['probability'] <= 0.5 for source in trial.status['sources'])
    assert trial.status['verdict'] == 'incomplete'
    assert 'no all-clear' in trial.status['summary']


@pytest.mark.thorough
@pytest.mark.parametrize(('misread', 'words'), the_rest_if_thorough(2, [
    (lambda wind: wind, ''), (lambda wind: -wind, 'its sign is wrong'),
    (lambda wind: 1j * wind, 'check its frame or add -1.'), (lambda wind: 3.6 * wind, 'm/s'),
    (lambda wind: 0j, 'wind_is_apparent'), (complex.conjugate, 'left and right')]),
    ids=['right', 'reversed', 'turned', 'km/h', 'dead', 'mirrored'])
def test_a_misread_wind_is_named_and_left_out(misread, words):
    trial = miswired(seeking('plume', LEAK, grid=HALL), misread)
    trial.until(lambda: trial.of(Fault) if words else trial.time > 60, seconds=150)
    trial.run(10)
    assert [words in fault.text for fault in trial.of(Fault)] == [True] * bool(words)
    assert ('no wind was measured' in trial.status['summary']) == bool(words)
    assert words in trial.status['summary']
    assert all(holds(each, LEAK) for each in trial.status['sources'])


def test_a_mended_anemometer_is_used_again_after_a_restart():
    trial = miswired(seeking('plume', LEAK, grid=HALL), lambda wind: -wind)
    trial.until(lambda: trial.of(Fault))
    trial.anemometer = trial.field.anemometer(trial.rng)
    trial.restart()
    trial.run(20)
    assert 'wind' not in trial.status['summary']


def test_a_wind_that_cannot_be_is_counted_and_dropped():
    mission = Mission(source_kind='gas')
    for east in (math.nan, math.inf, 1e3):
        mission.on_wind(east, 0, 1)
    assert mission.status()['dropped'] == {'bad_wind': 3}
    with pytest.raises(ValueError, match='east'):
        mission.on_wind('calm', 0, 1)


@pytest.mark.thorough
@pytest.mark.parametrize(('kind', 'unlike'), the_rest_if_thorough(1, [
    ('plume_mox', lambda ohms: 2 * ohms), ('plume', lambda ppm: ppm + 3)]))
def test_a_team_shares_one_anemometer_and_each_sensor_has_its_own_zero(kind, unlike):
    first, second = (seeking(kind, LEAK, grid=HALL, start=(1.5, y), team='t', robot_name=f'r{y}')
                     for y in (1, 3))
    second.anemometer, sensor = None, second.sensor
    second.sensor = lambda *at: unlike(sensor(*at))
    Team([first, second], loss=0.2).run(60)
    for status in (first.status, second.status):
        assert (error(status) < 1.5, 'no wind' in status['summary']) == (True, False)


def test_no_leak_is_ruled_out_by_its_strength():
    with pytest.raises(ValueError, match='a plume may pass over'):
        Mission(source_kind='gas', least_strength=5)


@pytest.mark.parametrize('seed', seeds(2))
def test_a_plain_search_names_a_place_on_a_thin_plume(seed):
    def read(trial, at):
        return (1 + at[0] / 50) * math.exp(-(at[1] - 2.5) ** 2 / 0.18) * trial.rng.lognormal(
            0, 0.3) + trial.rng.normal(0, 0.02)

    trial = Sensing(read, seed, floor(14, 5), confidence=0.9)
    trial.until_in(State.FINISHED)
    assert trial.status['verdict'] == 'found' and abs(trial.best[1] - 2.5) < 0.3
