"""Reports of maps, of their channels, and of what has changed."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest
from support.floors import two_rooms

from forage_bandit import LoggedMission

POINTS = {'aa:01': (2, 3), '=bb<b>': (17, 8)}


def walk(seed):
    rng = np.random.default_rng(seed)
    for step in range(480):
        yield rng, abs(step % 80 - 39.5) / 2 + rng.normal(0, 0.1), step // 40 + seed % 2 / 3


def scans(path, seed=0, weaker=0.0, degrees=False):
    with Path(path).open('w', newline='') as file:
        writer = csv.writer(file)
        writer.writerow([*(('lon', 'lat') if degrees else 'xy'), 'MAC', 'RSSI (dBm)'])
        for rng, x, y in walk(seed):
            for number, (address, place) in enumerate(POINTS.items()):
                level = -40 - 25 * math.log10(1 + math.dist((x, y), place)) - weaker * number
                at = (8 + x / 76_000, 47 + y / 111_200) if degrees else (x, y)
                writer.writerow([*at, address, round(rng.normal(level, 2))])
    return path


def status_of(forage, *arguments):
    assert forage('report', *arguments, '--out', 'status.json')[0] == 0
    return json.loads(Path('status.json').read_text())


@pytest.mark.thorough
def test_a_survey_by_address_has_a_map_of_each_and_of_the_strongest(forage):
    status = status_of(forage, scans('a.csv'), '--by', 'mac', '--out', 'patches.csv', '--out',
                       'a.html', '--set', 'map_accuracy=4', '--set', 'minimize=true', '--set',
                       'threshold=-62')
    assert status['verdict'] == 'mapped' and 0.05 < status['maps'][0]['beyond'] < 0.4
    rows = list(csv.DictReader(Path('patches.csv').read_text().splitlines()))
    for address, place in POINTS.items():
        row = min(rows, key=lambda row: math.dist((float(row['x']), float(row['y'])), place))
        assert row['strongest'] == f'scan/{address}'
        assert float(row[f'value_scan/{address}']) == pytest.approx(float(row['value']), abs=2)
        assert float(row['value']) > -50
    page = Path('a.html').read_text()
    assert (page.count('data-layer="uncertainty"'), page.count('"line contour limit"')) == (3, 1)
    assert '<b>' not in page.partition('data-layer="strongest"')[2].partition('</figure>')[0]
    assert 'is below -62</td>' in page


def test_geojson_has_every_channel(forage):
    assert forage('report', scans('a.csv', degrees=True), '--by=MAC', '--out=a.geojson')[0] == 0
    properties = json.loads(Path('a.geojson').read_text())['features'][0]['properties']
    assert {'value', 'value_scan/aa:01', 'std_scan/=bb<b>', 'strongest'} <= properties.keys()


@pytest.mark.parametrize('degrees', [False, True], ids=['metres', 'degrees'])
def test_since_lists_what_has_changed_and_nothing_else(forage, degrees):
    old = '--by=MAC', '--since', scans('old.csv', 1, degrees=degrees)
    status = status_of(forage, scans('same.csv', 2, degrees=degrees), *old)
    assert status['changes'] == [] and 'differ by no more than their errors' in status['summary']
    status = status_of(forage, scans('new.csv', 2, 15, degrees), *old, '--out=new.html')
    assert {each['channel'] for each in status['changes']} == {'', 'scan/=bb<b>'}
    assert all(-20 < each['value'] - each['before'] < -5 for each in status['changes'])
    assert 'Change 1' in Path('new.html').read_text()


@pytest.mark.parametrize(('old', 'words'), [
    ('lon,lat,v\n8,47,1\n8.0001,47,2', 'in degrees'), ('x,y,v\n900,1,1\n901,1,2', 'no floor in'),
    ('x,y,v (lux)\n1,1,1\n2,1,2', 'differ in their unit')])
def test_since_refuses_what_cannot_be_compared(forage, old, words):
    Path('old.csv').write_text(old)
    Path('new.csv').write_text('x,y,v (ppm)\n1,1,1\n2,1,2')
    code, _, errors = forage('report', 'new.csv', '--since', 'old.csv')
    assert code == 1 and words in errors


def drive(log, lamp, **parameters):
    rng = np.random.default_rng(round(lamp))
    at = np.array([1.5, 1.5])
    with LoggedMission(log, map_accuracy=30, channels=['co2'], **parameters) as mission:
        mission.on_map(two_rooms())
        for time in np.arange(0, 150, 0.5).tolist():
            mission.on_pose(*at, 0, time)
            mission.on_reading(rng.normal(100 + lamp / (1 + math.dist(at, (8, 3)) ** 2), 5), time)
            mission.on_reading(rng.normal(500, 10), time, 'co2')
            if goal := mission.step(time):
                at += (goal[:2] - at) * min(1, 0.25 / max(math.dist(goal[:2], at), 1e-9))
        return mission.status(), mission.estimates('co2')


@pytest.mark.thorough
def test_a_mission_without_ros_writes_a_log_for_a_report(forage):
    drive('old.jsonl', 0)
    status, co2 = drive('new.jsonl', 200)
    reported = status_of(forage, 'new.jsonl', '--since', 'old.jsonl', '--out=a.csv', '--out=a.png')
    assert reported['verdict'] == status['verdict'] == 'mapped'
    table = np.genfromtxt('a.csv', delimiter=',', names=True)
    assert table['value_co2'] == pytest.approx(co2[:, 2], abs=1)
    change, = reported['changes']
    assert math.dist((change['x'], change['y']), (8, 3)) < 1.5 and change['channel'] == ''


def test_it_goes_on_from_its_state_file_and_refuses_a_bad_parameter_before_it_writes(forage):
    with pytest.raises(ValueError, match='map_acuracy'):
        LoggedMission('run.jsonl', map_acuracy=1)
    assert not Path('run.jsonl').exists()
    first, _ = drive('run.jsonl', 100, state_file='run.npz', max_steps=20)
    second, _ = drive('run.jsonl', 100, state_file='run.npz', max_steps=40)
    assert (first['steps'], second['steps']) == (20, 40)
    assert status_of(forage, 'run.jsonl')['steps'] == 40


@pytest.mark.thorough
def test_bench_compares_a_map_with_a_lawnmowers(forage):
    code, table, _ = forage('bench', '--field=wifi', '--runs=2', '--minutes=1', '--out=runs.csv')
    assert code == 0 and 'error of the map' in table
    rows = list(csv.DictReader(Path('runs.csv').read_text().splitlines()))
    assert [row['policy'] for row in rows] == ['graphical_block_ucl'] * 2 + ['lawnmower'] * 2
    assert all(0 < float(row['error']) < 20 for row in rows)
