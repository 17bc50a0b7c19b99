"""A run in words, for a reader who has to act on it."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._bandits.beliefs.outlook import TOLERANCE
from .._checks import MAX_REWARD, Point
from .._maps.earth import in_words
from .._mission.arrays import distances
from .._mission.channels import sensor_of
from .._mission.events import BestSpot, Spot
from .._mission.reasons import Conclusion, Remark
from .._mission.searches.areas import PlaceStatus
from .._mission.searches.mapping.accuracy import Accuracy
from .._mission.wording.sentences import SENTENCES
from .._mission.wording.wording import Wording
from .pooling import missing_mates
from .replay import Replay
from .wording import clock, percent, plain, point, sentence

_OF_CLEAR_FLOOR = Conclusion.CLEAR_OF_HOT_SPOTS, Conclusion.CLEAR_OF_SOURCES
_OUTCOMES = {'open': 'Open: check this place', 'hot_spot': 'A hot spot',
             'refuted': 'Refuted by a longer look'}


def value_range(*values: np.ndarray | None) -> tuple[float, float]:
    """The ends of a scale, which are never equal."""
    known = np.concatenate([each[np.isfinite(each)] for each in values if each is not None])
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    return low, high if high > low else low + max(1.0, abs(low) * 1e-3)


class Story(Wording):
    """It writes the claim's readings and places as on the rest of the page.

    `scale` is the one range of readings that every picture uses.
    """

    sentences = SENTENCES | {
        Conclusion.CLEAR_OF_HOT_SPOTS:
            '{area:.0f} m2 are clear of any hot spot of {radius:g} m radius or more, at '
            '{confidence:percent} confidence'}
    area_names = Wording.area_names | {'unchecked': 'not checked enough'}

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        settings = replay.settings
        self.sensor = settings.sensor_name or 'reading'
        self.unit = settings.sensor_unit
        self.label = f'{self.sensor} ({self.unit})' if self.unit else self.sensor
        super().__init__(settings.minimize)
        self.reader = 'the sensor' if replay.is_recording else 'the robot'
        self.scale = value_range(replay.field().values, replay.truth,
                                 np.array([settings.threshold], float))
        self.decimals = 2 - math.floor(math.log10(self.scale[1] - self.scale[0]) + 0.3)

    def plain(self, text: str) -> str:
        return plain(text, self._replay.settings.minimize)

    def number(self, value: float) -> str:
        """To about a hundredth of the field's range, whatever its offset."""
        if -9 < self.decimals < 9 and abs(value) < 1e15:
            return f'{round(value, max(self.decimals, 0)) + 0:,.{max(self.decimals, 0)}f}'
        digits = self.decimals + 1 + (math.floor(math.log10(abs(value))) if value else 0)
        return f'{value:.{min(max(digits, 1), 15)}g}'

    def reading(self, value: float) -> str:
        return ('off the scale' if abs(value) >= MAX_REWARD
                else f'{self.number(value)} {self.unit}'.rstrip())

    def interval(self, value: float, low: float, high: float) -> str:
        return f'{self.reading(value)} ({self.number(low)} to {self.number(high)})'

    def place(self, spot: Any) -> str:
        return point(spot.x, spot.y) + self._on_earth(spot.x, spot.y)

    def _on_earth(self, x: float, y: float) -> str:
        earth = self._replay.main.log.earth
        return f' = {in_words(*earth.to_degrees(x, y))}' if earth else ''

    def as_level(self, level: float) -> str:
        return f'{super().as_level(level)} {self.unit}'.rstrip()

    def as_reading(self, value: float) -> str:
        return self.reading(value)

    def as_place(self, place: Point) -> str:
        return super().as_place(place) + self._on_earth(*place)

    def clauses(self, remarks: Iterable[Remark]) -> list[str]:
        """That next to no floor is clear goes without saying."""
        return super().clauses(each for each in remarks if each.reason not in _OF_CLEAR_FLOOR
                               or each.facts['area'] > 0.5)

    def _clauses(self) -> list[str]:
        return list(map(self.plain, self.clauses(self._replay.claim.remarks)))

    def summary(self) -> str:
        return '; '.join(self._clauses())

    def headline(self) -> str:
        if not (stray := self._replay.stray):
            return self._claim()
        x, y, value = stray
        return (f'A reading of {self.reading(value)} at {point(x, y)}{self._on_earth(x, y)} '
                'stands alone or lies off the floor: check that place. Without it: '
                + self._claim())

    def _claim(self) -> str:
        replay = self._replay
        found = replay.claim
        if replay.settings.sweeps and found.verdict == 'found' and found.cleared <= 0.99:
            first, *rest = self._clauses()
            return sentence('; '.join([f'{first} so far, with only {percent(found.cleared)} of the '
                                       'floor decided', *rest])) + '.'
        if not replay.search.names_the_best or found.flat:
            return f'{sentence(self.summary())}.'
        if replay.best is None:
            return ('There are too few readings to tell anything.' if replay.now.field.heard()
                    else 'Nothing was heard.')
        return (f'The {self.most} {self.sensor}{"" if found.verdict == "found" else " so far"} is '
                f'about {self.reading(replay.best.value)}, at {self.place(replay.best)}. '
                f'{sentence(self.summary())}.')

    def certainty(self) -> tuple[float, str] | None:
        """A share to show as a bar, and its words."""
        replay = self._replay
        best = replay.best
        if replay.settings.covers_floor:
            return replay.claim.cleared, self.decided()
        if best is None or not replay.search.names_the_best or replay.stray:
            return None
        words = ('Sure' if best.probability >= 0.9 else 'Likely' if best.probability >= 0.6
                 else 'Not sure')
        asked = ''
        if replay.claim.verdict == 'found' and 0 < replay.settings.confidence < 0.9:
            asked = f' The run was asked for no more than {replay.settings.confidence:.0%}.'
        return best.probability, (f'{words}: the chance is {percent(best.probability)} that no '
                                  'searched place beats it by more than '
                                  f'{self.reading(best.tolerance)}.{asked}')

    def decided(self) -> str:
        share = self._replay.claim.cleared
        if self._replay.settings.maps:
            return f'{sentence(percent(share))} of the floor is mapped as accurately as was asked.'
        return (f'{sentence("all" if share == 1 else percent(share))} of the floor that was to be '
                'searched is decided.' + (' Nothing is claimed of the rest.' if share < 1 else ''))

    def spots(self) -> list[tuple[str, Spot, str]]:
        """The name of each, and its chance in words."""
        found = self._replay.claim
        best = self._replay.best
        alarms = [spot.point for spot in found.alarms]
        sweeps = self._replay.settings.threshold is not None
        name = self.plain('Hot spot') if sweeps else 'Dip' if self.most == 'lowest' else 'Peak'
        what = f'is {self.side} the threshold' if sweeps else f'is a {name.lower()} of its own'
        rows = [(f'{name} {number}' + (' (new: alarm)' if spot.point in alarms else ''), spot)
                for number, spot in enumerate(found.hotspots, 1)]
        chances = [(label, spot, f'{percent(spot.probability)} that it {what}')
                   for label, spot in rows + [('Undecided', spot) for spot in found.undecided]]
        if best and rows and self._replay.search.steers_by_best:
            chances[0] = *rows[0], f'{percent(best.probability)} that it is the {self.most}'
        return chances

    def exceedances(self) -> list[tuple[str, str, str, str]]:
        """The name, place, reading and outcome of each."""
        found = self._replay.claim
        return [(f'Exceedance {number}', self.place(each), self.bounded(each.value, each.bound),
                 self.plain(_OUTCOMES[each.state]))
                for number, each in enumerate([*found.exceedances, *found.refuted], 1)]

    def sources(self) -> list[tuple[str, str, str, str, str]]:
        """The name, place, radius, strength and probability of each."""
        return [(f'Source {number}', self.place(each), f'{each.radius:.2f}',
                 self.interval(each.strength, each.low, each.high), percent(each.probability))
                for number, each in enumerate(self._replay.claim.sources, 1)]

    def label_of(self, channel: str) -> str:
        if not channel:
            return self.label
        settings = self._replay.settings_of(channel)
        name = channel if channel != sensor_of(channel) else settings.sensor_name or channel
        return f'{name} ({settings.sensor_unit})' if settings.sensor_unit else name

    def changes(self) -> list[tuple[str, ...]]:
        """The name, channel, place and radius of each, and its reading before and now."""
        return [(f'Change {number}', self.label_of(each.channel), self.place(each),
                 f'{each.radius:.1f}', f'{each.before:.4g}',
                 f'{each.value:.4g} ({each.low:.4g} to {each.high:.4g})')
                for number, each in enumerate(self._replay.claim.changes, 1)]

    def maps(self) -> list[tuple[str, str, str, str]]:
        """For each channel its name, its range, its accuracy and the floor beyond its limit."""
        replay = self._replay
        rows = []
        for channel in replay.channels:
            settings = replay.settings_of(channel)
            field = replay.field(channel)
            made = Accuracy(channel, field, settings).summary(replay.now.floor)
            accuracy = 'Too little of the floor is read'
            if made.accuracy is not None:
                accuracy = self.as_accuracy((made.accuracy, made.relative_accuracy, ''))
            beyond = ''
            if made.beyond is not None:
                way = 'below' if settings.minimize else 'above'
                beyond = f'{self.as_share(made.beyond)} is {way} {settings.threshold:.12g}'
            span = '{:.4g} to {:.4g}'.format(*value_range(field.values))
            rows.append((self.label_of(channel), span if field.readings.any() else '', accuracy,
                         beyond))
        return rows

    def remarks(self) -> list[tuple[bool, str]]:
        """What a reader must know beside the verdict, and whether each is as it should be."""
        replay = self._replay
        remarks = [(False, self._still_open()), (False, self._missed()),
                   (True, replay.main.log.understood)]
        for track in replay.tracks:
            well, words = track.ending()
            of = replay.naming(track, '{}: ')
            remarks.append((well, of + self.plain(' '.join([words, *track.log.notes]))))
            if replay.pooled and all(map(replay.patches.on_another_floor,
                                         track.way.places() or [replay.patches.waypoint(0)])):
                remarks.append((False, f'{of}No way on the map joins its floor to that of '
                                'the others, so that floor counts as unreachable. Report its log '
                                'alone too.'))
        if missing := missing_mates(replay.tracks):
            remarks.append((False, f'The log of {" and of ".join(missing)} is missing. ' + (
                'The verdict rests only on the logs that were given.' if replay.pooled else
                "The verdict is this robot's, with all that it heard from its mates. The estimate, "
                'the trail and the chart have only its own readings.')))
        return [remark for remark in remarks if remark[1]]

    def _still_open(self) -> str:
        """A verdict of `incomplete` must not be read as if nothing had been seen."""
        count = sum(each.state == 'open' for each in self._replay.claim.exceedances)
        places = f'{count} places have' if count > 1 else 'One place has'
        return (f'{places} read {self.side} the threshold, and no second look has confirmed or '
                'refuted that. Measure there again.') if count else ''

    def _missed(self) -> str:
        """Only a simulation can know that the answer is wrong."""
        replay = self._replay
        settings = replay.settings
        peak = true_peak(self._replay)
        if replay.truth is None or peak is None:
            return ''
        truth = settings.sign * replay.truth
        points = replay.patches.waypoints
        best = replay.best
        if settings.threshold is not None and settings.sweeps:
            missed = (truth > settings.limit) & (replay.kinds == PlaceStatus.CLEAR)
            for spot in replay.claim.hotspots:
                missed &= distances(points, spot.point) > 2 * settings.radius
            x, y = points[np.where(missed, truth, -np.inf).argmax()]
            return (f'The simulation shows a miss: the true field is {self.side} the threshold at '
                    f'{point(x, y)}, on floor that is called clear.') if missed.any() else ''
        if not (best and replay.search.names_the_best):
            return ''
        metres = math.dist(peak, best.point)
        shortfall = truth.max() - truth[replay.patches.closest(best.point)]
        if metres <= settings.radius or shortfall <= TOLERANCE * (truth.max() - truth.mean()):
            return ''
        return (f'The simulation shows a miss: the true peak is at {point(*peak)}, '
                f'{metres:.1f} m from this answer.')

    def facts(self) -> dict[str, str]:
        replay = self._replay
        log = replay.main.log
        facts: dict[str, str] = {}
        if (best := replay.best) and replay.search.names_the_best:
            facts |= {'Best spot': self.place(best), 'Reading there': self.of_spot(best)}
            if peak := true_peak(replay):
                metres = math.dist(peak, best.point)
                facts['True peak'] = f'{point(*peak)}, {metres:.1f} m away'
        if replay.regret is not None:
            facts['Regret'] = f'{replay.regret[-1, 1]:,.0f}'
        facts |= {
            'Distance': f'{sum(track.distance() for track in replay.tracks):,.1f} m'
                        + (f' in {clock(replay.end)}' if log.timed else ''),
            'Readings': f'{sum(track.readings for track in replay.tracks):,} in '
                        f'{sum(track.pulls for track in replay.tracks):,} pulls, on '
                        f'{np.count_nonzero(replay.now.belief.weights):,} of '
                        f'{replay.patches.count:,} patches',
            'Sensor noise': self._noise()}
        if replay.oldest_reading is not None:
            facts['Oldest reading'] = f'{clock(replay.oldest_reading)} before the end'
        for track in replay.tracks:
            of = replay.naming(track, ' of {}')
            if track.status.get('dropped'):
                facts[f'Dropped readings{of}'] = ', '.join(
                    f'{count:,} {why.replace("_", " ")}'
                    for why, count in track.status['dropped'].items())
            if track.log.damaged_lines:
                facts[f'Damaged lines skipped{of}'] = str(track.log.damaged_lines)
        return facts

    def of_spot(self, spot: Spot | BestSpot) -> str:
        if spot.bound:
            return self.bounded(spot.value, spot.bound)
        return self.interval(spot.value, spot.low, spot.high)

    def extreme(self) -> str:
        """The highest single reading, whatever has become of it."""
        replay = self._replay
        top = max(filter(None, (track.extreme for track in replay.tracks)), default=None,
                  key=lambda each: replay.settings.sign * each.value)
        if top is None:
            return ''
        what = ('single reading' if any('top' in track.latest.get('pull', ())
                                        for track in replay.tracks) else 'mean of a pull')
        return (f'The {self.most} {what} was {self.reading(top.value)}, at {self.place(top)}.'
                + (' It was later set aside.' if top.doubted else ''))

    def _noise(self) -> str:
        replay = self._replay
        noise = replay.now.belief.noise
        if replay.main.log.noise is not None:
            return f'{replay.main.log.noise:.3g} (from one reading to the next)'
        if not noise.std:
            return 'not known'
        transform = replay.now.transform
        usual = transform.stretch(transform.undo(np.median(replay.now.estimates)))
        return f'{noise.std * usual:.3g} ({"given" if noise.given else "at a usual reading"})'


def true_peak(replay: Replay) -> tuple[float, float] | None:
    if replay.truth is None or not np.ptp(replay.truth):
        return None
    return replay.patches.waypoint(int((replay.settings.sign * replay.truth).argmax()))
