"""The floor in square metres, by what is known of it, and the words for the part that is left."""

import math

import numpy as np

from ..floor.searched import Floor
from ..settings import MissionSettings
from .assessment import Ground

OPEN = 'undecided', 'unchecked', 'unexplored', 'set_aside', 'unreachable', 'avoided'
MOST_LISTED = 200  # Places in each list of the status. The summary says if there are more.
_UNCOVERED = {'unreachable': 'unreachable', 'set_aside': 'set aside', 'keepout': 'kept out',
              'outside_polygon': 'outside the polygon', 'avoided': 'beyond avoid_above'}


def areas_of(floor: Floor, grounds: np.ndarray, settings: MissionSettings) -> dict[str, float]:
    """They are of the floor on which the robot could stand."""
    patches, searched = floor.patches, floor.searched
    shut = floor.shut_off & (grounds >= Ground.UNDECIDED)
    kinds = {ground.name.lower(): searched & ~shut & (grounds == ground) for ground in Ground}
    kinds |= {'set_aside': searched & shut & ~floor.avoided, 'outside_polygon': ~searched,
              'avoided': searched & shut & floor.avoided}
    areas = {name: float(patches.areas[where].sum()) for name, where in kinds.items()}
    if floor.explore:  # An edge that cannot be driven to is still open.
        areas['set_aside'] += float((floor.edges - floor.unexplored)[searched].sum())
    return areas | {
        'unreachable': patches.unreachable_area(settings.search_polygon),
        'keepout': patches.keepout_area, 'unexplored': float(floor.unexplored.sum())}


def in_words(areas: dict[str, float], *names: str) -> str:
    return ', '.join(f'{math.ceil(areas[name])} m2 {_UNCOVERED.get(name, name)}' for name in names
                     if areas.get(name))


def not_covered(areas: dict[str, float]) -> str:
    return f'not covered: {words}' if (words := in_words(areas, *_UNCOVERED)) else ''


def cut_short(*lists: list) -> str:
    return (f'only the first {MOST_LISTED} places of a list are given'
            * any(len(each) > MOST_LISTED for each in lists))
