"""The report as its reader meets it, in a browser."""

import json
import math
import re

import numpy as np
import pytest
from support import ROOT
from support.browser import DESK, PHONE, SHOWN
from support.faults import PEAK
from support.floors import LOWER_DOOR, UPPER_DOOR, floor, two_rooms
from support.logs import Logged, report
from support.sensing import Sensing, bump

from forage_bandit._mission.events import BestSpot, State
from forage_bandit._sim.lidar import Lidar

MARKUP = '</script><img src=x onerror="document.title=1"> $title'
SMALLEST_LETTERS = """Math.min(...every('svg text').map(
  (text) => text.getBoundingClientRect().height).filter(Boolean))"""
IMAGE = 'shown().querySelector("image").getAttribute("href")'
LINES_OF = """(cell) => {
  const range = document.createRange();
  range.selectNodeContents(cell);
  return new Set([...range.getClientRects()].map((box) => box.top)).size;
}"""


def gas(trial, at):
    return trial.noisy(bump(at))


def seconds(clock):
    return int(np.dot(list(map(int, clock.split(':'))), (3600, 60, 1)))


def troubles(page):
    """By kind, the start and the length of the first of it."""
    rows = [row.split('\t') for row in page.text('.troubles table').splitlines()[1:]]
    return {what.partition(':')[0]: (seconds(start), seconds(length or '0:0:0'))
            for start, _, length, what in rows[::-1]}


def test_a_released_log_with_markup_in_it(browse, tmp_path):
    log = tmp_path / 'run.jsonl'
    log.write_text((ROOT / 'test/storage/log_v1.jsonl').read_text()
                   + json.dumps({'type': 'fault', 'time': 200, 'text': MARKUP}) + '\n{"type": "pu')
    page = browse(log)
    assert (page('document.title'), MARKUP in page.text('.troubles')) == (
        'FOUND · run.jsonl · date not recorded', True)
    assert [each for each in page.requests if not each.startswith(('data:', 'file:'))] == []
    assert '1 lines of the log are damaged' in page.text('aside')
    there = page.text('.places td:nth-child(3)')
    assert re.match(rf'\(8.[45], 4.[45]\): Best spot: {re.escape(there)}', page.press('ArrowUp'))
    assert page.press('ArrowLeft').startswith(('(7.9, ', '(8.0, '))
    assert 'Best spot' in page.text('.key')


@pytest.fixture(scope='module')
def fenced(tmp_path_factory):
    trial = Sensing(lambda t, at: t.noisy(0), grid=two_rooms(LOWER_DOOR, UPPER_DOOR), threshold=0.5,
                    search_polygon=[0, 0, 10, 0, 10, 5, 0, 5], site_name='Hall 3',
                    sensor_unit='ppm')
    trial.mission.on_keepout(floor(1.5, 1.5, (0, 0, 2, 2), origin=(3.4, 0.1)))
    logged = Logged(trial, tmp_path_factory.mktemp('fenced') / 'run.jsonl')
    trial.until_in(State.FINISHED)
    logged.close()
    return logged


@pytest.mark.thorough
def test_floor_that_was_not_searched_is_named_as_such(browse, fenced):
    page, trial = browse(fenced.path), fenced.trial
    assert re.match(r'Hall 3\s+Sweep.* · 20\d\d-.*\s+INCOMPLETE No hot spot above 0.5 ppm',
                    page.text('header'))
    assert re.match(r'Next: Open a way to the \d+ m² that were not reached', page.text('.next'))
    assert 'ended by itself' in page.text('aside') and 'Threshold\t0.5 ppm' in page.text('.record')
    assert 'Search polygon\t0, 0, 10, 0, 10, 5, 0, 5 m' in page.text('.appendix')
    areas, key = page.text('.checked'), page.text('.key')
    assert all(words in areas and words in key for words in ('Unreachable', 'Kept out', 'Outside'))
    assert f'of the map\t{np.count_nonzero(trial.grid.data == 0) / 100:.1f} m²' in areas
    assert 'Nothing interrupted the run' in page.text('.troubles')
    assert page.point(8.5, 3.5).endswith(': Unreachable. Nothing is known of the reading here.')
    assert min(page.choose('estimate').colour(8.5, 3.5)) < 200
    assert ('Kept out' in page.point(4.1, 0.8), 'Outside' in page.point(2, 5.5)) == (True, True)
    rows = trial.stored()
    unread = next(place for place in trial.mission.estimates()[:, :2].tolist() if place[1] < 5
                  and np.hypot(rows['x'] - place[0], rows['y'] - place[1]).min() > 0.75)
    assert 'Clear. Not read, only estimated' in page.point(*unread)


