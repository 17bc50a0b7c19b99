"""What one log or several come to, by the mission's own evidence and rules.

The claim of one robot is shown as it made it. Only where there is no such claim, as for a recording
or for the logs of several robots together, is the evidence judged here.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from .._bandits.beliefs.outlook import SURE
from .._checks import InputError
from .._maps.grid import Grid
from .._mission.arrays import places
from .._mission.belief import readout
from .._mission.belief.knowledge import Knowledge
from .._mission.belief.situation import Situation
from .._mission.channels import sensor_of
from .._mission.events import BestSpot, Claim
from .._mission.floor.failed_patches import Closure
from .._mission.floor.patch_map import PatchMap
from .._mission.kriging.field_map import FieldMap
from .._mission.reasons import Conclusion, Reason, Remark, Reservation
from .._mission.records import OverRange
from .._mission.searches.areas import PlaceStatus, kinds_of
from .._mission.searches.best_spot import best_spot
from .._mission.searches.choice import choose_search
from .._mission.searches.riders import with_riders
from .._mission.searches.search import Search
from .._mission.searches.sources.candidates import SourcePosterior
from .._mission.searches.sources.search import NamingSources, posterior_of
from .._mission.sensor.freeze import FreezeWatch
from .._mission.sensor.lag import LagWatch
from .._mission.sensor.wind import misread_wind
from .._mission.settings import MissionSettings
from .._mission.wording.wording import Wording
from .._storage.log_reader import RunLog
from .._storage.log_records import recorded_grid
from . import pooling
from .crossings import judge_crossings
from .stray import stray_reading
from .track import Track, settings_of

_SAME_DAY = 86_400.0  # Seconds. Clocks that differ by more were never set.


class Replay:
    """The tracks as they are now. Readings are in the units of the `main` one's sensor.

    A replay of another moment may lend its `patches`, and its `search`, which knows them already.
    """

    def __init__(self, tracks: list[Track], patches: PatchMap | None = None,
                 search: Search | None = None) -> None:
        self.tracks = tracks
        behind = pooling.rounds_behind(tracks)
        self.main = max(tracks, key=lambda track: (-behind[tracks.index(track)], track.readings))
        self.end = max(track.end for track in tracks)
        self.pooled = len(tracks) > 1
        self.settings = pooling.strictest(tracks, settings_of(self.main.log))
        self.patches = patches or self._cut()
        self.is_recording = self.main.log.source != 'log'
        self.search = search or choose_search(self.settings)
        self.search.recorded = self.is_recording

    @classmethod
    def of(cls, *logs: RunLog) -> 'Replay':
        tracks = list(map(Track, logs))
        for track in tracks:
            for record in track.log.records:
                track.take(record)
        line_up(tracks)
        if logs[0].source != 'log':
            _watch_over(tracks[0])
        return cls(tracks)

    def stages(self, count: int) -> Iterator[tuple[float, 'Replay']]:
        """The run at so many times from its start on, and then at its end.

        Each stage holds only until the next is asked for.
        """
        tracks = [Track(track.log) for track in self.tracks]
        waiting = [deque(track.log.records) for track in tracks]
        for track, whole in zip(tracks, self.tracks, strict=True):
            track.name = whole.name
            track.delay = whole.delay
        search = choose_search(self.settings)
        for time in np.linspace(0, self.end, count + 1)[:-1].tolist():
            for track, records in zip(tracks, waiting, strict=True):
                while records and track.time_of(records[0]) < time:
                    track.take(records.popleft())
            yield time, Replay(tracks, self.patches, search)
        yield self.end, self

    def naming(self, track: Track, pattern: str = '{}') -> str:
        """The robot's name in a pattern, or nothing if there is no other robot."""
        return pattern.format(track.name) if self.pooled else ''

    def grid(self) -> Grid | None:
        """The map as it then was, which may be smaller than that of the patches."""
        grids = [recorded_grid(track.latest['map']) for track in self.tracks
                 if 'map' in track.latest]
        return pooling.joined_map(grids, self.settings.free_threshold) if grids else None

    def first_grid(self) -> Grid:
        return recorded_grid(next(record for track in self.tracks for record in track.log.records
                                  if record['type'] == 'map'))

    def _cut(self) -> PatchMap:
        grid = self.grid()
        assert grid is not None
        masks = [recorded_grid(track.latest['keepout']) if 'keepout' in track.latest else None
                 for track in self.tracks]
        keepout = pooling.kept_out_for_all(masks, grid) if self.pooled else masks[0]
        # The last map may be older than the robot's last places.
        return PatchMap(self.settings, grid, keepout, self.main.way.places())

    @cached_property
    def now(self) -> Situation:
        """It searches all that any robot was asked to."""
        tracks = self.tracks
        patches = self.patches
        polygons = [track.polygon for track in tracks]
        settings = replace(self.settings,
                           search_polygon=max(polygons, key=patches.unreachable_area))
        log = pooling.pooled(tracks, self.main, settings) if self.pooled else self.main.evidence.log
        knowledge = Knowledge(settings, log)
        knowledge.adopt(knowledge.field.believed().derive(patches))
        if self.pooled:
            knowledge.field.share(pooling.shared_rows(tracks, log))
        knowledge.configure(settings, np.any(list(map(patches.inside, polygons)), axis=0))
        failed = self.set_aside()
        here = next(map(patches.closest, self.main.way.places()), None)
        knowledge.restrict(np.where(failed, Closure.SET_ASIDE, Closure.OPEN), np.zeros_like(failed),
                           here)
        return knowledge.now

    def set_aside(self) -> np.ndarray:
        points = [point for track in self.tracks
                  for point in track.latest.get('set_aside', {}).get('points', ())]
        return np.isin(np.arange(self.patches.count),
                       self.patches.locate_all(points))

    @property
    def channels(self) -> list[str]:
        return self.now.atlas.channels()

    def settings_of(self, channel: str) -> MissionSettings:
        return self.now.log.settings_of(channel)

    def field(self, channel: str = '') -> FieldMap:
        return self.now.atlas.fresh(self.patches, channel)

    def strongest(self) -> np.ndarray | None:
        """For each patch, the channel of the first sensor's address that is strongest there."""
        addresses = [name for name in self.channels if name and not sensor_of(name)]
        if not addresses:
            return None
        values = np.nan_to_num([self.field(name).values for name in addresses], nan=-np.inf)
        return np.array(addresses)[values.argmax(axis=0)]

    @cached_property
    def limits(self) -> np.ndarray:
        """Each patch's credible limit, at the level of the policy's last decision, or nan."""
        decision = self.main.latest.get('decision')
        if not decision or not self.main.pulls:
            return np.full(self.patches.count, np.nan)
        return readout.limits_as_readings(
            self.now, self.now.outlook.limits(decision['level'], decision['rung']))

    @cached_property
    def _fitted(self) -> Search:
        self.search.refit(self.now, at_once=True)
        if self.settings.maps:
            self.now.atlas.go_on(self.settings)
        return self.search

    @cached_property
    def posterior(self) -> SourcePosterior | None:
        return posterior_of(self._fitted)

    @cached_property
    def best(self) -> BestSpot | None:
        if not (self.pooled or self.is_recording):
            return self.main.best
        return self._where_read(best_spot(self.now,
                                          unsettled=bool(self.now.log.evidence().uncompared)))

    def _where_read(self, spot: Any) -> Any:
        """A robot stands at a patch's waypoint, but a recording may have passed far from that."""
        if not (spot and self.is_recording):
            return spot
        rows = self.now.log.rows()
        points = places(rows)
        there = self.patches.locate_all(points) == self.patches.locate_all([spot.point])
        if not there.any():
            return spot
        x, y = np.average(points[there], 0, rows['count'][there]).tolist()
        return replace(spot, x=x, y=y)

    @cached_property
    def stray(self) -> tuple[float, float, float] | None:
        if not (self.is_recording and self.search.names_the_best):
            return None
        return stray_reading(self.now, self.main.log, self.best)

    @cached_property
    def claim(self) -> Claim:
        return Wording(self.settings.minimize).worded(self._claim())

    def _claim(self) -> Claim:
        claim = self.main.claim
        settings = self.settings
        if claim and not self.pooled:
            if self.main.log.added.get('source_kind') and isinstance(self._fitted, NamingSources):
                return self._fitted.with_sources(self.now, claim)
            return self._in_step(claim) if self.search.names_the_best else claim
        found = self._judged
        if self.search.names_the_best and self.is_recording and (
                self.stray or self.now.log.own(OverRange)):
            found = replace(found, verdict='incomplete')
        if found.verdict == 'clear' and not self.main.crossed:
            found = replace(found, remarks=[*found.remarks, Remark(Reservation.NEVER_CROSSED)])
        if not self.main.log.mapped:
            found = _with_reason(found, Reservation.OPEN_EDGES, Reservation.NEAR_READINGS_ONLY)
        return pooling.with_claims(found, [(track.name, track.claim) for track in self.tracks
                                           if track.claim], settings)

    @property
    def oldest_reading(self) -> float | None:
        """Its age at the end. A log before version 5 does not tell, nor a survey with no times."""
        if self.is_recording:
            return self.end if self.main.log.timed else None
        return max((track.status['oldest_reading'] + self.end - track.time_of(track.status)
                    for track in self.tracks if track.status.get('oldest_reading') is not None),
                   default=None)

    def _in_step(self, claim: Claim) -> Claim:
        """A log that breaks off may hold a later best spot than its last claim rests on."""
        best = self.best
        if best and claim.hotspots:
            first = replace(claim.hotspots[0], x=best.x, y=best.y, value=best.value, low=best.low,
                            high=best.high)
            claim = replace(claim, hotspots=[first, *claim.hotspots[1:]])
        if claim.verdict != 'found' or (best and best.probability >= (self.settings.confidence
                                                                      or SURE)):
            return claim
        remarks = [each for each in claim.remarks if each.reason is not Conclusion.NONE_AS_WIDE]
        return _with_reason(replace(claim, verdict='incomplete', remarks=remarks),
                            Conclusion.BEST_FOUND, Conclusion.BEST_IN_DOUBT)

    @cached_property
    def _judged(self) -> Claim:
        now = self.now
        if not self.search.steers_by_best:
            return with_riders(self._fitted.claim(now, None), now)
        claim = self._fitted.claim(now, self.best)
        return with_riders(replace(claim, hotspots=list(map(self._where_read, claim.hotspots))),
                           now)

    @cached_property
    def kinds(self) -> np.ndarray:
        """For each patch, its index into the kinds of area.

        A log that breaks off may lack the map that its last claim was of. Before version 4,
        a claim did not say which patches were shut off.
        """
        digits = self.claim.grounds or self.main.grounds
        if len(digits) != self.patches.count:
            digits = self._judged.grounds
        kinds = np.full(self.patches.count, PlaceStatus.UNCHECKED)
        if digits:  # A search need not say what it knows of the floor.
            kinds = np.array(list(digits), int)
        if self.pooled and self.settings.sweeps:  # One robot alone may have named these places.
            found = self.claim
            named: list[Any] = [*found.hotspots, *found.exceedances]
            at = self.patches.locate_all([each.point for each in named])
            kinds[at[(at >= 0) & (kinds[at] == PlaceStatus.CLEAR)]] = PlaceStatus.UNDECIDED
        return np.where(kinds > PlaceStatus.UNCHECKED, kinds, kinds_of(
            self.now.floor, kinds.clip(max=PlaceStatus.UNCHECKED), self.settings))

    @cached_property
    def truth(self) -> np.ndarray | None:
        """The true mean of each patch, which only a simulation's log holds."""
        for track in self.tracks:
            if truth := track.latest.get('truth'):
                nearest = cKDTree(truth['points']).query(self.patches.waypoints)[1]
                return np.array(truth['values'], float)[nearest]
        return None

    @cached_property
    def regret(self) -> np.ndarray | None:
        """Rows of time and regret. Only a search for the best spot is out to keep that low."""
        for track in self.tracks if self.search.names_the_best else ():
            rows = np.reshape(track.latest.get('truth', {}).get('regret', []), (-1, 2))
            if len(rows):
                pull = track.latest['pull']
                times = (rows[:, 0] - pull['time'] + track.time_of(pull)).clip(0, self.end)
                return np.column_stack([times, rows[:, 1]])
        return None


