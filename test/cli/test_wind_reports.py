"""The wind in a survey, a bag, a log and the bench."""

import cmath
import csv
import json
import math
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from support.floors import save_map
from support.logs import Logged
from support.sources import HALL, LEAK, holds, seeking

GAS = '--set', 'source_kind=gas'


@cache
def walk():
    """Rows of time, place, heading, velocity, ppm and wind, as a robot zigzags along the hall."""
    trial, rows = seeking('plume', LEAK, grid=HALL), []
    for turn, x in enumerate([*np.arange(2, 11.6, 0.7), *np.arange(11, 5, -0.7)]):
        trial.robot.go_to((x, 0.5 + 3 * (turn % 2)))
        while trial.robot.moving:
            before, time = complex(*trial.robot.pose.point), 1 + len(rows) / 4
            trial.robot.advance(0.25)
            pose = trial.robot.pose
            rows.append((time, complex(*pose.point), pose.yaw, 4 * (complex(*pose.point) - before),
                         trial.sensor(pose.point, time), trial.anemometer(pose.point, time)))
    return rows


def answer(forage, tmp_path, *arguments):
    code, _, errors = forage('report', *arguments, '--map', save_map(HALL, tmp_path), *GAS,
                             '--out', 'answer.json')
    assert code == 0, errors
    return json.loads(Path('answer.json').read_text())


def found_with_wind(status):
    source, = status['sources']
    near = math.dist((source['x'], source['y']), LEAK[:2]) < 0.75  # With no wind it is 2 m off.
    return near and holds(source, LEAK) and 'wind' not in status['summary']


def components(wind):
    return f'{wind.real:.3f},{wind.imag:.3f}'


def compass(wind):
    """From the west is 270 degrees."""
    return f'{abs(wind):.3f},{(270 - math.degrees(cmath.phase(wind))) % 360:.1f}'


def write_survey(headings, cells):
    Path('walk.csv').write_text(f'time,x,y,ppm,{headings}\n' + ''.join(
        f'{time},{place.real:.3f},{place.imag:.3f},{ppm},{cells(wind) if time % 9 else ","}\n'
        for time, place, _, _, ppm, wind in walk()))
    return Path('walk.csv')


def test_a_surveys_wind_is_the_same_however_it_is_written(forage, tmp_path):
    plain = answer(forage, tmp_path, write_survey('wind_x,wind_y', components))
    survey = write_survey('Wind Speed (m/s),WIND DIRECTION [°]', compass)
    survey.write_text(survey.read_text().replace(',', ';').replace('.', ','))
    assert found_with_wind(plain)
    assert answer(forage, tmp_path, survey)['sources'] == [
        pytest.approx(plain['sources'][0], rel=0.05)]


@pytest.mark.parametrize(('headings', 'cells', 'words'), [
    ('wind_speed,wind_direction', lambda wind: f'0.2,{cmath.phase(wind):.2f}', 'in radians'),
    ('wind_speed (km/h),wind_direction', compass, 'must be in m/s'),
    ('wind_speed,', compass, 'lacks its other half'),
    ('wind_x,wind_y', lambda _: '0.2,calm', "'calm' is not a number")])
def test_a_surveys_wind_that_is_unclear_is_refused_only_for_gas(forage, headings, cells, words):
    code, _, errors = forage('report', write_survey(headings, cells), *GAS)
    assert (code, words in errors) == (1, True)
    assert forage('report', 'walk.csv', '--out', 'plain.json')[0] == 0


@pytest.mark.parametrize(('leak', 'heading', 'windy', 'most'), [
    (-15 + 5j, 0, True, 15), (-50 - 50j, 0.8, True, 200), (70j, -1.57, False, 200)],
    ids=['inside', 'beyond', 'windless'])
