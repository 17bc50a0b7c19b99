"""The report as a record for a regulator, and the live page's alarm."""

import csv
import re
import time
from pathlib import Path

import numpy as np
import pytest
from support import ROOT
from support.floors import two_rooms
from support.logs import Logged, facts_in, head_of
from support.sensing import Sensing

from forage_bandit import LoggedMission, __version__
from forage_bandit._report.live import serving

NOON = 1_700_049_600  # On 15 November 2023.


def rows_of(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def drive(mission, seconds, co=1.0, rate=4, start=0):
    """To and fro along a line, with a silence from 30 to 50 s. It gives the readings."""
    rng, readings = np.random.default_rng(start), []
    mission.on_map(two_rooms())
    for step in range(start * rate, (start + seconds) * rate):
        now = NOON + step / rate
        x = 1 + abs(step / rate % 12 - 6) / 2
        mission.on_pose(x, 3.0, 0.0, now)
        if not 30 <= step / rate < 50:
            readings.append((step / rate, x, round(rng.normal(10, 1), 4)))
            mission.on_reading(readings[-1][2], now)
            mission.on_reading(co + rng.normal(0, 0.1), now, channel='co')
        mission.step(now)
    return readings


def mission_of(path):
    return LoggedMission(path, site_name='Hall 3', operator='=Night shift', instrument='Probe 7',
                         serial_number='0042', calibration_date='2023-05-01', sensor_unit='lx',
                         sensor_timeout=5, channels={'co': {
                             'sensor_unit': 'ppm', 'serial_number': 'C-9', 'threshold': 30}})


@pytest.mark.thorough
def test_it_names_the_instruments_and_has_the_site_and_the_date_on_each_sheet(browse):
    with mission_of('run.jsonl') as mission:
        drive(mission, 70)
    page = browse('run.jsonl', '--set', 'co.calibration_date=2023-06-01')
    record = page.text('.record')
    assert all(words in record for words in (
        'Operator\t=Night shift', 'Probe 7\t0042\t2023-05-01',
        'co (ppm)\tnot given\tC-9\t2023-06-01 (given afterwards)',
        f'forage_bandit {__version__}; the run was logged by {__version__}'))
    read, estimated = map(float, re.search(r'read ([\d.]+) m².* other ([\d.]+) m² are only est',
                                           page.text('.checked')).groups())
    assert 2 < read < 9 and estimated > 30
    assert re.search(r'12:00:3[01] UTC\t0:00:2\d\tno readings', page.text('.troubles'))
    date = re.search('Began\t(.*)', record)[1]
    sheets = page.sheets()
    assert len(sheets) > 2 and all(sheet.startswith(f'Hall 3 · {date}') for sheet in sheets)
    assert all(f'Estimated {label}' in ' '.join(sheets) for label in ('reading (lx)', 'co (ppm)'))
    page('one(".channel").value = "co"; one(".channel").onchange()')
    assert re.search(r': [01]\.\d+ ppm', page.point(2.5, 3))


def test_each_single_reading_is_exported(forage):
    with mission_of('run.jsonl') as mission:
        taken = drive(mission, 25)
    assert forage('report', 'run.jsonl', '--readings', 'readings.csv')[0] == 0
    rows = rows_of('readings.csv')
    own = [[float(row[name]) for name in ('seconds', 'x', 'value')] for row in rows
           if row['unit'] == 'lx']
    assert len(own) >= len(taken) - 8 and {row['count'] for row in rows} == {'1'}
    assert np.array(own) == pytest.approx(np.array(taken[:len(own)]), abs=1e-3)
    assert sum(row['channel'] == 'co' for row in rows) == pytest.approx(len(own), abs=8)
    assert rows[0]['time_of_day'] == '12:00:00 UTC'


@pytest.mark.thorough
def test_the_means_of_a_fast_sensor_or_an_old_log_are_exported_as_such(forage):
    with mission_of('run.jsonl') as mission:
        drive(mission, 5, rate=100)
    for log in ('run.jsonl', *sorted((ROOT / 'test/storage').glob('log_v*.jsonl'))):
        assert forage('report', log, '--out', 'a.html', '--readings', 'readings.csv')[0] == 0
        counts = [int(row['count']) for row in rows_of('readings.csv')
                  if row['channel'] != 'co' and 'approximate' not in row['note']]
        assert f'{sum(counts):,}' == facts_in(Path('a.html').read_text())['Readings']


@pytest.mark.thorough
def test_readings_that_do_not_count_are_exported_with_the_reason(forage, tmp_path):
    trial = Sensing(lambda t, at: 0.125 if 15 < t.time < 35 else t.noisy(0), threshold=0.5)
    logged = Logged(trial, tmp_path / 'run.jsonl')
    trial.run(50)
    assert forage('report', logged.close(), '--readings', 'readings.csv')[0] == 0
    rows = rows_of('readings.csv')
    assert {row['note'] for row in rows if row['value'] == '0.125'} == {'set aside'}
    assert rows[0]['note'] == ''
    assert forage('report', logged.path, '--out', 'a.csv', '--readings', 'a.csv')[0] == 1


def test_a_survey_gives_the_time_of_day_as_it_was_written(browse):
    rows = [f'2024-05-01T09:{step // 60 + 5 * (step >= 120):02}:{step % 60:02}+02:00,'
            f'{abs(step % 40 - 20) / 2},{step // 20 / 2},{10 + step % 7}' for step in range(180)]
    Path('walk.csv').write_text('\n'.join(['time,x,y,value', *rows]))
    assert '\t09:01:59\t0:05:01\tno readings' in browse('walk.csv').text('.troubles')


def test_a_limit_is_given_with_all_its_digits(forage):
    with LoggedMission('run.jsonl', channels={'co': {'threshold': 101_325}}) as mission:
        drive(mission, 10, co=101_340)
    assert forage('report', 'run.jsonl')[0] == 0
    assert re.search(r'co read 10134\d.* its limit of 101325\.',
                     head_of(Path('run.html').read_text())[0])


def test_a_channel_over_its_limit_heads_the_report_and_the_live_page(forage, chromium, tmp_path):
    def until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline

    with serving([tmp_path / 'run.jsonl'], '127.0.0.1', 0) as (address,):
        with mission_of('run.jsonl') as mission:
            drive(mission, 10)
            page = chromium.open(address)
            until(lambda: page.text('#freshness'))
            assert 'ALARM' not in page.text('#freshness') + page('document.title')
            drive(mission, 10, co=80, start=10)
        until(lambda: page.text('#freshness').startswith('ALARM. run.jsonl: co read 80'))
        assert page('document.title').startswith('⚠ ALARM · ')
        page.open('about:blank')
    assert forage('report', 'run.jsonl')[0] == 0
    assert '; also, co read 80' in head_of(Path('run.html').read_text())[0]
