"""Surveys as hand-held meters, drones and spreadsheets export them."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.floors import floor, save_map

from forage_bandit._maps.earth import Projection

SURVEYS = Path(__file__).with_name('surveys')
DEGREES = np.loadtxt(SURVEYS / 'degrees.csv', delimiter=',', skiprows=1).tolist()


def answer(forage, *arguments):
    code, _, errors = forage('report', *arguments, '--out', 'a.json')
    assert code == 0, errors
    return json.loads(Path('a.json').read_text())


@pytest.mark.parametrize('arguments', [
    'centimetres.csv', 'tab_header.txt', 'nested_quotes.csv --xy East North --column level',
    'no_header.csv --xy 3 4 --column 5', 'centimetres.csv --xy 1 2 --column 3'])
def test_each_small_table_has_its_peak_at_3_1(forage, arguments):
    name, *more = arguments.split()
    best = answer(forage, SURVEYS / name, *more)['best']
    assert (best['x'], best['y']) == pytest.approx((3, 1))


def test_a_refusal_lists_the_headings(forage):
    assert 'its headings are when, East, North, level' in forage(
        'report', SURVEYS / 'nested_quotes.csv')[2]
    assert 'it has no headings' in forage('report', SURVEYS / 'no_header.csv')[2]


def sexagesimal(degrees, sides):
    minutes, seconds = divmod(abs(degrees) * 3600, 60)
    return f'{minutes // 60:.0f}°{minutes % 60:.0f}\'{seconds:.4f}"{sides[degrees < 0]}'


@pytest.mark.parametrize(('heading', 'row', 'more'), [
    ('latitude,longitude,dose', '{},{},{}'.format, ''),
    ('latitude,longitude,dose', '{},{},{}'.format, '--xy latitude longitude'),
    ('Lon (°);GPS_Lat;Altitude;dose', lambda *row: '{1};{0};90;{2}'.format(*row).replace('.', ','),
     ''),
    ('X,Y,dose', '{1},{0},{2}'.format, '--degrees'),
    ('lat\tlng\tdose\n0\t0\t0.1', lambda north, east, dose:
     f'{sexagesimal(north, "NS")}\t{sexagesimal(east, "EW")}\t{dose}', '')])
def test_degrees_however_they_are_written(forage, heading, row, more):
    Path('walk.csv').write_text('\n'.join([heading, *(row(*each) for each in DEGREES)]))
    status = answer(forage, 'walk.csv', *more.split())
    assert (status['best']['latitude'], status['best']['longitude']) == pytest.approx(
        (45.000090, 7.000381), abs=2e-6)
    assert status['best']['low'] < 2.1 < status['best']['high']
    assert status['distance'] > 1000


def test_degrees_are_never_read_as_metres_in_silence(forage, tmp_path):
    np.savetxt('walk.csv', DEGREES, '%.7f', ',', header='y,x,dose')
    assert 'look like degrees; add --degrees' in forage('report', 'walk.csv')[2]
    assert 'leave the map out' in forage('report', 'walk.csv', '--degrees', '--map',
                                         save_map(floor(9, 5), tmp_path))[2]
    assert 'GeoJSON needs places in latitude' in forage('report', SURVEYS / 'centimetres.csv',
                                                        '--out', 'a.geojson')[2]


def test_a_drones_survey_gets_patches_that_suit_it_and_a_layer_for_gis(forage):
    """Its readings are some 19 m apart, and the site lies across the date line."""
    rng, top = np.random.default_rng(0), (180.001, -16.997)
    places = [(179.998 + east * 1.8e-4, -17 + north * 1.7e-4) for north in range(25)
              for east in range(25)[::1 - 2 * (north % 2)]]
    np.savetxt('drone.csv', [((east + 180) % 360 - 180, north, rng.normal(
        0.1 + 3 * math.exp(-(math.dist((east, north), top) / 4e-4) ** 2), 0.02))
        for east, north in places], '%.6f', ',', header='longitude,latitude,dose (uSv/h)')
    status = answer(forage, 'drone.csv', '--set', 'threshold=1', '--out', 'a.geojson')
    spot, = status['hotspots']
    assert math.dist((spot['longitude'] % 360, spot['latitude']), top) < 2e-4
    assert 'of 30 m radius' in status['summary'] and status['cleared'] > 0.9
    layer = json.loads(Path('a.geojson').read_text())
    points = [each for each in layer['features'] if each['properties']['kind'] == 'hotspots']
    assert [each['geometry']['coordinates'] for each in points] == [
        [spot['longitude'], spot['latitude']]]
    rings = np.array([each['geometry']['coordinates'][0] for each in layer['features']
                      if each['properties']['kind'] == 'patch'])
    assert (len(rings), layer['sensor_unit']) == (status['patches'], 'uSv/h')
    assert np.ptp(rings, axis=1).max() < 2e-4


@given(st.floats(-180, 180), st.floats(-60, 60), st.floats(-3500, 3500), st.floats(-3500, 3500))
def test_the_projection_is_undone_exactly_and_keeps_lengths(longitude, latitude, x, y):
    def in_space(longitude, latitude):
        east, north = np.radians([longitude, latitude])
        radius = 6_378_137 / math.sqrt(1 - 0.00669438 * math.sin(north) ** 2)
        return radius * np.array([math.cos(north) * math.cos(east),
                                  math.cos(north) * math.sin(east),
                                  (1 - 0.00669438) * math.sin(north)])

    earth = Projection(longitude, latitude)
    assert earth.to_metres(*earth.to_degrees(x, y)) == pytest.approx((x, y), abs=1e-6)
    assert math.dist(in_space(*earth.to_degrees(x, y)), in_space(longitude, latitude)
                     ) == pytest.approx(math.hypot(x, y), rel=1e-3, abs=1e-6)


def write_walk(heading, time, **spoilt):
    lines = [f'{time(step)},{step % 10},{step // 10},{1 + step % 7 / 10}' for step in range(30)]
    for step, line in spoilt.items():
        lines[int(step[1:])] = line
    Path('walk.csv').write_text('\n'.join([f'{heading},x,y,CO (ppm)', *lines]))


@pytest.mark.thorough
@pytest.mark.parametrize(('heading', 'time', 'date'), [
    ('time', lambda step: 1_700_000_000 + 2 * step, '2023-11-14 22:13:20 UTC'),
    ('timestamp', lambda step: 1_700_000_000_000 + 2000 * step, '2023-11-14 22:13:20 UTC'),
    ('time', lambda step: 45_355.5 + 2 * step / 86_400, '2024-03-04 12:00:00 UTC'),
    ('time (ms)', lambda step: 2000 * step, 'not recorded'),
    ('Time', lambda step: f'2024-03-04T10:00:{2 * step:02}Z', '2024-03-04T10:00:00Z'),
    ('date,time', lambda step: f'03/04/2024,11:59:{40 + 2 * step} PM' if step < 10
     else f'04/04/2024,12:00:{2 * step - 20:02} AM', '03/04/2024 11:59:40 PM'),
    ('t', lambda step: 100 - 2 * step, 'not recorded')])
def test_the_unit_comes_from_the_heading_and_the_date_from_the_times(forage, heading, time, date):
    write_walk(heading, time)
    assert answer(forage, 'walk.csv', '--out', 'a.html')['duration'] == pytest.approx(58)
    assert re.search(rf'class="date">[^<]*, CO \(ppm\) · <time>(date )?{date}<',
                     Path('a.html').read_text())


@pytest.mark.parametrize(('line', 'words', 'readings'), [
    ('oops,5,0,1', 'time is missing or out of order', 30), ('0,5,0,1', 'time is missing', 30),
    ('#REF!,5,0,1', 'time is missing', 30), ('10,5,0,#DIV/0!', 'reading is a spreadsheet', 29),
    ('10,5,0,#N/A', 'reading is a spreadsheet', 29),
    ('10,#VALUE!,0,1', 'position is missing', 29)])
def test_one_bad_cell_is_named_and_spoils_no_other(forage, line, words, readings):
    write_walk('time', lambda step: 2 * step, _5=line)
    code, _, errors = forage('report', 'walk.csv', '--out', 'a.html', '--out', 'a.json')
    status = json.loads(Path('a.json').read_text())
    assert (code, status['duration'], status['readings']) == (0, 58, readings)
    assert words in errors and 'on line 7' in errors and 'on line 7' in Path('a.html').read_text()


def test_a_labelled_total_beneath_the_table_is_no_reading(forage):
    write_walk('time', lambda step: 2 * step, _29='Total,126,27,38')
    assert answer(forage, 'walk.csv')['readings'] == 29


def write_site(heading, row):
    Path('walk.csv').write_text('\n'.join([heading, *(
        row(step, north, east) for step, (north, east, _) in enumerate(DEGREES[:150]))]))


@pytest.mark.parametrize(('heading', 'row', 'words'), [
    ('lat,lon,altitude,CO', '{1},{2},7,400?'.format, "CO '400?'"),
    ('lat,lon,altitude,CO', '{1},{2},7,'.format, 'no row has'),
    ('lat,lon,CO,temp', '{1},{2},1,7'.format, 'with --column; it has CO, temp'),
    ('home_lat,home_lon,gps_lat,gps_lon,CO', '1,1,{1},{2},1'.format, 'name two with --xy'),
    ('x,y,CO', lambda step, *at: '{},{},1'.format(*at) if step else '0,0,1', 'look like degrees')])
def test_no_all_clear_is_given_of_the_wrong_columns(forage, heading, row, words):
    write_site(heading, row)
    code, _, errors = forage('report', 'walk.csv', '--set', 'threshold=50')
    assert (code, words in errors) == (1, True)


@pytest.mark.parametrize('placed', [True, False])
@pytest.mark.parametrize('valid_range', ['[]', '[0,1000]', '[0,2000]'])
@pytest.mark.parametrize(('more', 'value'), [('--set threshold=5000', 1000),
                                             ('--set threshold=0.1 --minimize', 0.5)])
def test_a_reading_beyond_the_meters_range_is_an_exceedance_of_any_threshold(
        forage, more, value, valid_range, placed):
    beyond = {9: '>1000', 20: '<0.5'}
    write_site('lat,lon,CO', lambda step, *at: '{},{},{}'.format(
        *(at if placed or step not in beyond else ('', '')), beyond.get(step, 1 + step % 5 / 10)))
    status = answer(forage, 'walk.csv', *more.split(), '--set', f'valid_range={valid_range}')
    assert (status['verdict'], status['exceedances'][0]['value']) == ('incomplete', value)
    assert "beyond the sensor's range on lines 11, 22" in status['summary']


@pytest.mark.parametrize(('heading', 'row'), [
    ('lat_err,lon_err,latitude,longitude,CO', '1.5,1.5,-{1},-{2},{0}'.format),
    ('lat,NS,lon,EW,CO', lambda step, *at: '{},S,{},W,1'.format(*at) if step > 60 else '0,,0,,1'),
    ('lat,lon,facing,CO', lambda step, *at: '-{},-{},{},1'.format(*at, 'NESW'[step % 4])),
    ('Latitude (°S),Longitude (°W),CO', '{1},{2},{0}'.format)])
def test_the_hemisphere_is_taken_wherever_it_is_written(forage, heading, row):
    write_site(heading, row)
    best = answer(forage, 'walk.csv')['best']
    assert (best['latitude'], best['longitude']) == pytest.approx((-45, -7), abs=0.01)