def test_a_click_pins_a_place_and_zoom_keeps_it_under_the_pointer(browse, fenced):
    page = browse(fenced.path)
    pinned = page.click(2, 3)
    assert page.point(8.5, 3.5) == pinned
    width = page('one(".sheet").getBoundingClientRect().width')
    page('one(".nearer").click(); one(".nearer").click()')
    assert page('one(".sheet").getBoundingClientRect().width') == pytest.approx(4 * width, rel=0.1)
    page('one(".unpin").click()')
    assert page.point(2.3, 3.2).startswith('(2.3, 3.2)')


def test_it_is_legible_on_a_phone_and_prints_the_end_whatever_the_slider_shows(browse, fenced):
    page = browse(fenced.path)
    assert page('document.documentElement.scrollWidth <= innerWidth')
    assert page(SMALLEST_LETTERS) >= 12
    last = page(IMAGE)
    page.seek(5)
    page(f'addEventListener("beforeprint", () => {{ window.printed = {IMAGE}; }})')
    assert page.printed().startswith(b'%PDF')
    assert page('printed') == last != page(IMAGE)


@pytest.mark.thorough
def test_the_limits_are_shown_as_they_were_at_any_moment(browse, tmp_path):
    trial = Sensing(gas)
    logged = Logged(trial, tmp_path / 'run.jsonl')
    trial.run(200)
    logged.close()
    page = browse(logged.path)
    last = page.choose('limits')(IMAGE)
    page.seek(20)
    assert page(IMAGE) != last
    assert 'Credible limit' in page.point(8.5, 4.5)


def test_each_interruption_is_shown_from_when_it_began(browse, tmp_path):
    def read(trial, at):
        if trial.time < 100 or trial.time > 1000:
            return math.nan
        return 0.0 if 130 < trial.time < 170 else 1 + gas(trial, at)

    trial = Sensing(read, sensor_name=MARKUP, no_signal=[0.0])
    logged = Logged(trial, tmp_path / 'run.jsonl')
    trial.run(200)
    trial.mission.pause()
    trial.run(115)
    trial.mission.resume()
    trial.run(20)
    trial.person_sends((2, 5))
    trial.run(45)
    logged.close()
    trial.time += 600
    trial.restart()
    trial.robot.pose = trial.robot.pose._replace(x=10 - trial.robot.pose.x)
    trial.run(60)
    page = browse(logged.close(killed=True))
    assert 'The log breaks off while the robot was halted (the sensor is silent' in page.text(
        'aside')
    assert MARKUP in page.text('header') and page('document.title').startswith('FOUND · run.jsonl')
    found = troubles(page)
    for kind, expected in {'waiting': (0, 100), 'no signal': (131, 39), 'paused': (200, 115),
                           'restarted': (380, 600), 'halted': (1000, 40),
                           'ended early': (1040, 0)}.items():
        assert found[kind] == pytest.approx(expected, abs=3), kind
    assert 'taken over' in found
    assert page(f'every(".times th").every((cell) => ({LINES_OF})(cell) <= 1)')
    assert page('one(".readings .line").getAttribute("d")').count('M') >= 4
    assert page('one(".trail").getAttribute("d")').count('M') == 2


@pytest.mark.thorough
def test_readings_that_were_voided_are_not_drawn_as_real(browse, tmp_path):
    trial = Sensing(lambda t, at: 0.125 if 15 < t.time < 35 else t.noisy(0), threshold=0.5)
    logged = Logged(trial, tmp_path / 'run.jsonl')
    trial.run(50)
    page = browse(logged.close())
    assert troubles(page)['readings set aside'] == pytest.approx((15, 20), abs=2)
    assert page('one(".readings .doubted").getAttribute("d")').count('M') >= 15
    assert 'no longer counted' in page.text('.readings')


@pytest.fixture(scope='module')
def explored(tmp_path_factory):
    trial = Sensing(lambda t, at: 101_325 + 4 * gas(t, at), explore=True, confidence=0.9,
                    end_action='home', sensor_name='pressure', sensor_unit='Pa')
    trial.lidar = Lidar(trial.grid, 3)
    trial.start()
    logged, bests = Logged(trial, tmp_path_factory.mktemp('explored') / 'run.jsonl'), []
    while trial.state is not State.FINISHED:
        bests += [(trial.time, best) for best in trial.of(BestSpot, trial.run(trial.tick))]
    logged.close()
    logged.add_truth(lambda points: 101_325 + 4 * np.array([bump(at) for at in points]),
                     [(0, 0), (trial.time, 209)])
    return logged.path, bests


