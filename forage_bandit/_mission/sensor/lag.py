"""The one rule for a lag that was not declared: a slow sensor smooths its own noise too.

So noise that is fresh in each reading rules a lag out, and noise that stays for long shows one.
Until either is known, an all-clear waits if some rise, times the longest lag that the readings
allow, nears the threshold. A sensor that averages over T seconds shows a second in a hot spot as a
rise of only 1/T of it.
"""

from collections import deque
from dataclasses import replace

import numpy as np

from ..._bandits.beliefs.noise import usual_size
from ..evidence.log import EvidenceLog
from ..inputs.clock import LONGEST_GAP
from ..records import Lag, Record, Smeared, Withdrawn
from ..settings import REVIEW_EVERY, MissionSettings

# If a lag is still not ruled out after this many pulls at rest, it never will be.
AT_REST = 120
_WINDOW = 240  # The newest readings, and the newest means of pulls, that are tested.
_LONGEST_LAG = 60.0  # Seconds. The slowest of the common drivers send the counts of a minute.
# The log likelihood ratio of noise to a random walk that rules out a lag. A random walk reaches it
# in one search of a hundred.
_DECISIVE = 9.0
# AR(1) noise with this coefficient from pull to pull fits better than a random walk only if the
# sensor's time constant is under this many pulls.
_SHORT_MEMORY = 0.7
_SHORT_LAG = 6
_NEAR = 0.5  # The share of the way to the threshold, from which a rise may hide a hot spot.
# The fewest changes of value in a stretch that is tested. A lone step up and down again looks like
# white noise, and a moving average makes those too.
_FEWEST_STEPS = 8
# Seconds for which the noise must stay. Fading that differs from place to place is over sooner.
_LONG_MEMORY = 20.0
_FEWEST_MEANS = 32  # Fewer pulls blame no sensor.
_PERSISTENT = 0.55  # This share of a random walk's growth shows a lag.


class LagWatch:
    """Keeps the record of the longest lag that is not ruled out up to date."""

    def __init__(self, log: EvidenceLog, settings: MissionSettings) -> None:
        self._log = log
        self._settings = settings
        self._readings: deque[float] = deque(maxlen=_WINDOW)
        self._means: deque[float] = deque(maxlen=_WINDOW)
        self._stamp = 0.0
        self._pulls = self._at_rest = self._readings_a_pull = 0
        self._changed_at = self._moved_at = -np.inf  # The last stamps at which each happened.
        # The steepest rise so far, as the share of the way to the threshold that it makes in a
        # second. It is infinite if a doubt is open from before a restart, since that rise is not
        # saved. It is also infinite with no limit, where no level is known to be safe.
        doubted = log.still_open(Lag) or np.isinf(settings.limit)
        self._steepest = np.inf if doubted else 0.0

    def review(self, stamps: np.ndarray, values: np.ndarray, resting: bool) -> list[Record]:
        """Take the readings of one pull."""
        old = self._record()
        new = self._judge(old, stamps, values, resting)
        return [new] if new != old else []

    def review_all(self, rows: np.ndarray, recording: bool = False) -> None:
        """Write the record for stored readings that were not watched as they came.

        Nobody can stand and test the sensor of a `recording`, so it is doubted only if it is blamed
        on all of its readings.
        """
        record = old = self._record()
        pulls = np.split(rows, np.flatnonzero(np.diff(rows['pull'])) + 1)
        for pull in pulls:
            record = self._judge(record, pull['stamp'], pull['value'], False)
            if not record.seconds:
                break
        if recording:
            means = np.array([pull['value'].mean() for pull in pulls])
            blamed = (self._watches and record.seconds > 0
                      and (record.open or not self._settings.sweeps)
                      and _is_persistent(means, np.ptp(rows['stamp']) / len(means))
                      and (self._settings.sweeps or self._is_too_steady(means)))
            record = replace(record, open=True, blamed=True) if blamed else old
        if record != old:
            self._log.note(record)

    @property
    def _watches(self) -> bool:
        """The whiffs of a plume outlast a pull, so even a quick detector would seem to lag."""
        settings = self._settings
        return not settings.declares_lag and (settings.sweeps or settings.minimize
                                              or not settings.seeks_gas)

    def _is_too_steady(self, means: np.ndarray) -> bool:
        """Whether the readings move in whole steps as counts do, but vary less than counts must."""
        readings = np.array(self._readings)
        step = np.diff(np.unique(readings)).min(initial=np.inf)
        return bool(_bend(means, 1) ** 2 * self._readings_a_pull < step * np.median(readings))

    def _record(self) -> Lag:
        """The record in the log. Until there is one, no lag has been ruled out."""
        return next(iter(self._log.own(Lag)), Lag(seconds=_LONGEST_LAG))

    def _judge(self, record: Lag, stamps: np.ndarray, values: np.ndarray,
               resting: bool) -> Lag:
        settings = self._settings
        if not (self._watches and record.seconds) or settings.is_bound(values).any():
            return record
        mean = settings.sign * float(values.mean())
        stamp = float(stamps.mean())
        if self._means and self._means[-1] < min(mean, settings.limit):
            share = (mean - self._means[-1]) / (settings.limit - self._means[-1])
            seconds = max(stamp - self._stamp, settings.sample_period)
            self._steepest = max(self._steepest, share / seconds)
        if self._means and mean != self._means[-1]:
            self._changed_at = stamp
        self._moved_at = self._moved_at if resting else stamp
        self._readings.extend(values.tolist())
        self._means.append(mean)
        self._stamp = stamp
        self._pulls += 1
        self._readings_a_pull = len(values)
        self._at_rest = self._at_rest + 1 if resting else 0
        means = np.array(self._means)
        longest = record.seconds
        # A sensor with no noise shows that it is quick by settling just as the robot stops. One
        # value at any other time says nothing, since a slow sensor reads so on clean floor too.
        just = LONGEST_GAP + _SHORT_LAG * settings.sample_period
        stopped_too = (0 <= self._moved_at - self._changed_at <= just
                       and stamp - self._changed_at >= _LONGEST_LAG)
        if stopped_too or _settles(means, 0) or _settles(np.array(self._readings), 0):
            return replace(record, seconds=0.0, open=False)
        if _settles(means, _SHORT_MEMORY):
            longest = min(longest, _SHORT_LAG * settings.sample_period)
        # Under a moving robot, a smooth field makes the readings persist too.
        rested = self._at_rest >= _FEWEST_MEANS
        blamed = record.blamed or (
            self._pulls % REVIEW_EVERY == 0
            and _is_persistent(means[-self._at_rest:] if rested else means, settings.sample_period)
            and (rested or self._is_too_steady(means)))
        if not settings.sweeps:
            return replace(record, open=blamed, blamed=blamed)
        return replace(record, seconds=longest, open=bool(self._steepest * longest >= _NEAR),
                       blamed=blamed or self._at_rest >= AT_REST)


