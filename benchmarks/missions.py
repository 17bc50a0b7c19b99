"""Whole missions in memory with the simulator's sensors, on the demo floor or on given maps.

    python benchmarks/missions.py calibration [MAP.yaml...]   # draws calibration.png
    python benchmarks/missions.py recovery [MAP.yaml...]      # after the source is carried off
    python benchmarks/missions.py patrol [MAP.yaml...]        # the minutes until a new leak's alarm
    python benchmarks/missions.py maps MAP.yaml               # the cost of a new map every second
    python benchmarks/missions.py scale MAP.yaml              # the time of a step on a large floor
"""

import os

os.environ['OPENBLAS_NUM_THREADS'] = '1'

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import count, pairwise, product
from pathlib import Path

import numpy as np

from forage_bandit import Grid
from forage_bandit._maps.grid import to_cells
from forage_bandit._mission.events import NewPatches
from forage_bandit._mission.floor.patch_map import cut
from forage_bandit._report.curves import write_panels
from forage_bandit._sim.experiments.figure import Curve, Panel
from forage_bandit._sim.fields import FieldSettings
from forage_bandit._sim.floors import sim_floor
from forage_bandit._sim.kinds import KINDS, REAL_SENSORS
from forage_bandit._sim.survey import make_field
from forage_bandit._sim.timed import TICK, TimedComparison, at_peak

SENSORS = ('gas', *REAL_SENSORS)


@cache
def comparison(path, kind, minutes=20, **more):
    field = FieldSettings(field=kind, **more)
    return TimedComparison(cut(sim_floor(path), field), field, round(minutes * 60 / TICK))


@cache
def mean_reading(kind, level, point):
    """With the echoes at that point and the whiffs of gas; the long period leaves out any lag."""
    read = KINDS[kind].instrument(np.random.default_rng(0), 1000.0, KINDS[kind].noise_std)
    return np.mean([read(level, point) for _ in range(4000)])


def claims(case):
    """Every 30 s: the probability, whether no patch was better by more than the tolerance, whether
    the interval held, and whether the place was at the peak."""
    path, kind, seed = case
    run, rows = comparison(path, kind, 12).start(seed), []
    points = comparison(path, kind, 12).patches.waypoints
    levels = run.field.levels(points)
    # Echoes may make a patch beside the source the best one.
    tops = [mean_reading(kind, levels.item(each), tuple(points[each].tolist()))
            for each in np.argsort(-levels)[:6]]
    sign = -1 if KINDS[kind].instrument.datasheet.get('minimize') else 1
    top = max(tops, key=lambda reading: sign * reading)
    for tick in range(1, 1441):
        run.step()
        if tick % 60 == 0 and (best := run.mission.status()['best']):
            point = best['x'], best['y']
            truth = mean_reading(kind, run.field.levels(np.array([point])).item(), point)
            rows.append((best['probability'], sign * (top - truth) <= best['tolerance'],
                         best['low'] <= truth <= best['high'], SENSORS.index(kind),
                         at_peak(run.field, points, point)[0]))
    return rows


def calibration(pool, cases):
    said, right, held, kinds, there = np.concatenate(list(pool.map(claims, cases))).T
    print(f'{len(said)} claims; those of 90% or more were right in {right[said >= 0.9].mean():.1%} '
          f'of {(said >= 0.9).sum()}; the interval held in {held.mean():.0%}: '
          + ', '.join(f'{kind} {held[kinds == index].mean():.0%}'
                      for index, kind in enumerate(SENSORS)))
    bins = [some for low, high in pairwise((0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.001))
            if (some := (low <= said) & (said < high)).any()]
    x, y = (np.array([column[some].mean() for some in bins]) for column in (said, right))
    for some in bins:
        print(f'said {said[some].mean():.0%}, right in {right[some].mean():.0%} and at the peak in '
              f'{there[some].mean():.0%} of {some.sum()}')
    band = 1.96 * np.sqrt(y * (1 - y) / [some.sum() for some in bins])
    write_panels([Panel('', 'stated probability', 'share that was right', [
        Curve('missions', x, y, band), Curve('as stated', x, x)])], Path('calibration.png'))


def recover(case):
    """The minutes until the status says so, and until the robot is at the next peak."""
    path, kind, seed = case
    timed = comparison(path, kind)
    run, points = timed.start(seed), timed.patches.waypoints
    while run.time < 900:
        run.step()
    if not at_peak(run.field, points, here := np.array([run.robot.pose.point]))[0]:
        return None  # there is no fall to notice
    others = (make_field(replace(timed.field, seed=seed + step), timed.patches)
              for step in count(1000, 1000))
    moved = next(each for each in others if each.levels(here)[0] <= np.median(each.levels(points)))
    run.sensor, noticed = moved.sensor(run.rng, TICK), np.inf
    while run.time < 2700 and not at_peak(moved, points, run.robot.pose.point)[0]:
        run.step()
        if 'faded or moved' in run.mission.status()['detail']:
            noticed = min(noticed, run.time)
    return (noticed - 900) / 60, (run.time - 900) / 60


