"""The report as its reader meets it, in a browser."""

import json
import math
import os
import re
import shutil
import subprocess
from urllib.parse import unquote

import numpy as np
import pytest
from support import ROOT
from support.faults import PEAK
from support.floors import LOWER_DOOR, UPPER_DOOR, floor, two_rooms
from support.logs import Logged
from support.sensing import Sensing, bump
from support.team import TOP, Member, Team

from forage_bandit._mission.events import State
from forage_bandit._sim.lidar import Lidar

BROWSER = shutil.which('chromium') or shutil.which('google-chrome')
pytestmark = pytest.mark.skipif(not BROWSER, reason='Chromium is not installed')
MARKUP = '</script><img src=x onerror="document.title=1"> $title'
READER = """
const text = (what) => document.querySelector(what).innerText ?? '';
const all = (what) => [...document.querySelectorAll(what)];
const seek = (time) => { slider.value = time; slider.dispatchEvent(new Event('input')); };
const tap = (x, y) => {
  const map = document.getElementById('estimate');
  const at = new DOMPoint(x, -y).matrixTransform(map.getScreenCTM());
  map.dispatchEvent(new PointerEvent('pointerdown', {clientX: at.x, clientY: at.y}));
  return text('#readout');
};
const press = (key) => {
  document.getElementById('estimate').dispatchEvent(new KeyboardEvent('keydown', {key}));
  return text('#readout');
};
const colour = async (name, x, y) => {
  const image = new Image();
  await new Promise((loaded) => {
    image.onload = loaded;
    image.src = document.querySelector(`#${name} image`).getAttribute('href');
  });
  const canvas = new OffscreenCanvas(image.width, image.height).getContext('2d');
  canvas.drawImage(image, 0, 0);
  return [...canvas.getImageData((x - run.origin[0]) / run.resolution,
    image.height - (y - run.origin[1]) / run.resolution, 1, 1).data].slice(0, 3);
};
const strokes = (what) => document.querySelector(what).getAttribute('d').split('M').length - 1;
"""


@pytest.fixture
def browse(forage, tmp_path):
    """Gives the values of some JavaScript expressions on the report of some logs."""
    def browse(logs, *expressions):
        page = tmp_path / 'page.html'
        assert forage('report', *logs, '--out', page, '--out', 'page.png')[::2] == (0, '')
        assert not re.search('https?:', page.read_text())
        script = (f'<script>{READER}(async () => {{document.body.dataset.seen = encodeURIComponent('
                  f'JSON.stringify([{", ".join(expressions)}]));}})()</script>')
        (tmp_path / 'driven.html').write_text(page.read_text().replace('</body>', script))
        shown = subprocess.run(
            [BROWSER, '--headless', '--disable-gpu', '--disable-quic', '--no-first-run',
             '--disable-sync', '--disable-background-networking', '--disable-component-update',
             '--dump-dom', '--virtual-time-budget=5000', '--window-size=420,700',
             f'--user-data-dir={tmp_path}/profile', *['--no-sandbox'] * (os.geteuid() == 0),
             (tmp_path / 'driven.html').as_uri()],
            capture_output=True, text=True, timeout=120).stdout
        return json.loads(unquote(re.search('data-seen="(.*?)"', shown)[1]))
    return browse


def gas(trial, at):
    return trial.noisy(bump(at))


def test_a_released_log_with_markup_in_it(browse, tmp_path):
    log = tmp_path / 'run.jsonl'
    log.write_text((ROOT / 'test/storage/log_v1.jsonl').read_text()
                   + json.dumps({'type': 'fault', 'time': 200, 'text': MARKUP}) + '\n{"type": "pu')
    title, troubles, fetched, facts, first, second, legend, wide, in_view = browse(
        [log], 'document.title', 'text("#troubles")',
        'performance.getEntriesByType("resource").length', 'text("#facts")', 'press("ArrowUp")',
        'press("ArrowLeft")', 'text("#marks")', 'document.body.scrollWidth > innerWidth',
        '(document.getElementById("coverage").scrollIntoView(), '
        'document.getElementById("readout").getBoundingClientRect().top)')
    assert (title, MARKUP in troubles, fetched) == ('run.jsonl: forage report', True, 0)
    assert 'Damaged lines skipped' in facts
    assert re.match(r'\(8.[45], 4.[45]\): Read. (0.9|1.0)\d* ± ', first)
    assert second.startswith(('(7.9, ', '(8.0, '))
    assert ('Best spot' in legend, wide, 0 <= in_view < 100) == (True, False, True)