def _is_persistent(means: np.ndarray, period: float) -> bool:
    """Whether second differences grow with their span as those of a random walk do.

    That is what a long average makes of noise. For white noise they do not grow, on a slope either.
    """
    if len(means) < _FEWEST_MEANS:
        return False
    long = round(np.clip(_LONG_MEMORY / (period or 1), 4, len(means) / 4))
    return all(_bend(means, span) ** 2 > _PERSISTENT * span * _bend(means, 1) ** 2 > 0
               for span in (3, long))


def _bend(values: np.ndarray, span: int) -> float:
    return usual_size(abs(values[2 * span:] - 2 * values[span:-span] + values[:-2 * span]))


def _settles(values: np.ndarray, memory: float) -> bool:
    return bool(_settling(values, memory).max(initial=0) >= _DECISIVE)


def _settling(values: np.ndarray, memory: float) -> np.ndarray:
    """For ever longer stretches up to now, the log likelihood ratio of noise to a random walk.

    The noise is AR(1) about a steady level, with the coefficient `memory`. At 0 it is white.
    """
    if len(values) < 3 or not np.ptp(values):
        return np.zeros(0)
    values = (values[::-1] - values[-1]) / np.ptp(values)
    fresh = values - memory * np.r_[0, values[:-1]]
    counts = np.arange(2, len(values) + 1)
    about_the_mean = (fresh ** 2).cumsum()[1:] - fresh.cumsum()[1:] ** 2 / counts
    steps = (np.diff(values) ** 2).cumsum()
    varied = ((np.diff(values) != 0).cumsum() >= _FEWEST_STEPS) & (steps > 0) & (about_the_mean > 0)
    return ((counts[varied] - 1) * np.log(steps[varied] / about_the_mean[varied])
            - np.log(counts[varied])) / 2


def declared(log: EvidenceLog, settings: MissionSettings) -> list[Record]:
    """The records to write when a mission resumes with its sensor's lag newly declared.

    They withdraw the doubt about a lag, and keep the earlier readings from clearing floor.
    """
    doubt = log.still_open(Lag)
    if not (doubt and settings.declares_lag):
        return []
    smeared = [Smeared(0, log.pulls - 1)] if settings.sweeps else []
    return [*smeared, Withdrawn(id=doubt.id)]
