"""Logs of missions in memory, written as the node writes them."""

from dataclasses import asdict

from forage_bandit._storage import run_log
from forage_bandit._storage.recorder import Recorder


class Logged:
    """From now on, whatever the trial does is recorded."""

    def __init__(self, trial, path):
        self.trial, self.path, self._step = trial, path, trial.step
        self._open()
        trial.step = self._recorded_step

    def _open(self):
        self._said = None
        self._recorder = Recorder(str(self.path.with_suffix('.npz')), str(self.path),
                                  asdict(self.trial.settings))

    def _recorded_step(self):
        events, recorder = self._step(), self._recorder
        recorder.tick(self.trial.time)
        for event in events:
            recorder.note(event)
        status = self.trial.status
        said, self._said = self._said, (status['state'].replace('sampling', 'driving'),
                                        status['detail'])
        recorder.record_status(status, said != self._said)
        if self.trial.time % 5 == 0:
            recorder.write(lambda: b'', wait=True)
        return events

    def restart(self):
        self.close()
        self.trial.restart()
        self._open()

    def close(self, killed=False):
        if not killed:
            self._recorder.record({'type': 'status', **self.trial.status})
            self._recorder.record({'type': 'end'})
        self._recorder.write(lambda: b'state', wait=True, asked=True)
        self._recorder.close()
        return self.path

    def add_truth(self, field, regret):
        points = self.trial.scorer.waypoints
        run_log.append(self.path, [run_log.truth_record(points, field(points), regret,
                                                        self.trial.time)])
