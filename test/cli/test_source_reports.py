"""Sources in a survey, a log and the bench."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest
from support import published
from support.floors import save_map
from support.logs import Logged, places_in
from support.sources import DRUM, STORE, holds, seeking

from forage_bandit import Grid, Mission

RADIATION = '--set', 'source_kind=radiation'


def answer(forage, *arguments):
    code, _, errors = forage('report', *arguments, '--out', 'answer.json')
    assert code == 0, errors
    return json.loads(Path('answer.json').read_text())


def write_detectors(strength, timed):
    """Nine fixed ones that differ by a tenth in efficiency, with 60 readings each."""
    rng = np.random.default_rng(0)
    detectors = [(x, y, rng.lognormal(0, 0.1)) for x in (0, 4, 8) for y in (0, 4, 8)]
    rows = [(second, x, y, rng.poisson(gain * (5 + strength / (math.dist((x, y), (5.2, 2.9)) ** 2
                                                               + 0.2))))[not timed:]
            for second in range(60) for x, y, gain in detectors]
    np.savetxt('counts.csv', rows, '%g', ',', header='time,' * timed + 'x,y,cps', comments='')


@pytest.mark.parametrize('timed', [True, False])
def test_fixed_detectors_give_the_source_as_a_missions_status(forage, timed):
    write_detectors(200, timed)
    status = answer(forage, 'counts.csv', *RADIATION)
    source, = status['sources']
    assert (holds(source, (5.2, 2.9)), source['radius'] < 1.5) == (True, True)
    assert source['low'] < 200 < source['high']
    assert status.keys() == Mission().status().keys()


def test_fixed_detectors_with_no_source_give_none(forage):
    write_detectors(0, timed=True)
    assert answer(forage, 'counts.csv', *RADIATION)['sources'] == []


def test_a_survey_is_no_all_clear_while_it_shows_a_source_of_the_least_strength(forage):
    write_detectors(200, timed=True)
    status = answer(forage, 'counts.csv', *RADIATION, '--set', 'least_strength=100')
    assert (status['verdict'], len(status['sources'])) == ('found', 1)


@pytest.mark.parametrize('cell', [0.05, 0.1])
def test_no_source_is_ruled_out_through_the_thinnest_wall(forage, tmp_path, cell):
    data = np.pad(np.zeros((round(4 / cell), round(9 / cell))), 1, constant_values=100)
    data[round(1.2 / cell):, round(4 / cell)] = 100
    rng = np.random.default_rng(0)
    rows = np.c_[rng.uniform((0.5, 2), (3.5, 3.5), (200, 2)), rng.poisson(3, 200)]
    np.savetxt('counts.csv', rows, '%g', ',', header='x,y,cps', comments='')
    status = answer(forage, 'counts.csv', '--map', save_map(Grid(data, cell), tmp_path), *RADIATION,
                    '--set', 'least_strength=1e5')
    assert (status['verdict'], status['areas']['unchecked'] > 5) == ('incomplete', True)


@pytest.mark.thorough
@pytest.mark.parametrize('told', ['radiation', ''], ids=['sought', 'asked afterwards'])
def test_a_log_gives_the_sources_and_a_map_of_them(forage, tmp_path, told):
    trial = seeking('drum', DRUM, source_kind=told, max_steps=60)
    log = Logged(trial, tmp_path / 'r.jsonl')
    trial.until(lambda: trial.status['state'] == 'finished')
    status = answer(forage, log.close(), *RADIATION, '--out', 'r.html', '--out', 'r.png')
    source, = status['sources']
    assert holds(source, DRUM)
    assert not told or status['sources'] == trial.status['sources']
    assert status['exposure'] == trial.status['exposure']
    page = Path('r.html').read_text()
    assert places_in(page)['Source 1'][0] == f'({source["x"]:.2f}, {source["y"]:.2f})'
    assert 'data-layer="sources"' in page


@pytest.mark.thorough
@pytest.mark.parametrize('more', [{}, {'threshold': 1e4}])
def test_the_log_of_a_map_gives_the_sources_when_asked_afterwards(forage, tmp_path, more):
    trial = seeking('drum', DRUM, source_kind='', map_relative_accuracy=0.5, max_steps=80, **more)
    log = Logged(trial, tmp_path / 'r.jsonl')
    trial.until(lambda: trial.status['state'] == 'finished')
    status = answer(forage, log.close(), *RADIATION, '--out', 'r.html')
    assert holds(status['sources'][0], DRUM) and status['verdict'] != 'mapped'


@pytest.mark.thorough
def test_the_radius_holds_five_of_six_measured_bluetooth_receivers(forage):
    folder = published('fields/ble_flat_robot')
    anchors = np.genfromtxt(folder / 'anchors.csv', delimiter=',', skip_header=1)
    assert sum(holds(answer(forage, folder / 'calibration_df.csv', '--column', f'rssi_{number:.0f}',
                            '--set', 'source_kind=radio')['sources'][0], place)
               for number, *place in anchors.tolist()) >= 5


def test_a_dense_survey_lists_its_one_source_once(forage):
    rng = np.random.default_rng(0)
    points = np.array([(x, y) for y in np.arange(0, 8, 0.25) for x in np.arange(0, 10, 0.25)])
    east, north = (points - (4.1, 3.3)).T
    means = 5 + 900 * np.exp(0.4 * np.cos(2 * np.arctan2(north, east))) / (east ** 2 + north ** 2
                                                                          + 0.25)
    np.savetxt('counts.csv', np.c_[points, rng.poisson(means)], '%g', ',', header='x,y,cps',
               comments='')
    source, = answer(forage, 'counts.csv', *RADIATION)['sources']
    assert (holds(source, (4.1, 3.3)), source['radius'] < 0.5) == (True, True)


def outdoors(forage, path, kind, latitude, longitude):
    """The status, and whether the radius of its one source holds this place."""
    status = answer(forage, published(path), '--set', f'source_kind={kind}')
    source, = status['sources']
    degrees = math.hypot(source['latitude'] - latitude,
                         (source['longitude'] - longitude) * math.cos(math.radians(latitude)))
    return status, 111_200 * degrees <= source['radius']


@pytest.mark.thorough
@pytest.mark.parametrize(('name', 'kind', 'east', 'north'), [
    ('outside_gamma', 'radiation', 70, 20), ('outside_radio', 'radio', 200, 50),
    ('streets', 'radio', 170, 130)])
def test_the_radius_holds_outdoors_and_a_mere_direction_is_called_so(forage, name, kind, east,
                                                                     north):
    status, held = outdoors(forage, f'inputs/{name}.csv', kind, 47 + north / 111_171,
                            8 + east / 76_056)
    assert (held, status['verdict']) == (True, 'incomplete')
    assert ('only its direction' in status['summary']) == name.startswith('outside')


@pytest.mark.thorough
def test_the_radius_holds_three_of_four_measured_campus_surveys(forage):
    places = {'honors': (40.76440, -111.83699), 'bookstore': (40.76414, -111.84759),
              'ebc': (40.76770, -111.83816), 'garage': (40.76148, -111.84201)}
    statuses, held = zip(*(outdoors(forage, f'fields/powder/{name}.csv', 'radio', *place)
                           for name, place in places.items()), strict=True)
    assert sum(held) >= 3
    assert np.median([each['sources'][0]['radius'] for each in statuses]) < 100


@pytest.mark.thorough
def test_the_bench_scores_the_answer_beside_the_best_spot(forage, tmp_path):
    code, out, _ = forage('bench', '--map', save_map(STORE, tmp_path), '--field', 'drum',
                          '--minutes', 2, '--runs', 2, '--jobs', 1, '--out', 'runs.csv')
    rows = list(csv.DictReader(Path('runs.csv').read_text().splitlines()))
    assert (code, 'minutes wrong' in out) == (0, True)
    assert [(row['policy'], bool(row['radius_held'])) for row in rows] == [
        *[('graphical_block_ucl', True)] * 2, *[('best_spot', False)] * 2]
    assert all(float(row['metres_off']) < 1 for row in rows[:2])