def test_with_no_map_the_radius_holds_a_leak_on_or_beyond_the_ground(forage, leak, heading, windy,
                                                                     most):
    rng = np.random.default_rng(0)
    places = np.concatenate([np.arange(-30, 31)[::(-1) ** abs(row)] + 10j * row
                             for row in range(-2, 3)])
    ways = (places - leak) * cmath.exp(-1j * heading)
    ppm = 2e3 / (1 + abs(ways)) ** 1.7 * np.exp(-np.angle(ways) ** 2 / 2 / 0.12 ** 2)
    ppm = ppm * rng.lognormal(0, 0.5, len(ppm)) + rng.normal(2, 0.02, len(ppm))
    winds = 3 * np.exp(1j * rng.normal(heading, 0.15, len(ppm)))
    columns = [np.arange(len(ppm)), places.real, places.imag, ppm] + [winds.real,
                                                                      winds.imag] * windy
    np.savetxt('walk.csv', np.transpose(columns), '%.3f', ',', comments='',
               header='time,x,y,ppm' + ',wind_x,wind_y' * windy)
    assert forage('report', 'walk.csv', *GAS, '--out', 'answer.json')[0] == 0
    source, = json.loads(Path('answer.json').read_text())['sources']
    assert (holds(source, (leak.real, leak.imag)), source['radius'] < most) == (True, True)


def bag(tmp_path, mounted, sign=1, frame='vane'):
    """`mounted` is the yaw of an anemometer that has a frame in TF, or None for the robot's own."""
    bags = pytest.importorskip('support.bags')

    def messages():
        if mounted is not None:
            yield 0, '/tf_static', bags.link(0, 'base_link', frame, 0.0, 0.0, mounted)
        for time, place, yaw, velocity, ppm, wind in walk():
            at = place.real, place.imag, yaw
            yield (time, '/tf', bags.link(time, 'map', 'base_link', *at)) if mounted else (
                time, '/pose', bags.message('geometry_msgs/PoseStamped', bags.header(time, 'map'),
                                            bags.pose(*at)))
            felt = sign * (wind - velocity) * cmath.exp(-1j * (yaw + (mounted or 0)))
            for topic, vector in (('/wind', felt), ('/imu/mag', 1j)):
                yield time, topic, bags.message(
                    'geometry_msgs/Vector3Stamped', bags.header(time, 'vane'),
                    bags.message('geometry_msgs/Vector3', vector.real, vector.imag, 0.0))
            yield time, '/reward', bags.message('std_msgs/Float64', ppm)

    return bags.record(tmp_path / 'bag', messages)


@pytest.mark.parametrize('mounted', [None, 2.0], ids=['pose', 'tf'])
def test_a_bags_wind_is_turned_and_loses_the_robots_motion(forage, tmp_path, mounted):
    assert found_with_wind(answer(forage, tmp_path, bag(tmp_path, mounted)))


def test_a_bags_wind_whose_frame_is_not_in_tf_is_left_out_and_named(forage, tmp_path):
    summary = answer(forage, tmp_path, bag(tmp_path, 2.0, frame='mast'))['summary']
    assert summary.endswith('the wind is left out: the bag does not say where the frame of /wind '
                            'lies')


def test_a_bags_reversed_wind_is_named_and_can_be_mended(forage, tmp_path):
    path = bag(tmp_path, None, sign=-1)
    assert 'add 3.14 to wind_yaw' in answer(forage, tmp_path, path)['summary']
    assert found_with_wind(answer(forage, tmp_path, path, '--set', 'wind_yaw=3.14'))


@pytest.mark.thorough
def test_a_log_holds_the_wind_and_its_report_shows_the_airflow(forage, tmp_path):
    trial = seeking('plume', LEAK, grid=HALL, max_steps=12)
    log = Logged(trial, tmp_path / 'r.jsonl')
    trial.until(lambda: trial.status['state'] == 'finished')
    code, _, errors = forage('report', log.close(), '--out', 'r.html', '--out', 'r.gif')
    assert (code, '"line airflow"' in Path('r.html').read_text()) == (0, True), errors


@pytest.mark.thorough
def test_the_bench_compares_with_surge_and_cast(forage, tmp_path):
    code, out, _ = forage('bench', '--map', save_map(HALL, tmp_path), '--field', 'plume',
                          '--policy', 'surge_and_cast', '--minutes', 2, '--runs', 2, '--jobs', 1,
                          '--out', 'runs.csv')
    assert (code, 'minutes wrong' in out) == (0, True)
    assert all(float(row['metres_off']) < 2.5
               for row in csv.DictReader(Path('runs.csv').read_text().splitlines()))
