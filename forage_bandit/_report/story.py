"""A run in words, for a reader who has to act on it."""

import math

import numpy as np

from .._mission.events import BestSpot, Exceedance, Source, Spot
from .replay import Replay

_AREAS = {
    'undecided': 'Undecided: too close to the threshold, or the sensor is in doubt',
    'unchecked': 'Not yet checked', 'unexplored': 'Beyond the edge of the map, at a guess',
    'set_aside': 'Set aside: the robot failed to get there',
    'unreachable': 'Unreachable: no way on the map leads there', 'keepout': 'Kept out',
    'outside_polygon': 'Outside the area that was asked for',
    'avoided': 'Avoided: the reading there, or on the way, is too high'}


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f'{minutes // 60}:{minutes % 60:02}:{rest:02}'


def percent(share: float) -> str:
    """Never 100%, which no reading can show."""
    return 'over 99%' if share > 0.99 else f'{math.floor(100 * share + 1e-9)}%'


def value_range(*values: np.ndarray | None) -> tuple[float, float]:
    """The ends of a scale, which are never equal."""
    known = np.concatenate([each[np.isfinite(each)] for each in values if each is not None])
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    return low, high if high > low else low + max(1.0, abs(low) * 1e-3)


class Story:
    """`scale` is the one range of readings that every picture uses."""

    def __init__(self, replay: Replay) -> None:
        self._replay, settings = replay, replay.settings
        self.sensor, self.unit = settings.sensor_name or 'reading', settings.sensor_unit
        self.label = self.sensor + f' ({self.unit})' * bool(self.unit)
        self.scale = value_range(replay.estimates()[0], replay.truth,
                                 np.array([settings.threshold], float))
        self.decimals = 2 - math.floor(math.log10(self.scale[1] - self.scale[0]) + 0.3)

    def number(self, value: float) -> str:
        """To about a hundredth of the field's range, whatever its offset."""
        if -9 < self.decimals < 9 and abs(value) < 1e15:
            return f'{round(value, max(self.decimals, 0)) + 0:,.{max(self.decimals, 0)}f}'
        digits = self.decimals + 1 + (math.floor(math.log10(abs(value))) if value else 0)
        return f'{value:.{min(max(digits, 1), 15)}g}'

    def reading(self, value: float) -> str:
        return f'{self.number(value)} {self.unit}'.rstrip()

    def interval(self, spot: Spot | BestSpot) -> str:
        return f'{self.reading(spot.value)} ({self.number(spot.low)} to {self.number(spot.high)})'

    def headline(self) -> str:
        if not self._replay.stray:
            return self._claim()
        x, y, value = self._replay.stray
        return (f'A reading of {self.reading(value)} at ({x:.2f}, {y:.2f}) stands alone or lies '
                f'off the floor: check that place. Without it: {self._claim()}')

    def _claim(self) -> str:
        replay, found = self._replay, self._replay.findings
        if not replay.settings.names_the_best or found.flat:
            return found.summary[:1].upper() + found.summary[1:] + '.'
        if replay.best is None:
            return ('There are too few readings to tell anything.' if replay.search.heard()
                    else 'Nothing was heard.')
        most = 'lowest' if replay.settings.minimize else 'highest'
        return (f'The {most} {self.sensor}{"" if found.verdict == "found" else " so far"} is about '
                f'{self.reading(replay.best.value)}, at {place(replay.best)}. '
                f'{found.summary[:1].upper()}{found.summary[1:]}.')

    def certainty(self) -> tuple[float, str] | None:
        best = self._replay.best
        if best is None or not self._replay.settings.names_the_best or self._replay.stray:
            return None
        words = ('sure' if best.probability >= 0.9 else 'likely' if best.probability >= 0.6
                 else 'not sure')
        return best.probability, (f'{words.capitalize()}: the chance is '
                                  f'{percent(best.probability)} that no searched place beats it '
                                  f'by more than {self.reading(best.tolerance)}.')

    def spots(self) -> list[tuple[str, Spot]]:
        found, sweeps = self._replay.findings, self._replay.settings.threshold is not None
        best, spots = self._replay.best, list(found.hotspots)
        if best and spots and not sweeps:  # which is the newer word on it
            spots[0] = Spot(best.x, best.y, best.value, best.low, best.high, spots[0].probability)
        alarms = [(spot.x, spot.y) for spot in found.alarms]
        return [(f'{"Hot spot" if sweeps else "Peak"} {number}'
                 + ' (new: alarm)' * ((spot.x, spot.y) in alarms), spot)
                for number, spot in enumerate(spots, 1)] + [
                    ('Undecided', spot) for spot in found.undecided]

    def sources(self) -> list[tuple[str, str, str, str, str]]:
        """The name, place, radius, strength and probability of each."""
        return [(f'Source {number}', place(each), f'{each.radius:.2f}',
                 f'{self.reading(each.strength)} ({self.number(each.low)} to '
                 f'{self.number(each.high)})', percent(each.probability))
                for number, each in enumerate(self._replay.findings.sources, 1)]

    def unchecked(self) -> dict[str, str]:
        areas = self._replay.findings.areas
        return {text: f'{math.ceil(areas[name]):,} m²' for name, text in _AREAS.items()
                if areas.get(name)}

    def endings(self) -> list[tuple[bool, str]]:
        tracks = self._replay.tracks
        return [(well, f'{track.name}: ' * (len(tracks) > 1) + ' '.join([words, *track.log.notes]))
                for track in tracks for well, words in [track.ending()]]

    def facts(self) -> dict[str, str]:
        replay, log, best = self._replay, self._replay.main.log, self._replay.best
        facts = {'Began': log.date or 'not recorded', 'Sensor': self.label}
        if not replay.settings.names_the_best:
            best = None
        if best:
            facts |= {'Best spot': place(best), 'Reading there': self.interval(best)}
        if best and (peak := true_peak(replay)):
            facts['True peak'] = (f'({peak[0]:.2f}, {peak[1]:.2f}), '
                                  f'{math.dist(peak, (best.x, best.y)):.1f} m away')
        if replay.regret is not None:
            facts['Regret'] = f'{replay.regret[-1, 1]:,.0f}'
        pulls = [pull for track in replay.tracks for pull in track.pulls]
        facts |= {
            'Distance': f'{sum(track.distance() for track in replay.tracks):,.1f} m'
                        + f' in {clock(replay.end)}' * log.timed,
            'Readings': f'{sum(pull["count"] for pull in pulls):,} in {len(pulls):,} pulls, on '
                        f'{np.count_nonzero(replay.search.belief.weights):,} of '
                        f'{replay.patches.count:,} patches',
            'Sensor noise': self._noise()}
        for track in replay.tracks:
            of = f' of {track.name}' * (len(replay.tracks) > 1)
            if track.status.get('dropped'):
                facts[f'Dropped readings{of}'] = ', '.join(
                    f'{count:,} {why.replace("_", " ")}'
                    for why, count in track.status['dropped'].items())
            if track.log.damaged_lines:
                facts[f'Damaged lines skipped{of}'] = str(track.log.damaged_lines)
        return facts

    def _noise(self) -> str:
        replay, noise = self._replay, self._replay.search.belief.noise
        if replay.main.log.noise is not None:
            return f'{replay.main.log.noise:.3g} (from one reading to the next)'
        at_best = replay.search.transform.stretch(replay.settings.sign * replay.best.value
                                             ) if replay.best else 1.0
        return f'{noise.std * at_best:.3g} ({"given" if noise.given else "estimated"})'


def place(spot: Spot | BestSpot | Exceedance | Source) -> str:
    return f'({spot.x:.2f}, {spot.y:.2f})'


def true_peak(replay: Replay) -> tuple[float, float] | None:
    if replay.truth is None or not np.ptp(replay.truth):
        return None
    return replay.patches.waypoint(int((replay.settings.sign * replay.truth).argmax()))
