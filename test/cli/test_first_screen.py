"""What the page of each kind of search tells its reader, and what it must not."""

import math
import re

import numpy as np
import pytest
from support.browser import DESK, PHONE, SHOWN
from support.floors import floor
from support.logs import Logged
from support.sensing import Sensing, bump
from support.sources import HALL, LEAK, counts, seeking

from forage_bandit._mission.events import State

BEHIND_THE_WALL = (11.2, 3.0, 900.0, 0.3)  # The floor ends at 10.
OPEN_FLOOR = floor(10, 6)


def hill(trial, at):
    return trial.noisy(bump(at))


SEARCHES = {
    'peak': lambda: Sensing(hill, confidence=0.9),
    'sweep': lambda: Sensing(hill, threshold=0.5),
    'clear': lambda: Sensing(lambda trial, at: trial.noisy(0), threshold=0.5),
    'map': lambda: Sensing(hill, map_accuracy=0.3, threshold=0.5),
    'drum': lambda: seeking('drum', BEHIND_THE_WALL, grid=OPEN_FLOOR, max_steps=70,
                            source_radius=0.16),
    'store': lambda: seeking('drum', (5.0, 3.0, 60.0, 0.5), grid=OPEN_FLOOR, threshold=1e4),
    'leak': lambda: seeking('plume', LEAK, grid=HALL, source_radius=1.5)}


@pytest.fixture(scope='module')
def run_of(tmp_path_factory):
    runs = {}

    def run_of(kind):
        if kind not in runs:
            trial = SEARCHES[kind]()
            runs[kind] = Logged(trial, tmp_path_factory.mktemp(kind) / 'run.jsonl')
            trial.until_in(State.FINISHED)
            runs[kind].close()
            if trial.settings.source_kind:
                runs[kind].add_truth(trial.field.means, [], trial.field.sources)
        return runs[kind]
    return run_of


def is_green(colour):
    return colour[1] > max(colour[0], colour[2])


@pytest.mark.thorough
@pytest.mark.parametrize(('kind', 'finding', 'step'), [
    ('peak', r'FOUND The highest reading is about', 'Go to the best spot'),
    ('sweep', r'FOUND 1 hot spot is above 0.5, and it reads', 'Have the hot spot examined'),
    ('clear', r'CLEAR The \d+ m² that were searched have no hot spot .* above 0.5', 'No action'),
    ('map', r'MAPPED 95% of the floor is mapped .*above 0.5', 'Check the floor that is above'),
    ('drum', r'INCOMPLETE A source lies within', 'Keep people well away'),
    ('leak', r'FOUND A source lies within', 'Keep people well away')])
def test_it_has_the_site_the_verdict_two_sentences_and_the_map(browse, run_of, kind, finding, step):
    for screen in (PHONE, DESK):
        page = browse(run_of(kind).path, '--set', 'site_name=Hall 3', screen=screen)
        assert re.match(finding, page.text('.finding'))
        assert page.text('.next').startswith(f'Next: {step}')
        assert re.match(r'Hall 3\s+.* · 20\d\d-', page.text('header'))
        (left, _, right, bottom), = page.boxes(f'{SHOWN} .floor')
        assert bottom <= screen[1] and right - left > 0.55 * screen[0]
        assert page('document.documentElement.scrollWidth <= innerWidth')
    assert ('Regret' in page.text('main'), 'Best spot' in page.text('main')) == (
        False, kind == 'peak')


def test_a_source_behind_a_wall_is_on_every_layer_with_its_circle_and_its_label(browse, run_of):
    run = run_of('drum')
    source, = run.trial.status['sources']
    page = browse(run.path)
    assert re.search(r'(behind|inside) a wall', page.text('.finding'))
    assert page.layers() == ['estimate', 'uncertainty', 'trail', 'sources', 'truth']
    for layer in page.layers():
        assert page.choose(layer).places('.source') == [
            pytest.approx([source['x'], source['y']], abs=0.01)]
        frame, *boxes = np.array(page.boxes(f'{SHOWN} :is(.floor, .ring, .source text)'))
        assert len(boxes) == 3 and page(f'one("{SHOWN} .source").textContent') == 'Source 1'
        assert all((box[:2] > frame[:2]).all() and (box[2:] < frame[2:]).all() for box in boxes)


