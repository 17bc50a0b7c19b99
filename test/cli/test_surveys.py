"""`forage report` of a survey that was walked by hand."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from support.floors import save_map, two_rooms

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


def facts():
    return dict(re.findall('<tr><th>([^<]*)</th><td>([^<]*)<', Path('walk.html').read_text()))


@pytest.mark.parametrize('mapped', [False, True])
def test_a_walk_with_or_without_a_map(forage, tmp_path, walk, mapped):
    more = ['--map', save_map(two_rooms(), tmp_path)] * mapped
    code, _, errors = forage(*walk, *more, '--set', 'no_signal=[-200]', '--out', 'walk.html',
                             '--out', 'walk.csv')
    assert (code, 'more cells than the header' in errors) == (0, True)
    assert math.dist(map(float, facts()['Best spot'][1:-1].split(',')), PEAK) < 0.8
    assert facts()['Distance'].endswith('in 0:01:20')
    assert np.genfromtxt('walk.csv', delimiter=',', names=True)['value'].min() > -100
    assert ('There is no map' in Path('walk.html').read_text()) != mapped


def test_a_threshold_gives_a_verdict_on_a_walk(forage, walk):
    assert forage(*walk, '--set', 'no_signal=[-200]', '--set', 'threshold=-58')[0] == 0
    assert '>found</span> 1 hot spot above -58' in Path('walk.html').read_text()


@pytest.mark.parametrize(('more', 'words'), [
    (['--xy', 'east', 'north'], 'no header row names the columns east and north'),
    (['--set', 'nosignal=[0]'], 'is it no_signal?'),
    (['--set', 'valid_range=[0,1]'], 'out_of_range')])
def test_what_is_wrong_is_named(forage, walk, more, words):
    code, _, errors = forage(*walk, *more)
    assert (code, words in errors) == (1, True)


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
    assert re.search(r'>incomplete</span> A reading of 500|>found</span> 1 hot',
                     Path('walk.html').read_text())
