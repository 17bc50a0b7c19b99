"""Whether the sensor of a recording repeats itself. Only its crossings can tell."""

import numpy as np
from scipy.spatial import cKDTree

from .._bandits.beliefs.sums import REVISIT
from .._mission.arrays import places
from .._mission.evidence.log import EvidenceLog
from .._mission.evidence.sensor_model import SensorModel
from .._mission.records import SAME_SPOT, WITNESSES, Unrepeated
from .._mission.sensor.fit import SensorFit, fit_sensor
from .._mission.sensor.repeat import DIFFER, is_raised, track_of_the_round
from .._mission.settings import MissionSettings

_MOST_ROWS = 2000  # No more are compared, since each may be paired with every other.


def judge_crossings(log: EvidenceLog, settings: MissionSettings) -> bool:
    """Write any record against the sensor; return whether the track comes back to its early part.

    The crossings that span most of it stand for the start, and the raised ones for the highest.
    """
    evidence = log.evidence()
    fit = fit_sensor(evidence.squares[evidence.trusted], settings)
    track = track_of_the_round(log, SensorModel.of(settings, log.rows(), np.zeros(0)))
    track = track[::len(track) // _MOST_ROWS + 1]
    pairs = cKDTree(places(track)).query_pairs(SAME_SPOT * settings.patch_size,
                                               output_type='ndarray')
    pairs = pairs[np.diff(track['pull'][pairs])[:, 0] >= REVISIT]
    if not len(pairs):
        return False
    before, after = track[pairs.T]
    spans = after['pull'] - before['pull']
    longest = (spans >= spans.max() / 2) & (before['value'] < fit.limit)
    raised = is_raised(before, fit) | is_raised(after, fit)
    leaks = track['value'].max() > max(fit.limit, fit.highest)
    if (_differ(before[longest], after[longest], fit, 1, only_lower=leaks)
            or _differ(before[raised], after[raised], fit, WITNESSES, only_lower=True)):
        worst = before[(before['value'] - after['value']).argmax()]
        log.note(Unrepeated(*worst[['x', 'y']].item(), open=True))
    return bool(spans.max() >= np.ptp(track['pull']) / 2)


def _differ(before: np.ndarray, after: np.ndarray, fit: SensorFit, fewest: int,
            only_lower: bool) -> bool:
    count = min(len(set(before['sequence'])), len(set(after['sequence'])))
    if count < fewest:
        return False
    gaps = before['value'] - after['value']
    level = float(before['value'].mean())
    error = max(fit.error_of_mean(level, before['count'].mean()) * 2 ** 0.5, gaps.std())
    gap = gaps.mean() if only_lower else abs(gaps.mean())
    return bool(gap > max(fit.material(level), DIFFER * error / count ** 0.5))
