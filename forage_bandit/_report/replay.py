"""What was believed at each moment of a run, by one robot or a team, on the last map."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from .._bandits.factory import POLICIES
from .._checks import InputError
from .._maps.fingerprint import fingerprint, same_building
from .._maps.grid import Grid
from .._mission.belief.search import Search
from .._mission.claims import readout
from .._mission.claims.assessment import Assessment
from .._mission.claims.findings import threshold_findings
from .._mission.claims.peak_findings import peak_findings
from .._mission.claims.source_findings import with_sources
from .._mission.claims.source_verdict import SourceAssessment
from .._mission.events import SPOT_LISTS, BestSpot, Findings, Spot
from .._mission.evidence.log import EvidenceLog
from .._mission.evidence.records import Kind
from .._mission.floor.patch_map import PatchMap
from .._mission.settings import MissionSettings
from .._mission.sources.tracker import SourceTracker
from .._mission.watches.freeze import FreezeWatch
from .._mission.watches.lag import LagWatch
from .._mission.watches.wind import misread_wind
from .._storage.log_reader import RunLog, recorded_grid
from .._storage.run_log import Record
from .logged_evidence import LoggedEvidence
from .overlooked import stray_reading, with_mates
from .track import Track

_SAME_DAY = 86_400.0  # seconds; clocks that differ by more were never set


class Replay:
    """Of several logs, the `main` one is the one that went on longest: its claims are shown."""

    def __init__(self, *logs: RunLog) -> None:
        self.tracks = _tracks(logs)
        self.main = main = max(self.tracks, key=lambda track: track.times[-1])
        self.end = max(track.end for track in self.tracks)
        self.settings = settings = MissionSettings(**MissionSettings.pick(main.log.settings))
        if settings.policy not in POLICIES:  # a log must never make us import its author's code
            self.settings = replace(settings, policy='ucb')
        keepout = main.last('keepout')
        # The last map may be older than the last pulls.
        self.patches = PatchMap(self.settings, recorded_grid(main.last('map')),
                                keepout and recorded_grid(keepout),
                                main.points[::-max(1, len(main.points) // 100)].tolist())
        self._check_alike()
        self.truth, self.regret = self._truth()
        for _ in self.stages(1):
            pass
        self.best, self.sources = self.best_at(self.end), SourceTracker(self.search)
        self.findings = with_mates(self._findings(), [
            (track.name, _told(told)) for track in self.tracks
            if track is not main and (told := track.last('findings'))], self.settings)
        self.stray = stray_reading(self.search, main.log, self.best)
        over_range = main.log.source != 'log' and self.search.log.own(Kind.OVER_RANGE)
        if settings.names_the_best and (self.stray or over_range):
            self.findings = replace(self.findings, verdict='incomplete')

    def _check_alike(self) -> None:
        for track in self.tracks:
            if track is self.main:
                continue
            grid = recorded_grid(track.last('map'))
            known = fingerprint(grid, (grid.data >= 0) & (grid.data < self.settings.free_threshold))
            if not same_building(known, self.patches.fingerprint):
                raise InputError('the logs are not of one map; report them one by one')
            for name in ('minimize', 'reward_type', 'reward_field'):
                if track.log.settings.get(name) != self.main.log.settings.get(name):
                    raise InputError(f'the logs differ in {name}; report them one by one')
            if (track.log.settings.get('threshold') is None) != (self.settings.threshold is None):
                raise InputError('only some of the logs have a threshold; report them one by one')

    def _truth(self) -> tuple[np.ndarray | None, np.ndarray | None]:
        """The true mean of each patch, and rows of time and regret."""
        for track in self.tracks:
            if truth := track.last('truth'):
                nearest = cKDTree(truth['points']).query(self.patches.waypoints)[1]
                regret = np.reshape(truth['regret'], (-1, 2)).astype(float)
                regret[:, 0] = (regret[:, 0] - track.pulls[-1]['time'] + track.times[-1]).clip(
                    0, self.end)
                return np.array(truth['values'], float)[nearest], regret if len(regret) else None
        return None, None

    def stages(self, count: int) -> Iterator[float]:
        """Derive `search` as it stood at ever later times, the last at the end; yield each."""
        logs = [(track, LoggedEvidence(track, self.settings)) for track in self.tracks]
        for time in np.linspace(0, self.end, count + 1)[1:].tolist():
            shared, self._logs = [], [logged.until(time) for _, logged in logs]
            for index, (track, logged) in enumerate(logs):
                if track is self.main:
                    self.search = Search(self.settings, logged.until(time))
                else:
                    shared.append(self._shared(track, logged.until(time), index))
            self.search.adopt(self.search.believed().derive(self.patches))
            if shared:
                self.search.share(np.concatenate(shared))
            yield time

    def _shared(self, track: Track, log: EvidenceLog, index: int) -> np.ndarray:
        """A mate's readings, as the main robot had learnt to take them."""
        rows, team = Search(self.settings, log).believed().rewards(), self.main.status.get('team')
        mate = (team and team['mates'].get(track.name)) or {'gain': 1.0, 'offset': 0.0}
        rows['value'] = (rows['value'] - self.settings.sign * mate['offset']) / mate['gain']
        rows['robot'], rows['pull'] = -1 - index, -1
        return rows[:0] if team and team['left_out'].get(track.name, 'faulty') != 'faulty' else rows

    def estimates(self) -> tuple[np.ndarray, np.ndarray]:
        return readout.estimates(self.search)

    def located(self) -> SourceTracker:
        """The sources, from what all robots had read at the present stage."""
        tracker = SourceTracker(self.search, self.sources.site())
        tracker.update(np.concatenate([
            each.evidence.squares[each.trusted]
            for each in (Assessment(log.evidence(), None, self.settings) for log in self._logs)]))
        return tracker

    def best_at(self, time: float) -> BestSpot | None:
        """As the robot said then; for a recording, that of the present stage."""
        if not self.main.last('best', 'no_best'):
            return readout.best_spot(self.search)
        told = self.main.last('best', 'no_best', by=time)
        return _made(BestSpot, told) if told and told['type'] == 'best' else None

    def spots_at(self, time: float) -> list[Spot]:
        told = self.main.last('findings', by=time)
        if time >= self.end:
            return self.findings.hotspots
        return [_made(Spot, spot) for spot in told['hotspots']] if told else []

    def map_at(self, time: float) -> Grid:
        return recorded_grid(self.main.last('map', by=time) or self.main.all('map')[0])

    def set_aside_at(self, time: float) -> np.ndarray:
        told = self.main.last('set_aside', by=time)
        found = self.patches.cells.locate_all(np.reshape(told['points'] if told else [], (-1, 2)))
        return np.isin(np.arange(self.patches.count), found)

    def _findings(self) -> Findings:
        """What the robot said stands. Sources are added to it only if it was not seeking them."""
        settings, log, told = self.settings, self.search.log, self.main.last('findings')
        if settings.sweeps and not told:
            FreezeWatch(log, settings).review_all()
            if self.main.log.timed:
                LagWatch(log, settings).review_all(log.store.rows(), recording=True)
        if self.main.log.source != 'log' and self.main.log.timed and (
                misread := misread_wind(log.store.rows(), settings.sample_period)):
            log.note(replace(misread, first=0, last=log.store.pulls))
        assessment = Assessment(log.evidence(), self.search.floor, settings)
        if settings.source_kind:
            self.sources = self.located()
        if told:
            found = _told(told)
        elif settings.least_strength is not None:
            found = SourceAssessment(assessment, self.sources.probes(), self.sources).findings()
        else:
            found = (threshold_findings(assessment) if settings.sweeps
                     else peak_findings(self.search, self.best))
        if not settings.source_kind or (told and not self.main.log.source_kind_added):
            return found
        return with_sources(found, self.sources.posterior, self.search,
                            self.main.log.source != 'log')


