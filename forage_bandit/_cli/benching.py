"""What `forage bench` does."""

import argparse
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .._bandits.factory import POLICIES
from .._bandits.policies.foreign import find_class, is_foreign
from .._checks import InputError, number, one_of, positive, typed_value, whole
from .._maps.loader import image_of
from .._maps.patches import PatchCells
from .._mission.floor.patch_map import cut
from .._report.curves import write_panels
from .._report.table import write_rows
from .._sim.baselines import BASELINES, MAX_GP_ARMS
from .._sim.comparison import Comparison
from .._sim.experiments.figure import Panel, measured
from .._sim.fields import FieldSettings
from .._sim.floors import sim_floor
from .._sim.kinds import HIDDEN, REAL_SENSORS
from .._sim.locating import ASKED_EVERY, BEST_SPOT, SURGE_AND_CAST, LocatingComparison
from .._sim.mapping import LAWNMOWER, MappingComparison
from .._sim.plume import PLUMES
from .._sim.timed import TICK, TimedComparison
from .common import PICTURES, assignments, output_path, repeater

_IN_STEPS = ['graphical_block_ucl', 'graphical_block_ucl:prior=flat', 'survey', 'hill_climbing',
             'g_ucb', 'gp_ucb']
_IN_MINUTES = ['graphical_block_ucl', 'gp_ucb', 'hill_climbing', 'survey']
_MAPPING = ['graphical_block_ucl', LAWNMOWER]
_LOCATING = ['graphical_block_ucl', BEST_SPOT]


def bench(options: argparse.Namespace) -> None:
    kinds = ['gas', *REAL_SENSORS] if options.field == 'sensors' else [options.field or 'gas']
    locating = kinds[0] in HIDDEN
    mapping = kinds == ['wifi'] or options.map_accuracy is not None
    if mapping and locating:
        raise InputError('--map-accuracy needs a field that has no sources to locate')
    timed = options.minutes is not None or kinds[-1] in REAL_SENSORS or locating or mapping
    if timed and options.steps is not None:
        raise InputError('a real sensor is read in time, so give --minutes and not --steps')
    fields = [FieldSettings(field=kind, column=options.column or '', motion=options.motion,
                            motion_period=options.motion_period, patch_size=options.patch_size,
                            robot_radius=options.robot_radius) for kind in kinds]
    patches = cut(sim_floor(options.map, kinds[0], fields[0].column), fields[0])
    inputs = [Path(kinds[0]), *([image_of(options.map)] if options.map else [])]
    outs = [output_path(out, *PICTURES, '.csv', inputs=inputs)
            for out in options.out or [Path('bench.png')]]
    curves = options.curves and output_path(options.curves, '.csv', inputs=inputs)
    if curves in outs:
        raise InputError(f'--curves and --out are both {curves}')
    usual = _LOCATING if locating else _IN_MINUTES if timed else _IN_STEPS
    if locating and kinds[0] in PLUMES:
        usual = [*usual, SURGE_AND_CAST]
    rivals = [BEST_SPOT, SURGE_AND_CAST] if locating else [LAWNMOWER] if mapping else [*BASELINES]
    players = _players(options.policy or (_MAPPING if mapping else usual), patches, rivals)
    runs = whole('--runs', options.runs, 2, 100_000)
    panels = []
    rows = []
    with repeater(options) as repeat:
        for field in fields:
            play, table = _comparison(options, patches, field, timed, mapping)
            results = {label: repeat(label, partial(play, *player), runs)
                       for label, player in players.items()}
            panels.append(table(results, patches, field.field))
            rows += [{'policy': label, 'field': field.field, 'seed': options.seed + index}
                     | result.summary() for label, each in results.items()
                     for index, result in enumerate(each)]
    for out in outs:
        as_rows = out.suffix.lower() == '.csv'
        write_rows(rows, out) if as_rows else write_panels(panels, out)
        print(f'{"runs" if as_rows else "plot"}: {out}')
    if curves:
        write_rows([row for field, panel in zip(fields, panels, strict=True)
                    for row in _points(field.field, panel)], curves)
        print(f'curves: {curves}')


def _points(field: str, panel: Panel) -> Iterator[dict[str, Any]]:
    for curve in panel.curves:
        assert curve.band is not None
        for x, mean, band in zip(curve.x, curve.y, curve.band, strict=True):
            yield {'policy': curve.label, 'field': field, panel.x_label: x, 'mean': mean,
                   'low': mean - band, 'high': mean + band}


def _players(labels: list[str], patches: PatchCells,
             rivals: list[str]) -> dict[str, tuple[str, dict[str, Any]]]:
    players: dict[str, tuple[str, dict[str, Any]]] = {}
    known = (*POLICIES, *rivals)
    for label in labels:
        name, *settings = label.split(':')
        if is_foreign(label) and name not in known:
            if str(Path.cwd()) not in sys.path:
                sys.path.append(str(Path.cwd()))
            find_class(label)
            players[label] = label, {}
        elif name == 'gp_ucb' and len(patches.waypoints) > MAX_GP_ARMS:
            why = f'gp_ucb is left out: it is too slow above {MAX_GP_ARMS:,} patches'
            if set(labels) == {label}:
                raise InputError(f'{why}, and no other policy is given')
            warnings.warn(why, stacklevel=1)
        else:
            players[label] = one_of('--policy', name, known), {
                option: typed_value(text) for option, text in assignments(settings).items()}
    return players


