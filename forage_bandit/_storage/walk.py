"""Turns readings that were taken along some walk into a log, as if a forager had taken them."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np

from .._bandits.beliefs.noise import FEWEST_RESIDUALS, usual_size
from .._checks import MAX_REWARD, InputError, Point
from .._maps.earth import Projection
from .._maps.footprint import footprint, suitable_patch_size
from .._maps.grid import Grid
from .._maps.patches import PatchCells
from .._mission.arrays import grouped, highest_of_each
from .._mission.channels import MOST_CHANNELS, of_address
from .._mission.events import ChannelPull, Noted
from .._mission.evidence.readings import SIDE
from .._mission.floor.patch_map import cut
from .._mission.inputs.sampler import Sampler
from .._mission.records import Stray
from .._mission.settings import MissionSettings
from .extent import NEAR, areas_of
from .log_reader import RunLog
from .run_log import Record, event_record, grid_record
from .survey.rows import Survey

_TRIES = 9  # places that are asked which floor the walk was on
_MOST_PULLS = 20_000  # Each costs time and memory.
_MOST_AREAS = 8  # More are the stations of one survey.
_SOURCE_REACH = 500.0  # Metres. Fields that lie nearer may have heard one source.


class Premises(NamedTuple):
    """What the user has said of a recording. `sized` is whether that includes the patch size."""

    grid: Grid | None
    settings: MissionSettings
    sized: bool


def walk_logs(rows: np.ndarray, premises: Premises, source: str,
              winds: Sequence[tuple[float, complex]], earth: Projection | None,
              addresses: np.ndarray | None = None) -> list[RunLog]:
    """`rows` are time, x, y and reading, in order. With no map, the floor is the ground covered,
    and each area that lies far from the others has a log of its own.

    A row whose x is nan has no place. It clears no floor, but if it is over the threshold it counts
    as an exceedance, at a place between those of the rows before and after it.
    `winds` are times, in order, and the air's velocities then. `earth` is given if the
    places were in degrees. With `addresses`, each is a channel, and the first is the strongest.
    """
    grid, settings, sized = premises
    placed = ~np.isnan(rows[:, 1])
    if not placed.any():
        raise InputError(f'the {source} has no reading with a place')
    if earth and grid:
        raise InputError(f'the {source} is in degrees, and nothing says where on the Earth the '
                         'map lies; leave the map out')
    areas = np.zeros(len(rows), int)
    if not grid:
        areas = areas_of(rows[placed, 1:3], _SOURCE_REACH if settings.source_kind else NEAR,
                         _MOST_AREAS)[(placed.cumsum() - 1).clip(0)]
        # An area with only empty readings cannot be judged, so it is unchecked ground of another.
        read = areas[placed & ~np.isnan(rows[:, 3])]
        areas = np.where(np.isin(areas, read), areas, read.min(initial=_MOST_AREAS))
    parts = [areas == area for area in dict.fromkeys(areas.tolist())]
    sizes = [suitable_patch_size(rows[part & placed, 1:3]) if earth and not sized
             else settings.patch_size for part in parts]
    if earth:
        # The frame then starts at the south-west, and a regular grid of places lies mid-patch.
        x, y = (sizes[0] / 2 - rows[placed, 1:3].min(axis=0)).tolist()
        rows[:, 1:3] += x, y
        earth = earth._replace(x=x, y=y)
    logs = []
    for number, (part, size) in enumerate(zip(parts, sizes, strict=True), 1):
        log = RunLog(source=source, mapped=grid is not None, earth=earth)
        if len(parts) > 1:
            log.area = number
            log.notes.append(f'This is area {number} of {len(parts)}. They lie far apart, and '
                             'nothing is claimed of the ground between them.')
        _walk(log, rows[part], grid, replace(settings, patch_size=size), winds,
              None if addresses is None else addresses[part & placed])
        logs.append(log)
    return logs


def _walk(log: RunLog, rows: np.ndarray, grid: Grid | None, settings: MissionSettings,
          winds: Iterable[tuple[float, complex]], addresses: np.ndarray | None) -> None:
    """Give the log of one area its settings and its records."""
    unplaced = rows[np.isnan(rows[:, 1]) & ~np.isnan(rows[:, 3])]
    rows = rows[~np.isnan(rows[:, 1])]
    log.settings = asdict(settings)
    if grid is None:
        grid = footprint(rows[:, 1:3], settings.patch_size if log.earth else 1.0)
        log.notes.append('There is no map, so only the ground near the readings is judged.')
    cells = _busiest_floor(grid, settings, rows[::-(-len(rows) // _TRIES), 1:3].tolist())
    log.records.append(grid_record('map', grid) | {'time': rows[0, 0], 'elapsed': rows[0, 0]})
    scans = []
    if addresses is not None:
        scans = _of_addresses(rows, addresses, settings, cells, log.problems)
        rows = rows[_strongest(rows, addresses, settings)]
    sampler = Sampler(settings)
    sound = []
    winds = deque(winds)
    pulls = 0
    strays: dict[tuple, Stray] = {}  # The highest of each square.
    for axis in (1, 2):
        unplaced[:, axis] = np.interp(unplaced[:, 0], rows[:, 0], rows[:, axis])
    for _, x, y, value in unplaced.tolist():
        sampler.set_aside((x, y), value, 'no_pose')
    closing = rows[-1, 0] + settings.sample_period + 2, np.nan, np.nan, np.nan  # the last pull
    for time, x, y, value in [*rows.tolist(), closing]:
        while winds and winds[0][0] <= time:
            stamp, wind = winds.popleft()
            sampler.add_wind(wind.real, wind.imag, stamp)
        if not np.isnan(x):
            sampler.track.add(time, (x, y))
            if sampler.add(value, time, 0.0):
                sound.append((x, y, value))
        for batch in sampler.batches(time, cells.locate):
            pull = batch.summary(settings)
            log.records.append(event_record(pull) | {'time': pull.stamp, 'elapsed': pull.stamp})
            pulls += 1
        for stray in sampler.strays.take():
            record = stray.record(pulls)
            key = record.kind, record.x // SIDE, record.y // SIDE
            strays[key] = max(strays.get(key, record), record,
                              key=lambda each: settings.sign * each.value)
    log.records[1:] = sorted([*log.records[1:], *scans], key=lambda record: record['time'])
    log.records += [event_record(Noted(record, pulls))
                    | {'time': rows[-1, 0], 'elapsed': rows[-1, 0]} for record in strays.values()]
    if not sampler.accepted:
        of = f'the area round ({rows[0, 1]:.0f}, {rows[0, 2]:.0f}) of ' if log.area else ''
        raise InputError(f'no reading of {of}the {log.source} is sound and lies on the floor: '
                         + ', '.join(f'{count} {why}' for why, count in sampler.dropped.items())
                         + '; are x and y metres in the frame of the map?')
    log.records.append({'type': 'status', 'time': rows[-1, 0], 'elapsed': rows[-1, 0],
                        'distance': 0.0, 'dropped': dict(sampler.dropped)})
    # From one reading to the next, since the pulls of a moving robot differ by the field too.
    sound_rows = np.reshape(sound, (-1, 3))
    log.readings = sound_rows[~settings.is_bound(sound_rows[:, 2])]
    steps = np.diff(log.readings, axis=0)
    steps = steps[np.hypot(*steps[:, :2].T) <= settings.separation]  # Others are of other places.
    log.noise = usual_size(abs(steps[:, 2]) / 2 ** 0.5) if len(steps) else None
    if pulls < FEWEST_RESIDUALS and log.noise:
        log.settings['noise_std'] = settings.noise_std or log.noise  # too few pulls to learn it


def _of_addresses(rows: np.ndarray, addresses: np.ndarray, settings: MissionSettings,
                  cells: PatchCells, problems: list[str]) -> list[Record]:
    """The pulls of each address. Of too many, those with the fewest rows are left out."""
    names = [name for name, _ in Counter(addresses.tolist()).most_common()]
    if len(names) > MOST_CHANNELS:
        problems.append(f'Of {len(names):,} addresses, only the {MOST_CHANNELS} with the most rows '
                        'have a map of their own.')
    records = []
    for name in sorted(names[:MOST_CHANNELS]):
        channel = of_address('', name)
        sampler = Sampler(settings.of_channel(channel))
        batches = []
        for time, x, y, value in rows[addresses == name].tolist():
            sampler.track.add(time, (x, y))
            sampler.add(value, time, 0.0)
            batches += sampler.batches(time, cells.locate)
        for _, readings, _ in (*batches, *sampler.close()):
            time = readings.item(0, 0)
            records.append(event_record(ChannelPull(channel, time, readings))
                           | {'time': time, 'elapsed': time})
    return records


def _strongest(rows: np.ndarray, addresses: np.ndarray, settings: MissionSettings) -> np.ndarray:
    """A mask of the rows of the address that is strongest on average in each tile, and of any row
    that is over the threshold.

    The rows of one scan need not stand together, nor have one time.
    """
    tiles = grouped(*(rows[:, 1:3] // settings.patch_size).T)
    pairs = grouped(tiles, addresses)
    heard = np.isfinite(rows[:, 3]) & ~np.isin(rows[:, 3], settings.no_signal)
    counts = np.bincount(pairs, heard)
    means = np.divide(np.bincount(pairs, np.where(heard, rows[:, 3], 0)), counts,
                      out=np.full(len(counts), -np.inf), where=counts > 0)
    over = (rows[:, 3] > settings.limit) & (not settings.minimize)
    return over | np.isin(pairs, pairs[highest_of_each(tiles, means[pairs])])


def _busiest_floor(grid: Grid, settings: MissionSettings, places: list[Point]) -> PatchCells:
    cells = cut(grid, settings, places)
    elsewhere = [place for place, label in zip(places, map(cells.floor_label, places), strict=True)
                 if label and cells.node_of_label[label] < 0]
    return cut(grid, settings, elsewhere) if 2 * len(elsewhere) > len(places) else cells


def survey_logs(survey: Survey, premises: Premises) -> list[RunLog]:
    """With no times, each row is a pull, or in a long survey a few rows in one patch are."""
    rows = survey.rows.copy()
    times = survey.times
    winds = survey.winds
    settings = replace(premises.settings,
                       averaging_time=premises.settings.averaging_time or survey.averaging_time)
    # A cell such as >1000 may stand for any higher reading, so the valid range ends there.
    beyond = survey.sides == settings.sign
    end = float((settings.sign * rows[beyond, 2]).min(initial=settings.ceiling))
    if end < settings.ceiling:
        low, high = settings.valid_range or (-MAX_REWARD, MAX_REWARD)
        ends = (-end, high) if settings.minimize else (low, end)
        settings = replace(settings, valid_range=ends)
    rows[beyond, 2] = settings.sign * MAX_REWARD
    steps = np.arange(len(rows)) * settings.sample_period if times is None else times - times[0]
    if times is None and len(rows) > _MOST_PULLS:
        period = settings.sample_period * math.ceil(len(rows) / _MOST_PULLS)
        settings = replace(settings, sample_period=period)
    known = np.isfinite(winds)
    logs = walk_logs(np.column_stack([steps, rows]), premises._replace(settings=settings), 'survey',
                     list(zip(steps[known].tolist(), winds[known].tolist(), strict=True)),
                     survey.earth, survey.addresses)
    name = '' if survey.name == 'value' else survey.name
    for log in logs:
        log.timed = times is not None
        log.date = survey.date
        log.understood = survey.understood
        log.problems[:0] = survey.problems
        log.settings |= {'sensor_name': settings.sensor_name or name,
                         'sensor_unit': settings.sensor_unit or survey.unit}
    return logs