@pytest.mark.thorough
def test_the_replay_shows_what_was_claimed_and_mapped_then_and_runs_to_the_end(browse, explored):
    page = browse(explored[0])
    assert re.match(r'FOUND The highest pressure is about 101,32[89]\.\d\d Pa, at \([789]',
                    page.text('.finding'))
    chance = re.search(r'Sure: the chance is ((over )?9\d%)', page.text('.progress'))[1]
    assert f'that it is the highest is {chance}' in page.text('.places')
    assert 'Regret\t209' in page.text('.appendix') and 'a miss' not in page.text('header')
    ramps = page('every(".layer:not([data-layer=uncertainty]) .ramp").map((it) => it.textContent)')
    assert (len(ramps), len(set(ramps))) == (3, 1)
    assert len(page.choose('truth').places('.true')) == 1
    mapped = page.choose('trail').colour(9.5, 3)
    page.seek(page('run.end') - 0.1)
    assert page.places('.robot')[0][0] == pytest.approx(1.5, abs=0.4)  # It is home.
    for time, best in dict(explored[1]).items():
        page.seek(time - 0.4)  # The log's time begins at its first step.
        assert page.places('.best') == [pytest.approx([best.x, best.y], abs=0.01)]
    page.seek(0)
    assert page.places('.mark') == []
    assert page.point(1.5, 1.5).endswith('Not read, only estimated.')
    assert mapped != page.colour(9.5, 3) == [222, 224, 227]


@pytest.mark.thorough
def test_a_log_of_a_growing_map_that_is_cut_anywhere_keeps_its_map_of_decisions(explored, tmp_path):
    lines = explored[0].read_text().splitlines(True)
    maps = [line for line in lines if line.startswith('{"type": "map"')]
    for share in (0.2, 0.4, 0.8):
        (tmp_path / 'cut.jsonl').write_text(''.join(
            line for line in lines[:round(share * len(lines))] if line not in maps[2:]))
        status = report(tmp_path / 'cut.jsonl')
        assert status['verdict'] != 'found' or status['best']['probability'] >= 0.9


def test_a_doubtful_claim_does_not_look_like_a_sure_one(browse, tmp_path):
    trial = Sensing(gas)
    logged = Logged(trial, tmp_path / 'run.jsonl')
    trial.run(12)
    logged.close()
    logged.add_truth(lambda points: np.array([bump(at) for at in points]), [])
    page = browse(logged.path)
    top = page.text('.first')
    assert (page.text('.verdict'), 'Not sure: ' in top) == ('INCOMPLETE', True)
    assert re.search(r'the best spot is \d+%, of the 90% needed', page.text('.next'))
    assert page('one(".meter span").offsetWidth') < 30
    assert 'The run was stopped while the robot was searching' in top
    assert 'The simulation shows a miss: the true peak is at (8.45, 4.45)' in top
    assert 'ended early' in troubles(page) and not trial.at(PEAK)


def test_a_sweep_that_a_limit_has_stopped_does_not_look_finished(browse, tmp_path):
    trial = Sensing(lambda t, at: t.rng.poisson(1 + 60 * bump(at, (2, 2)) ** 4), threshold=20,
                    max_steps=25, sensor_unit='cps')
    logged = Logged(trial, tmp_path / 'run.jsonl')
    trial.until_in(State.FINISHED)
    page = browse(logged.close())
    assert page.text('.finding').startswith('FOUND 1 hot spot is above 20 cps so far')
    assert re.search(r'then search on: \d+ m² are not yet decided', page.text('.next'))
    assert 'cut short before all the floor was decided: limit on steps' in page.text('aside')
    spot, = trial.status['hotspots']
    assert page.count('.places tbody tr') == 1
    listed = page.text('.places td:nth-child(3)')
    assert page.point(spot['x'], spot['y']).endswith(f'Hot spot 1: {listed}.')
    assert f'was {trial.stored()["top"].max():.0f}' in page.text('.extreme')
    assert not any('-' in each for each in page('run.stages.flatMap((each) => each.readings)'))


