"""Fills the sentences with the facts of each remark."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from string import Formatter
from typing import Any, ClassVar, TypeVar

from ..._checks import MAX_REWARD, Point
from ..events import Claim, Event, Fault
from ..reasons import Remark
from .sentences import SENTENCES

_MOST_NAMED = 3  # The readings that a summary names. More would make it too long to read.
_Worded = TypeVar('_Worded', bound=Event)


class Wording(Formatter):
    """The words of the status. A field such as `{x:place}` is written by the method `as_place`.

    The report overrides some of those methods, to give units and degrees.
    """

    sentences = SENTENCES
    area_names: ClassVar[dict[str, str]] = {
        'set_aside': 'set aside', 'keepout': 'kept out', 'outside_polygon': 'outside the polygon',
        'too_high': 'beyond avoid_above', 'nooks': 'in nooks that the robot could not enter'}

    def __init__(self, minimize: bool = False) -> None:
        self.side = 'below' if minimize else 'above'
        self.beyond = 'under' if minimize else 'over'
        self.most = 'lowest' if minimize else 'highest'

    def clauses(self, remarks: Iterable[Remark]) -> list[str]:
        """A reason that has no sentence yet is given by its value.

        Beside the facts, a sentence may name `side` and `most`.
        """
        clauses = []
        for remark in remarks:
            name = remark.reason.value.replace('_', ' ')
            for clause in self.sentences.get(remark.reason, name).split('; '):
                clauses.append(self.vformat(clause, (), vars(self) | remark.facts))
        return clauses

    def as_remarks(self, remarks: Iterable[Remark]) -> str:
        return '; '.join(self.clauses(remarks))

    def worded(self, event: _Worded) -> _Worded:
        """The event with its text filled in, if it is of a kind that has one."""
        if isinstance(event, Claim):
            return replace(event, summary=self.as_remarks(event.remarks))
        if isinstance(event, Fault):
            return replace(event, text=self.as_remarks(event.remarks))
        return event

    def format_field(self, value: Any, spec: str) -> str:
        if '/' in spec:
            singular, plural = spec.split('/')
            return plural if value > 1 else singular
        method = getattr(self, f'as_{spec}', None)
        return method(value) if method else format(value, spec)

    def as_level(self, level: float) -> str:
        """A reading that the user has given."""
        return f'{level:.12g}'

    def as_reading(self, value: float) -> str:
        return 'off the scale' if abs(value) >= MAX_REWARD else f'{value:.6g}'

    def as_place(self, place: Point) -> str:
        return '({:.1f}, {:.1f})'.format(*place)

    def as_places(self, places: list[Point]) -> str:
        return ' and '.join(map(self.as_place, places))

    def bounded(self, value: float, bound: str = '') -> str:
        """A reading, which may be only a bound of this kind."""
        if bound == 'no_signal':
            return 'no signal'
        if bound:
            return f'{self.beyond} {self.as_level(float(format(value, ".6g")))}'
        return self.as_reading(value)

    def as_placed(self, reading: Sequence[Any]) -> str:
        x, y, *value = reading
        return f'{self.bounded(*value)} at {self.as_place((x, y))}'

    def as_first_few(self, readings: list[Sequence[Any]]) -> str:
        named = ', '.join(map(self.as_placed, readings[:_MOST_NAMED]))
        return f'{named} and others' if len(readings) > _MOST_NAMED else named

    def as_list(self, names: list[str]) -> str:
        return ', '.join(names)

    def as_percent(self, share: float) -> str:
        return f'{100 * share:g}%'

    def as_share(self, share: float) -> str:
        return 'under 1%' if 0 < share < 0.01 else f'{math.floor(100 * share + 1e-9)}%'

    def as_amount(self, amount: Sequence[Any]) -> str:
        """A reading of any channel, with its unit."""
        value, unit = amount
        if value is None:
            return 'no signal'
        return 'off the scale' if abs(value) >= MAX_REWARD else f'{value:.6g} {unit}'.rstrip()

    def as_accuracy(self, accuracy: Sequence[Any]) -> str:
        absolute, relative, unit = accuracy
        parts = [f'{float(f"{absolute:.2g}"):g} {unit}'.rstrip()] if absolute else []
        if relative:
            parts.append(f'{math.ceil(100 * relative)}% of the reading')
        return ' or '.join(parts) or '0'

    def as_for(self, channels: list[str]) -> str:
        """The first channel alone needs no name."""
        names = [name or 'the first channel' for name in channels]
        more = self.as_more(max(len(names) - _MOST_NAMED, 0))
        return f' for {self.as_list(names[:_MOST_NAMED])}{more}' if any(channels) else ''

    def as_changes(self, changes: list[Sequence[Any]]) -> str:
        named = [f'{self.as_place((x, y))} from {before:.3g} to {value:.3g}{self.as_for([channel])}'
                 for x, y, before, value, channel in changes[:_MOST_NAMED]]
        return ', '.join(named) + (' and others' if len(changes) > _MOST_NAMED else '')

    def as_unchanged(self, changed: bool) -> str:
        return '' if changed else ', and differ by no more than their errors'

    def as_radius(self, metres: float) -> str:
        return f'{math.ceil(10 * metres) / 10:.1f}'

    def as_area(self, area: float) -> str:
        """It is rounded up, so that floor which is left never reads as 0."""
        digits = 0 if area >= 9.9 else 1 if area >= 0.99 else 2
        return f'{math.ceil(round(area * 10 ** digits, 6) or 1) / 10 ** digits:.10g}'

    def as_areas(self, areas: dict[str, float]) -> str:
        return ', '.join(f'{self.as_area(area)} m2 {self.area_names.get(kind, kind)}'
                         for kind, area in areas.items())

    def as_of(self, robot: str | None) -> str:
        """None stands for this robot."""
        return '' if robot is None else f' of {robot or "a mate"}'

    def as_more(self, count: int) -> str:
        return f' and {count} more' if count else ''

    def as_hearing(self, level: float | None) -> str:
        return '' if level is None else f', and that the receiver hears {level:g} dBm'

    def as_moved(self, moved: bool) -> str:
        return 'were moved with it, and ' if moved else ''
