"""What the report says for each kind of search, from the typed claim."""

from typing import ClassVar

from .._bandits.beliefs.outlook import SURE
from .._mission.events import BestSpot, Claim
from .._mission.reasons import Conclusion, Reservation
from .._mission.searches.mapping.accuracy import MAPPED_SHARE
from .._mission.searches.riders import FIRST_SENSOR
from .marks import Mark
from .places import Entry, beyond_the_threshold, peaks
from .replay import Replay
from .story import Story
from .wording import percent, sentence

# The report cannot tell a level that is dangerous from one that is only unwanted.
_IF_HARMFUL = 'and keep people away if that level is harmful'


def story_of(replay: Replay) -> Story:
    settings = replay.settings
    if settings.maps:
        return MapStory(replay)
    if settings.sweeps:
        return RulingOutStory(replay) if settings.threshold is None else SweepStory(replay)
    if settings.source_kind:
        return SourceStory(replay)
    return PeakStory(replay) if replay.search.names_the_best else Story(replay)


class PeakStory(Story):
    name = 'Search for the best spot'
    decides: ClassVar[dict[str, str]] = {'known': 'A better spot is unlikely here'}

    def found(self) -> str:
        words = self.words
        best = self.replay.best
        if stray := self.replay.stray:
            return (f'a reading of {words.as_reading(stray[2])} at {words.as_place(stray[:2])} '
                    'stands alone or lies off the floor')
        if self.claim.flat:
            return 'the floor is flat within the noise, so there is no best spot'
        if best is None:
            return ('there are too few readings to tell anything' if self.replay.now.field.heard()
                    else 'nothing was heard')
        so_far = '' if self.claim.verdict == 'found' else ' so far'
        return (f'the {words.most} {words.sensor}{so_far} is {words.about(best)}, at '
                f'{words.as_place(best.point)}')

    def act(self) -> str:
        if self.claim.verdict != 'found':
            return ''
        return 'go to the best spot on the map, unless that level is harmful'

    def lack(self) -> str:
        best = self.replay.best
        needed = self.settings.confidence or SURE
        if self.claim.verdict == 'found':
            return ''
        if self.replay.stray:
            return 'measure there again, since it may be the true peak'
        if self.claim.flat or best is None:
            return f'check that the sensor works, and {self.go_on}'
        if best.probability < needed:
            return (f'{self.go_on}: the chance that this is the best spot is '
                    f'{percent(best.probability)}, of the {self.words.as_percent(needed)} needed')
        return self._of_floor(self.go_on + ': {} m² may still hide a better spot', 'unchecked')

    def progress(self) -> tuple[float, str] | None:
        best = self.replay.best
        if best is None or self.claim.flat or self.replay.stray:
            return None
        sureness = ('Sure' if best.probability >= 0.9 else 'Likely' if best.probability >= 0.6
                    else 'Not sure')
        asked = ''
        if self.claim.verdict == 'found' and 0 < self.settings.confidence < 0.9:
            asked = f' The run was asked for no more than {self.settings.confidence:.0%}.'
        return best.probability, (f'{sureness}: the chance is {percent(best.probability)} that no '
                                  'searched place beats it by more than '
                                  f'{self.words.as_reading(best.tolerance)}.{asked}')

    def own_places(self, claim: Claim, best: BestSpot | None) -> list[Entry]:
        places = peaks(claim, best, self.words)
        if claim is self.claim and (stray := self.replay.stray):
            places.insert(0, Entry(Mark('exceedance', stray[:2], 'Lone reading'),
                                   self.words.as_reading(stray[2]), 'No estimate explains it.'))
        return places


class SweepStory(Story):
    name = 'Sweep'
    opens_with = 'decided'

    def _count(self, reason: Conclusion, listed: int) -> int:
        """A long list is cut short, but its remark counts all."""
        return max([listed, *(each.facts['count'] for each in self.remarks_of(reason))])

    @property
    def _spots(self) -> int:
        return self._count(Conclusion.HOT_SPOTS, len(self.claim.hotspots))

    @property
    def _opened(self) -> int:
        return self._count(Conclusion.OPEN_EXCEEDANCES,
                           sum(each.state == 'open' for each in self.claim.exceedances))

    @property
    def _level(self) -> str:
        return self.words.as_level(self.settings.sought_level or 0.0)

    def _all_clear(self, of_what: str) -> str:
        words = self.words
        but = f', but {self.of_the_source()}' if self.claim.sources else ''
        area = self.claim.areas.get('clear', 0)
        return (f'the {area:,.0f} m² that were searched have no {of_what}, at '
                f'{words.as_percent(self.settings.sureness)} confidence{but}')

    def found(self) -> str:
        words = self.words
        claim = self.claim
        beyond = f'{words.side} {self._level}'
        if claim.verdict == 'clear':
            # With several sensors, the verdict must say which it is about.
            unnamed = "the first sensor's readings" if self.settings.channels else 'readings'
            return self._all_clear(f'hot spot of {self.settings.radius:g} m radius or more with '
                                   f'{self.settings.sensor_name or unnamed} {beyond}')
        if not claim.hotspots:
            if not claim.exceedances:
                return f'no hot spot {beyond} is proven, but this is no all-clear'
            top = claim.exceedances[0]
            return (f'no hot spot {beyond} is proven, but the sensor read '
                    f'{words.bounded(top.value, top.bound)} at {words.as_place(top.point)}')
        first, *others = claim.hotspots
        one, several = ('is', 'are') if claim.verdict == 'found' else ('was', 'were')
        count = f'{self._spots} hot spots {several}' if others else f'1 hot spot {one}'
        if claim.verdict != 'found':
            beyond += ' in an earlier search'
        elif claim.cleared <= 0.99:
            beyond += ' so far'
        if claim.sources:
            return f'{count} {beyond}, and {self.of_the_source()}'
        return (f'{count} {beyond}, and {f"the {words.most}" if others else "it"} reads '
                f'{words.about(first)} at {words.as_place(first.point)}')

    def act(self) -> str:
        spots = f'{self._spots} hot spots' if self._spots > 1 else 'hot spot'
        return f'have the {spots} examined, {_IF_HARMFUL}' if self._spots else ''

    def lack(self) -> str:
        if not self._opened:
            return self._of_floor(self.go_on + ': {} m² are not yet decided', 'undecided',
                                  'unchecked')
        places = f'{self._opened} open exceedances' if self._opened > 1 else 'open exceedance'
        step = f'measure again at the {places}'
        return step if self.claim.hotspots else f'{step}, {_IF_HARMFUL}'

    def progress(self) -> tuple[float, str]:
        return self.claim.cleared, self._of_all(self.claim.cleared, 'decided')

    def _of_all(self, share: float, what: str) -> str:
        return self.words.plain(
            f'{sentence("all" if share == 1 else percent(share))} of the floor that was to be '
            f'searched is {what}.' + (' Nothing is claimed of the rest.' if share < 1 else ''))

    def own_places(self, claim: Claim, best: BestSpot | None) -> list[Entry]:
        return beyond_the_threshold(claim, self.settings, self.words)


