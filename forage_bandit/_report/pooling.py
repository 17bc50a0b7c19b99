"""Joins the logs of several robots into one body of evidence, as a team's messages would."""

import math
from dataclasses import replace

import numpy as np

from .._checks import InputError
from .._maps.fingerprint import fingerprint, same_building
from .._maps.grid import UNKNOWN, Grid, check_size, resample, to_cells, to_world
from .._mission.belief.derivation import Believed
from .._mission.events import Claim, Source
from .._mission.evidence.ledger import Account, Ledger
from .._mission.evidence.log import EvidenceLog
from .._mission.evidence.readings import ROW, ReadingStore
from .._mission.evidence.sensor_model import SensorModel
from .._mission.reasons import Remark, Reservation
from .._mission.records import KINDS, BadSensor, is_sound
from .._mission.searches.sources.claim import is_located
from .._mission.sensor.calibration import calibrations
from .._mission.settings import MissionSettings
from .floor import corners
from .logged_evidence import shifted
from .track import Track

_ALIKE = ('minimize', 'reward_type', 'reward_field', 'sensor_name', 'sensor_unit', 'threshold',
          'source_kind', 'least_strength')


def check_alike(tracks: list[Track]) -> None:
    """A sensor's name, its unit or its type may be left empty in some of them."""
    runs = [track.status['run'] for track in tracks if track.status.get('run')]
    if len(set(runs)) < len(runs):
        raise InputError('two of the logs are of the same run, whose readings would count twice')
    for name in _ALIKE:
        values = [track.log.settings.get(name, getattr(MissionSettings, name, ''))
                  for track in tracks]
        given = {repr(float(value) if type(value) is int else value) for value in values
                 if value != '' or name == 'source_kind'}
        if len(given) > 1:
            raise InputError(f'the logs differ in {name} ({" and ".join(sorted(given))}); report '
                             'them one by one')


def strictest(tracks: list[Track], settings: MissionSettings) -> MissionSettings:
    """An all-clear of them all must answer the question of each."""
    each = [track.settings for track in tracks]
    if len(each) == 1 or not settings.sweeps:
        return settings
    return replace(settings, hotspot_radius=min(one.radius for one in each),
                   confidence=max(one.sureness for one in each),
                   explore=any(one.explore for one in each))


def kept_out_for_all(masks: list[Grid | None], grid: Grid) -> Grid | None:
    known = list(filter(None, masks))
    if len(known) < len(masks):
        return None
    return replace(grid, data=np.min([resample(mask, grid) for mask in known], axis=0))


def rounds_behind(tracks: list[Track]) -> list[int]:
    """A robot that left its team has missed later rounds. Others are each in their own last."""
    teams = {track.settings.team for track in tracks}
    rounds = [track.evidence.round for track in tracks]
    latest = max(filter(None, rounds), default=0)
    return [latest - each if each is not None and len(teams) == 1 and all(teams) else 0
            for each in rounds]


def joined_map(grids: list[Grid], free_threshold: int) -> Grid:
    """The map that knows most, with its unknown cells taken from the others."""
    base, *others = sorted(grids, key=lambda grid: -np.count_nonzero(grid.data >= 0)
                           * grid.resolution ** 2)
    if not others:
        return base
    first, *prints = (fingerprint(grid, (grid.data >= 0) & (grid.data < free_threshold))
                      for grid in (base, *others))
    if not all(same_building(first, each) for each in prints):
        raise InputError('the logs are not of one map; report them one by one')
    # The bounds of a turned map are wider than the map, and would only add unknown cells.
    ends = np.array([to_cells(base, *corners(grid).T) for grid in others
                     if grid.origin != base.origin or grid.data.shape != base.data.shape]
                    + [[(0, side) for side in base.data.shape]]).round().astype(int)
    low = ends.min(axis=(0, 2))
    high = ends.max(axis=(0, 2))
    check_size(*(high - low).tolist())
    joined = Grid(np.pad(base.data, np.c_[-low, high - base.data.shape], constant_values=UNKNOWN),
                  base.resolution, (*to_world(base, *(low - 0.5)), base.origin[2]))
    for grid in others:
        np.copyto(joined.data, resample(grid, joined), where=joined.data < 0)
    return joined


def pooled(tracks: list[Track], main: Track, settings: MissionSettings) -> EvidenceLog:
    """The main robot's log, with an account for each of the others. Their own logs stay as is."""
    own = main.evidence.log
    present = own.ledger.round
    ledger = Ledger(tracks.index(main), restarts={0: present})
    origins = {track.evidence.origin: index for index, track in enumerate(tracks)}
    for index, (track, behind) in enumerate(zip(tracks, rounds_behind(tracks), strict=True)):
        evidence = track.evidence
        rounds = present - behind - evidence.log.ledger.round
        squares = evidence.log.squares().copy()
        squares['round'] += rounds
        account = ledger.accounts[index] = Account(track.name, squares)
        for _, record in evidence.log.ledger.own.records.values():
            account.write(replace(record, round=record.round + rounds))
        for record in evidence.about_mates.values():
            if record.about in origins and not isinstance(record, BadSensor):
                about = origins[record.about]
                account.write(replace(shifted(record, tracks[about].evidence.shift), about=about,
                                      round=record.round + rounds))
    ledger.own.held += own.ledger.own.held  # A new record must not take the id of one of these.
    log = EvidenceLog(replace(settings, team='', robot_name=main.name), own.store, ledger,
                      channels=_channels(tracks, own))
    log.calibrate(calibrations(ledger.origin, {
        origin: account.squares[is_sound(account.squares)
                                & (account.squares['round'] == present)]
        for origin, account in ledger.accounts.items()}, settings, log.records()))
    for origin, found in ledger.calibrations.items():
        if found.fault:
            log.note(KINDS[found.fault](open=True,
                                        about=None if origin == ledger.origin else origin))
    return log


