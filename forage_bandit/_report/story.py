"""What a report tells its reader: what was found, and what to do next.

This holds what is the same for every search. `stories.py` has each search's own part.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import ClassVar

from .._mission.events import BestSpot, Claim
from .._mission.reasons import Advice, Conclusion, Ending, Reason, Remark, Reservation
from .phrasing import Phrasing
from .places import Entry, source_place, stand_place, with_riders
from .pooling import missing_mates
from .replay import Replay
from .standing import stands_of
from .wording import alarm_at, sentence

# What to do about a remark, with the gravest first. The remark itself is given as the reason.
_URGENT: dict[Reason, str] = {
    Conclusion.ALARMS: 'act now', Conclusion.OVER_LIMIT: 'check this now',
    Conclusion.HIGH_OUTSIDE: 'check outside the search area too',
    Conclusion.CHANGES: 'look at what has changed'}
_DOUBTS: dict[Reason, str] = {
    **dict.fromkeys((Reservation.OVER_RANGE, Reservation.SILENT_PLACES, Reservation.SATURATION),
                    'keep back until an instrument with a wider range has been used'),
    **dict.fromkeys((Reservation.NOT_FOLLOWED_UP, Reservation.LOGS_DISAGREE,
                     Conclusion.OF_AN_EARLIER_SEARCH), 'measure again'),
    **dict.fromkeys((Reservation.FAULTY, Reservation.FROZEN, Reservation.CONSTANT,
                     Reservation.UNREPEATED, Reservation.LAGGING, Reservation.ONLY_NO_SIGNAL,
                     Reservation.NEGATIVE_COUNTS, Reservation.CHANNEL_CONSTANT,
                     Reservation.CHANNEL_UNHEARD, Reservation.NEVER_CROSSED),
                    'test the sensor before you rely on this'),
    Reservation.JUST_JUMPED: 'check where the robot takes itself to be'}
# These keep a verdict incomplete, and more readings would lift them.
_LACKS = (Reservation.NOT_REPEATED_YET, Reservation.OTHER_NOT_RULED_OUT,
          Reservation.FURTHER_SOURCE, Reservation.MAP_GOES_ON, Reservation.UNMAPPED)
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

    title = 'Search'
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
        return self.words.clauses(self.claim.remarks)[0]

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

    def finding(self) -> str:
        return self.words.plain(f'{sentence(self.found())}.')

    def next_step(self) -> str:
        """At most two things: one about what was found, and one about what is not known."""
        first = self._because(_URGENT, '{}: {}') or self._at_the_source() or self.act()
        second = (self._because(_DOUBTS) or self.lack()
                  or self._because(dict.fromkeys(_LACKS, self.go_on)) or self._left_out())
        if not second and self.claim.verdict == 'incomplete':
            second = f'{self.go_on}, since the answer is not yet sure'
        steps = '; then '.join(filter(None, (first, second)))
        return self.words.plain(f'{sentence(steps or "no action is needed on that floor")}.')

    def remarks_of(self, *reasons: Reason) -> list[Remark]:
        return [each for reason in reasons for each in self._remarks if each.reason is reason]

    def _because(self, steps: dict[Reason, str], form: str = '{}, since {}') -> str:
        return next((form.format(steps[each.reason], self.words.clauses([each])[0])
                     for each in self.remarks_of(*steps)), '')

    def _left_out(self) -> str:
        for kinds, step in (
                (['avoided'], 'keep people off the {} m² that the robot had to avoid'),
                (['unreachable', 'set_aside'], 'open a way to the {} m² that were not reached'),
                (['keepout', 'nooks'], 'check by other means the {} m² that were left out')):
            if area := sum(self.claim.areas.get(kind, 0) for kind in kinds):
                return step.format(self.words.as_area(area))
        return ''

    def of_the_source(self) -> str:
        """Where the strongest lies."""
        source, *others = self.claim.sources
        which = f'the strongest of {len(others) + 1} sources' if others else 'a source'
        lies = 'lies' if source.probability >= self.settings.sureness else 'may lie'
        cover = self.stands[0].cover
        return (f'{which} {lies} within {self.words.as_radius(source.radius)} m of '
                f'{self.words.as_place(source.point)}{cover and ", " + cover}')

    def _at_the_source(self) -> str:
        if not (self.stands and self.claim.sources[0].probability >= 0.5):
            return ''
        point, *_, reading = self.stands[0]
        do = 'go to' if self.settings.source_kind == 'radio' else 'keep people back from'
        step = f'{do} {self.words.as_place(point)}, the nearest place to stand'
        if reading is None:
            return step
        return f'{step}, which should read about {self.words.as_reading(reading[0])}'

    def places_of(self, claim: Claim, best: BestSpot | None) -> list[Entry]:
        """By the claim of any moment."""
        sources = [source_place(number, source, self.words)
                   for number, source in enumerate(claim.sources, 1)]
        return with_riders([*sources, *self.own_places(claim, best)], claim, self.phrasings)

    @cached_property
    def places(self) -> list[Entry]:
        places = self.places_of(self.claim, self.replay.best)
        for index, stand in enumerate(self.stands):  # Each follows its source.
            places.insert(2 * index + 1, stand_place(index + 1, stand, self.words))
        return places

    def limits(self) -> list[str]:
        """The rest of the claim. That next to no floor is clear goes without saying."""
        clauses = self.words.clauses(
            each for each in self.claim.remarks if each.reason not in _TOLD
            and not isinstance(each.reason, Advice) and not (
                each.reason in (Conclusion.CLEAR_OF_HOT_SPOTS, Conclusion.CLEAR_OF_SOURCES)
                and each.facts['area'] <= 0.5))
        head = f'{self.finding()} {self.next_step()}'.casefold()
        return [f'{sentence(each)}.' for each in clauses if each.casefold() not in head]

    def warnings(self) -> list[str]:
        """What is not as it should be, about the run or its files."""
        replay = self.replay
        warnings = [f'{sentence(each)}.' for each in self.words.clauses(
            each for each in self.claim.remarks if isinstance(each.reason, Advice))]
        for track in replay.tracks:
            of = replay.naming(track, '{}: ')
            well, words = track.ending()
            if not well:
                warnings.append(of + self.words.plain(words))
            warnings += track.log.problems
            if track.log.damaged_lines:
                warnings.append(f'{of}{track.log.damaged_lines:,} lines of the log are damaged, '
                                'and were skipped.')
            if replay.pooled and all(map(replay.patches.on_another_floor,
                                         track.way.places() or [replay.patches.waypoint(0)])):
                warnings.append(f'{of}No way on the map joins its floor to that of the others, so '
                                'that floor counts as unreachable. Report its log alone too.')
        if missing := missing_mates(replay.tracks):
            warnings.append(f'The log of {" and of ".join(missing)} is missing. ' + (
                'The verdict rests only on the logs that were given.' if replay.pooled else
                "The verdict is this robot's, with all that it heard from its mates. The estimate, "
                'the trail and the chart have only its own readings.'))
        return warnings

    def circumstances(self) -> list[str]:
        """Where the readings come from, and how each run that went well has ended."""
        replay = self.replay
        sentences = [replay.main.log.understood]
        for track in replay.tracks:
            well, words = track.ending()
            sentences += [replay.naming(track, '{}: ') + self.words.plain(each)
                          for each in (words if well else '', *track.log.notes) if each]
        return list(filter(None, sentences))
