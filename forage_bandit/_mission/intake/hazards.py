"""Keeps a record of each place that has read beyond `avoid_above`, until it reads low again.

No doubt about readings, no new round and no merging of old rows touches such a record. So the
floor stays closed whatever becomes of the reading, and for the whole team.
"""

import math

from ..._checks import Point
from ..evidence.log import EvidenceLog
from ..evidence.readings import SIDE
from ..records import Hazard, Record, Withdrawn
from ..settings import MissionSettings


def hazards(log: EvidenceLog, settings: MissionSettings, place: Point,
            reward: float) -> list[Record]:
    """The records to write for the mean of some readings at a place."""
    if settings.avoid_above is None:
        return []
    known = [each for each in log.own(Hazard)
             if _same_place(place, each.point, settings.patch_size)]
    if reward <= settings.sign * settings.avoid_above:
        return [Withdrawn(id=each.id) for each in known]
    if known:
        return []
    pull = log.pulls
    return [Hazard(pull, pull, *place, value=settings.sign * reward)]


def _same_place(a: Point, b: Point, patch_size: float) -> bool:
    """Two places that are close but in different patches each need a record of their own."""
    return math.dist(a, b) <= SIDE and all(
        one // patch_size == other // patch_size for one, other in zip(a, b, strict=True))
