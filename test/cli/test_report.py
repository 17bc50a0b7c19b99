import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from PIL import Image
from support import ROOT
from support.faults import PEAK

from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.survey import make_field

MARKUP = '</script><img src=x onerror="document.title=1"> $title'
DRIVE_PAGE = """<script>
const trail = () => document.querySelector('.trail').points.length;
const seen = [trail()];
slider.value = 9;
slider.dispatchEvent(new Event('input'));
seen.push(trail(), document.getElementById('clock').value, document.title,
          document.querySelector('#faults td').textContent,
          performance.getEntriesByType('resource').length);
const box = document.querySelector('.best').getBoundingClientRect();
document.querySelector('.floor').dispatchEvent(new PointerEvent('pointermove',
  {clientX: box.x + box.width / 2, clientY: box.y + box.height / 2}));
seen.push(document.getElementById('patch').textContent);
document.body.dataset.seen = encodeURIComponent(JSON.stringify(seen));
</script>"""


@pytest.fixture
def log(tmp_path):
    path = tmp_path / 'run.jsonl'
    path.write_text((ROOT / 'test/storage/log_v1.jsonl').read_text()
                    + json.dumps({'type': 'fault', 'time': 200, 'text': MARKUP}) + '\n{"type": "pu')
    return path


def test_the_page_in_a_browser(forage, log, tmp_path):
    browser = shutil.which('chromium') or shutil.which('google-chrome')
    if not browser:
        pytest.skip('Chromium is not installed')
    assert forage('report', log) == (0, f'report: {log.with_suffix(".html")}\n', '')
    page = log.with_suffix('.html')
    assert not re.search('https?:', page.read_text())
    page.write_text(page.read_text().replace('</body>', DRIVE_PAGE))
    shown = subprocess.run(
        [browser, '--headless', '--disable-gpu', '--disable-quic', '--no-first-run',
         '--disable-sync',
         '--disable-background-networking', '--disable-component-update', '--dump-dom',
         f'--user-data-dir={tmp_path}/profile', *['--no-sandbox'] * (os.geteuid() == 0),
         page.as_uri()], capture_output=True, text=True, timeout=120).stdout
    whole, part, clock, title, fault, fetched, patch = json.loads(
        unquote(re.search('data-seen="(.*?)"', shown)[1]))
    assert (whole, part, title, fault, fetched) == (120, 10, 'run.jsonl: forage report', MARKUP, 0)
    assert '0:00:04' < clock < '0:00:12'
    assert patch.startswith('Estimate at (8.45, 4.45)')
    assert 'Damaged lines skipped' in shown


def test_pictures_and_a_table_that_the_simulator_can_replay(forage, log):
    assert forage('report', log, '--out', 'a.png', '--out', 'b/a.gif', '--out', 'a.csv')[0] == 0
    assert Image.open('a.png').width > 1000
    assert Image.open('b/a.gif').n_frames > 50
    field = make_field(FieldSettings(field='a.csv'), None)
    assert field.means(np.array([PEAK, (1.5, 1.5)])) == pytest.approx([1, 0], abs=0.2)


@pytest.mark.parametrize(('lines', 'words'), [(1, 'no readings'), (0, 'ends before')])
def test_a_log_with_nothing_to_show(forage, log, lines, words):
    log.write_text(''.join(log.read_text().splitlines(True)[:lines]))
    code, _, errors = forage('report', log)
    assert code == 1
    assert words in errors
    assert not Path('run.html').exists()


def test_a_single_pull_under_the_flat_prior(forage, log):
    records = [json.loads(line) for line in log.read_text().splitlines()[:-1]]
    records[0]['settings']['prior'] = 'flat'
    log.write_text(''.join(json.dumps(next(each for each in records if each['type'] == kind)) + '\n'
                           for kind in ('start', 'map', 'pull')))
    outs = [f'--out=a.{suffix}' for suffix in ('html', 'png', 'gif', 'csv')]
    assert forage('report', log, *outs)[0] == 0
    assert Path('a.csv').read_text().count(',,,0') == 59