def _made(kind: type, record: Record) -> Any:
    return kind(**{field.name: record[field.name] for field in fields(kind)})


def _told(record: Record) -> Findings:
    return _made(Findings, record | {name: [_made(kind, spot) for spot in record[name]]
                                     for name, kind in SPOT_LISTS.items()})


def _tracks(logs: tuple[RunLog, ...]) -> list[Track]:
    """On one timeline, from the first pull of any."""
    firsts = []
    for log in logs:
        kinds = {record['type']: record for record in reversed(log.records)}
        if not {'pull', 'map'} <= kinds.keys():
            damage = f' ({log.damaged_lines} damaged lines were skipped)' * bool(log.damaged_lines)
            lacking = 'map' if 'pull' in kinds else 'readings on the map yet'
            raise InputError(f'the run has no {lacking}, so there is nothing to show{damage}')
        firsts.append(kinds['pull'])
    earliest = min(pull['time'] for pull in firsts)
    delays = [pull['time'] - earliest for pull in firsts]
    tracks = [Track(log, pull['elapsed'] - delay * (max(delays) < _SAME_DAY))
              for log, pull, delay in zip(logs, firsts, delays, strict=True)]
    for number, track in enumerate(tracks if len(tracks) > 1 else (), 1):
        track.name = track.name or f'robot {number}'
    return tracks