def test_floor_that_was_not_searched_is_named_as_such(browse, tmp_path):
    trial = Sensing(lambda t, at: t.noisy(0), grid=two_rooms(LOWER_DOOR, UPPER_DOOR), threshold=0.5,
                    search_polygon=[0, 0, 10, 0, 10, 5, 0, 5])
    trial.mission.on_keepout(floor(1.5, 1.5, (0, 0, 2, 2), origin=(3.4, 0.1)))
    logged = Logged(trial, tmp_path / 'run.jsonl')
    trial.until_in(State.FINISHED)
    rows = trial.stored()
    unread = next(place for place in trial.mission.estimates()[:, :2].tolist() if place[1] < 5
                  and np.hypot(rows['x'] - place[0], rows['y'] - place[1]).min() > 0.75)
    top, unchecked, shut, shade, kept, outside, guessed = browse(
        [logged.close()], 'text("header")', 'text("#unchecked")', 'tap(8.5, 4.5)',
        'await colour("estimate", 8.5, 4.5)', 'tap(4.1, 0.8)', 'tap(2, 5.5)', f'tap(...{unread})')
    assert top.startswith('INCOMPLETE No hot spot above 0.5 is proven')
    assert 'The run ended by itself' in top
    assert all(words in unchecked for words in ('Unreachable', 'Kept out', 'Outside'))
    assert shut == '(8.5, 4.5): Unreachable. Nothing is known of the reading here.'
    assert min(shade) < 200
    assert ('Kept out' in kept, 'Outside' in outside) == (True, True)
    assert 'Clear. Not read, only estimated' in guessed


def test_each_interruption_is_shown_and_the_lines_have_gaps(browse, tmp_path):
    trial = Sensing(lambda t, at: math.nan if t.time > 300 else gas(t, at), sensor_name=MARKUP)
    logged = Logged(trial, tmp_path / 'run.jsonl')
    trial.run(20)
    trial.mission.pause()
    trial.run(115)
    trial.mission.resume()
    trial.run(20)
    trial.person_sends((2, 5))
    trial.run(50)
    logged.restart()
    trial.robot.pose = trial.robot.pose._replace(x=10 - trial.robot.pose.x)
    trial.run(150)
    top, troubles, bands, pieces, trails, title = browse(
        [logged.close(killed=True)], 'text("header")', 'text("#troubles")', 'all(".pause").length',
        'strokes("#charts .line")', 'strokes(".trail")', 'document.title')
    assert 'The log breaks off while the robot was halted (the sensor is silent' in top
    assert (MARKUP in top, title) == (True, 'run.jsonl: forage report')
    assert re.search(r'0:01:5[45]\tpaused', troubles)
    assert all(words in troubles for words in ('taken over', 'restarted', 'halted'))
    assert (bands >= 3, pieces, trails) == (True, 2, 2)


def test_the_replay_shows_what_was_believed_and_mapped_then_and_runs_to_the_end(browse, tmp_path):
    trial = Sensing(lambda t, at: 101_325 + 4 * gas(t, at), explore=True, confidence=0.9,
                    end_action='home', sensor_name='pressure', sensor_unit='Pa')
    trial.lidar = Lidar(trial.grid, 3)
    trial.start()
    logged = Logged(trial, tmp_path / 'run.jsonl')
    trial.until_in(State.FINISHED)
    logged.close()
    logged.add_truth(lambda points: 101_325 + 4 * np.array([bump(at) for at in points]),
                     [(0, 0), (trial.time, 209)])
    top, facts, robot, scales, true_marks, last, mapped, early, unmapped = browse(
        [logged.path], 'text("header")', 'text("#facts")',
        'document.querySelector(".robot").cx.baseVal.value',
        'all(".ramp").map((ramp) => ramp.innerText)', 'all("#truth .true").length',
        'document.querySelector("#estimate .best").getAttribute("transform")',
        'await colour("coverage", 9.5, 3)',
        '(seek(10), document.querySelector("#estimate .best").getAttribute("transform"))',
        'await colour("coverage", 9.5, 3)')
    assert re.match(r'FOUND The highest pressure is about 101,32[89]\.\d\d Pa, at \([78]', top)
    assert re.search(r'Sure: the chance is (over )?9\d%.*date: 20\d\d-', top, re.DOTALL)
    assert 'Regret\t209' in facts
    assert robot == pytest.approx(1.5, abs=0.4)  # at home, long after the last reading
    assert (scales[0] == scales[1], true_marks) == (True, 1)
    assert float(last[10:14]) > 7 > 5 > float(early[10:14])
    assert mapped != unmapped == [222, 224, 227]


def test_a_team_with_its_hot_spot(browse, tmp_path):
    crew = Team([Member(lambda t, at: t.noisy(bump(at, TOP)), index, threshold=0.5)
                 for index in range(2)])
    logs = [Logged(member, tmp_path / f'{index}.jsonl')
            for index, member in enumerate(crew.members)]
    crew.until(lambda: all(member.state is State.FINISHED for member in crew.members))
    top, where, trails, marks, facts = browse(
        [each.close() for each in logs], 'text("header")', 'text("#where")', 'all(".trail").length',
        'all("#decisions .spot").length', 'text("#facts")')
    assert top.startswith('FOUND 1 hot spot above 0.5')
    assert ('r0: The run ended' in top, 'r1: The run ended' in top) == (True, True)
    assert ('Hot spot 1' in where, trails, marks) == (True, 2, 1)
    assert f'{sum(member.status["steps"] for member in crew.members)} pulls' in facts


def test_a_doubtful_claim_does_not_look_like_a_sure_one(browse, tmp_path):
    trial = Sensing(gas)
    logged = Logged(trial, tmp_path / 'run.jsonl')
    trial.run(12)
    top, meter = browse([logged.close()], 'text("header")',
                        'document.querySelector(".meter span").offsetWidth')
    assert (top.startswith('INCOMPLETE'), 'Not sure: ' in top, meter < 30) == (True, True, True)
    assert 'The run was stopped while the robot was searching' in top
    assert not trial.at(PEAK)