def recovery(pool, cases):
    minutes = np.array(list(filter(None, pool.map(recover, cases))))
    print(f'{len(minutes)} runs; noticed in {np.isfinite(minutes[:, 0]).sum()}, after a median of '
          f'{np.median(minutes[:, 0]):.1f} min; at the new peak after a median of '
          f'{np.median(minutes[:, 1]):.1f} min, and at worst {minutes[:, 1].max():.1f}')


def alarm_delay(case):
    """A leak opens at a random place after half an hour. Also the minutes of a round."""
    path, seed = case
    timed, rng = comparison(path, 'gas', source_count=0), np.random.default_rng(seed)
    run, rounds = timed.start(seed, threshold=0.35, patrol=True), set()
    while run.time < 1800:
        run.step()
        rounds.add(run.mission._knowledge.log.round_began)
    false = bool(run.mission.status()['alarms'])
    leak = (*rng.choice(timed.patches.waypoints).tolist(), 1.0, 1.5)
    run.sensor = make_field(replace(timed.field, sources=leak, source_count=1),
                            timed.patches).sensor(run.rng, TICK)
    while run.time < 3600 and not run.mission.status()['alarms']:
        run.step()
    return (run.time - 1800) / 60, np.diff(sorted(rounds)).mean() / run.mission.status()[
        'steps'] * run.time / 60, false


def patrol(pool, cases):
    delays, rounds, false = np.transpose(list(pool.map(
        alarm_delay, dict.fromkeys((path, seed) for path, _, seed in cases))))
    print(f'{len(delays)} leaks; a round takes {rounds.mean():.1f} min; the alarm came after '
          f'{delays.mean():.1f} min on average and {delays.max():.1f} at worst; {false.sum():.0f} '
          'false alarms')


def maps(_, cases):
    """The whole floor, of which so many square metres a second are newly seen."""
    for rate in (None, 0, 0.1, 10):
        run, spent, cuts = comparison(cases[0][0], 'gas').start(0), 0.0, 0
        grid, free = run.grid, np.argwhere(run.grid.data == 0)
        start = np.array(to_cells(grid, *run.robot.pose.point))
        far_first = tuple(free[np.argsort(-np.hypot(*(free - start).T))].T)
        for tick in range(121):
            hidden = round((rate or 0) * (60 - tick / 2) / grid.resolution ** 2)
            data = grid.data.copy()
            data[data == 0] = tick % 40  # as Cartographer's probabilities change
            data[far_first[0][:hidden], far_first[1][:hidden]] = -1
            began = time.process_time()
            if rate is not None and not tick % 2:
                run.mission.on_map(Grid(data, grid.resolution, grid.origin))
            cuts += sum(isinstance(event, NewPatches) for event in run.step()) * bool(tick)
            spent += (time.process_time() - began) * bool(tick)
        what = 'no new map' if rate is None else f'{rate:g} m2 a second'
        print(f'{what}: {cuts} cuts in a minute, {spent / 60:.1%} of a core', flush=True)


def step_times(run, ticks):
    """The processor's seconds for each of the mission's next steps, without the simulator's."""
    step, times = run.mission.step, []

    def timed_step(now):
        began = time.process_time()
        step(now)
        times.append(time.process_time() - began)

    run.mission.step = timed_step
    for _ in range(ticks):
        run.step()
    return times


def scale(_, cases):
    """Ten minutes of a search for the peak and of a sweep. The first step cuts the map."""
    for size, settings in product((0.64, 0.395), ({}, {'threshold': -40.0})):
        run = comparison(cases[0][0], 'radio', patch_size=size).start(0, **settings)
        first, *times = step_times(run, 1201)
        print(f'{run.mission.status()["patches"]:,} patches, {"sweep" if settings else "peak"}: '
              f'{1000 * np.mean(times):.0f} ms a step, longest {max(times):.3f} s, '
              f'{np.count_nonzero(np.array(times) > 0.1)} over 0.1 s; the first {first:.1f} s',
              flush=True)


if __name__ == '__main__':
    parts = {part.__name__: part for part in (calibration, recovery, patrol, maps, scale)}
    parser = argparse.ArgumentParser()
    parser.add_argument('part', choices=parts)
    parser.add_argument('maps', nargs='*', default=[''])
    parser.add_argument('--seeds', type=int, default=8)
    parser.add_argument('--jobs', type=int)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs) as processes:
        parts[options.part](processes, list(product(options.maps, SENSORS,
                                                    range(100, 100 + options.seeds))))