def _comparison(options: argparse.Namespace, patches: PatchCells, field: FieldSettings,
                timed: bool, mapping: bool) -> tuple[Callable[..., Any], Callable[..., Panel]]:
    """What plays one run, and what makes a table of the runs."""
    count = len(patches.waypoints)
    if not timed:
        steps = max(1000, 3 * count) if options.steps is None else options.steps
        return Comparison(patches, field, whole('--steps', steps, 5, 10_000_000)).play, _in_steps
    locating = field.field in HIDDEN
    usual = (max(1, count // 60) if mapping else max(5, count // 50) if locating
             else max(20, count // 10))
    minutes = usual if options.minutes is None else options.minutes
    ticks = round(number('--minutes', minutes, 0.1, 100_000) * 60 / TICK)
    if mapping:
        accuracy = options.map_accuracy
        return MappingComparison(patches, field, ticks, None if accuracy is None
                                 else positive('--map-accuracy', accuracy)).chart, _in_errors
    if locating:
        return LocatingComparison(patches, field, ticks).locate, _in_answers
    return TimedComparison(patches, field, ticks).play, _in_minutes


def _in_steps(results: dict[str, list], patches: PatchCells, _: str) -> Panel:
    runs = next(iter(results.values()))
    width = max(map(len, results))
    curves = []
    count = len(patches.waypoints)
    steps = len(runs[0].regret)
    times = np.unique(np.linspace(1, steps, 200).astype(int))
    print(f'{count:,} patches, {steps:,} steps, {len(runs)} runs; ± is a 95% interval')
    print(f'{"":{width}}  {"regret":>15}  ends at the peak  metres driven')
    for label, each in results.items():
        curve = measured(label, times, [run.regret[times - 1] for run in each])
        curves.append(curve)
        assert curve.band is not None
        print(f'{label:{width}}  {curve.y[-1]:7,.0f} ± {curve.band[-1]:<5,.0f}  {_ending(each)}')
    return Panel(f'{count:,} patches, {len(runs)} runs', 'steps', 'regret', curves)


def _in_minutes(results: dict[str, list], patches: PatchCells, field: str) -> Panel:
    runs = next(iter(results.values()))
    width = max(map(len, results))
    curves = []
    ticks = np.unique(np.linspace(1, len(runs[0].away), 200).astype(int))
    print(f'{field}: {len(patches.waypoints):,} patches, {ticks[-1] * TICK / 60:g} minutes, '
          f'{len(runs)} runs; ± is a 95% interval')
    print(f'{"":{width}}  {"minutes away":>13}  ends at the peak  metres driven  sure  fooled')
    for label, each in results.items():
        curve = measured(label, ticks * TICK / 60, [run.away[ticks - 1] for run in each])
        curves.append(curve)
        assert curve.band is not None
        claims = '' if label in BASELINES else (f'{np.mean([run.sure for run in each]):6.0%}'
                                                f'{np.mean([run.fooled for run in each]):8.0%}')
        print(f'{label:{width}}  {curve.y[-1]:6.1f} ± {curve.band[-1]:<4.1f}  {_ending(each)}'
              f'{claims}', flush=True)
    return Panel(Path(field).name, 'minutes', 'minutes away from the peak', curves)


def _in_answers(results: dict[str, list], patches: PatchCells, field: str) -> Panel:
    runs = next(iter(results.values()))
    width = max(map(len, results))
    curves = []
    minutes = np.arange(1, len(runs[0].wrong) + 1) * ASKED_EVERY / 60
    print(f'{field}: {len(patches.waypoints):,} patches, {minutes[-1]:g} minutes, {len(runs)} '
          'runs; ± is a 95% interval')
    print(f'{"":{width}}  minutes wrong  ends right  median metres off  radius holds  '
          'strength holds')
    for label, each in results.items():
        curve = measured(label, minutes, [run.wrong for run in each])
        curves.append(curve)
        assert curve.band is not None
        held, strength = (np.concatenate([getattr(run, name) for run in each])
                          for name in ('held', 'strength_held'))
        stated = np.isfinite(held)
        claims = (f'{held[stated].mean():14.0%}{strength[stated].mean():16.0%}' if stated.any()
                  else '')
        print(f'{label:{width}}  {curve.y[-1]:6.1f} ± {curve.band[-1]:<4.1f}'
              f'{np.mean([run.right[-1] for run in each]):12.0%}'
              f'{np.median([run.errors[-1] for run in each]):19.2f}{claims}', flush=True)
    return Panel(field, 'minutes', 'minutes with a wrong answer', curves)


def _in_errors(results: dict[str, list], patches: PatchCells, field: str) -> Panel:
    runs = next(iter(results.values()))
    width = max(map(len, results))
    curves = []
    print(f'{field}: {len(patches.waypoints):,} patches, {runs[0].minutes[-1]:g} minutes, '
          f'{len(runs)} runs; ± is a 95% interval')
    print(f'{"":{width}}  {"error of the map":>19}  intervals hold')
    for label, each in results.items():
        curve = measured(label, runs[0].minutes, [run.errors for run in each])
        curves.append(curve)
        assert curve.band is not None
        print(f'{label:{width}}  {curve.y[-1]:9.3g} ± {curve.band[-1]:<7.2g}'
              f'{np.mean([run.held[-1] for run in each]):16.0%}', flush=True)
    return Panel(Path(field).name, 'minutes', 'error of the map', curves)


def _ending(runs: list) -> str:
    return (f'{np.mean([run.found for run in runs]):16.0%}  '
            f'{np.mean([run.distance for run in runs]):13,.0f}')
