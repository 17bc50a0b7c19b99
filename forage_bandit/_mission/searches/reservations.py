"""What a reader must know beside a verdict: what stands against an all-clear, and why."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from ..._maps.grid import UNKNOWN, to_world
from ..._maps.patches import POCKET
from ..._maps.polygon import inside
from ..evidence.squares import UNHEARD
from ..evidence.view import Evidence
from ..floor.floor import Floor
from ..records import (
    BadSensor,
    Constant,
    Delay,
    Frozen,
    Jump,
    Lag,
    OverRange,
    Record,
    Suspicion,
    silent_places,
)
from .threshold.assessment import Assessment

OPEN_EDGES = 'the map has open edges, so this covers the known map only'


def reservations(assessment: Assessment) -> list[str]:
    """The reasons, in words, against an all-clear even if all the searched floor seems clear."""
    assert assessment.floor is not None
    deaf = (assessment.evidence.squares['top'][assessment.trusted] <= UNHEARD).any()
    late = assessment.evidence.of_kind(Delay, this_round=True)
    return list(filter(None, [
        *(_doubt(assessment.evidence, record) for record in late),
        silences(assessment.evidence.records),
        _unmapped(assessment.floor, assessment.settings.search_polygon),
        'some readings were no_signal, which with minimize may be what is sought'
        if assessment.settings.minimize and deaf else '']))


def remarks(assessment: Assessment) -> list[str]:
    """The caveats, in words, that go with an all-clear and do not prevent it."""
    tops, names = assessment.evidence.squares['top'], assessment.evidence.uncompared
    return [f'the sensor of {", ".join(names)} is taken to read as ours' if names else '',
            'the sensor has given nothing but no_signal, so check that it works'
            if len(tops) and (tops <= UNHEARD).all() else '']


def doubts(evidence: Evidence) -> list[str]:
    """Why some floor that was read is not clear."""
    records = [record for record in evidence.of_kind(Suspicion) if record.open]
    frozen = evidence.of_kind(Frozen, this_round=True)
    longest = {record.about: record for record in sorted(frozen, key=lambda each: each.count)}
    return list(dict.fromkeys(filter(None, (_doubt(evidence, record)
                                            for record in (*records, *longest.values())))))


def _doubt(evidence: Evidence, record: Record) -> str:
    name = evidence.names.get(record.about or 0, 'a mate')
    whose = '' if record.about == evidence.origin else f' of {name}'
    if isinstance(record, Jump):
        return f'the pose{whose} has just jumped'
    if isinstance(record, Delay):
        return (f'the sensor{whose} seems to lag by {record.seconds:g} s; mend its stamps, or set '
                'response_time')
    if isinstance(record, BadSensor):
        return f'the sensor{whose} is {record.kind}'
    if isinstance(record, Frozen):
        return (f'the sensor{whose} read {record.value:g} for {record.count} readings, and may '
                'have been dead')
    if isinstance(record, Constant):
        return (f'the sensor{whose} has read {record.value:g} throughout, and may be dead; if that '
                'is how it reads clean air, set no_signal')
    return (f'the sensor{whose} seems to average or to lag; set averaging_time or response_time'
            * bool(isinstance(record, Lag) and record.blamed))


def over_range(records: Sequence[Record], round_: int) -> str:
    """A warning if readings were beyond `valid_range` in this round, or else ''.

    A search with no threshold needs it, since it lists no exceedances.
    """
    return 'readings stayed beyond valid_range, which may be a hot spot' * any(
        isinstance(record, OverRange) and record.round == round_ for record in records)


def silences(records: Sequence[Record]) -> str:
    """A warning of the places where the sensor falls silent, or else ''."""
    silent = silent_places(records)
    if not silent:
        return ''
    (x, y), others = silent[0], f' and {len(silent) - 1} more' if len(silent) > 1 else ''
    return (f'the sensor falls silent at ({x:.1f}, {y:.1f}){others}, where the field may be beyond '
            'its range')


def _unmapped(floor: Floor, polygon: Sequence[float]) -> str:
    blocks = floor.patches.fingerprint
    if not (floor.explore and floor.edges[~floor.searched].any()):
        return ''
    unknown = np.nonzero(ndimage.binary_erosion(blocks.data == UNKNOWN, iterations=2))
    count = inside(polygon, np.column_stack(to_world(blocks, *unknown))).sum()
    area = count * blocks.resolution ** 2
    if area < POCKET:
        return ''
    return f'{area:.0f} m2 of the polygon are not on the map, and may be reached from outside it'


def edges(floor: Floor) -> str:
    """What the open edges of the map mean for a claim."""
    if not floor.explore:
        open_ = floor.patches.beyond[floor.searched].sum() >= POCKET
        return OPEN_EDGES if open_ else ''
    if floor.edges[floor.searched].any():
        return 'the building may go on beyond the map'
    return ('edges of the map that did not open were given up, so this covers the known map only'
            * floor.given_up)