def test_a_survey_with_several_columns_opens_at_the_gravest_and_offers_the_others(browse):
    rng = np.random.default_rng(0)
    places = [(x / 4, y / 2) for y in range(12) for x in range(36)[::1 - 2 * (y % 2)]]
    np.savetxt('wifi.csv',
               [(*at, rng.normal(-50, 1), rng.normal(-50 - 40 * bump(at, (7, 4)) ** 2, 1))
                            for at in places], '%.2f', ',', header='x,y,hall (dBm),lab (dBm)')
    page = browse('wifi.csv', '--minimize', '--set', 'threshold=-75')
    assert page.text('#columns').split() == ['hall', '(dBm)', 'CLEAR', 'lab', '(dBm)', 'FOUND']
    assert page.text('.finding').startswith('FOUND 1 low spot is below -75 dBm')
    assert not re.search('hot spot|robot', page.text('main'), re.IGNORECASE)
    for column, words in ((0, 'CLEAR .* no low spot of 1.5 m .* below -75 dBm'), (1, 'FOUND')):
        page(f'document.getElementsByName("column")[{column}].click()')
        assert re.match(words, page.text('.finding'))
        assert ('Low spot' in page.point(7, 4)) == bool(column)
    assert {re.search(r'(\w+) \(dBm\) · ([A-Z]+)', sheet).groups() for sheet in page.sheets()} == {
        ('hall', 'CLEAR'), ('lab', 'FOUND')}


@pytest.mark.thorough
def test_a_survey_in_degrees_gives_them_with_every_place(browse):
    page = browse(ROOT / 'test/cli/surveys/degrees.csv', '--set', 'threshold=1')
    assert re.search(r'\(45.0000\d\d N, 7.0003\d\d E\)', page.text('.finding'))
    words = page('one("article").cloneNode(true).querySelector(".body").textContent')
    assert not re.search(r'\(\d+\.\d+, \d+\.\d+\)|floor', words)
    (x, y), *_ = page.places('.mark')
    assert re.match(r'\(45.0000(8[5-9]|9[0-5]) N, 7.0003(7[5-9]|8[0-7]) E\): ', page.point(x, y))
    assert 'North' in page.text(f'{SHOWN} .rim')
    for _ in range(2):  # The scale bar holds under zoom too.
        (left, _, right, _), (start, _, end, _) = page.boxes(f'{SHOWN} :is(.sheet, .bar)')
        assert float(page.text(f'{SHOWN} .metres').split()[0]) == pytest.approx(
            page('run.size[0]') * (end - start) / (right - left), rel=0.02)
        page('one(".nearer").click()')


def test_the_keys_show_their_focus_move_the_slider_and_keep_the_pin_on_the_map(browse, fenced):
    page = browse(fenced.path, screen=DESK)
    for _ in range(40):
        page.press('ArrowLeft')
    assert page('getComputedStyle(document.activeElement).outlineWidth') == '3px'
    (left, *_), (pin, *_) = page.boxes(f'{SHOWN} :is(.floor, .cursor)')
    assert 0 < pin - left < 10
    page.press('ArrowLeft', on='.time')
    assert page('one(".time").value / run.end') == pytest.approx(0.98)


@pytest.mark.thorough
@pytest.mark.parametrize('screen', [PHONE, DESK])
def test_no_label_is_cut_or_covers_another_or_a_mark(browse, screen):
    rng = np.random.default_rng(0)
    rows = [(x, y, rng.normal(10, 1)) for x in range(60) for y in range(30)]
    high = [(0, 0), (59, 29), (59, 0), (0, 29), (30, 15), (34, 15), (30, 19), (34, 19), (59, 25)]
    np.savetxt('walk.csv', [(x, y, 90 if (x, y) in high else value) for x, y, value in rows], '%g',
               ',', header='x,y,value')
    page = browse('walk.csv', '--set', 'threshold=50', screen=screen).choose('estimate')
    frame, = np.array(page.boxes(f'{SHOWN} .floor'))
    assert len(page.boxes(f'{SHOWN} .mark text')) == len(page.places('.mark')) == len(high)
    boxes = np.array(page.boxes(f'{SHOWN} .sheet :is(text, .mark > path:not(.leader))'))
    assert (boxes[:, :2] >= frame[:2]).all() and (boxes[:, 2:] <= frame[2:]).all()
    overlaps = (np.minimum(boxes[:, None, 2:], boxes[:, 2:])
                - np.maximum(boxes[:, None, :2], boxes[:, :2]) > 1).all(axis=2)
    assert overlaps.sum() == len(boxes)
