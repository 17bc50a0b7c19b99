"""The one test for a dead sensor: it repeats a value for longer than its other readings explain.

"No signal" is such a value too. A signal fades before it is lost, so a sudden loss is an outage.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import betaln

from ..arrays import places
from ..evidence.log import EvidenceLog
from ..records import SPOT, WITNESSES, Constant, Frozen, Standing
from ..settings import OFF_SCALE, REVIEW_EVERY, MissionSettings

_ROWS = 4096  # The newest rows of the store, which are watched while the mission runs.
_CONTEXT = 40  # Readings beside a run, which show how the sensor behaved.
_USUAL_STEPS = 10  # The last so many of those give the size of its usual step.
# The negative log probability from which a run counts as frozen. A sound sensor gives such a run in
# under 1% of missions.
_LEAST_NATS = 5.0
_LIKE_RUNS = 2  # The fewest other runs of one value from which their usual length is judged.
_MOST_STRETCHES = 100  # The most frozen stretches that are looked for in stored readings.
_MOVED = 2.0  # Metres over which even a noiseless field is expected to change.
# A sensor is noisy if over this share of its steps reverse the one before. White noise gives 2/3,
# and a smooth field nearly 0.
_JITTERY = 0.4
# A sound sensor reaches the end of its range by at most this many times its usual step.
_STEPS_TO_AN_END = 4
_LONGEST_JUDGED = 3  # The longest earlier runs that each review judges, which bounds its cost.


class _Runs(NamedTuple):
    """The runs of equal readings in some rows. `starts` gives the first row of each."""

    rows: np.ndarray
    starts: np.ndarray
    values: np.ndarray
    lengths: np.ndarray
    plain: np.ndarray  # False for a row that merges unequal readings, whose order is lost.

    @classmethod
    def of(cls, rows: np.ndarray) -> '_Runs':
        values = rows['value']
        mixed = rows['squares'] > 0
        starts = np.flatnonzero(np.r_[True, (values[1:] != values[:-1]) | mixed[1:] | mixed[:-1]])
        return cls(rows, starts, values[starts], np.add.reduceat(rows['count'], starts),
                   ~mixed[starts])

    def rows_of(self, run: int) -> np.ndarray:
        return self.rows[self.starts[run]:np.r_[self.starts, len(self.rows)][run + 1]]


class FreezeWatch:
    def __init__(self, log: EvidenceLog, settings: MissionSettings) -> None:
        self._log = log
        self._settings = settings
        self._forgiven: set[float] = set()

    def forgive(self, value: float) -> None:
        """The user says that the sensor is sound, though it repeats this value."""
        self._forgiven.add(value)

    def review_all(self) -> None:
        """Write the records for readings that were not watched as they came."""
        for record in self.constancy():
            self._log.note(record)
        for _ in range(_MOST_STRETCHES):
            if not (found := self.frozen(whole=True)):
                break
            self._log.note(found[0])

    def constancy(self) -> list[Constant]:
        """Open or close the suspicion that a sensor that has never varied may not work."""
        rows = self._log.rows()
        doubt = self._log.still_open(Constant)
        if not len(rows) or (self._log.own(Constant) and not doubt):
            return []
        value = rows['value'].item(0)
        varied = bool(np.ptp(rows['value']) or rows['squares'].any()
                      or self._settings.is_bound(rows['value'][:1]))
        if doubt:
            return [replace(doubt, open=False)] if varied else []
        return [Constant(value=value, open=not varied)]

    def frozen(self, whole: bool = False) -> tuple[Frozen, bool] | None:
        """A stretch that no record has marked yet, and whether the sensor is stuck beyond doubt.

        Earlier runs are judged too, since only later readings may show that a sensor is noisy.
        """
        rows = self._log.rows()[0 if whole else -_ROWS:]
        pulls = self._log.pulls
        past = whole or pulls % REVIEW_EVERY == 0
        if len(rows) < 2 or not (past or rows['value'][-1] == rows['value'][-2]):
            return None
        sound = rows['standing'] != Standing.SUSPECT
        if not sound.any():
            return None
        runs = _Runs.of(rows if sound.all() else rows[sound])
        lengths = runs.lengths * (runs.plain & ~np.isin(runs.values, [*self._forgiven]))
        last = len(lengths) - 1
        longest = np.argsort(-lengths)[:_LONGEST_JUDGED].tolist() if past else []
        for run in dict.fromkeys([last, *longest]):
            if lengths[run] > 2 and (certain := self._judge(runs, run)) is not None:
                first, end = runs.rows_of(run)['pull'][[0, -1]].round().astype(int).tolist()
                return Frozen(first, end, value=runs.values.item(run),
                              count=round(lengths[run]), open=run == last and end == pulls - 1
                              ), certain
        return None

    def _judge(self, runs: _Runs, run: int) -> bool | None:
        """None if a run is sound, True if the sensor is surely stuck, and False if it may be."""
        rewards = self._settings.rewards(runs.values)
        if rewards[run] == OFF_SCALE:  # It may be what is sought, however suddenly it came.
            return False if self._is_belied(runs.rows_of(run)) else None
        deaf = rewards == -OFF_SCALE
        bounds = abs(rewards) == OFF_SCALE
        if bounds.all():
            return None
        # A bound counts as the farthest value that the sensor has given on its side.
        rewards = rewards.clip(rewards[~bounds].min(), rewards[~bounds].max())
        runs = runs._replace(values=self._settings.sign * rewards)
        value = runs.values[run]
        others = runs.plain & (np.arange(len(runs.values)) != run)
        like = others & (runs.values == value)
        if not others.any() or _negative_log_chance(runs.lengths[run], runs.lengths[
                like if _rests_there(runs.lengths, like, others) else others]) < _LEAST_NATS:
            return None
        # The runs before it show how the sensor behaved, or for the first one those after it.
        beside = (np.arange(max(0, run - _CONTEXT), run) if run
                  else np.arange(min(_CONTEXT, len(others) - 1), 0, -1))
        rows = runs.rows_of(run)
        moved = np.hypot(np.ptp(rows['x']), np.ptp(rows['y'])) > _MOVED
        # Any value may be the least or the greatest of so few, so only 0 passes for an end.
        if 1 < run < _USUAL_STEPS and moved and value and not (like.any() or deaf[run]):
            return False
        steps = np.diff(runs.values[beside])
        if len(steps) < WITNESSES:
            return None
        resolution = np.diff(np.unique(runs.values)).min(initial=np.inf)
        usual_step = np.median(abs(steps[-_USUAL_STEPS:]))
        # Clean air may read exactly 0 and a strong source the top of the scale, but a sensor comes
        # to such an end of its range by a step like the others, unless it has been there before.
        at_an_end = value in (runs.values.min(), runs.values.max()) and (
            (like.any() and not deaf[run]) or not run
            or abs(value - runs.values[run - 1]) <= _STEPS_TO_AN_END * usual_step)
        if deaf[run]:
            return None if at_an_end or self._is_borne_out(runs.rows_of(run)) else False
        if at_an_end or usual_step <= 1.5 * resolution:
            return False if self._was_rattling(runs, run, beside, like, at_an_end) else None
        jittery = np.mean(np.sign(steps[1:]) != np.sign(steps[:-1])) > _JITTERY
        if jittery or moved:
            return bool(jittery and len(beside) == _CONTEXT)
        return None

    def _is_belied(self, run: np.ndarray) -> bool:
        """Whether a run of bounds has gone on to floor that has only ever given values."""
        last = run[run['pull'] > run['pull'][-1] - WITNESSES]
        values, bounds = self._read_before(last, run)
        return last['pulls'].sum() > WITNESSES - 0.5 and bool((values & ~bounds).all())

    def _is_borne_out(self, run: np.ndarray) -> bool:
        """Whether an earlier visit has found most of that floor off the scale too."""
        values, bounds = self._read_before(run, run)
        return bool((bounds & ~values).mean() > 0.5)

    def _read_before(self, rows: np.ndarray, run: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row, whether its spot gave a value before the run, and whether a bound."""
        earlier = self._log.rows()[self._log.rows()['sequence'] < run['sequence'][0]]
        bound = self._settings.is_bound(earlier['value'])
        of_this_round = earlier['pull'] >= self._log.round_began
        values, bounds = (cKDTree(places(earlier[chosen])).query(places(rows))[0] <= SPOT
                          for chosen in (~bound & of_this_round, bound))
        return values, bounds

    def _was_rattling(self, runs: _Runs, run: int, beside: np.ndarray, like: np.ndarray,
                      at_an_end: bool) -> bool:
        """Whether the sensor gave uncorrelated noise beside the run, which should have gone on.

        A counter's clicks are such noise. A gas sensor in clean air gives none: its reading rises
        and falls smoothly, or there were long silences before.
        """
        value = runs.values[run]
        readings = np.repeat(runs.values[beside], np.ceil(runs.lengths[beside]).clip(max=10_000)
                             .astype(int))[-max(_CONTEXT, int(runs.lengths[beside[-8:]].sum())):]
        gaps = readings - readings.mean()
        gaps /= abs(gaps).max() or 1.0
        if (self._settings.sign * np.r_[readings, value]).max() > self._settings.limit or (
                gaps[1:] @ gaps[:-1] >= 0.5 * (gaps @ gaps)):
            return False
        silences = np.sort(runs.lengths[like])
        if len(silences) < _LIKE_RUNS:
            return not at_an_end
        clicks = abs(readings - value)
        counts = clicks.var() <= 2 * clicks.mean() * clicks[clicks > 0].min(initial=np.inf)
        return bool((run or counts)
                    and _negative_log_chance(silences[-1], silences[:-1]) < _LEAST_NATS)


def _rests_there(lengths: np.ndarray, like: np.ndarray, others: np.ndarray) -> bool:
    """Whether the sensor often rests at this value, as a counter does at zero.

    A run is then compared only with the other runs of that value.
    """
    return bool(np.count_nonzero(like) > 1 and lengths[like].mean() > lengths[others].mean())


def _negative_log_chance(length: float, others: np.ndarray) -> float:
    """The negative log probability that any of the runs is as long as `length`.

    The lengths are geometric, with a beta posterior for the chance of a repeat from the `others`.
    """
    repeats = (others - 1).clip(0).sum()
    changes = len(others)
    return float(betaln(repeats + 1, changes + 1) - betaln(repeats + length, changes + 1)
                 - np.log1p(changes))