class RulingOutStory(SweepStory):
    name = 'Sweep for sources'
    decides: ClassVar[dict[str, str]] = {
        'clear': 'Clear', 'hot': 'Not clear: the reading could hide such a source'}

    def found(self) -> str:
        if self.claim.verdict == 'clear':
            return self._all_clear(f'source of {self._level} or more at 1 m')
        return self.of_the_source() if self.claim.sources else Story.found(self)

    def lack(self) -> str:
        return super().lack() or self._of_floor(
            'check by other means the {} m² where the reading could hide such a source', 'hot')

    def progress(self) -> tuple[float, str]:
        areas = self.claim.areas
        share = self.claim.cleared * areas.get('clear', 0) / (
            areas.get('clear', 0) + areas.get('hot', 0) or 1)
        return share, self._of_all(share, 'clear of such a source')


class SourceStory(Story):
    """It clears no floor. The peaks and the areas in its claim are only those that it steers by."""

    name = 'Search for sources'
    decides: ClassVar[dict[str, str]] = {}

    def found(self) -> str:
        return self.of_the_source() if self.claim.sources else super().found()

    def lack(self) -> str:
        words = self.words
        settings = self.settings
        if not self.claim.sources:
            return f'{self.go_on}, and do not take this for an all-clear'
        radius = settings.source_radius or settings.radius
        for number, source in enumerate(self.claim.sources, 1):
            if source.probability < settings.sureness:
                return (f'{self.go_on}: the chance that source {number} exists is '
                        f'{percent(source.probability)}, of the '
                        f'{words.as_percent(settings.sureness)} needed')
            if source.radius > radius:
                return (f'{self.go_on}: source {number} is located to '
                        f'{words.as_radius(source.radius)} m, of the {radius:g} m '
                        f'{"asked" if settings.source_radius else "needed"}')
        if self.remarks_of(Reservation.TOO_MANY_SOURCES):
            return 'search again once these sources are gone, since there may be more'
        return ''


class MapStory(Story):
    name = 'Map'
    decides: ClassVar[dict[str, str]] = {
        'known': 'Mapped as accurately as was asked', 'glanced': 'Read, but not accurately enough',
        'unchecked': 'Not read, and not estimated accurately enough'}

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self._beyond = [each.facts for each in self.remarks_of(Conclusion.BEYOND_LIMIT)
                        if each.facts['share']]
        if self._beyond and self._beyond[0]['channels'] == ['']:
            # All the floor beyond the limit says more than one reading on it.
            self._remarks = [each for each in self._remarks
                             if each.facts.get('name') != FIRST_SENSOR]

    def found(self) -> str:
        beyond = self.remarks_of(Conclusion.BEYOND_LIMIT)[:1]
        return '; '.join([super().found(), *self.words.clauses(beyond)])

    def act(self) -> str:
        if self._beyond:
            return self.words.format('check the floor that is {way} {limit:amount}'
                                     '{channels:for}, which a thick line bounds', **self._beyond[0])
        return 'use the map, and mind its uncertainty' if self.claim.verdict == 'mapped' else ''

    def lack(self) -> str:
        if self.claim.cleared >= MAPPED_SHARE:
            return ''
        return (f'{self.go_on}: {percent(self.claim.cleared)} of the floor is mapped as asked, of '
                f'the {self.words.as_percent(MAPPED_SHARE)} needed')

    def progress(self) -> tuple[float, str]:
        settings = self.settings
        asked = self.words.as_accuracy((settings.map_accuracy, settings.map_relative_accuracy,
                                        settings.sensor_unit))
        return self.claim.cleared, self.words.plain(
            f'{sentence(percent(self.claim.cleared))} of the floor is mapped as accurately as was '
            f'asked{f", which is {asked}" if settings.has_accuracy else ""}.')
