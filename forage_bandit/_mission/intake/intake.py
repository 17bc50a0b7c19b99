"""Judges each pull by the sensor's watches, and puts it into the log with any doubt about it."""

import math
from dataclasses import replace

import numpy as np

from ..._checks import MAX_REWARD, Point
from ..belief.knowledge import Knowledge
from ..cache import cached_by
from ..events import Emit, Fault
from ..inputs.sampler import Batch
from ..inputs.strays import HighReading
from ..reasons import Halt, Remark, Trouble
from ..records import (
    SPOT,
    STUCK_AFTER,
    STUCK_PULLS,
    Began,
    Constant,
    Doubt,
    Frozen,
    MisreadWind,
    Outdated,
    Smeared,
    Sustained,
)
from ..searches.reservations import lagging
from ..searches.search import Search
from ..sensor import lag
from ..sensor.fit import STRAY_CHANCE, SensorFit, fit_sensor
from ..sensor.freeze import FreezeWatch
from ..sensor.hints import Hints
from ..sensor.wind import misread_wind, wind_doubt
from ..settings import OFF_SCALE, REVIEW_EVERY
from .channels import highest, watch_the_limit
from .hazards import hazards

_COVERED = 0.9  # One value all over this share of the floor is suspect.
_CONSTANT_READINGS = 80  # It also takes at least so many readings, for a floor of a few patches.
_WIND_ROWS = 2000  # The newest rows of the store, in which the wind is checked.
_RECENT_STRAYS = 20  # The newest records that are searched for one at a stray reading's spot.


