"""Compare policies and baselines on a map and a field, as a table and a plot.

Regret counts steps: one on an average patch costs 1, and one at the peak nothing.

examples:
  forage bench --map depot.yaml --field radio
  forage bench --map flat.yaml --field survey.csv --column rssi_1 --patch-size 0.5
  forage bench --motion switching --policy graphical_block_ucl:half_life=150 --policy exp3s
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

from .._checks import one_of, typed_value, whole
from .common import (
    PICTURES,
    add_field_arguments,
    add_patch_arguments,
    add_run_arguments,
    assignments,
    output_path,
    repeater,
)

_USUAL = ['graphical_block_ucl', 'graphical_block_ucl:prior=flat', 'survey', 'hill_climbing',
          'g_ucb', 'gp_ucb']


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_field_arguments(parser)
    parser.add_argument('--motion', default='still', choices=('still', 'moving', 'switching'),
                        help='of the sources (default: still)')
    parser.add_argument('--motion-period', type=float, default=60.0, metavar='N',
                        help='steps for one patch of wandering, or one swap (default: 60)')
    parser.add_argument('--policy', action='append', metavar='NAME[:OPTION=VALUE...]',
                        help='a policy, or survey, hill_climbing, g_ucb or gp_ucb; may be repeated '
                             '(default: ours, the flat prior and those four)')
    parser.add_argument('--steps', type=int, metavar='N',
                        help='of a run (default: three a patch, and at least 1000)')
    parser.add_argument('--runs', type=int, default=10, metavar='N', help='of each (default: 10)')
    parser.add_argument('--out', type=Path, default=Path('bench.png'), metavar='PNG',
                        help='the plot (default: bench.png)')
    add_patch_arguments(parser)
    add_run_arguments(parser)


def run(options: argparse.Namespace) -> None:
    import numpy as np

    from .._bandits.factory import POLICIES
    from .._maps.loader import image_of
    from .._mission.patch_map import cut
    from .._report.curves import write_panels
    from .._sim.baselines import BASELINES, MAX_GP_ARMS
    from .._sim.comparison import Comparison
    from .._sim.experiments.figure import Panel, measured
    from .._sim.fields import FieldSettings
    from .._sim.floors import sim_floor

    field = FieldSettings(field=options.field or 'gas', column=options.column or '',
                          motion=options.motion, motion_period=options.motion_period,
                          patch_size=options.patch_size, robot_radius=options.robot_radius)
    patches = cut(sim_floor(options.map, field.field, field.column), field)
    count, out = len(patches.waypoints), output_path(
        options.out, *PICTURES, inputs=[image_of(options.map)] if options.map else [])
    steps = max(1000, 3 * count) if options.steps is None else options.steps
    comparison = Comparison(patches, field, whole('--steps', steps, 5, 10_000_000))
    runs, trials = whole('--runs', options.runs, 2, 100_000), {}
    for label in options.policy or _USUAL:
        name, *settings = label.split(':')
        if name == 'gp_ucb' and count > MAX_GP_ARMS:
            warnings.warn(f'gp_ucb is left out: it is too slow above {MAX_GP_ARMS:,} patches',
                          stacklevel=1)
        else:
            trials[label] = partial(
                comparison.play, one_of('--policy', name, (*POLICIES, *BASELINES)),
                {option: typed_value(text) for option, text in assignments(settings).items()})
    with repeater(options) as repeat:
        results = {label: repeat(label, trial, runs) for label, trial in trials.items()}

    times, curves = np.unique(np.linspace(1, steps, 200).astype(int)), []
    width = max(map(len, results), default=0)
    print(f'{count:,} patches, {steps:,} steps, {runs} runs; ± is a 95% interval')
    print(f'{"":{width}}  {"regret":>15}  ends at the peak  metres driven')
    for label, each in results.items():
        curves.append(curve := measured(label, times, [run.regret[times - 1] for run in each]))
        assert curve.band is not None
        print(f'{label:{width}}  {curve.y[-1]:7,.0f} ± {curve.band[-1]:<5,.0f}  '
              f'{np.mean([run.found for run in each]):16.0%}  '
              f'{np.mean([run.distance for run in each]):13,.0f}')
    write_panels([Panel(f'{count:,} patches, {runs} runs', 'steps', 'regret', curves)], out)
    print(f'plot: {out}')
