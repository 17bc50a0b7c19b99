"""Logs of missions in memory, written as the node writes them, and what must hold of each."""

import csv
import html
import json
import re
from dataclasses import asdict

import pytest

from forage_bandit._mission.mission import for_the_log
from forage_bandit._report.answer import write_json
from forage_bandit._report.page import page
from forage_bandit._report.replay import Replay
from forage_bandit._report.single_readings import write_readings
from forage_bandit._storage import run_log
from forage_bandit._storage.log_reader import read_log
from forage_bandit._storage.recorder import Recorder

CLAIMED = ('verdict', 'summary', 'best', 'hotspots', 'undecided', 'exceedances', 'refuted',
           'alarms',
           'sources', 'cleared', 'areas')


def report(*paths):
    """The status that some logs come to, once it is checked that their page says the same."""
    replay, out = Replay.of(*map(read_log, paths)), paths[0].with_suffix('.json')
    write_json([replay], out)
    status, markup = json.loads(out.read_text()), page([replay], 'run.jsonl').decode()
    assert f'class="verdict">{status["verdict"]}<' in markup
    settings = replay.settings
    opened = sum(each['state'] == 'open' for each in status['exceedances'])
    expected = {'Source': len(status['sources']), 'Exceedance': opened,
                '(?:Hot|Low) spot': len(status['hotspots']) if settings.sweeps else 0,
                'Refuted': len(status['refuted'])}
    assert {name: len(re.findall(rf'</svg>{name} \d+</th>', markup))
            for name in expected} == expected
    first_map = markup.partition('<figure')[2].partition('</figure>')[0]
    assert first_map.count('<svg class="mark ') == len(places_in(markup))
    *areas, whole = (float(area.replace(',', '')) for area in re.findall(
        r'<td>(?:under )?([\d,.]+) m²', markup))
    assert sum(areas) == pytest.approx(whole, abs=0.1 * len(areas))
    if settings.sweeps and not re.search('lacks the map|Beside a source|Another channel', markup):
        assert ('<th>Clear</th><td>{clear:,.1f} m²'.format(**status['areas']) in markup) == bool(
            status['areas']['clear'])
    # The head is a sentence on what was found, and one on what to do.
    assert [len(re.findall(r'\.( |$)', each)) for each in head_of(markup)] == [1, 1]
    assert status['verdict'] != 'incomplete' or 'No action' not in head_of(markup)[1]
    words = text_of(markup.partition('<main')[2].partition('<h2>Appendix')[0])
    assert not re.search(r'\d m2|max_|valid_range|no_signal|_time\b|\bpulls?\b|egret', words)
    write_readings([[replay]], table := out.with_suffix('.readings.csv'))
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert sum(int(row['count']) for row in rows if row['channel'] == settings.sensor_name
               and 'approximate' not in row['note']) == sum(each.readings for each in replay.tracks)
    return status


def text_of(markup):
    return ' '.join(html.unescape(re.sub(r'<[^>]*>', ' ', markup)).split())


def head_of(markup):
    """The verdict with the finding, and the next step."""
    return [text_of(re.search(f'<p class="{name}">(.*?)</p>', markup, re.DOTALL)[1])
            for name in ('finding', 'next')]


def places_in(markup):
    """The position, the level and the note of each listed place, by its name."""
    return {name: list(map(html.unescape, cells)) for name, *cells in re.findall(
        '</svg>([^<]*)</th><td>(.*?)</td><td>(.*?)</td><td>(.*?)</td>', markup)}


def facts_in(markup):
    return dict(re.findall('<tr><th>([^<]*)</th><td>([^<]*)<', markup))


class Logged:
    """From now on, whatever the trial does is recorded, also after it has been started again."""

    def __init__(self, trial, path):
        self.trial, self.path, self._step, self._start = trial, path, trial.step, trial.start
        self._open()
        trial.step, trial.start = self._recorded_step, self._recorded_start

    def _open(self):
        self._said, self._recorder = None, Recorder(str(self.path.with_suffix('.npz')),
                                                    str(self.path), asdict(self.trial.settings))

    def _recorded_start(self, saved=None):
        if self._recorder:
            self._shut()
        if not saved:
            self.path.with_suffix('.npz').unlink()
        self._start(saved)
        self._open()

    def _recorded_step(self):
        events, recorder = self._step(), self._recorder
        recorder.tick(self.trial.time)
        for event in events:
            recorder.note(event)
        state, detail = self.trial.mission._activity
        said, self._said = self._said, (state.replace('sampling', 'driving'), detail)
        if said != self._said or self.trial.time % 20 == 0:
            self._record_status()
        if self.trial.time % 5 == 0:
            recorder.write(lambda: b'', wait=True)
        return events

    def _record_status(self):
        self._recorder.record_status(self.trial.status | for_the_log(self.trial.mission), True)

    def _shut(self):
        self._recorder.write(lambda: b'state', wait=True, asked=True)
        self._recorder.close()
        self._recorder = None

    def check(self):
        """The page, the status and the log agree."""
        self._record_status()
        self._recorder.write(lambda: b'state', wait=True)
        if {'pull', 'map'} <= {record['type'] for record in read_log(self.path).records}:
            status, reported = self.trial.status, report(self.path)
            assert [reported[name] for name in CLAIMED] == [status[name] for name in CLAIMED]

    def close(self, killed=False):
        if not killed:
            self.check()
            self._recorder.record({'type': 'end'})
        self._shut()
        return self.path

    def add_truth(self, field, regret, sources=None):
        points = self.trial.scorer.waypoints
        run_log.append(self.path, [run_log.truth_record(points, field(points), regret,
                                                        self.trial.time, sources)])
