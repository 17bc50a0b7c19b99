"""What a report must not pass over, though the claims that it shows leave it out."""

import math
from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from .._mission.events import BestSpot, Findings
from .._mission.search import Search
from .._mission.settings import MissionSettings
from .._storage.log_reader import RunLog
from .._tuning import TUNING


def with_mates(found: Findings, others: list[tuple[str, Findings]],
               settings: MissionSettings) -> Findings:
    """With the hot spots that only another robot's log holds."""
    for name, theirs in others if settings.threshold is not None else ():
        new = [spot for spot in theirs.hotspots if all(
            math.dist((spot.x, spot.y), (known.x, known.y)) > 2 * settings.radius
            for known in found.hotspots)]
        if new:
            found = replace(
                found, verdict='found', hotspots=found.hotspots + new,
                alarms=found.alarms + [spot for spot in theirs.alarms if spot in new],
                summary=f'the log of {name} has {len(new)} hot '
                        f'spot{"s" * (len(new) > 1)} of its own; the others say: {found.summary}')
    return found


def stray_reading(search: Search, log: RunLog,
                  best: BestSpot | None) -> tuple[float, float, float] | None:
    """A recording's strongest reading, if it beats the claim and the estimate does not explain it.

    A robot would have read that place again. In a recording it is a lone spike, or off the floor.
    """
    settings, rows = search.settings, log.readings
    limit = best.value if best and settings.threshold is None else settings.threshold
    if rows is None or limit is None or not len(rows):
        return None
    patches, rewards = search.patches.cells.locate_all(rows[:, :2]), settings.sign * rows[:, 2]
    expected = np.where(patches < 0, -np.inf, search.warp.undo(search.belief.moments()[0])[patches])
    bars = np.maximum(settings.sign * limit, expected)
    noise = np.maximum(log.noise or 0.0, search.belief.noise.std * search.warp.stretch(bars))
    excess = rewards - bars - TUNING.spike * np.where(patches < 0, (log.noise or 0.0) / 2, noise)
    if settings.threshold is not None and (hot := expected >= settings.sign * limit).any():
        at_its_edge = cKDTree(rows[hot, :2]).query(rows[:, :2])[0] <= settings.radius
        excess[at_its_edge & (patches >= 0)] = 0
    if best:  # the top of a peak is sharper than its patch's mean
        excess[(np.hypot(*(rows[:, :2] - (best.x, best.y)).T) <= settings.radius)
               & (settings.sign * best.value >= settings.sign * limit)] = 0
    x, y, value = rows[excess.argmax()].tolist()
    return (x, y, value) if excess.max() > 0 else None
