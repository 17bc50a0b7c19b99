"""Compare policies and baselines on a map and a field, as a table and a plot.

With a real sensor, or --minutes, a robot drives, and the score is its minutes away from the peak.
Otherwise a step is a reading and a move. Its regret is 1 on an average patch, and 0 at the peak.
With a drum or a beacon, the score is the minutes in which the source is not rightly named.
With wifi or --map-accuracy, it is the error of the map, beside that of a lawnmower drive.

examples:
  forage bench --field sensors
  forage bench --map depot.yaml --field radio
  forage bench --field drum --minutes 5
  forage bench --field wifi
  forage bench --field lux --map-accuracy 50
  forage bench --map flat.yaml --field survey.csv --column rssi_1 --patch-size 0.5
  forage bench --motion switching --policy graphical_block_ucl:half_life=150 --policy exp3s
"""

import argparse
from pathlib import Path

from .common import add_field_arguments, add_patch_arguments, add_run_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_field_arguments(parser, '; sensors is gas and each real sensor in turn')
    parser.add_argument('--motion', default='still', choices=('still', 'moving', 'switching'),
                        help='of the sources (default: still)')
    parser.add_argument('--motion-period', type=float, default=60.0, metavar='N',
                        help='steps or seconds for one patch of wandering, or one swap '
                             '(default: 60)')
    parser.add_argument('--policy', action='append', metavar='NAME[:OPTION=VALUE...]',
                        help='a policy, your own as module:Class, or survey, hill_climbing, g_ucb '
                             'or gp_ucb; may be repeated (default: ours and the baselines)')
    parser.add_argument('--map-accuracy', type=float, metavar='X',
                        help='compare maps of the whole field, of which this accuracy is asked')
    length = parser.add_mutually_exclusive_group()
    length.add_argument('--steps', type=int, metavar='N',
                        help='of a run (default: three a patch, and at least 1000)')
    length.add_argument('--minutes', type=float, metavar='N',
                        help='of a run (default: one for ten patches, and at least 20)')
    parser.add_argument('--runs', type=int, default=10, metavar='N', help='of each (default: 10)')
    parser.add_argument('--out', type=Path, action='append', metavar='FILE',
                        help='a plot, or a .csv with a row a run; may be repeated (default: '
                             'bench.png)')
    parser.add_argument('--curves', type=Path, metavar='CSV', help="the plot's curves, as data")
    add_patch_arguments(parser)
    add_run_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from .benching import bench
    bench(options)
