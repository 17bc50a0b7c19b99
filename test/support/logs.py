"""Logs of missions in memory, written as the node writes them, and what must hold of each."""

import html
import json
import re
from dataclasses import asdict

import pytest

from forage_bandit._mission.mission import for_the_log
from forage_bandit._report.answer import write_json
from forage_bandit._report.page import main_part
from forage_bandit._report.replay import Replay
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
    status, page = json.loads(out.read_text()), main_part(replay, '', replayed=False)
    assert f'class="verdict">{status["verdict"]}<' in page
    first_map = page[page.index('id="estimate"'):].partition('</figure>')[0]
    assert [first_map.count(f'<svg class="mark {kind}"') for kind in ('exceedance', 'refuted')] == [
        len(status['exceedances']), len(status['refuted'])]
    assert len(re.findall(r'<th>(Hot spot|Low spot|Peak|Dip) \d', page)) == len(status['hotspots'])
    *areas, whole = (float(area.replace(',', '')) for area in re.findall(
        r'<td>(?:under )?([\d,.]+) m²', page))
    assert sum(areas) == pytest.approx(whole, abs=0.1 * len(areas))
    if 'lacks the map' not in page and replay.settings.sweeps:
        assert ('<th>Clear</th><td>{clear:,.1f} m²'.format(**status['areas']) in page) == bool(
            status['areas']['clear'])
    words = html.unescape(re.sub(r'<script.*|<[^>]*>', ' ', page, flags=re.DOTALL))
    assert not re.search(r'\d m2|max_|valid_range|no_signal|_time\b', words)
    return status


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

    def add_truth(self, field, regret):
        points = self.trial.scorer.waypoints
        run_log.append(self.path, [run_log.truth_record(points, field(points), regret,
                                                        self.trial.time)])
