"""What a reader must know beside a verdict: what stands against an all-clear, and why."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from ..._maps.grid import UNKNOWN, to_world
from ..._maps.patches import POCKET
from ..._maps.polygon import inside
from ..belief.situation import Situation
from ..evidence.log import EvidenceLog
from ..evidence.squares import unheard
from ..evidence.view import Evidence
from ..floor.floor import Floor
from ..reasons import Remark, Reservation
from ..records import (
    BadSensor,
    Constant,
    Frozen,
    Jump,
    Lag,
    OverRange,
    Record,
    Suspicion,
    silent_places,
)
from ..settings import MissionSettings
from .areas import area_left, floor_left, not_covered


def weigh_all_clear(evidence: Evidence, floor: Floor, settings: MissionSettings,
                    areas: dict[str, float], against: list[Remark]) -> tuple[bool, list[Remark]]:
    """Whether the floor may be called clear, and all that must be said of that.

    `against` is what the search itself knows to prevent an all-clear.
    """
    against = _against_an_all_clear(evidence, floor, settings) + against
    left = area_left(areas)
    remarks = [*floor_left(areas), *not_covered(areas, settings), *against,
               *(_doubts(evidence) if left else ()), *edges(floor)]
    if evidence.uncompared:
        remarks.append(Remark(Reservation.UNCOMPARED, names=evidence.uncompared))
    if len(evidence.squares) and unheard(evidence.squares).all():
        remarks.append(Remark(Reservation.ONLY_NO_SIGNAL))
    return bool(areas['clear'] and not (left or areas['hot'] or against)), remarks


def _against_an_all_clear(evidence: Evidence, floor: Floor,
                          settings: MissionSettings) -> list[Remark]:
    """What prevents one, even if all the searched floor seems clear."""
    remarks = silences(evidence.records)
    remarks += _unmapped(floor, settings.search_polygon)
    return remarks


def _doubts(evidence: Evidence) -> list[Remark]:
    """Why some floor that was read is not clear."""
    frozen = sorted(evidence.of_kind(Frozen, this_round=True), key=lambda each: each.count)
    longest = {record.about: record for record in frozen}
    remarks = []
    for record in (*evidence.of_kind(Suspicion), *longest.values()):
        robot = _whose(evidence, record)
        match record:
            case Jump(open=True):
                remark = Remark(Reservation.JUST_JUMPED, robot=robot)
            case BadSensor(open=True):
                remark = Remark(Reservation.FAULTY, robot=robot, fault=record.kind)
            case Constant(open=True):
                remark = Remark(Reservation.CONSTANT, robot=robot, value=record.value)
            case Lag(open=True, blamed=True):
                remark = Remark(Reservation.LAGGING, robot=robot)
            case Frozen():
                remark = Remark(Reservation.FROZEN, robot=robot, value=record.value,
                                count=record.count)
            case _:
                continue
        if remark not in remarks:
            remarks.append(remark)
    return remarks


def _whose(evidence: Evidence, record: Record) -> str | None:
    """The name of the robot that a record is about, or None if that is this one."""
    return None if record.about == evidence.origin else evidence.names.get(record.about or 0, '')


def over_range(now: Situation) -> list[Remark]:
    """A search with no threshold must say so, since it lists no exceedances."""
    strays = now.log.own(OverRange)
    return [Remark(Reservation.OVER_RANGE)] if strays or now.best_is_a_bound else []


def lagging(log: EvidenceLog) -> list[Remark]:
    lag = log.still_open(Lag)
    return [Remark(Reservation.LAGGING, robot=None)] if lag and lag.blamed else []


def silences(records: Sequence[Record]) -> list[Remark]:
    if silent := silent_places(records):
        return [Remark(Reservation.SILENT_PLACES, place=silent[0], others=len(silent) - 1)]
    return []


def _unmapped(floor: Floor, polygon: Sequence[float]) -> list[Remark]:
    blocks = floor.patches.fingerprint
    if not (floor.explore and floor.edges[~floor.searched].any()):
        return []
    unknown = np.nonzero(ndimage.binary_erosion(blocks.data == UNKNOWN, iterations=2))
    count = inside(polygon, np.column_stack(to_world(blocks, *unknown))).sum()
    area = count * blocks.resolution ** 2
    return [Remark(Reservation.UNMAPPED, area=area)] if area >= POCKET else []


def edges(floor: Floor) -> list[Remark]:
    """What the open edges of the map mean for a claim."""
    if not floor.explore:
        open_ = floor.patches.beyond[floor.searched].sum() >= POCKET
        return [Remark(Reservation.OPEN_EDGES)] if open_ else []
    if floor.edges[floor.searched].any():
        return [Remark(Reservation.MAP_GOES_ON)]
    return [Remark(Reservation.EDGES_GIVEN_UP)] if floor.given_up else []
