"""Withholds an all-clear until the sensor has shown that it does not smear its readings.

The noise of a quick sensor is white. That of one which averages or lags wanders, and so does a
smooth field under a moving robot. If the readings still wander at rest, the sensor is the cause.
"""

from collections import deque
from dataclasses import replace

import numpy as np

from ..evidence.log import EvidenceLog
from ..evidence.records import Kind, Record
from ..settings import MissionSettings

WINDOW = 60  # Values that are looked at, and pulls at rest after which the sensor is blamed.
_WHITE = 9.0  # Nats. A wandering series comes to so many in about one search of a hundred.
_FEWEST_STEPS = 8  # A lone step up and down again looks white, and a slow mean makes those too.


class LagWatch:
    def __init__(self, log: EvidenceLog, settings: MissionSettings) -> None:
        self._log, self._settings = log, settings
        self._readings: deque[float] = deque(maxlen=WINDOW)
        self._means: deque[float] = deque(maxlen=WINDOW)
        self._at_rest = 0  # pulls

    def review(self, values: np.ndarray, resting: bool) -> list[Record]:
        """Take the readings of one pull. The record's `count` is 1 once the sensor is blamed."""
        settings, doubt = self._settings, self._log.still_open(Kind.LAG)
        if settings.threshold is None or settings.declares_lag or (
                self._log.own(Kind.LAG) and not doubt):
            return []
        self._readings.extend(values.tolist())
        self._means.append(float(values.mean()))
        self._at_rest = (self._at_rest + 1) * resting
        if doubt is None:
            return [Record(Kind.LAG, open=True)]
        means = np.array(self._means)
        still = len(means) == WINDOW and not np.ptp(means)
        if still or max(_whiteness(means), _whiteness(np.array(self._readings))) >= _WHITE:
            return [replace(doubt, open=False)]
        return [replace(doubt, count=1)] if self._at_rest >= WINDOW and not doubt.count else []


def _whiteness(values: np.ndarray) -> float:
    """The log likelihood ratio of white noise to a random walk, in the best stretch up to now."""
    if len(values) < 3 or not np.ptp(values):
        return 0.0
    values = (values[::-1] - values[-1]) / np.ptp(values)
    counts = np.arange(2, len(values) + 1)
    about_the_mean = (values ** 2).cumsum()[1:] - values.cumsum()[1:] ** 2 / counts
    steps = (np.diff(values) ** 2).cumsum()
    varied = ((np.diff(values) != 0).cumsum() >= _FEWEST_STEPS) & (steps > 0) & (about_the_mean > 0)
    ratios = ((counts[varied] - 1) * np.log(steps[varied] / about_the_mean[varied])
              - np.log(counts[varied])) / 2
    return float(ratios.max(initial=0))


def declared(log: EvidenceLog, settings: MissionSettings) -> list[Record]:
    """For a mission that goes on with the datasheet's times: its earlier readings were smeared."""
    doubts = [*filter(None, [log.still_open(Kind.LAG)]), *log.own(Kind.DELAY)]
    if not (doubts and settings.declares_lag):
        return []
    return [Record(Kind.SMEARED, 0, log.store.pulls - 1),
            *(Record(Kind.WITHDRAWN, id=each.id) for each in doubts)]
