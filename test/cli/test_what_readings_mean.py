"""Surveys whose readings are bounds, are missing, or come from a sensor that is in doubt."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from support import published
from support.floors import floor, save_map

GAS = '--map rooms.yaml --set threshold=35'
WEAK = '--minimize --set threshold=-75 --column 3'


def status_of(forage, *arguments):
    code, _, errors = forage('report', *arguments, '--out', 'a.json', '--out', 'a.html')
    assert code == 0, errors
    return json.loads(Path('a.json').read_text())


@pytest.mark.thorough
@pytest.mark.parametrize(('command', 'verdict', 'spots', 'words'), [
    ('over_range_declared.csv --set threshold=2000 --set valid_range=[0,1000]', 'incomplete', [],
     'open: over 1000 at'),
    (f'over_range.csv {GAS}', 'found', [(12.5, 2.5)], 'over 100 at'),
    (f'overload.csv {GAS}', 'found', [(12.5, 2.5)], 'over 97 at'),
    (f'unheard_200.csv --map rooms.yaml {WEAK} --set no_signal=[-200]', 'found', [(17.5, 9.5)],
     'no signal at'),
    (f'unheard_below.csv --map rooms.yaml {WEAK}', 'found', [(17.5, 9.5)], 'under -95 at'),
    (f'unheard_blank.csv {WEAK}', 'incomplete', [], 'at 59 of the places'),
    (f'noisy.csv {GAS}', 'clear', [], 'radius is above 35; 7 single readings were above 35'),
    (f'two_rooms.csv {GAS}', 'found', [(9, 2.5), (11.2, 2.5)], '2 hot spots')])
def test_each_small_survey(forage, command, verdict, spots, words):
    status = status_of(forage, *(published(f'inputs/{word}') if word.endswith(('.csv', '.yaml'))
                                 else word for word in command.split()))
    assert (status['verdict'], words in status['summary']) == (verdict, True)
    for spot, place in zip(status['hotspots'], spots, strict=True):
        assert math.dist((spot['x'], spot['y']), place) < 0.5


@pytest.mark.thorough
def test_fading_is_no_lag(forage):
    status = status_of(forage, published('inputs/fading.csv'), '--minimize', '--set',
                       'threshold=-67')
    assert (status['cleared'] > 0.7, 'lag' in status['summary']) == (True, False)


@pytest.mark.thorough
def test_a_rolling_count_places_no_source_until_its_time_is_given(forage):
    arguments = published('inputs/geiger_minute.csv'), '--set', 'source_kind=radiation'
    status = status_of(forage, *arguments)
    assert (status['sources'], 'set averaging_time' in status['summary']) == ([], True)
    assert len(status_of(forage, *arguments, '--set', 'averaging_time=60')['sources']) == 1


@pytest.mark.thorough
@pytest.mark.parametrize(('returns', 'drift', 'verdict', 'words'), [
    (True, 0, 'clear', 'near the readings'), (False, 0, 'clear', 'never comes back'),
    (True, -0.03, 'incomplete', 'no longer reads')])
def test_a_walk_is_judged_where_it_crosses_itself(forage, returns, drift, verdict, words):
    places = [(abs(step % 80 - 39.5) / 4, step // 40) for step in range(280)]
    places += [(0.1, 6 - step / 4) for step in range(25)] if returns else []
    rng = np.random.default_rng(0)
    np.savetxt('walk.txt', [(step, *place, rng.normal(20 + drift * step, 1))
                            for step, place in enumerate(places)], header='t x y value')
    status = status_of(forage, 'walk.txt', '--set', 'threshold=50')
    assert (status['verdict'], words in status['summary']) == (verdict, True)
    assert ('never comes back' in status['summary']) != returns
    assert status['oldest_reading'] == len(places) - 1


def test_a_note_or_a_total_with_no_reading_is_no_place(forage):
    lines = [f'{step % 20 / 2},{step // 20},{10 + step % 7}' for step in range(100)]
    Path('walk.csv').write_text('\n'.join(['x,y,value', *lines[:50], 'battery,changed,',
                                           *lines[50:], '900,700,']))
    status = status_of(forage, 'walk.csv')
    assert (status['patches'] < 100, 'empty' in status['summary']) == (True, False)


def test_a_place_with_no_mean_shows_its_reading(forage):
    rng = np.random.default_rng(0)
    lines = [f'{step % 40 / 4},{step // 40},{rng.normal(10, 1):.1f}' for step in range(200)]
    lines[100] = '14,3,500'
    Path('walk.csv').write_text('\n'.join(['x,y,value', *lines]))
    spot, = status_of(forage, 'walk.csv', '--map', save_map(floor(10, 5), Path()), '--set',
                      'threshold=35')['undecided']
    assert spot['value'] == 500
