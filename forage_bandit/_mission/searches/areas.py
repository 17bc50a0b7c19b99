"""The floor in square metres, by what is known of it."""

import math
from enum import IntEnum

import numpy as np

from ..arrays import parts_of
from ..events import Claim
from ..floor.floor import Floor
from ..reasons import Remark, Reservation
from ..settings import MissionSettings


class PlaceStatus(IntEnum):
    """What is known of a place. A patch has the highest value that any of its probes has."""

    CLEAR = 0
    HOT = 1  # A hot spot, or floor on its slope that is not shown to be clear.
    UNDECIDED = 2  # A long look has not settled it, or it has an exceedance that is open.
    UNCHECKED = 3


# Each patch counts toward one of these areas, which the log names by its index here.
KINDS = (*(status.name.lower() for status in PlaceStatus), 'set_aside', 'nooks', 'avoided',
         'outside_polygon')
# The areas that are not yet decided. Any floor in them prevents an all-clear.
_OPEN = 'undecided', 'unchecked', 'unexplored', 'set_aside', 'unreachable', 'avoided'
MOST_LISTED = 200  # The most places in each list of the status. The summary says if there are more.
_UNCOVERED = 'unreachable', 'set_aside', 'keepout', 'outside_polygon', 'avoided', 'nooks'


def kinds_of(floor: Floor, statuses: np.ndarray, settings: MissionSettings) -> np.ndarray:
    """For each patch, its index into KINDS."""
    shut = floor.searched & floor.unreached & (statuses >= PlaceStatus.UNDECIDED)
    nooks = _nooks(floor, shut & ~floor.avoided & (statuses == PlaceStatus.UNCHECKED), settings)
    cases = {'outside_polygon': ~floor.searched, 'avoided': shut & floor.avoided, 'nooks': nooks,
             'set_aside': shut}
    return np.select(list(cases.values()), list(map(KINDS.index, cases)), statuses)


def floor_claim(floor: Floor, statuses: np.ndarray, settings: MissionSettings) -> Claim:
    """A claim that so far says only what is known of each part of the floor."""
    kinds = kinds_of(floor, statuses, settings)
    areas = _areas_of(floor, kinds)
    areas['unreachable'] = floor.patches.unreachable_area(settings.search_polygon)
    areas['keepout'] = floor.patches.keepout_area
    areas['unexplored'] = float(floor.unexplored.sum())
    decided = areas['clear'] + areas['hot']
    return Claim(cleared=decided / (decided + area_left(areas) or 1.0), areas=areas,
                 grounds=(kinds + ord('0')).astype(np.uint8).tobytes().decode())


def area_left(areas: dict[str, float]) -> float:
    return sum(areas[name] for name in _OPEN)


def _areas_of(floor: Floor, kinds: np.ndarray) -> dict[str, float]:
    """The square metres of each kind of floor, counting only where the robot could stand."""
    patches = floor.patches
    areas = dict(zip(KINDS, np.bincount(kinds, patches.areas, len(KINDS)).tolist(), strict=True))
    if floor.explore:  # An edge that cannot be driven to is still open.
        areas['set_aside'] += float((floor.edges - floor.unexplored)[floor.searched].sum())
    return areas


def _nooks(floor: Floor, unread: np.ndarray, settings: MissionSettings) -> np.ndarray:
    """A mask of the nooks: tight, unread parts with less floor than the robot's own footprint."""
    patches = floor.patches
    nooks = np.zeros(len(unread), bool)
    if settings.covers_floor and unread.any():
        parts = parts_of(patches.layout.ways, unread)
        small = np.bincount(parts, patches.areas[unread]) < math.pi * settings.robot_radius ** 2
        roomy = np.bincount(parts, patches.gaps.tightness[unread] == 0) > 0
        nooks[unread] = (small & ~roomy)[parts]
    return nooks


def floor_left(areas: dict[str, float]) -> list[Remark]:
    left = {kind: areas[kind] for kind in ('undecided', 'unchecked') if areas[kind]}
    return [Remark(Reservation.FLOOR_LEFT, areas=left)] if left else []


def not_covered(areas: dict[str, float], settings: MissionSettings) -> list[Remark]:
    names = {} if settings.avoid_above is None else {'avoided': 'too_high'}
    left = {names.get(kind, kind): areas[kind] for kind in _UNCOVERED if areas.get(kind)}
    return [Remark(Reservation.NOT_COVERED, areas=left)] if left else []


def cut_short(*lists: list) -> list[Remark]:
    if any(len(each) > MOST_LISTED for each in lists):
        return [Remark(Reservation.LISTS_CUT_SHORT, count=MOST_LISTED)]
    return []
