"""`forage report` of a survey that was walked by hand."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from support.floors import floor, save_map, two_rooms
from support.logs import facts_in, head_of, places_in

PEAK = (8.5, 4.5)


@pytest.fixture
def walk(tmp_path):
    rng, lines = np.random.default_rng(0), ['seq  stamp  base_east  base_north  signal']
    for step in range(400):
        row, along = divmod(step / 8, 9)
        x, y = 0.5 + (9 - along if row % 2 else along), 0.5 + row * 0.95
        signal = round(rng.normal(-50 - 5 * math.dist((x, y), PEAK), 1))
        lines.append(f'{step:6}  {10 + step / 5:.1f}  {x:.2f}   {y:.2f}  '
                     f'{signal if signal > -85 else -200}  0')
    (tmp_path / 'walk.txt').write_text('\n'.join(lines))
    return 'report', 'walk.txt', '--xy', 'base_east', 'base_north', '--column', 'signal'


def page():
    return Path('walk.html').read_text()


def head():
    return ' '.join(head_of(page()))


@pytest.mark.thorough
@pytest.mark.parametrize('mapped', [False, True])
def test_a_walk_with_or_without_a_map(forage, tmp_path, walk, mapped):
    more = ['--map', save_map(two_rooms(), tmp_path)] * mapped
    code, _, errors = forage(*walk, *more, '--set', 'no_signal=[-200]', '--out', 'walk.html',
                             '--out', 'walk.csv')
    assert (code, 'more cells than the header' in errors) == (0, True)
    assert math.dist(map(float, places_in(page())['Best spot'][0][1:-1].split(',')), PEAK) < 0.8
    assert facts_in(page())['Distance'].endswith('in 0:01:20')
    assert np.genfromtxt('walk.csv', delimiter=',', names=True)['value'].min() > -100
    assert ('There is no map' in page()) != mapped


def test_a_threshold_gives_a_verdict_on_a_walk(forage, walk):
    assert forage(*walk, '--set', 'no_signal=[-200]', '--set', 'threshold=-58')[0] == 0
    assert head().startswith('found 1 hot spot is above -58')


@pytest.mark.parametrize(('more', 'words'), [
    (['--xy', 'east', 'north'], 'no header row names the columns east and north'),
    (['--set', 'nosignal=[0]'], 'is it no_signal?'),
    (['--set', 'valid_range=[0,1]'], 'out_of_range')])
def test_what_is_wrong_is_named(forage, walk, more, words):
    code, _, errors = forage(*walk, *more)
    assert (code, words in errors) == (1, True)


@pytest.mark.thorough
@pytest.mark.parametrize('more', [[], ['--set', 'threshold=30']])
@pytest.mark.parametrize('strays', [[(3.25, 2.25)], [(5, 3)] * 5, [(14, 3), (14.1, 3), (14.2, 3)]],
                         ids=['alone', 'in a wall', 'off the map'])
def test_a_high_reading_that_the_estimate_leaves_out_comes_first(forage, tmp_path, strays, more):
    rng = np.random.default_rng(0)
    rows = [(x / 4 + 0.25, y / 4 + 0.25, rng.normal(10 + x / 9, 1))
            for x in range(38) for y in range(22)]
    rows[400:400] = [(*place, 500) for place in strays]
    np.savetxt('walk.csv', rows, '%.2f', ',', header='x,y,value')
    assert forage('report', 'walk.csv', '--map', save_map(two_rooms(), tmp_path), *more)[0] == 0
    assert re.match('incomplete (No hot spot .* the sensor read|A reading of) 500.* at'
                    '.*easure.* again|found 1 hot', head())


def mown(forage, read, *more, grid=None):
    """The head of the page of a walk along every metre of a hall, whose sensor is `read(x, y)`."""
    rng = np.random.default_rng(0)
    places = [(x / 10 if row % 2 else 12 - x / 10, row + 0.5) for row in range(8)
              for x in range(5, 115)]
    np.savetxt('walk.txt', [(step / 5, x, y, rng.normal(read(x, y), 2))
                            for step, (x, y) in enumerate(places)], header='t x y value')
    assert forage('report', 'walk.txt', '--map', save_map(grid or floor(12, 8), Path()),
                  *(word for each in more for word in ('--set', each)))[0] == 0
    return head()


def radio(x, y):
    return -85 + 35 * math.exp(-math.dist((x, y), (9.5, 4.5)) ** 2 / 6)


@pytest.mark.thorough
@pytest.mark.parametrize('read', [radio, lambda *at: -85 + 90 * (math.dist(at, (9.5, 4.5)) < 2.5)],
                         ids=['smooth', 'with a sharp edge'])
def test_one_pass_proves_a_plain_hot_spot(forage, read):
    assert mown(forage, read, 'threshold=-60').startswith('found 1 hot spot is above -60')


@pytest.mark.thorough
@pytest.mark.parametrize('more', [[], ['threshold=-60']])
def test_high_readings_behind_a_wall_of_the_map_come_first(forage, more):
    (grid := floor(12, 8)).data[:, 80] = 100
    assert re.match('incomplete (No hot spot .* the sensor read|A reading of) -4',
                    mown(forage, radio, *more, grid=grid))


@pytest.mark.thorough
@pytest.mark.parametrize(('more', 'words'), [
    ([], 'incomplete .*a wider range'),
    (['threshold=100'], 'found 1 hot spot is above 100, and it reads over 1000')])
def test_readings_beyond_the_range_are_a_bound(forage, more, words):
    assert re.match(words, mown(forage, lambda *at: 2000 if math.dist(at, (6, 4.5)) < 0.9 else 10,
                                'valid_range=[0,1000]', *more))
    assert 'single reading in this file was over 1000' in page()


def test_a_walk_of_a_few_rows_has_a_best_spot_and_no_certainty(forage, walk):
    Path('walk.txt').write_text('seq  stamp  base_east  base_north  signal\n'
                                '  1  10.0  0.02  0.00  -61  0\n  2  10.2  0.11  0.01  -59  0\n')
    assert forage(*walk)[0] == 0
    assert -61 < float(places_in(page())['Best spot'][1].split()[0]) < -59
    assert '>incomplete<' in page()


def reported(forage, name, *more):
    """The position and the level of each place, and the patches, of a survey of `surveys/`."""
    assert forage('report', Path(__file__).with_name('surveys') / name, *more, '--out', 'walk.html',
                  '--out', 'a.csv')[0] == 0
    return ([tuple(cells[:2]) for cells in places_in(page()).values()],
            np.genfromtxt('a.csv', delimiter=',', names=True))


@pytest.mark.thorough
def test_a_leak_that_is_narrower_than_a_patch_is_named(forage):
    (place, _), = reported(forage, 'small_leak.csv', '--set', 'threshold=35')[0]
    assert re.match(f'found 1 hot spot is above 35 ppm.* at {re.escape(place)}', head())
    assert re.search(' in this file was 56.5 ppm, 0.. m from “Hot spot 1”', page())


def test_one_reading_a_room_names_each_that_is_over_the_limit(forage):
    places, patches = reported(forage, 'one_a_room.csv', '--set', 'threshold=35')
    # Each estimate is of a waypoint, which lies 0.7 m from the reading of 88.
    assert 61 < patches['value'][patches['readings'] > 0].max() <= 88
    assert head().startswith('incomplete')
    assert places == [('(9.00, 3.00)', '88'), ('(4.00, 12.00)', '61'), ('(21.00, 12.00)', '47')]


@pytest.mark.thorough
def test_clean_air_that_reads_exactly_0_is_clear_beside_a_leak(forage):
    reported(forage, 'zero_in_clean_air.csv', '--set', 'threshold=35')
    assert re.match(r'found 1 hot spot is above 35 ppm, and it reads about 7\d ppm at \([34]',
                    head())
    assert re.search(r'3[4-7]\d m² are clear', page()) and 'been dead' not in page()


def test_a_narrow_plume_is_not_smoothed_away(forage):
    *_, patches = reported(forage, 'narrow_plume.csv')
    best = patches[patches['value'].argmax()]
    assert (best['x'], best['y']) == pytest.approx((1.5, 1.5), abs=0.1)
    assert best['value'] == pytest.approx(8.5, rel=0.2)


def test_counts_that_are_too_high_only_together_are_an_exceedance(forage):
    counts = np.random.default_rng(0).poisson(20, 480).clip(max=35)
    counts[200:203] = 41, 40, 41
    np.savetxt('walk.txt', [(abs(step % 80 - 39.5) / 4, step // 40 / 2, count)
                            for step, count in enumerate(counts)], header='x y value')
    assert forage('report', 'walk.txt', '--set', 'threshold=35')[0] == 0
    assert 'but the sensor read 41.0 at' in head()


@pytest.mark.thorough
@pytest.mark.parametrize(('row', 'words'), [(200, 'but the sensor read 500.0 at (5.2'),
                                            (400, 'have no hot spot of 1.5 m radius')],
                         ids=['within', 'a total'])
def test_a_high_reading_with_no_place_counts_if_it_is_part_of_the_walk(forage, row, words):
    rng = np.random.default_rng(0)
    lines = [f'{abs(step % 114 - 56.5) / 5.5:.2f},{step // 57 + 0.5},{rng.normal(10, 1):.1f}'
             for step in range(400)]
    lines.insert(row, ',,500')
    Path('walk.csv').write_text('\n'.join(['x,y,value', *lines]))
    assert forage('report', 'walk.csv', '--set', 'threshold=35')[0] == 0
    assert words in head()


@pytest.mark.thorough
def test_a_walk_with_a_driver_that_averages_gets_no_all_clear(forage):
    places = [(abs(step % 80 - 39.5) / 2, step // 40 / 2) for step in range(960)]
    rates = [20] * 59 + [144 if math.dist(place, (5, 3)) < 2 else 20 for place in places]
    counts = np.convolve(np.random.default_rng(0).poisson(np.divide(rates, 60)), np.ones(60),
                         'valid')
    np.savetxt('walk.txt', np.column_stack([np.arange(960), places, counts]), header='t x y value')
    assert counts.max() < 90
    assert forage('report', 'walk.txt', '--set', 'threshold=90')[0] == 0
    assert re.match('incomplete .*seems to average', head())
    assert 'set averaging time' in page()


@pytest.mark.thorough
def test_a_long_list_says_that_it_is_cut_short(forage):
    np.savetxt('walk.txt', [(4 * x, 4 * y, 100 + x if (x + y) % 2 else 1 + y % 3)
                            for x in range(22) for y in range(20)], header='x y value')
    assert forage('report', 'walk.txt', '--set', 'threshold=35', '--patch-size', 2)[0] == 0
    assert 'the 220 open exceedances' in head() and 'Only the first 200 places' in page()


def test_centimetres_are_suspected(forage):
    np.savetxt('walk.txt', [(0, 0, 1), (1100, 0, 2), (1100, 800, 3)], header='x y value')
    assert 'are x and y in metres?' in forage('report', 'walk.txt')[2]
