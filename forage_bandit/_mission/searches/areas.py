"""The floor in square metres, by what is known of it, and the words for the part that is left."""

import math

import numpy as np
from scipy.sparse import csgraph

from ..floor.floor import Floor
from ..settings import MissionSettings
from .threshold.assessment import Ground

# Each patch counts toward one of these areas, which the log names by its index here.
KINDS = (*(ground.name.lower() for ground in Ground), 'set_aside', 'nooks', 'avoided',
         'outside_polygon')
# The areas that are not yet decided. Any floor in them prevents an all-clear.
OPEN = 'undecided', 'unchecked', 'unexplored', 'set_aside', 'unreachable', 'avoided'
MOST_LISTED = 200  # The most places in each list of the status. The summary says if there are more.
_UNCOVERED = {'unreachable': 'unreachable', 'set_aside': 'set aside', 'keepout': 'kept out',
              'outside_polygon': 'outside the polygon', 'avoided': 'avoided',
              'nooks': 'in nooks that the robot could not enter'}


def kinds_of(floor: Floor, grounds: np.ndarray, settings: MissionSettings) -> np.ndarray:
    """For each patch, its index into KINDS."""
    shut = floor.searched & floor.unreached & (grounds >= Ground.UNDECIDED)
    nooks = _nooks(floor, shut & ~floor.avoided & (grounds == Ground.UNCHECKED), settings)
    cases = {'outside_polygon': ~floor.searched, 'avoided': shut & floor.avoided, 'nooks': nooks,
             'set_aside': shut}
    return np.select(list(cases.values()), list(map(KINDS.index, cases)), grounds)


def as_digits(kinds: np.ndarray) -> str:
    return (kinds + ord('0')).astype(np.uint8).tobytes().decode()


def areas_of(floor: Floor, kinds: np.ndarray, settings: MissionSettings) -> dict[str, float]:
    """The square metres of each kind of floor, counting only where the robot could stand."""
    patches, searched = floor.patches, floor.searched
    areas = dict(zip(KINDS, np.bincount(kinds, patches.areas, len(KINDS)).tolist(), strict=True))
    if floor.explore:  # An edge that cannot be driven to is still open.
        areas['set_aside'] += float((floor.edges - floor.unexplored)[searched].sum())
    return areas | {
        'unreachable': patches.unreachable_area(settings.search_polygon),
        'keepout': patches.keepout_area, 'unexplored': float(floor.unexplored.sum())}


def _nooks(floor: Floor, unread: np.ndarray, settings: MissionSettings) -> np.ndarray:
    """A mask of the nooks: tight, unread parts with less floor than the robot's own footprint."""
    patches, nooks = floor.patches, np.zeros(len(unread), bool)
    if settings.sweeps and unread.any():
        _, parts = csgraph.connected_components(patches.layout.ways[unread][:, unread])
        small = np.bincount(parts, patches.areas[unread]) < math.pi * settings.robot_radius ** 2
        roomy = np.bincount(parts, patches.gaps.tightness[unread] == 0) > 0
        nooks[unread] = (small & ~roomy)[parts]
    return nooks


def square_metres(area: float) -> str:
    """An area as text, rounded up so that floor which is left never reads as 0."""
    digits = 0 if area >= 9.9 else 1 if area >= 0.99 else 2
    return f'{math.ceil(round(area * 10 ** digits, 6) or 1) / 10 ** digits:.10g}'


def in_words(areas: dict[str, float], *kinds: str, names: dict[str, str] = _UNCOVERED) -> str:
    return ', '.join(f'{square_metres(areas[kind])} m2 {names.get(kind, kind)}'
                     for kind in kinds if areas.get(kind))


def not_covered(areas: dict[str, float], settings: MissionSettings) -> str:
    names = _UNCOVERED
    if settings.avoid_above is not None:
        names = names | {'avoided': 'beyond avoid_above'}
    return f'not covered: {words}' if (words := in_words(areas, *names, names=names)) else ''


def cut_short(*lists: list) -> str:
    return (f'only the first {MOST_LISTED} places of a list are given'
            * any(len(each) > MOST_LISTED for each in lists))
