"""What a reader must know beside a verdict: what stands against an all-clear, and why."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from ..._maps.grid import UNKNOWN, to_world
from ..._maps.patches import POCKET
from ..._maps.polygon import inside
from ..belief.situation import Situation
from ..events import Claim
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
    Unrepeated,
    is_sound,
    silent_places,
)
from ..sensor.ceiling import Top, ceiling_of
from ..sensor.fit import SensorFit
from ..settings import MissionSettings
from ..team.teammates import Teammates
from .areas import PlaceStatus, area_left, floor_claim, floor_left, not_covered


def weigh_all_clear(evidence: Evidence, floor: Floor, settings: MissionSettings, fit: SensorFit,
                    statuses_by: Callable[[np.ndarray], np.ndarray],
                    against: list[Remark]) -> Claim:
    """A claim that is `clear` if the floor may be called so, with all that must be said of that.

    `statuses_by` gives the PlaceStatus of each patch by some mask of the squares. `against` is what
    the search itself knows to prevent an all-clear.
    """
    usable = evidence.usable
    statuses = statuses_by(usable)
    against = [*silences(evidence.records), *_unmapped(floor, settings.search_polygon), *against]
    if top := ceiling_of(fit, settings):
        against.append(ceiling(top, settings))
        doubted = np.isin(np.arange(len(statuses)), floor.patches.locate_all(top.points))
        statuses = np.maximum(statuses, doubted * PlaceStatus.UNDECIDED)
    claim = floor_claim(floor, statuses, settings)
    areas = claim.areas
    left = area_left(areas)
    clear = bool(areas['clear'] and not (left or areas['hot'] or against))
    if clear and (statuses_by(usable & ~evidence.unrepeated) > statuses)[floor.searched].any():
        against.append(Remark(Reservation.NOT_REPEATED_YET))
    remarks = [*floor_left(areas), *not_covered(areas, settings), *against,
               *(doubts(evidence) if left else ()), *edges(floor)]
    if evidence.uncompared:
        remarks.append(Remark(Reservation.UNCOMPARED, names=evidence.uncompared))
    if len(evidence.squares) and unheard(evidence.squares).all():
        remarks.append(Remark(Reservation.ONLY_NO_SIGNAL))
    return replace(claim, verdict='clear' if clear and not against else 'incomplete',
                   remarks=remarks)


def hoped_for(evidence: Evidence, mates: Teammates) -> np.ndarray:
    """This round's sound squares, with those whose doubt will soon be lifted or confirmed.

    The floor of a mate that has left before its sensor was checked is read again. So is that of one
    whose sensor has not repeated itself, or alone has never varied.
    """
    squares = evidence.squares
    constant = {each.about for each in evidence.of_kind(Constant) if each.open}
    failed = {each.about for each in evidence.of_kind(Unrepeated)}
    if evidence.origin not in constant:
        failed |= constant
    hopeful = [evidence.origin, *({mate.origin for mate in mates.team.mates} - failed)]
    return is_sound(squares) & (squares['age'] == 0) & (
        ~(squares['held_back'] | evidence.unrepeated) | np.isin(squares['origin'], hopeful))


def ceiling(top: Top, settings: MissionSettings) -> Remark:
    return Remark(Reservation.SATURATION, value=settings.sign * top.level,
                  place=top.points[0].tolist())


def doubts(evidence: Evidence) -> list[Remark]:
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
            case Unrepeated():
                remark = Remark(Reservation.UNREPEATED, robot=robot, place=record.point)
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
