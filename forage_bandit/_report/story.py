"""What a report tells its reader: what was found, and what to do next.

This holds what is the same for every search. `stories.py` has each search's own part.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import ClassVar

from .._mission.events import BestSpot, Claim
from .._mission.reasons import Advice, Conclusion, Ending, Reason, Remark, Reservation
from .marks import Mark
from .phrasing import Phrasing
from .places import Entry, is_likely, source_place, stand_place, with_riders
from .replay import Replay
from .standing import stands_of
from .wording import alarm_at, sentence

# What any search may find beside its own answer, with the gravest first, and what to do about it.
_URGENT: dict[Reason, str] = {
    Conclusion.ALARMS: 'attend to the alarm now',
    Conclusion.OVER_LIMIT: 'attend to the reading that is beyond its limit now',
    Conclusion.HIGH_OUTSIDE: 'search outside the polygon too',
    Conclusion.CHANGES: 'look at what has changed'}
# Why the readings cannot be taken as they are. The limits of the answer have each in full.
_DOUBTS: dict[Reason, str] = {
    **dict.fromkeys((Reservation.OVER_RANGE, Reservation.SILENT_PLACES, Reservation.SATURATION),
                    'use a sensor with a wider range, since this one may have reached its limit, '
                    'and keep back if that level is harmful'),
    Reservation.NOT_FOLLOWED_UP: 'measure again at a high reading that was not followed up',
    Reservation.LOGS_DISAGREE: 'measure again, since the logs disagree',
    Conclusion.OF_AN_EARLIER_SEARCH: 'measure again where an earlier search found a hot spot',
    **dict.fromkeys((Reservation.FAULTY, Reservation.FROZEN, Reservation.CONSTANT,
                     Reservation.ONLY_NO_SIGNAL, Reservation.CHANNEL_CONSTANT,
                     Reservation.CHANNEL_UNHEARD), 'test the sensor, which may have failed'),
    Reservation.UNREPEATED: 'test the sensor, which no longer reads a place as it did',
    Reservation.LAGGING: 'find out how slow the sensor is, since it seems to average or to lag',
    Reservation.NEGATIVE_COUNTS: 'test the sensor, which gave counts below zero',
    Reservation.NEVER_CROSSED: 'test the sensor, since nothing shows that it worked to the end',
    Reservation.JUST_JUMPED: 'check where the robot takes itself to be, since that has jumped'}
# These keep a verdict incomplete, and more readings would lift them.
_LACKS = (Reservation.NOT_REPEATED_YET, Reservation.OTHER_NOT_RULED_OUT,
          Reservation.FURTHER_SOURCE, Conclusion.LIKELY_STRONG_SOURCE, Reservation.MAP_GOES_ON,
          Reservation.UNMAPPED)
# The head and the list of places say all that these do.
_TOLD = (Conclusion.BEST_FOUND, Conclusion.BEST_IN_DOUBT, Conclusion.FLAT, Conclusion.ALL_CLEAR,
         Conclusion.HOT_SPOTS, Conclusion.NO_HOT_SPOT, Conclusion.UNPROVEN,
         Conclusion.HIGHEST_READING, Conclusion.OPEN_EXCEEDANCES, Conclusion.REFUTED_EXCEEDANCES,
         Conclusion.SOURCE, Conclusion.LIKELY_SOURCE, Conclusion.RULED_OUT, Conclusion.CHANGES,
         Conclusion.OVER_LIMIT)


def _with_those_quoted(remarks: Iterable[Remark]) -> Iterator[Remark]:
    for remark in remarks:
        yield remark
        yield from _with_those_quoted(remark.facts.get('claim', ()))


def _how_to_go_on(replay: Replay) -> str:
    if replay.is_recording:
        return 'take more readings'
    if any(track.running and not track.has_ended for track in replay.tracks):
        return 'let the search go on'
    reasons = replay.main.status.get('reasons', ())
    exhausted = any(each.reason is Ending.NOTHING_TO_LEARN for each in reasons)
    return 'go on by other means than this robot' if exhausted else 'search on'


class Story:
    """By itself it suits a search of which the report knows nothing but the claim."""

    name = 'Search'
    opens_with = 'estimate'  # The layer that the reader sees first.
    # The words for each kind of floor that the search decides. Only an all-clear's is `clear`.
    decides: ClassVar[dict[str, str]] = {'clear': 'Clear'}

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self.claim = replay.claim
        self.settings = replay.settings
        self.phrasings = {channel: Phrasing(replay, channel) for channel in replay.channels}
        self.words = self.phrasings['']
        self.stands = stands_of(replay)
        self._remarks = list(_with_those_quoted(self.claim.remarks))
        if self.claim.alarms:
            self._remarks.append(alarm_at([spot.point for spot in self.claim.alarms]))
        self.go_on = _how_to_go_on(replay)

    # What each search says in its own way. All are clauses.

    def found(self) -> str:
        return next(iter(self.words.clauses(self.claim.remarks)), 'nothing is claimed')

    def act(self) -> str:
        """What to do about that which was found, if anything."""
        return ''

    def lack(self) -> str:
        """What to do about that which is not yet known, with the figures, if anything."""
        return ''

    def progress(self) -> tuple[float, str] | None:
        """A share to show as a bar, and its sentence."""
        return None

    def own_places(self, claim: Claim, best: BestSpot | None) -> list[Entry]:
        return []

    # What they share.

    @property
    def title(self) -> str:
        return 'Patrol' if self.settings.patrol else self.name

    @property
    def tone(self) -> str:
        """The verdict whose colour the head has. An all-clear must not outshine an alarm."""
        alarmed = self.remarks_of(Conclusion.ALARMS, Conclusion.OVER_LIMIT, Conclusion.HIGH_OUTSIDE)
        return 'found' if alarmed or (self.claim.sources and self.claim.verdict == 'clear'
                                      ) else self.claim.verdict

    def aside(self) -> str:
        """The gravest thing that was found beside the search's own answer, as a clause."""
        remark = next(iter(self.remarks_of(*_URGENT)), None)
        return self.words.clauses([remark])[0] if remark else ''

    def finding(self) -> str:
        clauses = '; also, '.join(filter(None, (self.found(), self.aside())))
        return self.words.plain(f'{sentence(clauses)}.')

    @cached_property
    def _steps(self) -> tuple[list[str], list[str]]:
        """Those about what was found, and those about what is not known, the gravest first."""
        found = [self._at_the_source(),
                 self._of_floor('keep people off the {} m² that the robot had to avoid', 'avoided'),
                 *(_URGENT[each.reason] for each in self.remarks_of(*_URGENT)), self.act()]
        unknown = [
            *(_DOUBTS[each.reason] for each in self.remarks_of(*_DOUBTS)), self.lack(),
            *(f'{self.go_on}, since {self.words.clauses([each])[0]}'
              for each in self.remarks_of(*_LACKS)),
            self._of_floor('open a way to the {} m² that were not reached', 'unreachable',
                           'set_aside'),
            self._of_floor('check by other means the {} m² that were left out', 'keepout', 'nooks')]
        if self.claim.verdict == 'incomplete' and not (any(unknown)
                                                       or self.remarks_of(Conclusion.OVER_LIMIT)):
            unknown = [f'{self.go_on}, since the answer is not yet sure']
        return list(filter(None, dict.fromkeys(found))), list(filter(None, dict.fromkeys(unknown)))

    def next_step(self) -> str:
        steps = '; then '.join(each[0] for each in self._steps if each)
        return self.words.plain(f'{sentence(steps or "no action is needed on that floor")}.')

    def further_steps(self) -> list[str]:
        return [self.words.plain(f'{sentence(step)}.') for each in self._steps for step in each[1:]]

    def remarks_of(self, *reasons: Reason) -> list[Remark]:
        return [each for reason in reasons for each in self._remarks if each.reason is reason]

    def _of_floor(self, step: str, *kinds: str) -> str:
        area = sum(self.claim.areas.get(kind, 0) for kind in kinds)
        return step.format(self.words.as_area(area)) if area else ''

    def of_the_source(self) -> str:
        """Where the strongest lies."""
        source, *others = self.claim.sources
        which = f'the strongest of {len(others) + 1} sources' if others else 'a source'
        lies = 'lies' if source.probability >= self.settings.sureness else 'may lie'
        cover = self.stands[0].cover
        return (f'{which} {lies} within {self.words.as_radius(source.radius)} m of '
                f'{self.words.as_place(source.point)}{cover and ", " + cover}')

    def _at_the_source(self) -> str:
        likely = [stand for stand, source in zip(self.stands, self.claim.sources, strict=True)
                  if is_likely(source)]
        if not likely:
            return ''
        do = 'look for' if self.settings.source_kind == 'radio' else 'keep people well away from'
        what = f'the {len(likely)} sources' if likely[1:] else 'the source'
        readings = [stand.reading[0] for stand in likely if stand.reading]
        if not readings:
            return f'{do} {what}'
        reading = self.words.as_reading(max(readings, key=lambda each: self.settings.sign * each))
        return (f'{do} {what}, and expect about {reading} at the nearest place to stand'
                + (' by the strongest' if likely[1:] else ''))

    def marks_of(self, claim: Claim, best: BestSpot | None) -> list[Mark]:
        """By the claim of any moment."""
        return [place.mark for place in self._places_of(claim, best)]

    def _places_of(self, claim: Claim, best: BestSpot | None) -> list[Entry]:
        sources = [source_place(number, source, self.words)
                   for number, source in enumerate(claim.sources, 1)]
        return with_riders([*sources, *self.own_places(claim, best)], claim, self.phrasings)

    @cached_property
    def places(self) -> list[Entry]:
        places = self._places_of(self.claim, self.replay.best)
        for index, stand in enumerate(self.stands):  # Each follows its source.
            places.insert(2 * index + 1, stand_place(index + 1, stand, self.words))
        return places

    def limits(self) -> list[str]:
        """The rest of the claim. That next to no floor is clear goes without saying."""
        limits = [
            '; '.join(self.words.clauses([each])) for each in self.claim.remarks
            if each.reason not in _TOLD and not isinstance(each.reason, Advice) and not (
                each.reason in (Conclusion.CLEAR_OF_HOT_SPOTS, Conclusion.CLEAR_OF_SOURCES)
                and each.facts['area'] <= 0.5)]
        said = ' '.join([self.finding(), self.next_step(), *self.further_steps()]).casefold()
        return [f'{sentence(each)}.' for each in limits if each.casefold() not in said]
