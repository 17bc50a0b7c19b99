"""One answer for a recording of several areas, each of which is judged alone."""

from collections.abc import Sequence
from dataclasses import replace

from .replay import Replay

_GRAVEST_FIRST = ('found', 'incomplete', 'mapped', 'clear')


def gravity(replay: Replay) -> int:
    """The gravest has the least."""
    return _GRAVEST_FIRST.index(replay.claim.verdict)


def leading(areas: Sequence[Replay]) -> Replay:
    """That whose verdict stands for all: the one with the best spot, or else the gravest."""
    spots = [(area.settings.sign * area.best.value, index) for index, area in enumerate(areas)
             if area.search.names_the_best and area.best]
    return areas[max(spots)[1]] if spots else min(areas, key=gravity)


def weigh_together(areas: Sequence[Replay]) -> None:
    """A hot spot is found whatever lies elsewhere, but a best spot or a whole list is not."""
    if len(areas) == 1:
        return
    first = leading(areas)
    if first.claim.verdict != 'found' or not (first.search.names_the_best
                                              or first.settings.source_kind):
        return
    for other in areas:
        if first.search.names_the_best and first.best and other.best:
            in_doubt = max(first.best.low, other.best.low) <= min(first.best.high, other.best.high)
        else:
            in_doubt = other.claim.verdict == 'incomplete'
        if in_doubt and other is not first:
            first.claim = replace(first.claim, verdict='incomplete')
            first.main.log.problems.append(f'Area {other.main.log.area} may change the answer.')