class Intake:
    """Runs the watches on each pull.

    `fault` is why the robot must halt; `note` is worth knowing, and halts nothing.
    """

    def __init__(self, knowledge: Knowledge, search: Search, emit: Emit) -> None:
        self._knowledge = knowledge
        self._log = knowledge.log
        self._search = search
        self._emit = emit
        self.forget()
        knowledge.note(*lag.declared(self._log, knowledge.settings))
        self._wind_from = self._log.pulls  # The anemometer may have been set up anew.
        if misread := self._log.still_open(MisreadWind):
            knowledge.note(replace(misread, open=False))

    def forget(self) -> None:
        self.fault: Remark | None = None
        self.note: list[Remark] = []
        self._freeze = FreezeWatch(self._log, self._knowledge.settings)
        self._lag = lag.LagWatch(self._log, self._knowledge.settings)
        self._hints = Hints()
        self._search.forget()
        self._changed_at: int | None = None  # The pull at which the peak was seen to have changed.
        self._wind_due = 0  # The pull at which the wind is next checked.
        self._constant_is_fine = self._stuck_beyond_doubt = False

    def judge_stored(self, averaging_time: float) -> None:
        """Judge readings that an earlier release took, or a mission with other settings."""
        settings = self._knowledge.settings
        rows = self._log.rows()
        if settings.averaging_time > averaging_time:
            self._knowledge.note(Smeared(0, self._log.pulls - 1))
        if settings.sweeps and len(rows):
            self._freeze.review_all()
            self._lag.review_all(rows)

    def forgive(self) -> None:
        """The user says that the sensor is sound."""
        if self.fault:
            self.fault = None
            self._constant_is_fine = True
            if frozen := self._log.still_open(Frozen):
                self._freeze.forgive(frozen.value)
                self._knowledge.note(replace(frozen, open=False))

    def take(self, batch: Batch, resting: bool) -> bool:
        """Return whether the pull was kept."""
        values = batch.readings[:, 3]
        frozen = self._log.still_open(Frozen)
        self._hints.add(values)
        repeated = frozen if frozen and (values == frozen.value).all() else None
        self.fault = self._halting(values, repeated)
        if self.fault:
            return False
        if self._log.still_open(MisreadWind):
            batch = batch._replace(wind=None)
        self._emit(batch.summary(self._knowledge.settings))
        if repeated:
            self._knowledge.field.pass_over(batch, replace(repeated, last=self._log.pulls,
                                                           count=repeated.count + len(values)))
            return True
        if not self._log.of_this_round(Began):
            # A round that an earlier release began is checked only if its sweep goes on.
            fresh = self._log.pulls == self._log.round_began
            self._log.note(Began(batch.readings.item(0, 0),
                                 open=fresh and self._knowledge.settings.covers_floor))
        self._learn(batch, resting)
        if frozen:
            last = self._log.pulls - 1 if values[0] == frozen.value else frozen.last
            self._knowledge.note(replace(frozen, last=last, open=False))
        self._watch_for_a_dead_sensor()
        if batch.wind and self._log.pulls >= self._wind_due:
            self._watch_the_wind()
        return True

    def _watch_the_wind(self) -> None:
        rows = self._log.rows()[-_WIND_ROWS:]
        self._wind_due = self._log.pulls + REVIEW_EVERY
        if record := misread_wind(rows[rows['pull'] >= self._wind_from],
                                  self._knowledge.settings.sample_period):
            self._knowledge.note(replace(record, first=self._wind_from))
            self._emit(Fault(remarks=wind_doubt([record])))

    def _halting(self, values: np.ndarray, repeated: Frozen | None) -> Remark | None:
        now = self._knowledge.now
        if repeated and self._stuck_beyond_doubt and self._has_lasted(repeated):
            return Remark(Halt.SENSOR_STUCK, value=repeated.value)
        constant = self._log.still_open(Constant)
        if (constant and (values == constant.value).all() and not self._constant_is_fine
                and len(self._log.rows()) >= _CONSTANT_READINGS
                and np.mean(now.read[now.floor.searched]) >= _COVERED):
            return Remark(Halt.SENSOR_CONSTANT, value=constant.value)
        return None

    def _has_lasted(self, frozen: Frozen) -> bool:
        pulls = frozen.last - frozen.first + 1
        return (pulls >= STUCK_PULLS
                and pulls * self._knowledge.settings.sample_period >= STUCK_AFTER)

    def _watch_for_a_dead_sensor(self) -> None:
        """Write a record for any frozen stretch.

        An all-clear or a map must not rest on a doubtful stretch. A search for the peak keeps such
        readings unless it is sure, since it would otherwise wait at a place where no others come.
        """
        settings = self._knowledge.settings
        self._knowledge.note(*self._freeze.constancy())
        if found := self._freeze.frozen():
            record, certain = found
            dropout = settings.is_bound(np.array([record.value])).all() and not record.open
            if settings.covers_floor or dropout or (certain and self._has_lasted(record)):
                self._stuck_beyond_doubt = certain
                self._knowledge.note(record)

    def _learn(self, batch: Batch, resting: bool) -> None:
        knowledge = self._knowledge
        stamps, _, _, values = batch.readings.T
        self._search.before_pull(knowledge)
        rows, found = knowledge.field.learn(batch, self._hints.resolution)
        x, y, reward = (float(rows[name].mean()) for name in ('x', 'y', 'value'))
        if knowledge.settings.rewards(values).max() == OFF_SCALE:
            reward = MAX_REWARD  # It may be of any size.
        self.watch_for_harm((x, y), reward)
        watch_the_limit(self._log, '', knowledge.settings, *highest(batch, knowledge.settings))
        self._search.after_pull(knowledge, values, rows)
        knowledge.note(*self._lag.review(stamps, values, resting))
        self._tell_of(found)

    def watch_for_harm(self, place: Point, reward: float) -> None:
        self._knowledge.note(*hazards(self._log, self._knowledge.settings, place, reward))

    def _tell_of(self, found: Doubt | None) -> None:
        knowledge = self._knowledge
        pulls = self._log.pulls
        if isinstance(found, Outdated):
            self._changed_at = pulls
            if knowledge.settings.team:  # The mates' squares have no ages, so all start afresh.
                self._log.begin_round()
            self._emit(Fault.of(Trouble.PEAK_FADED))
        elif found and found.last > found.first:
            self._emit(Fault.of(Trouble.PULLS_BELIED, count=found.last - found.first + 1))
        if self._changed_at is not None and pulls - self._changed_at < knowledge.now.patches.count:
            self.note = [Remark(Trouble.SEARCHING_AGAIN)]
        elif pulls % REVIEW_EVERY == 0:
            self.note = (wind_doubt(self._log.own(MisreadWind)) or lagging(self._log)
                         or self._hints.hint(knowledge.settings))

    @cached_by(lambda self: self._log.version)
    def _fit(self) -> SensorFit:
        evidence = self._log.evidence()
        return fit_sensor(evidence.squares[evidence.trusted], self._knowledge.settings)

    def overhear(self, stray: HighReading) -> bool:
        """Keep a high reading that no pull holds; return whether the log has changed.

        Those that come at one spot between two pulls make one record, which has the highest.
        """
        settings = self._knowledge.settings
        pull = self._log.pulls
        watch_the_limit(self._log, '', settings, stray.point, stray.value)
        new = stray.record(pull)
        if stray.run > 1 and stray.run_mean > self._fit().highest_mean(
                np.array([float(stray.run)]), STRAY_CHANCE):
            new = Sustained(**vars(new))
        if stray.over_range:
            self.watch_for_harm(stray.point, MAX_REWARD)
        old = next((each for each in self._log.own(type(new))[:-_RECENT_STRAYS:-1]
                    if each.last == pull and each.round == self._log.ledger.round
                    and math.dist(each.point, stray.point) <= SPOT), None)
        if old:
            higher = settings.sign * stray.value > settings.sign * old.value
            if not (higher or (stray.over_range and old.count < STUCK_PULLS)):
                return False
            new = replace(new if higher else old, count=old.count + 1, id=old.id, round=old.round)
        self._knowledge.note(new)
        return True
