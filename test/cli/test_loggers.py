"""Surveys with bad rows, with things that must not be mixed, and as known loggers save them."""

import datetime
import fcntl
import json
import math
import operator
import os
import pty
import struct
import subprocess
import sys
import termios
from functools import reduce
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import published

from forage_bandit._storage.wild_fixes import wild_fixes

LIMIT = '--set', 'threshold=50'
EAST, NORTH = 76_056, 111_171  # Metres a degree at 47 N.


def walk(east=0.0, start=0, peak=0.0):
    """Rows of time, x, y and reading on lanes over 20 x 6 m, with a peak at (14, 3)."""
    rng = np.random.default_rng(start)
    places = [(abs(step % 80 - 39.5) / 2, step // 40) for step in range(280)]
    return [(start + step, east + x, y,
             round(rng.normal(10 + peak * math.exp(-math.dist((x, y), (14, 3)) ** 2 / 8), 1), 1))
            for step, (x, y) in enumerate(places)]


def save(rows, heading='time,x,y,dose', line='{},{},{},{}'.format, **spoilt):
    """`_7` gives the seventh line of the file another text."""
    lines = [heading, *(line(*row) for row in rows)]
    for number, text in spoilt.items():
        lines[int(number[1:]) - 1] = text
    Path('walk.csv').write_bytes('\n'.join(lines).encode(errors='surrogateescape'))
    return 'walk.csv'


def on_earth(time, x, y, value):
    return f'{time},{47 + y / NORTH:.7f},{8 + x / EAST:.7f},{value}'


def answer(forage, *arguments):
    code, said, errors = forage('report', *arguments, '--out', 'a.json')
    assert code == 0, errors
    return json.loads(Path('a.json').read_text()) | {'said': said}


def refusal(forage, *arguments):
    code, _, errors = forage('report', *arguments)
    assert code == 1
    return errors


def in_metres(place):
    return (place['longitude'] - 8) * EAST, (place['latitude'] - 47) * NORTH


@pytest.mark.thorough
def test_what_was_understood_is_printed_and_on_the_page(forage):
    name = save(walk(), 'time,x (cm),y (cm),CO (ppm)', lambda time, x, y, value: (
        f'{1_700_000_000 + time},{100 * x},{100 * y},{value}'), _9='1700000007,,,3')
    said = ('Read 279 of 280 rows: CO (ppm), at x and y (cm), over 19.5 x 6 m, for 0:04:39 from '
            '2023-11-14 22:13:20 UTC (time).')
    assert forage('report', name)[1].splitlines()[0] == said
    assert said in Path('walk.html').read_text()


@pytest.mark.thorough
@pytest.mark.parametrize(('value', 'verdict'), [(20, 'clear'), (500, 'incomplete')])
@pytest.mark.parametrize('line', [
    '100,9.\udcff5,2,{}', '100,9.252,{}.5', '100,9,25,2,{}', '100,9.25",2,{}', '100,9.25,2,{}#',
    '100,629000.25,2,{}', '100,9.25,32,{}', '100,9.25,2\0,{}', '\udcfe100,9e99,2,{}'])
def test_a_bad_row_is_named_and_counts_only_if_it_is_high(forage, line, value, verdict):
    status = answer(forage, save(walk(), _102=line.format(value)), *LIMIT)
    assert 'left out, on line 102' in status['summary']
    assert (status['verdict'], status['readings'], status['patches'] < 250) == (verdict, 279, True)


@pytest.mark.parametrize('line', ['100,9.25,2,ERR', '100,"9.25,2,10', '@@@ boot', '100,9'])
def test_a_row_with_no_reading_in_it_spoils_no_other(forage, line):
    status = answer(forage, save(walk(), _102=line), *LIMIT)
    assert (status['verdict'], status['readings']) == ('clear', 279)
    assert 'on line 102' in status['summary']


@pytest.mark.parametrize('line', ['{1},{2},{3}'.format, on_earth], ids=['untimed', 'degrees'])
@pytest.mark.parametrize('row', [0, 100, 279])
def test_a_wrong_digit_places_nothing_far_away(forage, line, row):
    rows = walk(peak=30)
    rows[row] = rows[row][0], 4000.0, rows[row][2], 45
    status = answer(forage, save(rows, 'time,lat,lon,v' if line is on_earth else 'x,y,v', line))
    assert f'out of reach of the others, and is left out, on line {row + 2}' in status['summary']
    assert math.dist((status['best']['x'], status['best']['y']), (14, 3)) < 2


@pytest.mark.parametrize(('spoil', 'words'), [
    (lambda time, x, y, value: f'{time},{x}?,{y},{value}', 'garbled on lines 2, 5'),
    (lambda time, x, y, value: f'{time},{x + 9000},{y},{value}', 'out of reach of the others')])
def test_over_a_fifth_of_bad_rows_is_a_bad_file(forage, spoil, words):
    errors = refusal(forage, save(walk(), line=lambda *row: (
        '{},{},{},{}'.format(*row) if row[0] % 3 else spoil(*row))))
    assert 'of its 280 rows are bad, which is over a fifth' in errors and words in errors


@given(st.lists(st.tuples(st.floats(0, 35), st.floats(-1, 1), st.integers(1, 30)), min_size=2,
                max_size=12), st.sampled_from([0.1, 1, 5]), st.integers(0, 9))
def test_no_fix_of_a_drive_with_stops_and_turns_is_wild(legs, period, seed):
    speeds, turns, counts = zip(*legs, strict=True)
    way = (period * np.repeat(speeds, counts) * np.exp(1j * np.repeat(turns, counts).cumsum() / 4)
           ).cumsum()
    points = np.c_[way.real, way.imag] + np.random.default_rng(seed).normal(0, 0.3, (len(way), 2))
    assert not wild_fixes(points, period * np.arange(len(way)), mapped=False).any()


@pytest.mark.parametrize('places', [
    [(100 * (step % 2), 0) for step in range(99)],
    [((0, 2, 4, 6, 8, 100)[step % 6], 0) for step in range(99)],
    [(step % 50, step // 50 * 20) for step in range(400)],
    np.random.default_rng(0).uniform(0, (900, 20), (400, 2))],
    ids=['turns', 'one far off', 'lanes', 'scattered'])
def test_no_place_of_a_table_that_is_no_walk_is_wild(places):
    for times in (None, np.arange(len(places)) / 10):
        assert not wild_fixes(np.array(places, float), times, mapped=False).any()


@pytest.mark.parametrize(('east', 'pause'), [(150, 0), (12_000, 900)])
@pytest.mark.parametrize('line', ['{},{},{},{}'.format, on_earth], ids=['metres', 'degrees'])
def test_two_fields_are_two_areas(forage, line, east, pause):
    def both(peak, *more):
        return answer(forage, save(walk() + walk(east, 280 + pause, peak), heading, line), *more)

    heading = 'time,lat,lon,v' if line is on_earth else 'time,x,y,v'
    status = both(0, *LIMIT, '--out', 'a.csv')
    assert (status['verdict'], status['readings'], status['cleared']) == ('clear', 560, 1)
    assert status['areas']['clear'] < 600 and not status['areas']['unchecked']
    assert len(Path('a.csv').read_text().splitlines()) == status['patches'] + 1
    spot, = both(90, *LIMIT, '--out', 'a.html', '--readings', 'r.csv')['hotspots']
    best = both(90)['best']
    for place in (spot, best):
        assert math.dist(in_metres(place) if line is on_earth else (place['x'], place['y']),
                         (east + 14, 3)) < 2
    assert 'checked> v, area 2 ' in Path('a.html').read_text()
    assert Path('a.html').read_text().count('single reading of v in this area was') == 2
    assert (np.diff(np.loadtxt('r.csv', delimiter=',', skiprows=1, usecols=0)) > 0).all()


def test_a_best_spot_is_not_found_if_another_area_has_its_like(forage):
    lower, status = (answer(forage, save(walk(peak=30) + walk(5000, 999, peak)), '--set',
                            'confidence=0.6') for peak in (9, 30))
    assert lower['verdict'] == 'found'
    assert (status['verdict'], 'may change the answer' in status['summary']) == ('incomplete', True)


@pytest.mark.parametrize(('heading', 'low', 'high'), [
    ('dose,Unit', '{},µSv/h', '{},mSv/h'), ('dose,was', '{},USV/H', '{},MSV/H'),
    ('dose (uSv/h)', '{}', '{} mSv/h'), ('dose,dose units,t,t units', '{},ppb,9,C', '{},ppm,9,C')])
def test_each_rows_unit_is_converted(forage, heading, low, high):
    name = save(walk(peak=90), f'time,x,y,{heading}', lambda *row: '{},{},{},'.format(*row) + (
        low.format(row[3]) if row[3] < 40 else high.format(round(row[3] / 1000, 5))))
    status = answer(forage, name, *LIMIT)
    assert status['hotspots'] == [pytest.approx(each) for each in
                                  answer(forage, save(walk(peak=90)), *LIMIT)['hotspots']]
    assert (status['verdict'], 'converted' in status['said']) == ('found', True)


def test_units_of_different_things_are_refused_or_chosen(forage):
    name = save(walk(), 'time,x,y,dose,unit',
                lambda *row: '{},{},{},{},'.format(*row) + ('cpm' if row[0] % 7 else 'uSv/h'))
    assert 'in uSv/h, cpm, which cannot all be converted' in refusal(forage, name)
    assert answer(forage, name, '--where', 'unit=CPM')['readings'] == 240


def test_the_unit_of_another_column_converts_nothing(forage):
    name = save(walk(peak=90), 'time,x,y,CO (ppm),NO2,unit', '{},{},{},{},7,ppb'.format)
    assert answer(forage, name, *LIMIT, '--column', 'CO')['verdict'] == 'found'


def test_the_headings_unit_is_converted_to_the_one_that_is_asked_for(forage):
    name = save(walk(peak=90), 'time,x,y,dose (mSv/h)', lambda *row: '{},{},{},{}e-3'.format(*row))
    assert answer(forage, name, *LIMIT, '--set', 'sensor_unit=uSv/h')['verdict'] == 'found'
    assert 'cannot all be converted to cpm' in refusal(forage, name, '--set', 'sensor_unit=cpm')


@pytest.mark.parametrize(('heading', 'line', 'words'), [
    ('dose', '100,9.25,2,1.2 mSv/h', 'most have no unit'),
    ('CH4 (ppm)', '100,9.25,2,2.5 %', 'cannot all be converted'),
    ('dose (uSv/h)', 'time,x,y,dose (mSv/h)', 'line 102 is another header')])
def test_a_change_of_unit_that_cannot_be_followed_is_refused(forage, heading, line, words):
    assert words in refusal(forage, save(walk(), f'time,x,y,{heading}', _102=line), *LIMIT)


@pytest.mark.parametrize('lines', [
    {'_102': '9.25,2,OVER LIMIT'}, {'_102': '9.25,2,500 (alarm 2)'}, {'_281': '0,0,500'},
    {f'_{line}': ',,500' for line in range(275, 282)},
    {'_101': '9.75,2,10,"', '_102': '9.25,2,500,"'}], ids=str)
def test_no_high_reading_is_lost(forage, lines):
    in_degrees = '_281' in lines
    name = save(walk(), 'lat,lon,v' if in_degrees else 'x,y,v,note', lambda *row: (
        on_earth(*row) if in_degrees else '{},{},{},{},'.format(*row)).partition(',')[2], **lines)
    status = answer(forage, name, *LIMIT)
    assert (status['verdict'] != 'clear', len(status['exceedances']) > 0) == (True, True)


def test_a_high_reading_of_an_address_that_is_weaker_on_the_whole_is_not_lost(forage):
    rows = [row for time, x, y, value in walk() for row in (
        (time, x, y, value + 30, 'a'), (time, x, y, 55 if time == 100 else value - 9, 'b'))]
    status = answer(forage, save(rows, 'time,x,y,v,id', '{},{},{},{},{}'.format), *LIMIT, '--by=id')
    assert [each['value'] for each in status['exceedances']] == [55]


def test_an_area_of_empty_readings_is_unchecked(forage):
    empty = [(*row[:3], '') for row in walk(100, 500)[:5]]
    status = answer(forage, save(walk() + empty), *LIMIT)
    assert (status['verdict'], status['areas']['unchecked'] > 0) == ('incomplete', True)


def test_a_row_of_units_beneath_the_header(forage):
    name = save(walk(), 'time,x,y,CO\ns,ft,ft,ppm')
    assert 'CO (ppm), at x and y (ft), over 5.94 x' in answer(forage, name)['said']


@pytest.mark.parametrize(('heading', 'names'), [
    ('sensor_id', ('1', '2')), ('Stoff', ('CO', 'O2')),
    ('from', ('02:00:00:00:00:0a', '02:00:00:00:00:0b'))])
def test_rows_of_different_things_are_not_pooled_unasked(forage, heading, names):
    rows = [(*row, name) for pair in zip(walk(), walk(peak=90), strict=True)
            for row, name in zip(pair, names, strict=True)]
    name = save(rows, f'time,x,y,value,{heading}', '{},{},{},{},{}'.format)
    assert f'{names[0]} (280 rows), {names[1]} (280 rows)' in refusal(forage, name)
    assert [answer(forage, name, *LIMIT, '--where', f'{heading}={each}')['verdict']
            for each in names] == ['clear', 'found']
    assert answer(forage, name, '--where', f'{heading}=*')['readings'] == 560
    assert 'no row has the' in refusal(forage, name, '--where', f'{heading}=none')


@pytest.mark.parametrize('spoilt', ['99,10,2,500,', '99,10,2,5O0,CO', '99,10,2,5#0,CO',
                                    '99,10,2,5OO,CO'])
def test_a_high_reading_with_a_slip_of_the_pen_prevents_an_all_clear(forage, spoilt):
    name = save(walk(), 'time,x,y,value,gas', '{},{},{},{},CO'.format, _101=spoilt)
    status = answer(forage, name, *LIMIT, '--where', 'gas=CO')
    assert (status['verdict'], status['exceedances'][0]['value']) == ('incomplete', 500)
    assert 'on line 101' in status['summary']


def test_many_rows_with_no_name_are_left_out_and_counted(forage):
    rows = [(*row, name) for row in walk() for name in ('office', '')]
    name = save(rows, 'time,x,y,value,ssid', '{},{},{},{},{}'.format)
    status = answer(forage, name, '--where', 'ssid=office')
    assert (status['readings'], 'ssid is empty in 280 rows' in status['summary']) == (280, True)


def test_fixed_detectors_and_notes_need_no_choice(forage):
    rows = [(step, 5 * (step % 4), 0, 10 + step % 7, f'd{step % 4}', 'low' if step % 9 else 'ok')
            for step in range(80)]
    name = save(rows, 'time,x,y,v,name,battery', '{},{},{},{},{},{}'.format)
    assert answer(forage, name)['readings'] == 80


def test_a_limit_is_for_several_columns_only_if_they_are_named(forage):
    name = save(walk(), 'time,x,y,CO 1,CO 2,Battery', '{},{},{},{},9,95'.format)
    assert 'it has CO 1, CO 2, Battery' in refusal(forage, name, *LIMIT)
    assert 'Read likewise: CO 2.' in forage('report', name, *LIMIT, '--column', 'co*')[1]


def minutes(degrees, digits):
    return f'{int(degrees):0{digits}}{degrees % 1 * 60:07.4f}'


@pytest.mark.parametrize(('heading', 'form', 'more', 'south'), [
    ('a,b,c,d,v', '{},S,{},E,{}', '--xy 1 3 --column 5', -1), ('lat,lon,v', '{},{},{}', '', 1),
    ('y,x,v', '{}N,{}E,{}', '', 1)])
def test_degrees_and_minutes(forage, heading, form, more, south):
    name = save(walk(peak=30), heading, lambda _, x, y, value: form.format(
        minutes(47 + y / NORTH, 2), minutes(8 + x / EAST, 3), value))
    best = answer(forage, name, *more.split())['best']
    assert math.dist(in_metres(best | {'latitude': south * best['latitude']}), (14, 3)) < 2


def test_a_bgeigie_log_needs_no_options(forage):
    def sentence(time, x, y, value):
        text = (f'CZRA1,0159,2024-04-21T05:{time // 12:02}:{time % 12 * 5:02}Z,{value:.0f},3,9,A,'
                f'{minutes(47 + y / NORTH, 2)},N,{minutes(8 + x / EAST, 3)},E,384.69,'
                f'{"V" if time < 2 else "A"},5,193')
        return f'${text}*{reduce(operator.xor, text.encode()):02x}'

    rows = walk()
    wrong = sentence(*rows[100]).replace(',9,A', ',8,A')
    status = answer(forage, save(rows, '# NEW LOG', sentence, _102=wrong), '--out', 'a.html')
    assert status['said'].startswith('Read 277 of 280 rows: count rate (cpm)')
    assert 'garbled, and is left out, on line 102' in status['summary']
    assert '<th>Averaging time</th><td>60 s' in Path('a.html').read_text()


def test_a_wigle_log_needs_no_options(forage):
    senders = ('02:00:00:00:00:01', 'WIFI'), ('02:00:00:00:00:02', 'WIFI'), ('425_228', 'GSM')
    name = save([(*row, *sender) for row in walk() for sender in senders],
                'WigleWifi-1.4,appRelease=2.26\nMAC,SSID,AuthMode,FirstSeen,Channel,RSSI,'
                'CurrentLatitude,CurrentLongitude,AltitudeMeters,AccuracyMeters,Type',
                lambda time, x, y, value, mac, kind: (
                    f'{mac},n{mac[-1]},,{"1970" if time == 9 else "2017"}-11-01 11:{time // 60:02}:'
                    f'{time % 60:02},6,{value - 80:.0f},{47 + y / NORTH},{8 + x / EAST},7,4,'
                    + kind))
    status = answer(forage, name)
    assert list(status['channels']) == ['scan/02:00:00:00:00:01', 'scan/02:00:00:00:00:02']
    assert 'for 0:04:40 from 2017-11-01 11:00:00' in status['said']
    assert answer(forage, name, '--where', 'mac=02*')['readings'] == 560


def test_a_workbook(forage):
    book = openpyxl.Workbook()
    book.active.append(['Notes on the walk'])
    sheet = book.create_sheet('May')
    for row in [['A walk'], [], ['Date', 'Time', 'x', 'y', 'dose'], *(
            [datetime.date(2024, 5, 1), datetime.time(9, *divmod(time, 60)), *rest]
            for time, *rest in walk(peak=90))]:
        sheet.append(row)
    book.save('walk.xlsx')
    status = answer(forage, 'walk.xlsx', *LIMIT)
    assert status['hotspots'] == answer(forage, save(walk(peak=90)), *LIMIT)['hotspots']
    assert 'for 0:04:39 from 2024-05-01 09:00:00' in status['said']
    book.copy_worksheet(sheet).title = 'June'
    sheet['C3'] = 'east'
    book.save('walk.xlsx')
    assert 'with --sheet; it has May, June' in refusal(forage, 'walk.xlsx')
    assert answer(forage, 'walk.xlsx', '--sheet', 'june')['readings'] == 280


@pytest.mark.parametrize(('name', 'content', 'words'), [
    ('a.json', b'[\n {"x": 1, "y": 2}]', 'this is JSON; export'),
    ('a.gpx', b'<?xml version="1.0"?>\n<gpx version="1.1">', 'this is a GPX track; export'),
    ('a.csv', b'x,y,value\n\n', 'a header and no rows'), ('a.txt', b'x y v', 'a header and no'),
    ('a.csv', b'time,x,y\n9:00,1,2', 'no column of readings'),
    ('a.xls', bytes.fromhex('d0cf11e0a1b11ae1'), 'a workbook of another kind'),
    ('a.xlsx', b'x,y,value\n1,2,3', 'cannot be read as a workbook'),
    ('a.csv', 'x,y,µ\n1,2,3'.encode('latin-1'), 'not UTF-8')])
def test_a_file_that_is_no_survey_is_told_what_it_is(forage, name, content, words):
    Path(name).write_bytes(content)
    assert words in refusal(forage, name)


@pytest.mark.thorough
@pytest.mark.parametrize(('command', 'source', 'words'), [
    ('geiger_logger.LOG', (120, 24), ''), ('geiger_logger.LOG --xy 10 8 --column 5', (120, 24), ''),
    ('gps_jump.csv', (42, 17), 'lines 102, 103, 104'), ('one_bad_line.csv', (42, 17), 'line 51'),
    ('walk.xlsx', (42, 17), ''),
    ('many_addresses.csv --where MAC=02:00:00:00:00:01 --set source_kind=radio', (80, 40), '')])
def test_each_published_log_gives_its_source(forage, command, source, words):
    name, *more = command.split()
    status = answer(forage, published(f'inputs/{name}'), '--set', 'source_kind=radiation', *more)
    found, = status['sources']
    assert math.dist(in_metres(found), source) < found['radius'] < 15
    assert words in status['summary']


def test_a_prior_is_read_with_none_of_the_libraries(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(walk(), line='2024-05-01 09:00:00,{1},{2},{3}'.format)
    loaded = subprocess.check_output([sys.executable, '-c', (
        'import sys; from forage_bandit._storage.survey.reader import read_survey;'
        'read_survey("walk.csv"); print(*sys.modules)')], text=True).split()
    assert 'numpy' in loaded
    assert not {'dateutil', 'openpyxl', 'pynmea2', 'pyproj', 'tqdm'} & set(loaded)


def test_a_slow_report_shows_its_step_on_a_terminal(tmp_path):
    """It waits at a pipe that nobody writes to."""
    os.mkfifo(tmp_path / 'walk.csv')
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack('4H', 24, 80, 0, 0))
    shown = b''
    with subprocess.Popen([sys.executable, '-m', 'forage_bandit', 'report', tmp_path / 'walk.csv'],
                          stderr=theirs, stdin=subprocess.DEVNULL) as report:
        os.close(theirs)
        try:
            while b'steps done' not in shown:
                shown += os.read(ours, 999)
        finally:
            report.kill()
    assert b'reading |' in shown
