"""Finds floor that a patrol reads quite otherwise than it did in the round before."""

import math
from collections.abc import Callable

import numpy as np

from ...arrays import distances, places
from ...belief.knowledge import Knowledge
from ...records import CHANGE_REACH, SPOT, Outdated, Record, is_sound
from .assessment import Assessment

_CHANGE_NOISES = 4.0  # Standard deviations by which two rounds must differ at a place.
# A change is ignored if an old hot spot leaves it no more than this share of that reach.
_LEAST_ROOM = 0.75


def note_change(knowledge: Knowledge, assess: Callable[[Knowledge], Assessment]) -> None:
    if knowledge.settings.patrol and knowledge.log.round_began:
        knowledge.note(_change(assess(knowledge), knowledge.log.round_began))


def _change(assessment: Assessment, round_began: int) -> Record | None:
    """A record for a place that reads differently from the round before, if there is one.

    The record takes the earlier readings there out of the belief. The high ones among them still
    stand against an all-clear, until a second look has refuted them.
    """
    squares = assessment.evidence.squares
    sprt = assessment.sprt
    sound = is_sound(squares)
    recent = sound & (squares['age'] == 0)
    before = sound & (squares['age'] == 1)
    if assessment.floor is None or not (recent.any() and before.any()) or math.isinf(sprt.noise):
        return None
    reach = CHANGE_REACH * assessment.settings.separation / 2
    tops = [site.place for site in assessment.sites.found if site.proven]
    old_tops = []
    for x, y in tops:
        near = distances(places(squares), (x, y)) <= SPOT
        if (near & before).any():
            old_tops.append((x, y))
            counts = squares['count'][near & recent]
            if assessment.settings.threshold is None and counts.sum() >= 2 * sprt.glance and (
                    counts @ sprt.shortfalls(squares['mean'][near & recent])
                    > counts.sum() * sprt.margin / 2):
                return Outdated(0, round_began - 1, x, y, reach)
    new = assessment.coverage(recent)
    old = assessment.coverage(before)
    both = np.flatnonzero((new.counts >= sprt.glance) & (old.counts > 0.5))
    rises = old.shortfalls[both] / old.counts[both] - new.shortfalls[both] / new.counts[both]
    least = np.maximum(sprt.margin / 2, _CHANGE_NOISES * sprt.noise
                       * np.sqrt(1 / new.counts[both] + 1 / old.counts[both]))
    for x, y in assessment.floor.patches.probes.points[both[rises > least]].tolist():
        # On a hot spot's slope, any two passes differ.
        room = min((math.dist((x, y), top) - reach / 2 for top in old_tops), default=reach)
        record = Outdated(0, round_began - 1, x, y, min(room, reach))
        if room > _LEAST_ROOM * reach and (
                before & record.covers(squares['x'], squares['y'])).any():
            return record
    return None
