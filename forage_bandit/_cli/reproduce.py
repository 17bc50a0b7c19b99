"""Run the experiments on both papers' claims, and draw each beside its bound.

examples:
  forage reproduce
  forage reproduce blocks exp3s --effort 0.1 --out figures
"""

import argparse
from pathlib import Path

from .._checks import one_of, positive
from .common import add_run_arguments, repeater


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('names', nargs='*', metavar='NAME', help='blocks, graphs, flights, exp3, '
                        'exp3p, exp3s, lep or lower_bound (default: all)')
    parser.add_argument('--out', type=Path, default=Path('figures'), metavar='FOLDER',
                        help='for the pictures (default: figures)')
    parser.add_argument('--effort', type=float, default=1.0, metavar='X',
                        help='scales the number of runs (default: 1)')
    add_run_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from .._report.curves import write_panels
    from .._sim.experiments import EXPERIMENTS

    names = [one_of('the experiment', name, list(EXPERIMENTS)) for name in options.names]
    effort = positive('--effort', options.effort, 1000)
    options.out.mkdir(parents=True, exist_ok=True)
    with repeater(options) as repeat:
        for name in names or EXPERIMENTS:
            figure = EXPERIMENTS[name](
                lambda label, trial, runs: repeat(label, trial, max(2, round(runs * effort))))
            write_panels(figure.panels, options.out / f'{name}.png')
            print('\n  '.join([str(options.out / f'{name}.png'), *figure.findings]), flush=True)