def test_it_says_where_to_stand_what_is_lacking_and_how_far_off_it_is(browse, run_of):
    run = run_of('drum')
    source, = run.trial.status['sources']
    page = browse(run.path, screen=DESK)
    (x, y), = page.places('.stand')
    assert (x, y) == pytest.approx((9.7, source['y']), abs=0.25)
    level = page.text('.places tr:nth-child(2) td:nth-child(3)')
    _, low, high = (float(each.replace(',', '')) for each in re.findall(r'[\d,.]+', level))
    assert low < run.trial.field.means(np.array([(x, y)])).item() < high
    assert page.point(x, y).endswith(f'Standpoint 1: {level}.')
    assert page.point(source['x'], source['y']).endswith(
        f'Source 1: {page.text(".places td:nth-child(3)")}.')
    assert re.search(r'located to \d\.\d+ m, of the 0.16 m asked', page.text('.next'))
    error = math.dist((source['x'], source['y']), BEHIND_THE_WALL[:2])
    assert f'the true source is at (11.20, 3.00), {error:.2f} m from' in page.text('header')


def test_the_slider_replays_the_sources(browse, run_of):
    page = browse(run_of('drum').path)
    widths = []
    for share in (0, 0.3, 1):
        page.seek(share * page('run.end'))
        widths.append([right - left for left, _, right, _ in page.boxes(f'{SHOWN} .ring')])
    assert widths[0] == [] and widths[1][0] > widths[2][0]


def test_a_search_for_gas_decides_nothing_and_has_no_green(browse, run_of):
    page = browse(run_of('leak').path)
    assert not re.search('decided|Clear|Peak', page.text('main'))
    assert 'airflow' in page.layers()
    assert not any(is_green(page.choose(layer).colour(x, 2.2))
                   for layer in page.layers() for x in (1, 4, 7, 8.3, 11))


@pytest.mark.thorough
def test_floor_that_is_clear_of_hot_spots_is_not_green_under_a_source(browse, run_of):
    page = browse(run_of('store').path)
    assert re.match('CLEAR .*but a source lies within', page.text('.finding'))
    assert page.text('.next').startswith('Next: Keep people well away')
    assert [is_green(page.colour(x, 3.1)) for x in (1, 5)] == [True, False]


def test_a_channel_over_its_limit_prevents_the_all_clear(browse, tmp_path):
    def read(trial, at):
        trial.mission.on_reading(trial.rng.normal(2400 if at[0] > 5 else 400, 20), trial.time,
                                 channel='co2')
        return trial.noisy(0)

    trial = Sensing(read, threshold=0.5, sensor_name='CO', channels={'co2': {'threshold': 900}})
    logged = Logged(trial, tmp_path / 'run.jsonl')
    trial.until_in(State.FINISHED)
    page = browse(logged.close())
    assert re.match(r'INCOMPLETE .* no all-clear; also, co2 read 24', page.text('.finding'))
    assert page('one("article").className') == 'found'
    assert [is_green(page.colour(x, 3.1)) for x in (1, 8)] == [True, False]
    assert 'Beyond limit 1: 24' in page.point(*page.places('.exceedance')[0])


@pytest.mark.thorough
def test_keeping_away_comes_before_all_else_and_no_step_is_lost(browse, tmp_path):
    trial = Sensing(counts((7, 3, 2000, 0.3)), grid=OPEN_FLOOR, source_kind='radiation',
                    avoid_above=300, max_steps=80)
    logged = Logged(trial, tmp_path / 'run.jsonl')
    trial.until_in(State.FINISHED)
    page = browse(logged.close())
    assert page.text('.next').startswith("Next: Keep people well away from the source")
    assert re.search(r'Keep people off the \d+ m² that the robot had to avoid', page.text('aside'))
    assert 'Avoided' in page.text(f'{SHOWN} .key')


@pytest.mark.thorough
def test_floor_where_a_weak_source_could_hide_is_not_called_a_hot_spot(browse, tmp_path):
    trial = Sensing(counts(), grid=OPEN_FLOOR, source_kind='radiation', least_strength=100)
    logged = Logged(trial, tmp_path / 'run.jsonl')
    trial.until_in(State.FINISHED)
    page = browse(logged.close())
    assert trial.status['areas']['hot'] and 'Hot spot' not in page.text('main')
    assert 'where the reading could hide such a source' in page.text('.next')