def _channels(tracks: list[Track], main: EvidenceLog) -> dict[str, ReadingStore]:
    """Each robot's rows of its last round, as if the main one had just taken them."""
    stores: dict[str, ReadingStore] = {}
    for log in (track.evidence.log for track in tracks):
        for channel, store in log.channels.items():
            rows = store.rows()[store.rows()['pull'] >= log.round_began]
            rows['pull'] = main.pulls
            if channel in stores:
                rows = np.concatenate([stores[channel].rows(), rows])
            stores[channel] = ReadingStore(store.settings, rows, pulls=main.pulls + 1)
    return stores


def shared_rows(tracks: list[Track], log: EvidenceLog) -> np.ndarray:
    """What the others have read, as rewards of the main robot's sensor."""
    parts = [np.zeros(0, ROW)]
    for index, (track, behind) in enumerate(zip(tracks, rounds_behind(tracks), strict=True)):
        gain, offset, _, fault = log.ledger.calibrations[index]
        if index != log.ledger.origin and not (fault or behind):
            store = track.evidence.log.store
            rows = Believed(store.rows(), store.pulls,
                            SensorModel.of(track.settings, store.rows(), np.zeros(0))).rewards()
            rows['value'] = (rows['value'] - offset) / gain
            rows['robot'] = -1 - index
            rows['pull'] = -1
            parts.append(rows)
    return np.concatenate(parts)


def missing_mates(tracks: list[Track]) -> list[str]:
    """The robots that some robot has heard from, and whose logs were not given."""
    heard = {name for track in tracks
             for name in (track.status.get('team') or {}).get('mates', ())}
    return sorted(heard - {track.name for track in tracks})


def with_claims(found: Claim, others: list[tuple[str, Claim]],
                settings: MissionSettings) -> Claim:
    """With each hot spot, open exceedance or source that a robot has named, and the pool lacks.

    The robot may have heard of them from a mate whose log is missing, or kept them in a state file.
    """
    for name, theirs in others if settings.least_strength is not None else ():
        if theirs.verdict == 'found' and found.verdict != 'found':
            found = replace(found, verdict='found', sources=theirs.sources, remarks=[
                Remark(Reservation.MATES_SOURCE, robot=name, claim=theirs.remarks)])
    for name, theirs in others if settings.source_kind else ():
        found = _with_located(found, name, theirs.sources, settings)
    for name, theirs in others if settings.sweeps else ():
        new = [spot for spot in theirs.hotspots if all(
            math.dist(spot.point, known.point) > 2 * settings.radius
            for known in found.hotspots)]
        if new:
            found = replace(
                found, verdict='found', hotspots=found.hotspots + new,
                alarms=found.alarms + [spot for spot in theirs.alarms if spot in new],
                remarks=[Remark(Reservation.MATES_HOT_SPOTS, robot=name, count=len(new),
                                claim=found.remarks)])
        opened = [each for each in theirs.exceedances if each.state == 'open' and all(
            math.dist(each.point, known.point) > settings.separation / 2
            for known in found.exceedances + found.refuted)]
        if opened:
            found = replace(
                found, verdict='found' if found.hotspots else 'incomplete',
                exceedances=found.exceedances + opened,
                remarks=[Remark(Reservation.MATES_EXCEEDANCES, robot=name, claim=found.remarks)])
    return found


def _with_located(found: Claim, name: str, sources: list[Source],
                  settings: MissionSettings) -> Claim:
    """With each source that one robot has located, and that the pooled readings do not.

    If a source came between two runs, their readings contradict each other and may fit a far place.
    """
    def overlap(one: Source, other: Source) -> bool:
        return math.dist(one.point, other.point) <= one.radius + other.radius

    new = [source for source in sources if is_located([source], settings) and not any(
        overlap(source, known) and is_located([known], settings) for known in found.sources)]
    if not new:
        return found
    kept = [known for known in found.sources if not any(overlap(known, each) for each in new)]
    return replace(
        found, sources=sorted(kept + new, key=lambda source: -source.strength),
        verdict=found.verdict if settings.sweeps and found.verdict != 'clear' else 'incomplete',
        remarks=[Remark(Reservation.LOGS_DISAGREE, robot=name, claim=found.remarks,
                        places=[source.point for source in new])])