def _with_reason(claim: Claim, old: Reason, new: Reason) -> Claim:
    return replace(claim, remarks=[Remark(new) if each.reason is old else each
                                   for each in claim.remarks])


def line_up(tracks: list[Track]) -> None:
    """Refuse tracks that cannot be shown together, and put the others on one timeline."""
    for needed, lacking in (('pull', 'readings on the map yet'), ('map', 'map')):
        if not any(needed in track.latest for track in tracks):
            damaged = sum(track.log.damaged_lines for track in tracks)
            skipped = f' ({damaged} damaged lines were skipped)' if damaged else ''
            raise InputError(f'the run has no {lacking}, so there is nothing to show{skipped}')
    pooling.check_alike(tracks)
    starts = {}
    for track in tracks:
        if record := track.latest.get('pull') or track.latest.get('status'):
            starts[track] = record['time'] - track.time_of(record) + track.delay
    for track, start in starts.items():
        same_day = np.ptp([*starts.values()]) < _SAME_DAY
        track.delay = start - min(starts.values()) if same_day else 0.0
    for number, track in enumerate(tracks if len(tracks) > 1 else (), 1):
        track.name = track.name or f'robot {number}'


def _watch_over(recording: Track) -> None:
    """A robot's watches check its readings as they come. Those of a recording are checked now."""
    settings = recording.settings
    log = recording.evidence.log
    timed = recording.log.timed
    if settings.sweeps:
        FreezeWatch(log, settings).review_all()
        recording.crossed = judge_crossings(log, settings)
    if timed:
        LagWatch(log, settings).review_all(log.rows(), recording=True)
    if timed and (misread := misread_wind(log.rows(), settings.sample_period)):
        log.note(replace(misread, first=0, last=log.pulls))
    for record in log.records():
        recording.show_doubt(record, recording.end)
